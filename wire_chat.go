// The Chat Completions dialect: requests. Nearly every server speaks it.

package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

const ephemeral = `{"type":"ephemeral"}`

func chatBuild(q *request) httpCall {
	q.field("model", q.Model)
	q.field("stream", q.stream)
	if q.stream {
		q.optional("stream_options", json.RawMessage(`{"include_usage":true}`))
	}
	gateway := q.name == "openrouter" || q.name == "kilo"
	if _, own := q.params["reasoning"]; q.name == "openrouter" && !own {
		if effort, ok := q.take("reasoning_effort"); ok {
			q.field("reasoning", struct {
				Effort json.RawMessage `json:"effort"`
			}{effort})
		}
	}
	if model := strings.ToLower(q.Model); strings.Contains(model, "claude") && (gateway || strings.Contains(model, "anthropic/")) {
		q.optional("cache_control", json.RawMessage(ephemeral)) // Claude caches only when asked
	}
	if q.quirks[quirkCompletionCap] != "" {
		if limit, ok := q.take("max_tokens"); ok {
			q.field("max_completion_tokens", limit)
		}
	}
	if q.tools {
		q.field("tools", json.RawMessage(chatTools))
	}
	return q.call("/chat/completions", "messages", q.items("", ""))
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking []chatPart `json:"thinking,omitempty"` // Mistral's reasoning
}

func chatEncode(q *request, m *message) []byte {
	// The session has this very shape, so a long one resumes without being encoded again.
	plain := !q.quirks.drops("echo") && q.quirks[quirkFillReasoning] == "" && q.callID(m.CallID) == m.CallID &&
		!slices.ContainsFunc(m.Calls, func(c toolCall) bool { return q.callID(c.ID) != c.ID })
	if m.stored != nil && m.Solo.Images == nil && plain {
		if i := bytes.Index(m.stored, []byte(`,"solo":{`)); i >= 0 {
			return append(m.stored[:i:i], '}')
		}
		return m.stored
	}
	out := struct {
		Role             string     `json:"role"`
		Content          any        `json:"content"` // a string, or parts
		Calls            []toolCall `json:"tool_calls,omitempty"`
		CallID           string     `json:"tool_call_id,omitempty"`
		ReasoningContent *string    `json:"reasoning_content,omitempty"` // unlike echo's, it can be ""
		echo
	}{Role: m.Role, Content: m.Content}

	if q.quirks.drops("echo") {
		m = m.unsigned()
	}
	out.echo, out.Calls = m.echo, slices.Clone(m.Calls)
	if m.ReasoningContent != "" || m.Role == roleAssistant && q.quirks[quirkFillReasoning] != "" {
		out.ReasoningContent = &m.ReasoningContent
	}
	for i, call := range m.Calls {
		out.Calls[i].ID = q.callID(call.ID)
	}
	if q.name == "gemini" && len(m.Calls) > 0 && m.Solo.By == "" {
		out.Calls[0].Extra = json.RawMessage(`{"google":{"thought_signature":"` + geminiUnsigned + `"}}`)
	}
	if m.Role == roleTool {
		out.CallID = q.callID(m.CallID)
	}
	if len(m.Solo.Images) > 0 {
		parts := []chatPart{{Type: "text", Text: m.Content}}
		for _, url := range m.Solo.Images {
			image := chatPart{Type: "image_url"}
			image.ImageURL.URL = url
			parts = append(parts, image)
		}
		out.Content = parts
	}
	return toJSON(out)
}
