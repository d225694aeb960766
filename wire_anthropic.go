// The Anthropic Messages dialect. A reply's blocks go back whole and in place,
// because a thinking block's signature covers what stands around it.

package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// anthropicMaxTokens is sent when the user sets none, as the field is required.
// A model with a lower limit says so, and that is remembered.
const anthropicMaxTokens = 32000

func anthropicBuild(q *request) httpCall {
	limit, _ := strconv.Atoi(q.quirks[quirkOutputCap])
	limit = cmp.Or(limit, anthropicMaxTokens)
	if given, ok := q.take("max_tokens"); ok {
		json.Unmarshal(given, &limit)
	}
	q.field("model", q.Model)
	q.field("max_tokens", limit)
	q.field("stream", q.stream)
	if effort, ok := q.take("reasoning_effort"); ok {
		anthropicThinking(q, jsonText(effort), limit)
	}
	caching := q.offers("cache_control")
	if prompt := q.system(); prompt != "" {
		block := anthropicBlock{Type: "text", Text: prompt}
		if caching {
			block.Cache = json.RawMessage(ephemeral)
		}
		q.field("system", []anthropicBlock{block})
	}
	if q.tools {
		q.field("tools", json.RawMessage(`[{`+toolNamed+`,"input_schema":`+toolSchema+`}]`))
	}
	items := q.items(`{"role":"user","content":[`, "]}")
	if caching && len(items) > 0 {
		items = markLastBlock(items)
	}
	return q.call("/messages", "messages", items)
}

// markLastBlock asks for everything up to the last block to be cached. The body
// ends in "}]}" (a block, its list, the message), split over two items or not.
func markLastBlock(items [][]byte) [][]byte {
	last, cut := len(items)-1, len("}]}")
	if string(items[last]) == "]}" {
		last, cut = last-1, len("}")
	}
	return append(items[:last], items[last][:len(items[last])-cut], []byte(`,"cache_control":`+ephemeral+`}]}`))
}

func anthropicThinking(q *request, effort string, limit int) {
	switch budget := min(thinkingBudget(effort), limit/2); {
	case effort == "none":
	case q.quirks[quirkBudget] == "":
		q.field("thinking", json.RawMessage(`{"type":"adaptive","display":"summarized"}`))
		q.field("output_config", struct {
			Effort string `json:"effort"`
		}{strings.Replace(effort, "minimal", "low", 1)})
	case budget >= 1024:
		q.field("thinking", json.RawMessage(`{"type":"enabled","budget_tokens":`+strconv.Itoa(budget)+`}`))
	}
}

