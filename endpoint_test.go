// A scripted endpoint, as strict as the strictest provider: a request with an
// unpaired call, an unknown field or arguments that are not JSON fails the test.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// An answer is one scripted response.
type answer struct {
	text, reasoning string
	calls           []toolCall // an empty id is filled in
	cut             bool       // it ends at the token limit
	broken          bool       // the stream stops before its end marker
	hang            bool       // likewise, but it stays open
	input           int        // the prompt's tokens; 0 counts four bytes to one
	cost            float64

	status int // with body and header, a response given as it is
	body   string
	header map[string]string
}

func says(text string) answer { return answer{text: text} }

func calls(commands ...string) (a answer) {
	for _, command := range commands {
		a.calls = append(a.calls, rawCall(toolName, string(toJSON(bashArguments{Command: command}))))
	}
	return a
}

func rawCall(name, arguments string) toolCall {
	call := toolCall{Type: "function"}
	call.Function.Name, call.Function.Arguments = name, arguments
	return call
}

func fails(status int, message string) answer {
	return answer{status: status, body: `{"error":{"message":` + string(toJSON(message)) + `}}`, header: map[string]string{"Retry-After": "0"}}
}

// A seenRequest is a request that the endpoint accepted.
type seenRequest struct {
	at       time.Time
	path     string
	header   http.Header
	body     []byte
	fields   map[string]json.RawMessage
	items    []json.RawMessage // the list of messages, as sent
	messages []*message        // the same in the common shape, whatever the dialect
}

func (r *seenRequest) last() *message { return r.messages[len(r.messages)-1] }

// task is the last thing that the user said.
func (r *seenRequest) task() string {
	for _, m := range slices.Backward(r.messages) {
		if m.Role == roleUser {
			return m.Content
		}
	}
	return ""
}

func (r *seenRequest) results() (results []string) {
	for _, m := range r.messages {
		if m.Role == roleTool {
			results = append(results, m.Content)
		}
	}
	return results
}

func (r *seenRequest) hasTools() bool { return r.fields["tools"] != nil }

type endpoint struct {
	*httptest.Server
	w   *world
	url string

	mu       sync.Mutex
	script   []answer
	respond  func(*seenRequest) answer // once the script has run out; called without mu
	listing  string                    // the body of GET /models; "" for a 404
	listings int
	seen     []*seenRequest
	count    int
	forget   bool // keep only the last request, for long runs
}

// serve gives the world an endpoint that plays the answers in order.
func (w *world) serve(script ...answer) *endpoint {
	e := &endpoint{w: w, script: script}
	e.Server = httptest.NewServer(e)
	e.url = e.URL + "/v1"
	w.t.Cleanup(func() {
		e.CloseClientConnections()
		e.Close()
	})
	w.setenv("SOLO_ENDPOINT=" + e.url)
	return e
}

// serveWith gives the world an endpoint whose model is a function. Requests
// may come at the same time, so a variable that it shares must be set
// beforehand or guarded: the race detector cannot see order through a process.
func (w *world) serveWith(respond func(*seenRequest) answer) *endpoint {
	e := w.serve()
	e.respondWith(respond)
	return e
}

func (e *endpoint) respondWith(respond func(*seenRequest) answer) {
	e.change(func() { e.respond = respond })
}

func (e *endpoint) change(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}

func (e *endpoint) then(more ...answer) { e.change(func() { e.script = append(e.script, more...) }) }

func (e *endpoint) requests() (seen []*seenRequest) {
	e.change(func() { seen = slices.Clone(e.seen) })
	return seen
}

// request returns the nth, from 1; -1 is the last.
func (e *endpoint) request(n int) *seenRequest {
	e.w.t.Helper()
	seen := e.requests()
	if n < 0 {
		n += len(seen) + 1
	}
	if n < 1 || n > len(seen) {
		e.w.t.Fatalf("there is no request %d of %d", n, len(seen))
	}
	return seen[n-1]
}

