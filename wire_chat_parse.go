// The Chat Completions dialect: replies, in all the ways that servers bend it.

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

type chatChunk struct {
	Choices []struct {
		Index        int
		Delta        chatDelta
		Message      *chatDelta
		FinishReason string `json:"finish_reason"`
		Usage        *chatUsage
	}
	Usage  *chatUsage
	Groq   struct{ Usage *chatUsage } `json:"x_groq"`
	Object string
	Error  json.RawMessage
	Detail json.RawMessage
}

type chatDelta struct {
	Content          json.RawMessage
	Refusal          string
	ReasoningContent string `json:"reasoning_content"`
	Reasoning        string
	Details          []map[string]json.RawMessage `json:"reasoning_details"` // unknown fields must go back too
	Extra            json.RawMessage              `json:"extra_content"`
	Calls            []chatCallDelta              `json:"tool_calls"`
}

type chatCallDelta struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage // a string, or from some servers the object itself
	}
	Extra json.RawMessage `json:"extra_content"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	CacheHit   int `json:"prompt_cache_hit_tokens"`
	Cached     int `json:"cached_tokens"`
	Details    struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	Cost     json.RawMessage
	BYOK     bool `json:"is_byok"`
	Upstream struct {
		Cost float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

type chatParser struct {
	*reply
	calls                       []*chatCall
	byIndex                     map[int]*chatCall
	reasoningContent, reasoning strings.Builder
	details                     []*chatDetail
	tags                        thinkTags
}

type chatCall struct {
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

type chatDetail struct {
	fields map[string]json.RawMessage
	key    string // the field that arrives in pieces: "text", "summary" or none
	text   strings.Builder
}

func newChatParser(r *reply) parser { return &chatParser{reply: r, byIndex: map[int]*chatCall{}} }

func (p *chatParser) feed(data []byte) error {
	var chunk chatChunk
	if err := decodeEvent(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) || present(chunk.Detail) || chunk.Object == "error" || data[0] == '[' {
		return parseError(data)
	}
	p.count(cmp.Or(chunk.Usage, chunk.Groq.Usage))
	for _, choice := range chunk.Choices {
		if choice.Index != 0 {
			continue
		}
		p.count(choice.Usage)
		if choice.Message != nil && p.size == 0 {
			choice.Delta, p.finished = *choice.Message, true
			for i := range choice.Delta.Calls {
				choice.Delta.Calls[i].Index = &i
			}
		}
		p.add(choice.Delta)
		switch reason := choice.FinishReason; reason {
		case "":
			continue
		case "length":
			p.msg.cut = true
		case "error", "network_error":
			return brokenStream("the server gave the reason " + reason)
		case "content_filter", "model_context_window_exceeded":
			return stopError(reason)
		}
		p.finished = true
	}
	return nil
}

func (p *chatParser) add(d chatDelta) {
	p.reasoningContent.WriteString(d.ReasoningContent)
	p.reasoning.WriteString(d.Reasoning)
	var detailText string
	for _, fields := range d.Details {
		detailText += p.addDetail(fields)
	}
	p.think(cmp.Or(d.ReasoningContent, d.Reasoning, detailText)) // gateways send the same words twice

	var text string
	var parts []chatPart
	if json.Unmarshal(d.Content, &text) != nil {
		json.Unmarshal(d.Content, &parts)
	}
	for _, part := range parts {
		text += part.Text
		for _, thought := range part.Thinking {
			p.think(thought.Text)
		}
	}
	p.tags.write(p.reply, text+d.Refusal)

	for _, call := range d.Calls {
		p.addCall(call)
	}
	if present(d.Extra) {
		p.msg.Extra = d.Extra
	}
}

// addDetail merges a fragment into the entry that it continues, and returns its text.
func (p *chatParser) addDetail(fields map[string]json.RawMessage) string {
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[jsonText(fields["type"])]
	var last *chatDetail
	if n := len(p.details); n > 0 {
		last = p.details[n-1]
	}
	if last == nil || key == "" || key != last.key || !bytes.Equal(last.fields["index"], fields["index"]) {
		last = &chatDetail{fields: map[string]json.RawMessage{}, key: key}
		p.details = append(p.details, last)
		p.size += 64
	}
	var text string
	json.Unmarshal(fields[key], &text)
	last.text.WriteString(text)
	for name, value := range fields {
		if name != key && (present(value) || last.fields[name] == nil) {
			p.size += len(value) - len(last.fields[name])
			last.fields[name] = value
		}
	}
	return text
}

func (p *chatParser) addCall(d chatCallDelta) {
	var call *chatCall
	if d.Index != nil {
		call = p.byIndex[*d.Index]
	} else if len(p.calls) > 0 {
		call = p.calls[len(p.calls)-1]
	}
	var fragment string
	if present(d.Function.Arguments) {
		fragment = jsonText(d.Function.Arguments)
	}
	// Some servers give every call index 0 and no id. Then a new object after a
	// whole one is a new call, unless that one was only a placeholder.
	restarts := call != nil && strings.HasPrefix(fragment, "{") && bytes.HasSuffix(call.arguments, []byte("}")) && json.Valid(call.arguments)
	switch {
	case call == nil || d.ID != "" && call.id != "" && d.ID != call.id:
		call = new(chatCall)
		p.calls = append(p.calls, call)
	case restarts && string(call.arguments) == "{}":
		call.arguments = nil
	case restarts:
		call = &chatCall{name: call.name}
		p.calls = append(p.calls, call)
	}
	if d.Index != nil {
		p.byIndex[*d.Index] = call
	}
	call.id, call.name = cmp.Or(d.ID, call.id), cmp.Or(d.Function.Name, call.name)
	call.arguments = append(call.arguments, fragment...)
	if present(d.Extra) {
		call.extra = d.Extra
	}
	p.size += 1 + len(d.ID) + len(fragment) + len(d.Extra)
}

func (p *chatParser) count(u *chatUsage) {
	if u == nil {
		return
	}
	p.usage = usage{Input: u.Prompt, Output: max(u.Completion, u.Total-u.Prompt),
		Cached: max(u.Details.Cached, u.CacheHit, u.Cached), Written: u.Details.Written}
	if p.usage.Cost = number(u.Cost); p.usage.Cost != nil && u.BYOK {
		*p.usage.Cost += u.Upstream.Cost
	}
}

func (p *chatParser) finish() {
	p.tags.flush(p.reply)
	for _, c := range p.calls {
		if c.name == "" && len(c.arguments) == 0 && len(p.msg.Calls) > 0 && c.extra != nil {
			p.msg.Calls[len(p.msg.Calls)-1].Extra = c.extra // a signature in a delta of its own
			continue
		}
		call := newCall(c.id, c.name, string(c.arguments))
		call.Extra = c.extra
		p.msg.Calls = append(p.msg.Calls, call)
	}
	p.msg.ReasoningContent = p.reasoningContent.String()
	var details []map[string]json.RawMessage
	for _, d := range p.details {
		if d.key != "" {
			d.fields[d.key] = toJSON(d.text.String())
		}
		details = append(details, d.fields)
	}
	if details != nil {
		p.msg.Details = toJSON(details)
	} else if p.msg.ReasoningContent == "" {
		p.msg.Reasoning = p.reasoning.String()
	}
}
