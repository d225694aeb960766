// What the request builders share. A message is encoded once and its bytes are
// sent again each round, so a round costs little and the cached prefix holds.

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type request struct {
	*client
	messages  []*message
	key       credential
	tools     bool // offered in the dialect's own way
	textTools bool // offered in the system prompt
	stream    bool
	params    map[string]param // those not yet put in the body
	head      []byte           // the body, up to its list of messages
	sent      []string         // the optional fields and the parameters in it
}

func (c *client) newRequest(messages []*message, tools bool, key credential) *request {
	text := tools && (c.cfg.toolMode == "text" || c.quirks[quirkTextTools] != "")
	q := &request{client: c, messages: messages, key: key, tools: tools && !text, textTools: text,
		stream: !c.cfg.noStream || key.Plan, params: c.parameters(), head: []byte("{")}
	maps.DeleteFunc(q.params, func(name string, p param) bool { return p.from == fromDefault && c.quirks.drops(name) })
	return q
}

// parameters returns the model parameters in force.
func (c *client) parameters() map[string]param {
	params := maps.Clone(c.cfg.params)
	maps.DeleteFunc(params, func(name string, p param) bool {
		return !p.isSet() || name == "temperature" && p.from == fromDefault && c.API != "chat"
	})
	return params
}

// field adds a field to the body. A parameter of the same name replaces it.
func (q *request) field(name string, value any) {
	if given, ok := q.take(name); ok {
		value = given
	}
	q.head = fmt.Appendf(q.head, "%s:%s,", toJSON(name), toJSON(value))
}

// optional adds a field unless the server is known to refuse it.
func (q *request) optional(name string, value any) {
	if q.offers(name) {
		q.field(name, value)
	}
}

// offers reports whether to use an optional feature, and notes that it was used.
func (q *request) offers(name string) bool {
	if q.quirks.drops(name) {
		return false
	}
	q.sent = append(q.sent, name)
	return true
}

// take returns a parameter that the dialect will send in its own way.
func (q *request) take(name string) (json.RawMessage, bool) {
	p, ok := q.params[name]
	if ok {
		delete(q.params, name)
		q.sent = append(q.sent, name)
	}
	return p.value, ok
}

// call finishes the body: the remaining parameters as they are, then the list.
func (q *request) call(path, list string, items [][]byte) httpCall {
	for _, name := range slices.Sorted(maps.Keys(q.params)) {
		q.field(name, nil)
	}
	body := slices.Concat([][]byte{fmt.Appendf(q.head, "%q:[", list)}, items, [][]byte{[]byte("]}")})
	return httpCall{q.url(path), q.header(q.key), body}
}

// system splits off the system prompt, for dialects that keep it out of the list.
func (q *request) system() (prompt string) {
	if len(q.messages) > 0 && q.messages[0].Role == roleSystem {
		prompt, q.messages = q.view(q.messages[0]).Content, q.messages[1:]
	}
	return prompt
}

// items encodes the messages. Where a dialect wants all of a reply's results in
// one message, open and end are the bytes around them.
func (q *request) items(open, end string) [][]byte {
	encoding := fmt.Sprint(q.maker(), q.quirks, q.textTools, q.key.Plan)
	items, comma := make([][]byte, 0, 2*len(q.messages)), []byte(",")
	for i, m := range q.messages {
		if m.wireFor != encoding {
			m.wire, m.wireFor = q.dialect.encode(q, q.view(m)), encoding
		}
		if i > 0 {
			items = append(items, comma)
		}
		if q.needsBridge(i) {
			items = append(items, q.dialect.encode(q, &message{Role: roleAssistant, Content: "OK."}), comma)
		}
		grouped := open != "" && m.Role == roleTool && !q.textTools
		if grouped && q.messages[i-1].Role != roleTool {
			items = append(items, []byte(open))
		}
		items = append(items, m.wire)
		if grouped && (i+1 == len(q.messages) || q.messages[i+1].Role != roleTool) {
			items = append(items, []byte(end))
		}
	}
	return items
}

// needsBridge reports that the server wants an assistant message before the ith.
func (q *request) needsBridge(i int) bool {
	if i == 0 || q.quirks[quirkAlternate] == "" {
		return false
	}
	before, role := q.messages[i-1].Role, q.messages[i].Role
	return (before == roleUser || before == roleTool) && (role == roleUser || role == roleTool && q.textTools)
}

// view returns m as this model may see it.
func (q *request) view(m *message) *message {
	if m.Role == roleAssistant && (m.Solo.By != q.maker() || m.refused) {
		m = m.unsigned()
	}
	if len(m.Solo.Images) > 0 && q.quirks[quirkNoImages] != "" {
		m = userMessage(endLine(m.Content) + "[" + count(len(m.Solo.Images), "image") + " left out: this model does not take images, or none so large]")
	}
	if q.textTools {
		return asText(m)
	}
	return m
}

// callID returns id or, if this server would refuse it, one that all accept.
func (q *request) callID(id string) string {
	fits := len(id) <= 64
	switch {
	case q.quirks[quirkShortIDs] != "":
		fits = len(id) == 9 && madeOf(id, "")
	case q.API == "anthropic":
		fits = fits && madeOf(id, "_-")
	}
	if !fits {
		return digest(id)[:9]
	}
	return id
}

// splitDataURL returns an image's media type and its base64.
func splitDataURL(url string) (mediaType, data string) {
	mediaType, data, _ = strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	return mediaType, data
}