// A scriptedDialect is the server's side of a dialect.
type scriptedDialect struct {
	list  string // the field that holds the messages
	parse func(*seenRequest) error
	write func(a answer, stream bool) (events []string) // not streamed, the one body
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r := &seenRequest{at: time.Now(), path: req.URL.RequestURI(), header: req.Header}
	if req.Method == http.MethodGet {
		var listing string
		e.change(func() { listing, e.listings = e.listing, e.listings+1 })
		if listing == "" || !strings.HasSuffix(req.URL.Path, "/models") {
			w.WriteHeader(http.StatusNotFound)
		}
		io.WriteString(w, listing)
		return
	}
	var err error
	if r.body, err = io.ReadAll(req.Body); err != nil {
		return // solo was killed in mid-request
	}
	d := scriptedDialectAt(req.URL.Path)
	if err := r.accept(d); err != nil {
		e.w.t.Errorf("the endpoint refused a request: %v\n%s", err, clip(string(r.body), 6000))
		http.Error(w, "the test endpoint refuses this", http.StatusTeapot)
		return
	}
	a := e.next(r)
	for name, value := range a.header {
		w.Header().Set(name, value)
	}
	if a.status != 0 {
		w.WriteHeader(a.status)
		io.WriteString(w, a.body)
		return
	}
	if string(r.fields["stream"]) != "true" && !strings.Contains(r.path, "alt=sse") {
		io.WriteString(w, d.write(a, false)[0])
		return
	}
	for _, data := range d.write(a, true) {
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	if a.hang {
		w.(http.Flusher).Flush()
		<-req.Context().Done()
	}
}

func (e *endpoint) next(r *seenRequest) (a answer) {
	var respond func(*seenRequest) answer
	var n int
	e.change(func() {
		if e.forget {
			e.seen = nil
		}
		e.count++
		e.seen, n = append(e.seen, r), e.count
		if len(e.script) > 0 {
			a, e.script = e.script[0], e.script[1:]
		} else if respond = e.respond; respond == nil {
			e.w.t.Errorf("request %d was not expected; it ends: %s", n, tail(string(r.body), 600))
			a = fails(http.StatusTeapot, "the script has run out")
		}
	})
	if respond != nil {
		a = respond(r)
	}
	a.calls = slices.Clone(a.calls)
	for i := range a.calls {
		a.calls[i].ID = cmp.Or(a.calls[i].ID, fmt.Sprintf("call_%d_%d", n, i))
	}
	a.input = cmp.Or(a.input, len(r.body)/4)
	return a
}

func (r *seenRequest) accept(d scriptedDialect) error {
	if d.parse == nil {
		return errors.New("no such path: " + r.path)
	}
	if err := json.Unmarshal(r.body, &r.fields); err != nil {
		return err
	}
	if r.fields["solo"] != nil || validText(string(r.body)) != string(r.body) {
		return errors.New("it has solo's own key, or is not UTF-8")
	}
	if err := cmp.Or(json.Unmarshal(r.fields[d.list], &r.items), d.parse(r)); err != nil {
		return err
	}
	return checkHistory(r.messages)
}

// checkHistory holds messages to the rules that all providers share.
func checkHistory(messages []*message) error {
	var waiting []toolCall
	ids := map[string]bool{}
	for i, m := range messages {
		switch {
		case m.Role == roleTool && (len(waiting) == 0 || waiting[0].ID != m.CallID):
			return fmt.Errorf("message %d answers no call", i)
		case m.Role == roleTool:
			waiting = waiting[1:]
			continue
		case len(waiting) > 0:
			return fmt.Errorf("call %s has no result", waiting[0].ID)
		case m.isEmpty(), m.Role == roleSystem && i > 0:
			return fmt.Errorf("message %d is an empty reply or a late system prompt", i)
		}
		for _, call := range m.Calls {
			if call.ID == "" || ids[call.ID] || json.Unmarshal([]byte(call.Function.Arguments), new(struct{})) != nil {
				return fmt.Errorf("call %q has no id of its own, or its arguments are no object", call.ID)
			}
			ids[call.ID] = true
		}
		waiting = m.Calls
	}
	if len(messages) == 0 || len(waiting) > 0 || messages[len(messages)-1].Role == roleAssistant {
		return errors.New("the last message is not the user's or a result")
	}
	return nil
}

func parseChatRequest(r *seenRequest) error {
	for _, item := range r.items {
		var m struct {
			message
			Content json.RawMessage `json:"content"`
			Solo    json.RawMessage `json:"solo"`
		}
		if err := decodeStrictly(item, &m); err != nil || m.Solo != nil {
			return fmt.Errorf("%s: not a message: %v", clip(string(item), 200), err)
		}
		if json.Unmarshal(m.Content, &m.message.Content) != nil {
			if err := m.decodeParts(item); err != nil {
				return err
			}
		}
		r.messages = append(r.messages, &m.message)
	}
	return nil
}

// pieces splits text as a stream would.
func pieces(text string) (parts []string) {
	for text != "" {
		part := head(text, 16)
		parts, text = append(parts, part), text[len(part):]
	}
	return parts
}

func (a answer) output() int { return 1 + len(a.text+a.reasoning)/4 + 10*len(a.calls) }

func writeChatAnswer(a answer, stream bool) (events []string) {
	reason := "stop" // as some servers say even after calls
	if a.cut {
		reason = "length"
	}
	used := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d`, a.input, a.output())
	if a.cost > 0 {
		used += fmt.Sprintf(`,"cost":%g`, a.cost)
	}
	if !stream {
		m := message{Role: roleAssistant, Content: a.text, Calls: a.calls, echo: echo{ReasoningContent: a.reasoning}}
		return []string{fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%q}],%s}}`, toJSON(m), reason, used)}
	}
	delta := func(format string, args ...any) {
		events = append(events, `{"choices":[{"index":0,"delta":{`+fmt.Sprintf(format, args...)+`}}]}`)
	}
	for _, part := range pieces(a.reasoning) {
		delta(`"reasoning_content":%s`, toJSON(part))
	}
	for _, part := range pieces(a.text) {
		delta(`"content":%s`, toJSON(part))
	}
	for i, call := range a.calls {
		delta(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q,"arguments":""}}]`, i, call.ID, call.Function.Name)
		for _, part := range pieces(call.Function.Arguments) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, toJSON(part))
		}
	}
	if a.broken || a.hang {
		return events
	}
	return append(events, fmt.Sprintf(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason), `{"choices":[],`+used+`}}`, "[DONE]")
}
