// An MCP server that misbehaves on request, over either transport. For stdio
// the test binary itself is the server.

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
)

const mcpFakeVariable = "SOLO_TEST_MCP_SERVER"

func init() {
	if manner := os.Getenv(mcpFakeVariable); manner != "" {
		newMCPFake(manner, "fake.log").serveStdio()
		os.Exit(0)
	}
}

// An mcpFake's manner is how it opens: old, new, future, slow-new, silent (it
// ignores what it does not know) or touchy (it exits at that).
type mcpFake struct {
	manner, log string
	answers     chan mcpMessage // to its own requests
	pushes      chan string     // for the stream that a GET opens

	mu       sync.Mutex
	count    int
	prompt   string
	session  string
	sessions int
	headers  []http.Header
}

func newMCPFake(manner, log string) *mcpFake {
	return &mcpFake{manner: manner, log: log, prompt: "first", answers: make(chan mcpMessage, 8), pushes: make(chan string)}
}

func (f *mcpFake) note(words ...any) {
	file, _ := os.OpenFile(f.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	fmt.Fprintln(file, words...)
	file.Close()
}

func (f *mcpFake) change(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// handle acts on one message. die breaks off the process or the response.
func (f *mcpFake) handle(m mcpMessage, send func(string), die func()) {
	var params mcpParams
	json.Unmarshal(m.Params, &params)
	f.note(strings.TrimSpace(m.Method + " " + params.Name))
	result := func(body string) { send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, body)) }
	text := func(v any) { result(`{"content":[{"type":"text","text":` + string(toJSON(fmt.Sprint(v))) + `}]}`) }
	refuse := func(code int, data string) {
		send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no","data":%s}}`, m.ID, code, data))
	}
	isNew, asksNew := strings.HasSuffix(f.manner, "new"), strings.Contains(string(params.Meta), mcpNewVersion)
	switch {
	case m.Method == "":
		f.answers <- m
	case m.ID == nil, asksNew && f.manner == "silent":
	case asksNew && f.manner == "touchy":
		die()
	case f.manner == "future":
		refuse(mcpBadVersion, `{"supported":["2030-01-01"]}`)
	case isNew != asksNew:
		refuse(-32602, "null")
	case m.Method == "server/discover":
		result(`{"supportedVersions":["` + mcpNewVersion + `"],"capabilities":{"prompts":{}}}`)
	case m.Method == "initialize":
		result(`{"protocolVersion":"2025-11-25","capabilities":{"prompts":{}}}`)
	case m.Method == "prompts/list":
		f.change(func() { result(`{"prompts":[{"name":"` + f.prompt + `"}]}`) })
	case m.Method == "tools/list" && params.Cursor == "":
		result(`{"nextCursor":"2","tools":[{"name":"count"},{"name":"odd","inputSchema":{"items":{"x-mcp-header":"A"}}}]}`)
	case m.Method == "tools/list":
		result(`{"tools":[{"name":"where","inputSchema":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}]}`)
	case params.Name == "count", params.Name == "where":
		f.change(func() { f.count++; text(f.count) })
	case params.Name == "ping", params.Name == "roots/list":
		send(`{"jsonrpc":"2.0","id":"mine","method":"` + params.Name + `"}`)
		text(string((<-f.answers).encode()))
	case params.Name == "die":
		die()
	case params.Name == "hang":
	case params.Name == "huge":
		text(strings.Repeat("x", maxMessage))
	case params.Name == "rename":
		f.change(func() { f.prompt = "second" })
		send(`{"jsonrpc":"2.0","method":"notifications/prompts/list_changed"}`)
		text("renamed")
	case params.Name == "rounds" && params.RequestState != nil:
		text(*params.RequestState)
	case params.Name == "rounds", params.Name == "endless":
		result(`{"resultType":"input_required","requestState":"kept"}`)
	case params.Name == "ask":
		result(`{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create"}}}`)
	default:
		refuse(mcpNoMethod, "null")
	}
}

func (f *mcpFake) serveStdio() {
	f.note("start", os.Getpid())
	fmt.Println("a banner that is no message")
	lines := bufio.NewScanner(os.Stdin)
	var early []mcpMessage
	for lines.Scan() {
		var m mcpMessage
		json.Unmarshal(lines.Bytes(), &m)
		if early = append(early, m); f.manner == "slow-new" && m.Method == "server/discover" {
			continue // as if it were still starting when the handshake came
		}
		for _, m := range early {
			go f.handle(m, func(line string) { fmt.Println(line) }, func() {
				fmt.Fprintln(os.Stderr, "out of luck")
				os.Exit(7)
			})
		}
		early = nil
	}
}

func (f *mcpFake) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var m mcpMessage
	body, _ := io.ReadAll(req.Body)
	json.Unmarshal(body, &m)
	var session string
	f.change(func() {
		if f.headers = append(f.headers, req.Header); m.Method == "initialize" {
			f.sessions++
			f.session = fmt.Sprint("session", f.sessions)
			req.Header = http.Header{"Mcp-Session-Id": {f.session}}
			w.Header().Set("Mcp-Session-Id", f.session)
		}
		session = f.session
	})
	send := func(data string) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: message\r\ndata: %s\r\n\r\n", data)
		w.(http.Flusher).Flush()
	}
	switch given := req.Header.Get("Mcp-Session-Id"); {
	case f.manner == "old" && given == "":
		http.Error(w, "no session", http.StatusBadRequest)
	case given != session:
		http.NotFound(w, req)
	case req.Method == http.MethodDelete:
		f.note("DELETE")
	case req.Method == http.MethodGet:
		for {
			select {
			case data := <-f.pushes:
				send(data)
			case <-req.Context().Done():
				return
			}
		}
	default:
		if f.handle(m, send, func() { panic(http.ErrAbortHandler) }); strings.Contains(string(m.Params), `"hang"`) {
			<-req.Context().Done()
			f.note("hung up")
		}
	}
}

// sawHeader reports whether any request had it.
func (f *mcpFake) sawHeader(name, value string) (saw bool) {
	f.change(func() { saw = slices.ContainsFunc(f.headers, func(h http.Header) bool { return h.Get(name) == value }) })
	return saw
}

// mcpConfigure makes entry the world's one server, "s".
func (w *world) mcpConfigure(entry mcpEntry) {
	w.write("~/mcp.json", `{"mcpServers":{"s":`+string(toJSON(entry))+`}}`)
}

// mcpServe gives the world a fake server. Over stdio it returns nil.
func (w *world) mcpServe(transport, manner string) *mcpFake {
	w.write("fake.log", "")
	if transport == "stdio" {
		self, err := os.Executable()
		w.check(err)
		w.mcpConfigure(mcpEntry{Command: self, Env: map[string]mcpValue{mcpFakeVariable: mcpValue(manner)}})
		return nil
	}
	f := newMCPFake(manner, w.path("fake.log"))
	server := httptest.NewServer(f)
	w.t.Cleanup(server.Close)
	w.setenv("TOKEN=secret-token")
	w.mcpConfigure(mcpEntry{URL: server.URL, Headers: map[string]mcpValue{"authorization": "Bearer ${TOKEN}"}})
	return f
}

// mcpSeen counts the lines of the fake's log that begin with text.
func (w *world) mcpSeen(text string) int { return strings.Count("\n"+w.read("fake.log"), "\n"+text) }
