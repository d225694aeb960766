// One message type serves the session file and every dialect. It has the shape
// of Chat Completions; what is ours sits under "solo" and is never sent.

package main

import (
	"encoding/json"
	"slices"
)

const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// A message's exported fields do not change once it is in a session.
type message struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	echo
	Solo annex `json:"solo,omitzero"`

	cut     bool   // the token limit ended this reply, so its calls must not run
	refused bool   // the server no longer takes its signatures
	stored  []byte // its line in the file that it was loaded from, if solo wrote that
	wire    []byte // the message as last sent
	wireFor string // the dialect, model and quirks that wire was made for
}

// An echo is reasoning in the chat dialect, under the name it came by.
type echo struct {
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	Details          json.RawMessage `json:"reasoning_details,omitempty"`
	Extra            json.RawMessage `json:"extra_content,omitempty"`
}

type annex struct {
	Kind   string            `json:"kind,omitempty"`   // set on a user message that the user did not write
	Task   string            `json:"task,omitempty"`   // an id, on the message that began a turn
	Given  bool              `json:"given,omitempty"`  // it holds text from a file, a server or a pipe, whose @words name no files
	Images []string          `json:"images,omitempty"` // data URLs
	By     string            `json:"by,omitempty"`     // the dialect, origin and model that may see echo and Raw
	Raw    []json.RawMessage `json:"raw,omitempty"`    // the reply in a dialect other than chat
	Usage  *usage            `json:"usage,omitempty"`  // a reply's own, or on a result its subagents'
}

// The kinds of user message that solo writes.
const (
	kindNote         = "note"
	kindSummary      = "summary"
	kindInstructions = "instructions"
)

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`

	garbled bool // the arguments were not a JSON object, and {} stands for them
}

// newCall makes a call that any server will accept in the history.
func newCall(id, name, arguments string) toolCall {
	call := toolCall{ID: id, Type: "function"}
	call.Function.Name, call.Function.Arguments = name, validText(arguments)
	if name == "" {
		call.Function.Name = "unnamed"
	}
	if arguments == "null" || json.Unmarshal([]byte(arguments), new(struct{})) != nil {
		call.Function.Arguments, call.garbled = "{}", arguments != ""
	}
	return call
}

// bashArguments are what the one tool takes.
type bashArguments struct {
	Command string      `json:"command"`
	Timeout json.Number `json:"timeout,omitempty"` // seconds; models also write "30"
}

// command is the call's command, for showing, or its arguments if it has none.
func (c toolCall) command() string {
	var args bashArguments
	if json.Unmarshal([]byte(c.Function.Arguments), &args); args.Command == "" {
		return c.Function.Arguments
	}
	return args.Command
}

// The tool's definition, which each dialect wraps in its own way.
const (
	toolName        = "bash"
	toolDescription = "Run a shell command. Returns its stdout and stderr, then [exit N]."
	toolSchema      = `{"type":"object","properties":{"command":{"type":"string"},"timeout":{"type":"integer","description":"seconds"}},"required":["command"]}`
	toolNamed       = `"name":"` + toolName + `","description":"` + toolDescription + `"`
	chatTools       = `[{"type":"function","function":{` + toolNamed + `,"parameters":` + toolSchema + `}}]`
)

func userMessage(text string) *message { return &message{Role: roleUser, Content: text} }

// noteMessage is solo speaking to the model in the user's place.
func noteMessage(kind, text string) *message {
	return &message{Role: roleUser, Content: text, Solo: annex{Kind: kind}}
}

func resultMessage(call toolCall, text string) *message {
	return &message{Role: roleTool, CallID: call.ID, Content: text}
}

func (m *message) byUser() bool { return m.Role == roleUser && m.Solo.Kind == "" }

// isEmpty reports a reply that servers would refuse to see again.
func (m *message) isEmpty() bool {
	return m.Role == roleAssistant && m.Content == "" && len(m.Calls) == 0
}

// unsigned returns a copy of m without its reasoning. Signatures hold only for
// the model that made them, and for some only while nothing before them changes.
func (m *message) unsigned() *message {
	bare := &message{Role: m.Role, Content: m.Content, Calls: slices.Clone(m.Calls), CallID: m.CallID, Solo: m.Solo}
	bare.Solo.By, bare.Solo.Raw = "", nil
	for i := range bare.Calls {
		bare.Calls[i].Extra = nil
	}
	return bare
}

// size estimates how many bytes of a model's context m fills.
func (m *message) size() int {
	const framing, image = 32, 4000
	n := framing + len(m.Content) + len(m.ReasoningContent) + len(m.Reasoning) + image*len(m.Solo.Images)
	for _, call := range m.Calls {
		n += framing + len(call.Function.Arguments)
	}
	return n
}

func sizeOf(messages []*message) (n int) {
	for _, m := range messages {
		n += m.size()
	}
	return n
}

// A usage counts the tokens of one request, or of many.
type usage struct {
	Requests int      `json:"requests"`
	Input    int      `json:"input"` // all prompt tokens, the next two included
	Cached   int      `json:"cached"`
	Written  int      `json:"cache_written,omitempty"`
	Output   int      `json:"output"` // reasoning included
	Cost     *float64 `json:"cost"`   // US dollars; null if any part is unknown
}

func (u usage) plus(v usage) usage {
	switch {
	case v.Requests == 0:
		return u
	case u.Requests == 0:
		return v
	}
	sum := usage{u.Requests + v.Requests, u.Input + v.Input, u.Cached + v.Cached, u.Written + v.Written, u.Output + v.Output, nil}
	if u.Cost != nil && v.Cost != nil {
		sum.Cost = new(*u.Cost + *v.Cost)
	}
	return sum
}
