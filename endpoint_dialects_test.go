// The scripted endpoint's other three dialects. Each signs its reasoning, and
// refuses a signature that is not its own for those words.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

func scriptedDialectAt(path string) scriptedDialect {
	switch {
	case strings.HasSuffix(path, "/v1/chat/completions"):
		return scriptedDialect{"messages", parseChatRequest, writeChatAnswer}
	case strings.HasSuffix(path, "/v1/responses"):
		return scriptedDialect{"input", parseResponsesRequest, writeResponsesAnswer}
	case strings.HasSuffix(path, "/v1/messages"):
		return scriptedDialect{"messages", parseAnthropicRequest, writeAnthropicAnswer}
	case strings.HasSuffix(path, ":streamGenerateContent"), strings.HasSuffix(path, ":generateContent"):
		return scriptedDialect{"contents", parseGeminiRequest, writeGeminiAnswer}
	}
	return scriptedDialect{}
}

// speaker returns the message that the next part from role belongs to.
func (r *seenRequest) speaker(role string) *message {
	if n := len(r.messages); n == 0 || r.messages[n-1].Role != role || role != roleAssistant {
		r.messages = append(r.messages, &message{Role: role})
	}
	return r.last()
}

func (r *seenRequest) onlyFields(names string) error {
	for name := range r.fields {
		if !strings.Contains(" "+names+" ", " "+name+" ") {
			return errors.New("unknown field " + name)
		}
	}
	return nil
}

func withID(id string, call toolCall) toolCall {
	call.ID = id
	return call
}

func parseResponsesRequest(r *seenRequest) error {
	r.speaker(roleSystem).Content = jsonText(r.fields["instructions"])
	for _, raw := range r.items {
		var item struct {
			Type, ID, Role, Name, Arguments, Status string
			CallID                                  string `json:"call_id"`
			Encrypted                               string `json:"encrypted_content"`
			Output                                  *string
			Content, Summary                        []responsesPart
		}
		if err := decodeStrictly(raw, &item); err != nil {
			return err
		}
		switch item.Type {
		case "reasoning":
			if item.Summary == nil || item.Encrypted != "responses-signs:"+item.Summary[0].Text {
				return errors.New("the reasoning is not mine")
			}
		case "function_call":
			m := r.speaker(roleAssistant)
			m.Calls = append(m.Calls, withID(item.CallID, rawCall(item.Name, item.Arguments)))
		case "function_call_output":
			r.messages = append(r.messages, &message{Role: roleTool, CallID: item.CallID, Content: *item.Output})
		default:
			m := r.speaker(item.Role)
			for _, part := range item.Content {
				if (part.Type == "output_text") != (item.Role == roleAssistant) {
					return errors.New("a part of the wrong type for its role")
				}
				if m.Content += part.Text; part.ImageURL != "" {
					m.Solo.Images = append(m.Solo.Images, part.ImageURL)
				}
			}
		}
	}
	if string(r.fields["store"]) != "false" {
		return errors.New("store must be false")
	}
	return r.onlyFields("model stream store instructions include reasoning tools input max_output_tokens temperature top_p")
}

