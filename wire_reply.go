// A reply as it is put together. Nothing of it reaches the session, and no
// call of it runs, until the server has said that it is whole.

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

type reply struct {
	q    *request
	emit listener

	msg      message // the parser fills its calls, echo and raw items
	text     strings.Builder
	shown    int // how much of text has been emitted
	size     int
	usage    usage
	finished bool // the server has said why the reply ends
	closed   bool // and that nothing more will follow
}

func newReply(q *request, emit listener) *reply {
	return &reply{q: q, emit: emit, msg: message{Role: roleAssistant}}
}

func (r *reply) read(body io.Reader) error {
	parser := r.q.dialect.parser(r)
	in := bufio.NewReader(body)
	first, err := firstRune(in)
	if err != nil && err != io.EOF {
		return err
	}
	for data, err := range sseData(in) {
		if err != nil {
			return err
		}
		if string(data) == "[DONE]" {
			r.finished = r.finished || r.q.API == "chat"
			break
		}
		if !utf8.Valid(data) { // parts of it go back as they came
			data = []byte(validText(string(data)))
		}
		if err := parser.feed(data); err != nil {
			return err
		}
		if r.size > maxMessage {
			return overLimit("the reply", maxMessage)
		}
		if r.closed {
			break
		}
		if !r.finished && (first == '{' || first == '[') {
			return withHint(fmt.Errorf("the server's reply is no model's: %s", oneLine(string(data), 300)), "check --endpoint and --api")
		}
	}
	if !r.finished && !r.closed {
		return brokenStream("it has no end marker")
	}
	parser.finish()
	return nil
}

// say adds visible text. In text mode the commands in it are not shown: each
// is, when it runs.
func (r *reply) say(text string) {
	r.size += len(text)
	r.text.WriteString(text)
	fresh := r.text.String()[r.shown:]
	if r.q.textTools {
		fresh, _, _ = cutTag(fresh, cmdOpen)
	}
	if r.shown += len(fresh); fresh != "" {
		r.emit(event{Type: evText, Text: fresh})
	}
}

func (r *reply) think(text string) {
	if r.size += len(text); text != "" {
		r.emit(event{Type: evReasoning, Text: text})
	}
}

// keep adds an item to the reply's own form, which goes back as it came.
func (r *reply) keep(item json.RawMessage) {
	r.msg.Solo.Raw = append(r.msg.Solo.Raw, toJSON(item))
}

func (r *reply) message() *message {
	m := &r.msg
	m.Content, m.Solo.By = r.text.String(), r.q.maker()
	if r.q.textTools && len(m.Calls) == 0 {
		takeCommands(m)
	}
	if len(m.Content) > r.shown {
		r.emit(event{Type: evText, Text: m.Content[r.shown:]})
	}
	if strings.TrimSpace(m.Content) == "" {
		m.Content = ""
	}
	for _, call := range m.Calls {
		if call.garbled || m.cut || call.ID == "" && r.q.API != "gemini" {
			m.Solo.Raw = nil // it holds what the server would refuse to see again
		}
	}
	r.usage.Requests = 1
	m.Solo.Usage = &r.usage
	return m
}

// decodeEvent reads the parts of an event that have the expected types.
func decodeEvent(data []byte, v any) error {
	if _, garbled := errors.AsType[*json.SyntaxError](json.Unmarshal(data, v)); garbled {
		return brokenStream("an event is not JSON: " + oneLine(string(data), 80))
	}
	return nil
}

// cutTag is strings.Cut for text that is still arriving. If tag is not there,
// after is the end of s that may be its start.
func cutTag(s, tag string) (before, after string, found bool) {
	if before, after, found = strings.Cut(s, tag); found {
		return before, after, true
	}
	n := min(len(tag)-1, len(s))
	for n > 0 && !strings.HasSuffix(s, tag[:n]) {
		n--
	}
	return s[:len(s)-n], s[len(s)-n:], false
}

// stopError is a reply that the server ended for a reason that retries won't cure.
func stopError(reason string) error {
	return &apiError{message: "the reply was stopped: " + reason, detail: strings.ToLower(reason), verdict: "false"}
}
