// Text mode, for models with no tool calling. The session holds ordinary calls
// and results; they turn into text only on their way to and from the model.

package main

import "strings"

const (
	cmdOpen  = "<cmd>"
	cmdClose = "</cmd>"

	textModePrompt = "\n\nTo run a command, write " + cmdOpen + "the command" + cmdClose +
		" and end your reply; its output comes in the next message. A reply with no " + cmdOpen + " is your final answer."
)

func asText(m *message) *message {
	switch {
	case m.Role == roleSystem:
		return &message{Role: roleSystem, Content: m.Content + textModePrompt}
	case m.Role == roleTool:
		return userMessage("Output:\n" + m.Content)
	case len(m.Calls) == 0:
		return m
	}
	text := m.Content
	for _, call := range m.Calls {
		text = endLine(text) + cmdOpen + call.command() + cmdClose
	}
	return &message{Role: roleAssistant, Content: text}
}

// takeCommands turns the commands in a reply's text into calls. Text after the
// first is dropped: it is the model imagining the output.
func takeCommands(m *message) {
	before, rest, found := strings.Cut(m.Content, cmdOpen)
	for m.Content = before; found; _, rest, found = strings.Cut(rest, cmdOpen) {
		command, after, closed := strings.Cut(rest, cmdClose)
		call := newCall("", toolName, string(toJSON(bashArguments{Command: strings.TrimSpace(command)})))
		call.garbled, rest = !closed, after
		m.Calls = append(m.Calls, call)
	}
}

// strayCall reports that text holds a tool call in some model's own markup,
// which the server failed to parse. Quoted code does not count.
func strayCall(text string) bool {
	compact := strings.Join(strings.Fields(head(text, 80)), "")
	if strings.HasPrefix(strings.TrimPrefix(compact, "```json"), `{"name":"`+toolName+`"`) {
		return true
	}
	for i, part := range strings.Split(text, "`") {
		if i%2 == 0 && containsAny(part, "<tool_call>", "<function=", "<function_calls>", "<invoke name=", "[TOOL_CALLS]", "<|tool_call", "<｜tool▁call", "<|python_tag|>") {
			return true
		}
	}
	return false
}