func writeResponsesAnswer(a answer, stream bool) (events []string) {
	var items []string
	add := func(deltaType, text, item string) {
		for _, part := range pieces(text) {
			events = append(events, fmt.Sprintf(`{"type":"response.%s.delta","delta":%s}`, deltaType, toJSON(part)))
		}
		items, events = append(items, item), append(events, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	if a.reasoning != "" {
		add("reasoning_summary_text", a.reasoning, fmt.Sprintf(`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s}`,
			toJSON(a.reasoning), toJSON("responses-signs:"+a.reasoning)))
	}
	if a.text != "" {
		add("output_text", a.text, fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`, toJSON(a.text)))
	}
	for _, call := range a.calls {
		add("", "", fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%s,"status":"completed"}`, call.ID, call.Function.Name, toJSON(call.Function.Arguments)))
	}
	status := map[bool]string{false: "completed", true: "incomplete"}[a.cut]
	whole := fmt.Sprintf(`{"id":"resp_1","status":%q,"error":null,"output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		status, strings.Join(items, ","), a.input, a.output(), a.input+a.output())
	if !stream {
		return []string{whole}
	}
	if a.broken || a.hang {
		return events
	}
	return append(events, `{"type":"response.`+status+`","response":`+whole+`}`)
}

func parseAnthropicRequest(r *seenRequest) error {
	var system []anthropicBlock
	if err := decodeStrictly(r.fields["system"], &system); err != nil {
		return err
	}
	r.speaker(roleSystem).Content = system[0].Text
	for _, raw := range r.items {
		var turn struct {
			Role    string
			Content []anthropicBlock
		}
		if err := decodeStrictly(raw, &turn); err != nil {
			return err
		}
		if turn.Content[0].Type != "tool_result" {
			r.speaker(turn.Role)
		} else if len(turn.Content) != len(r.last().Calls) {
			return errors.New("the results are not all in the next message")
		}
		for _, b := range turn.Content {
			switch m := r.last(); {
			case b.Type == "thinking" && *b.Signature == "anthropic-signs:"+*b.Thinking:
			case b.Type == "text" && b.Text != "":
				m.Content += b.Text
			case b.Type == "image":
				m.Solo.Images = append(m.Solo.Images, "data:"+b.Source.MediaType+";base64,"+b.Source.Data)
			case b.Type == "tool_use" && regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(b.ID):
				m.Calls = append(m.Calls, withID(b.ID, rawCall(b.Name, string(b.Input))))
			case b.Type == "tool_result":
				r.messages = append(r.messages, &message{Role: roleTool, CallID: b.UseID, Content: b.Content})
			default:
				return fmt.Errorf("a bad block: %s", toJSON(b))
			}
		}
	}
	if r.fields["max_tokens"] == nil || r.header.Get("anthropic-version") == "" || strings.Count(string(r.body), `"cache_control"`) > 4 {
		return errors.New("max_tokens and the version are required, and there may be four cache markers")
	}
	return r.onlyFields("model max_tokens stream system thinking output_config tools messages temperature top_p")
}

func writeAnthropicAnswer(a answer, stream bool) (events []string) {
	used := fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":%d}`, a.input, a.output())
	events = []string{`{"type":"message_start","message":{` + used + `}}`}
	var blocks []string
	add := func(start, whole, field, text string) {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, len(blocks), start))
		for _, part := range pieces(text) {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%q:%s}}`, len(blocks), field, toJSON(part)))
		}
		blocks = append(blocks, whole)
	}
	if signature := toJSON("anthropic-signs:" + a.reasoning); a.reasoning != "" {
		add(`{"type":"thinking","thinking":""}`, fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%s}`, toJSON(a.reasoning), signature), "thinking", a.reasoning)
		events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":0,"delta":{"signature":%s}}`, signature))
	}
	if a.text != "" {
		add(`{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text","text":%s}`, toJSON(a.text)), "text", a.text)
	}
	for _, call := range a.calls {
		block := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":`, call.ID, call.Function.Name)
		add(block+"{}}", block+call.Function.Arguments+"}", "partial_json", call.Function.Arguments)
	}
	stop := `"stop_reason":"` + map[bool]string{false: "end_turn", true: "max_tokens"}[a.cut] + `"`
	if !stream {
		return []string{`{"type":"message","content":[` + strings.Join(blocks, ",") + "]," + stop + "," + used + "}"}
	}
	if a.broken || a.hang {
		return events
	}
	return append(events, `{"type":"message_delta","delta":{`+stop+`}}`, `{"type":"message_stop"}`)
}

func parseGeminiRequest(r *seenRequest) error {
	type content struct {
		Role  string
		Parts []geminiPart
	}
	var system content
	if err := decodeStrictly(r.fields["systemInstruction"], &system); err != nil {
		return err
	}
	r.speaker(roleSystem).Content = system.Parts[0].Text
	for i, raw := range r.items {
		var turn content
		if err := decodeStrictly(raw, &turn); err != nil {
			return err
		}
		asked := r.last().Calls
		if turn.Parts[0].Response == nil {
			r.speaker(map[string]string{"user": roleUser, "model": roleAssistant}[turn.Role])
		} else if len(turn.Parts) != len(asked) {
			return errors.New("there must be as many responses as calls")
		}
		for j, part := range turn.Parts {
			switch m := r.last(); {
			case part.Call != nil:
				if len(m.Calls) == 0 && part.Signature != geminiUnsigned && part.Signature != "gemini-signs:"+part.Call.ID {
					return errors.New("a function call is missing a thought_signature")
				}
				m.Calls = append(m.Calls, withID(cmp.Or(part.Call.ID, fmt.Sprint("#", i, ".", len(m.Calls))), rawCall(part.Call.Name, string(part.Call.Args))))
			case part.Response != nil:
				var response struct{ Output string }
				if err := decodeStrictly(part.Response.Response, &response); err != nil || part.Response.Name != asked[j].Function.Name {
					return errors.New("a response has the wrong name or shape")
				}
				r.messages = append(r.messages, &message{Role: roleTool, CallID: cmp.Or(part.Response.ID, fmt.Sprint("#", i-1, ".", j)), Content: response.Output})
			case part.Image != nil:
				m.Solo.Images = append(m.Solo.Images, "data:"+part.Image.MimeType+";base64,"+part.Image.Data)
			default:
				m.Content += part.Text
			}
		}
	}
	return r.onlyFields("systemInstruction generationConfig tools contents")
}

func writeGeminiAnswer(a answer, stream bool) (events []string) {
	var parts []geminiPart
	for _, text := range pieces(a.reasoning) {
		parts = append(parts, geminiPart{Text: text, Thought: true})
	}
	for _, text := range pieces(a.text) {
		parts = append(parts, geminiPart{Text: text})
	}
	for i, call := range a.calls {
		part := geminiPart{Call: &geminiFunction{ID: call.ID, Name: call.Function.Name, Args: json.RawMessage(call.Function.Arguments)}}
		if i == 0 {
			part.Signature = "gemini-signs:" + call.ID
		}
		parts = append(parts, part)
	}
	for ; stream && len(parts) > 0; parts = parts[1:] {
		events = append(events, fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":%s}}]}`, toJSON(parts[:1])))
	}
	if a.broken || a.hang {
		return events
	}
	return append(events, fmt.Sprintf(`{"candidates":[{"content":{"parts":%s},"finishReason":%q}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`,
		toJSON(parts), map[bool]string{false: "STOP", true: "MAX_TOKENS"}[a.cut], a.input, a.output()))
}
