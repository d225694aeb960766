// The Responses dialect, stateless: the finished items of each reply are both
// its result and what goes back.

package main

import (
	"cmp"
	"encoding/json"
	"slices"
)

func responsesBuild(q *request) httpCall {
	q.field("model", q.Model)
	q.field("stream", q.stream)
	q.field("store", false)
	q.field("instructions", q.system())
	q.optional("include", []string{"reasoning.encrypted_content"})
	if effort, ok := q.take("reasoning_effort"); ok {
		reasoning := struct {
			Effort  json.RawMessage `json:"effort"`
			Summary string          `json:"summary,omitempty"`
		}{Effort: effort}
		if q.sent = slices.Insert(q.sent, 0, "summary"); !q.quirks.drops("summary") { // it is given up first
			reasoning.Summary = "auto"
		}
		q.field("reasoning", reasoning)
	}
	if limit, ok := q.take("max_tokens"); ok {
		q.field("max_output_tokens", limit)
	}
	if q.tools {
		tools := `[{"type":"function",` + toolNamed + `,"parameters":` + toolSchema + `,"strict":false}]`
		if q.key.Plan {
			tools = `[{"type":"namespace","name":"solo","description":"The user's machine.","tools":` + tools + `}]`
		}
		q.field("tools", json.RawMessage(tools))
	}
	return q.call("/responses", "input", q.items("", ""))
}

type responsesItem struct {
	Type      string          `json:"type,omitempty"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Content   []responsesPart `json:"content,omitempty"`
	Summary   []responsesPart `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    *string         `json:"output,omitempty"`
	Status    string          `json:"status,omitempty"`
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func responsesEncode(q *request, m *message) []byte {
	var items []responsesItem
	switch {
	case len(m.Solo.Raw) > 0:
		return joinJSON(m.Solo.Raw)
	case m.Role == roleTool:
		return toJSON(responsesItem{Type: "function_call_output", CallID: q.callID(m.CallID), Output: &m.Content})
	case m.Role != roleAssistant:
		parts := []responsesPart{{Type: "input_text", Text: m.Content}}
		for _, url := range m.Solo.Images {
			parts = append(parts, responsesPart{Type: "input_image", ImageURL: url, Detail: "auto"})
		}
		return toJSON(responsesItem{Type: "message", Role: roleUser, Content: parts})
	case m.Content != "":
		items = append(items, responsesItem{Type: "message", Role: roleAssistant, Content: []responsesPart{{Type: "output_text", Text: m.Content}}})
	}
	for _, call := range m.Calls {
		item := responsesItem{Type: "function_call", CallID: q.callID(call.ID), Name: call.Function.Name, Arguments: call.Function.Arguments}
		if q.key.Plan {
			item.Namespace = "solo"
		}
		items = append(items, item)
	}
	return joinJSON(items)
}

type responsesResponse struct {
	Status     string
	Output     []json.RawMessage
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      *struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		Cost json.RawMessage
	}
}

type responsesParser struct {
	*reply
	items     []json.RawMessage
	itemsSize int
	reasoned  bool
}

func newResponsesParser(r *reply) parser { return &responsesParser{reply: r} }

func (p *responsesParser) feed(data []byte) error {
	var e struct {
		Type, Delta       string
		Item, Detail      json.RawMessage
		Response          responsesResponse
		responsesResponse // a reply that was not streamed
	}
	if err := decodeEvent(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || present(e.Error) || present(e.Detail) {
		return parseError(data)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		p.say(e.Delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		p.think(e.Delta)
		p.reasoned = true
	case "response.reasoning_summary_part.added":
		if p.reasoned {
			p.think("\n\n")
		}
	case "response.output_item.done":
		if present(e.Item) {
			p.items, p.itemsSize = append(p.items, e.Item), p.itemsSize+len(e.Item)
			p.size = max(p.size, p.itemsSize) // items repeat the text
		}
	case "response.completed", "response.incomplete", "response.failed":
		return p.end(e.Response)
	case "":
		if e.Status != "" || e.Output != nil {
			return p.end(e.responsesResponse)
		}
	}
	return nil
}

func (p *responsesParser) end(r responsesResponse) error {
	switch reason := r.Incomplete.Reason; {
	case present(r.Error):
		return parseError([]byte(`{"error":` + string(r.Error) + `}`))
	case r.Status == "failed":
		return brokenStream("the server says that it failed")
	case reason == "content_filter":
		return stopError(reason)
	}
	p.closed, p.msg.cut = true, r.Status == "incomplete"
	if u := r.Usage; u != nil {
		p.usage = usage{Input: u.Input, Output: u.Output, Cached: u.Details.Cached, Written: u.Details.Written, Cost: number(u.Cost)}
	}
	if len(p.items) == 0 {
		p.items = r.Output
	}
	for i, raw := range p.items[:min(len(p.items), len(r.Output))] { // Azure gives encrypted reasoning only at the end
		var early, late responsesItem
		json.Unmarshal(raw, &early)
		json.Unmarshal(r.Output[i], &late)
		if early.Type == "reasoning" && early.Encrypted == "" && late.Encrypted != "" {
			p.items[i] = r.Output[i]
		}
	}
	return nil
}

func (p *responsesParser) finish() {
	streamed, replayable := p.text.Len() > 0, true
	for i, raw := range p.items {
		var item responsesItem
		json.Unmarshal(raw, &item)
		p.keep(raw)
		for _, part := range slices.Concat(item.Summary, item.Content) {
			if item.Type == "reasoning" && !p.reasoned {
				p.think(part.Text)
			} else if item.Type == "message" && !streamed {
				p.say(cmp.Or(part.Text, part.Refusal))
			}
		}
		switch item.Type {
		case "reasoning": // the server cannot take back a bare id, nor reasoning that led to nothing
			replayable = replayable && (item.Encrypted != "" || len(item.Content) > 0) && i < len(p.items)-1
		case "function_call":
			call := newCall(item.CallID, item.Name, item.Arguments)
			p.msg.Calls, p.msg.cut = append(p.msg.Calls, call), p.msg.cut || item.Status == "incomplete"
			replayable = replayable && call.ID == p.q.callID(call.ID)
		}
	}
	if !replayable {
		p.msg.Solo.Raw = nil
	}
}