// thinkingBudget is an effort in tokens, for models that take no level.
func thinkingBudget(effort string) int {
	if budget, ok := map[string]int{"none": 0, "minimal": 1024, "low": 2048, "medium": 8192}[effort]; ok {
		return budget
	}
	return 16000
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // it goes back even when empty
	Signature *string         `json:"signature,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	UseID     string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	Source    anthropicImage  `json:"source,omitzero"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type anthropicImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

func anthropicEncode(q *request, m *message) []byte {
	if m.Role == roleTool {
		return toJSON(anthropicBlock{Type: "tool_result", UseID: q.callID(m.CallID), Content: m.Content})
	}
	blocks := slices.Clone(m.Solo.Raw)
	if len(blocks) == 0 {
		add := func(b anthropicBlock) { blocks = append(blocks, toJSON(b)) }
		if strings.TrimSpace(m.Content) != "" {
			add(anthropicBlock{Type: "text", Text: m.Content})
		} else if len(m.Calls) == 0 {
			add(anthropicBlock{Type: "text", Text: "(empty)"})
		}
		for _, url := range m.Solo.Images {
			mediaType, data := splitDataURL(url)
			add(anthropicBlock{Type: "image", Source: anthropicImage{"base64", mediaType, data}})
		}
		for _, call := range m.Calls {
			add(anthropicBlock{Type: "tool_use", ID: q.callID(call.ID), Name: call.Function.Name, Input: json.RawMessage(call.Function.Arguments)})
		}
	}
	return toJSON(struct {
		Role    string            `json:"role"`
		Content []json.RawMessage `json:"content"`
	}{strings.Replace(m.Role, roleSystem, roleUser, 1), blocks})
}

type anthropicUsage struct {
	Input   *int `json:"input_tokens"` // without the next two
	Cached  *int `json:"cache_read_input_tokens"`
	Written *int `json:"cache_creation_input_tokens"`
	Output  *int `json:"output_tokens"`
}

type anthropicStop struct {
	Reason  string                       `json:"stop_reason"`
	Details struct{ Explanation string } `json:"stop_details"`
}

type anthropicParser struct {
	*reply
	blocks   []*anthropicDraft
	byIndex  map[int]*anthropicDraft
	uncached int
}

// An anthropicDraft is a block whose pieces are still arriving.
type anthropicDraft struct {
	anthropicBlock
	start           json.RawMessage
	body, signature strings.Builder
}

func newAnthropicParser(r *reply) parser {
	return &anthropicParser{reply: r, byIndex: map[int]*anthropicDraft{}}
}

func (p *anthropicParser) feed(data []byte) error {
	var e struct {
		Type    string
		Index   int
		Error   json.RawMessage
		Block   json.RawMessage `json:"content_block"`
		Message struct{ Usage anthropicUsage }
		Usage   anthropicUsage
		Delta   struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
			anthropicStop
		}
		Content []json.RawMessage // with the next, a reply that was not streamed
		anthropicStop
	}
	if err := decodeEvent(data, &e); err != nil {
		return err
	}
	if present(e.Error) {
		return parseError(data)
	}
	p.count(e.Message.Usage)
	p.count(e.Usage)
	switch e.Type {
	case "message":
		for i, block := range e.Content {
			p.open(i, block)
		}
		p.closed = true
		return p.stop(e.anthropicStop)
	case "content_block_start":
		p.open(e.Index, e.Block)
	case "content_block_delta":
		if b := p.byIndex[e.Index]; b != nil {
			p.extend(b, e.Delta.Text+e.Delta.Thinking+e.Delta.JSON, e.Delta.Signature)
		}
	case "message_delta":
		return p.stop(e.Delta.anthropicStop)
	case "message_stop":
		p.closed = true
	}
	return nil
}

func (p *anthropicParser) open(index int, start json.RawMessage) {
	b := &anthropicDraft{start: start}
	if json.Unmarshal(start, &b.anthropicBlock); b.Type == "" {
		return
	}
	p.blocks, p.byIndex[index] = append(p.blocks, b), b
	p.size += len(start)
	p.extend(b, b.Text+*cmp.Or(b.Thinking, new("")), *cmp.Or(b.Signature, new("")))
}

func (p *anthropicParser) extend(b *anthropicDraft, text, signature string) {
	b.body.WriteString(text)
	b.signature.WriteString(signature)
	p.size += len(signature)
	switch b.Type {
	case "text":
		p.say(text)
	case "thinking":
		p.think(text)
	default:
		p.size += len(text)
	}
}

func (p *anthropicParser) count(u anthropicUsage) {
	p.uncached, p.usage.Output = *cmp.Or(u.Input, &p.uncached), *cmp.Or(u.Output, &p.usage.Output)
	p.usage.Cached, p.usage.Written = *cmp.Or(u.Cached, &p.usage.Cached), *cmp.Or(u.Written, &p.usage.Written)
	p.usage.Input = p.uncached + p.usage.Cached + p.usage.Written
}

func (p *anthropicParser) stop(s anthropicStop) error {
	switch s.Reason {
	case "max_tokens", "model_context_window_exceeded":
		p.msg.cut = true
	case "refusal":
		return stopError(strings.TrimSpace("refusal " + s.Details.Explanation))
	}
	return nil
}

func (p *anthropicParser) finish() {
	for _, b := range p.blocks {
		switch body := b.body.String(); b.Type {
		case "text":
			if strings.TrimSpace(body) != "" {
				p.keep(toJSON(anthropicBlock{Type: b.Type, Text: body}))
			}
		case "thinking": // local servers sign nothing; a signature that was cut off would be refused
			if b.signature.Len() > 0 || !p.msg.cut {
				p.keep(toJSON(anthropicBlock{Type: b.Type, Thinking: &body, Signature: new(b.signature.String())}))
			}
		case "tool_use":
			call := newCall(b.ID, b.Name, cmp.Or(body, string(b.Input)))
			p.msg.Calls = append(p.msg.Calls, call)
			p.keep(toJSON(anthropicBlock{Type: b.Type, ID: p.q.callID(b.ID), Name: call.Function.Name, Input: json.RawMessage(call.Function.Arguments)}))
		default:
			p.keep(b.start)
		}
	}
}
