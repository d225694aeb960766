// The Gemini generateContent dialect. A signature goes back on the very part
// that it came on.

package main

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// geminiUnsigned is the signature that Google accepts on another model's calls.
const geminiUnsigned = "skip_thought_signature_validator"

type geminiContent struct {
	Role  string            `json:"role,omitempty"`
	Parts []json.RawMessage `json:"parts"`
}

type geminiPart struct {
	Text      string          `json:"text,omitempty"`
	Thought   bool            `json:"thought,omitempty"`
	Call      *geminiFunction `json:"functionCall,omitempty"`
	Response  *geminiFunction `json:"functionResponse,omitempty"`
	Image     *geminiImage    `json:"inlineData,omitempty"`
	Signature string          `json:"thoughtSignature,omitempty"`
}

type geminiFunction struct {
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

type geminiImage struct {
	MimeType string `json:"mimeType"`
	Data     string `json:"data"`
}

type geminiThinking struct {
	Include bool   `json:"includeThoughts"`
	Level   string `json:"thinkingLevel,omitempty"`
	Budget  *int   `json:"thinkingBudget,omitempty"`
}

func geminiBuild(q *request) httpCall {
	if prompt := q.system(); prompt != "" {
		q.field("systemInstruction", geminiContent{Parts: []json.RawMessage{toJSON(geminiPart{Text: prompt})}})
	}
	generation := map[string]json.RawMessage{}
	for name, field := range map[string]string{"temperature": "temperature", "top_p": "topP", "top_k": "topK", "seed": "seed", "max_tokens": "maxOutputTokens"} {
		if value, ok := q.take(name); ok {
			generation[field] = value
		}
	}
	if value, ok := q.take("reasoning_effort"); ok {
		effort := jsonText(value)
		thinking := geminiThinking{Include: effort != "none"}
		if q.quirks[quirkBudget] != "" {
			thinking.Budget = new(thinkingBudget(effort))
		} else {
			thinking.Level = cmp.Or(map[string]string{"none": "MINIMAL", "xhigh": "HIGH", "max": "HIGH"}[effort], strings.ToUpper(effort))
		}
		generation["thinkingConfig"] = toJSON(thinking)
	}
	q.field("generationConfig", generation)
	if q.tools {
		q.field("tools", json.RawMessage(`[{"functionDeclarations":[{`+toolNamed+`,"parametersJsonSchema":`+toolSchema+`}]}]`))
	}
	method := ":generateContent"
	if q.stream {
		method = ":streamGenerateContent?alt=sse"
	}
	return q.call("/models/"+url.PathEscape(strings.TrimPrefix(q.Model, "models/"))+method, "contents", q.items(`{"role":"user","parts":[`, "]}"))
}

func geminiEncode(q *request, m *message) []byte {
	if m.Role == roleTool {
		return toJSON(geminiPart{Response: geminiResult(q, m)})
	}
	content := geminiContent{Role: roleUser, Parts: m.Solo.Raw}
	if m.Role == roleAssistant {
		content.Role = "model"
	}
	if len(content.Parts) > 0 {
		return toJSON(content)
	}
	add := func(part geminiPart) { content.Parts = append(content.Parts, toJSON(part)) }
	if m.Content != "" || len(m.Calls) == 0 {
		add(geminiPart{Text: cmp.Or(m.Content, "(empty)")})
	}
	for _, url := range m.Solo.Images {
		mediaType, data := splitDataURL(url)
		add(geminiPart{Image: &geminiImage{mediaType, data}})
	}
	for _, call := range m.Calls {
		add(geminiPart{Call: &geminiFunction{Name: call.Function.Name, Args: json.RawMessage(call.Function.Arguments)}, Signature: geminiUnsigned})
	}
	return toJSON(content)
}

// geminiResult answers a call by its name, and by its id if Gemini gave it one.
func geminiResult(q *request, m *message) *geminiFunction {
	result := &geminiFunction{Name: toolName, Response: json.RawMessage(`{"output":` + string(toJSON(m.Content)) + `}`)}
	for _, asker := range slices.Backward(q.messages[:max(slices.Index(q.messages, m), 0)]) {
		i := slices.IndexFunc(asker.Calls, func(call toolCall) bool { return call.ID == m.CallID })
		if i < 0 {
			continue
		}
		result.Name = asker.Calls[i].Function.Name
		for _, raw := range q.view(asker).Solo.Raw {
			var part geminiPart
			if json.Unmarshal(raw, &part); part.Call != nil && part.Call.ID == m.CallID {
				result.ID = m.CallID
			}
		}
		break
	}
	return result
}

type geminiParser struct {
	*reply
	run strings.Builder // unsigned text since the last part that was kept
}

func newGeminiParser(r *reply) parser { return &geminiParser{reply: r} }

func (p *geminiParser) feed(data []byte) error {
	var chunk struct {
		Candidates []struct {
			Content                     geminiContent
			FinishReason, FinishMessage string
		}
		UsageMetadata  *struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
		PromptFeedback struct{ BlockReason string }
		Error          json.RawMessage
	}
	if data[0] == '[' { // a server that ignored alt=sse
		var chunks []json.RawMessage
		err := decodeEvent(data, &chunks)
		for i := 0; err == nil && i < len(chunks) && chunks[i][0] == '{'; i++ {
			err = p.feed(chunks[i])
		}
		return err
	}
	switch err := decodeEvent(data, &chunk); {
	case err != nil:
		return err
	case present(chunk.Error):
		return parseError(data)
	case chunk.PromptFeedback.BlockReason != "":
		return stopError(chunk.PromptFeedback.BlockReason)
	}
	if u := chunk.UsageMetadata; u != nil {
		p.usage = usage{Input: u.PromptTokenCount, Cached: u.CachedContentTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
	}
	if len(chunk.Candidates) == 0 {
		return nil
	}
	candidate := chunk.Candidates[0]
	for _, raw := range candidate.Content.Parts {
		p.add(raw)
	}
	switch reason := candidate.FinishReason; reason {
	case "":
	case "STOP", "MAX_TOKENS", "CONTINUATION":
		p.finished, p.msg.cut = true, reason != "STOP"
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE":
		return brokenStream("the server gave the reason " + reason)
	default:
		return stopError(strings.TrimSpace(reason + " " + candidate.FinishMessage))
	}
	return nil
}

func (p *geminiParser) add(raw json.RawMessage) {
	var part geminiPart
	json.Unmarshal(raw, &part)
	if part.Thought {
		p.think(part.Text)
	} else {
		p.say(part.Text)
	}
	if part.Call != nil {
		p.msg.Calls = append(p.msg.Calls, newCall(part.Call.ID, part.Call.Name, string(part.Call.Args)))
	}
	if part.Call != nil || part.Signature != "" {
		p.finish()
		p.keep(raw)
		p.size += len(raw)
	} else if !part.Thought {
		p.run.WriteString(part.Text)
	}
}

func (p *geminiParser) finish() {
	if p.run.Len() > 0 {
		p.keep(toJSON(geminiPart{Text: p.run.String()}))
		p.run.Reset()
	}
}
