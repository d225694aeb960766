package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// mcpPool returns the pool that an agent in the world would have.
func (w *world) mcpPool() *mcpPool {
	p, cfg := w.proc(), newConfig()
	w.check(cfg.load(p, nil))
	cfg.scratchDir(p) // settles its name, as newAgent does
	m := &mcpPool{p: p, cfg: cfg, trees: newSupervisor(p), lasting: true, warn: func(err error) { w.t.Error(err) }, conceal: func(...string) {}}
	w.t.Cleanup(func() {
		m.close()
		m.trees.close(false)
	})
	return m
}

// mcpTry returns a tool's text, or the error and its hint.
func mcpTry(ctx context.Context, m *mcpPool, tool string) string {
	reply, err := m.ask(ctx, mcpRequest{Server: "s", Method: "tools/call", Params: mcpParams{Name: tool}})
	if err != nil {
		return fmt.Sprintf("%v; %s", err, hintOf(err))
	}
	text, _ := m.resultText(reply.Result, nil)
	if reply.Restarted {
		text = "restarted " + text
	}
	return strings.TrimSpace(text)
}

// mcpEach runs a test against a fake of each "transport manner".
func mcpEach(t *testing.T, test func(t *testing.T, w *world, f *mcpFake), kinds ...string) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			transport, manner, _ := strings.Cut(kind, " ")
			test(t, w, w.mcpServe(transport, manner))
		})
	}
}

func TestMCPKeepsStateBetweenCommands(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		e := w.serve(calls("solo mcp call s count", "solo mcp list s", "solo mcp call s count"), says("ok"))
		w.ok("go")
		results := e.request(2).results()
		wantEqual(t, results[0]+results[2], "1\n[exit 0]2\n[exit 0]")
		wantContains(t, results[1], "count()", "where(region?)") // both pages
		wantEqual(t, w.mcpSeen("server/discover") <= 1, true)
	}, "stdio old", "stdio new", "stdio silent", "stdio touchy", "stdio slow-new", "http old", "http new")
}

func TestMCPOfTheFutureIsNotGreetedAsOld(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		wantContains(t, w.solo("mcp", "list", "s").stderr, `it speaks only MCP "2030-01-01"`)
	}, "stdio future", "http future")
}

func TestMCPAnswersTheServer(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		wantContains(t, w.ok("mcp", "call", "s", "ping").stdout, `"id":"mine","result":{}`)
		wantContains(t, w.ok("mcp", "call", "s", "roots/list").stdout, `"id":"mine","error":{"code":-32601`)
	}, "stdio old", "http old")
}

func TestMCPAnswersAPingBetweenRequests(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, f *mcpFake) {
		wantEqual(t, mcpTry(t.Context(), w.mcpPool(), "count"), "1")
		f.pushes <- `{"jsonrpc":"2.0","id":9,"method":"ping"}`
		wantEqual(t, string((<-f.answers).encode()), `{"jsonrpc":"2.0","id":9,"result":{}}`)
	}, "http old")
}

func TestMCPForgottenSession(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, f *mcpFake) {
		m := w.mcpPool()
		wantEqual(t, mcpTry(t.Context(), m, "count"), "1")
		f.change(func() { f.session = "another" })
		wantEqual(t, mcpTry(t.Context(), m, "count"), "restarted 2")
		m.close()
		wantEqual(t, w.mcpSeen("initialize"), 2)
		wantEqual(t, w.mcpSeen("DELETE"), 1)
		for name, value := range map[string]string{"Mcp-Session-Id": "session2", "Mcp-Protocol-Version": "2025-11-25", "Authorization": "Bearer secret-token"} {
			wantEqual(t, f.sawHeader(name, value), true)
		}
	}, "http old")
}

func TestMCPDeathDuringACallIsNotRepeated(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, f *mcpFake) {
		m := w.mcpPool()
		wantEqual(t, mcpTry(t.Context(), m, "count"), "1")
		failure, next := mcpTry(t.Context(), m, "die"), "2"
		wantContains(t, failure, "may or may not have taken effect")
		if f == nil {
			wantContains(t, failure, "it exited with 7", "out of luck")
			wantEqual(t, m.states()[0].State, "failed")
			next = "restarted 1"
		}
		wantEqual(t, mcpTry(t.Context(), m, "count"), next)
		wantEqual(t, w.mcpSeen("tools/call die"), 1)
	}, "stdio old", "stdio new", "http old", "http new")
}

func TestMCPRestartIsToldAfterUsesThatCannotTellIt(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		m := w.mcpPool()
		wantEqual(t, mcpTry(t.Context(), m, "count"), "1")
		mcpTry(t.Context(), m, "die")
		_, err := m.ask(t.Context(), mcpRequest{Server: "s", Method: "prompts/list", Now: true}) // /mcp s
		w.check(err)
		wantContains(t, mcpTry(t.Context(), m, "unknown"), "-32601")
		wantEqual(t, mcpTry(t.Context(), m, "count"), "restarted 1")
	}, "stdio old")
}

func TestMCPCancelledCallLeavesTheServerRunning(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, f *mcpFake) {
		m := w.mcpPool()
		ctx, cancel := context.WithCancel(t.Context())
		outcome := make(chan string)
		go func() { outcome <- mcpTry(ctx, m, "hang") }()
		eventually(t, "the call arrives", func() bool { return w.mcpSeen("tools/call hang") == 1 })
		wantEqual(t, mcpTry(t.Context(), m, "count"), "1") // it holds up no other
		cancel()
		wantContains(t, <-outcome, "canceled")
		sign := "notifications/cancelled"
		if f != nil && f.manner == "new" {
			sign = "hung up"
		}
		eventually(t, "the server is told", func() bool { return w.mcpSeen(sign) == 1 })
		wantEqual(t, mcpTry(t.Context(), m, "count"), "2")
	}, "stdio old", "stdio new", "http old", "http new")
}

func TestMCPBusyServerBarelyDelaysAnInterrupt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		conn := newMCPConn(t.Context(), new(mcpLog), nil)
		conn.transport = &mcpStdio{conn: conn, outbox: make(chan []byte, 1)} // it takes the call, and no more
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		_, err := conn.exchange(ctx, mcpMessage{Method: "tools/call"})
		wantEqual(t, err, context.DeadlineExceeded)
		wantEqual(t, time.Since(start), time.Minute+time.Second)
	})
}

func TestMCPCallsAtOnceShareOneServer(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		m := w.mcpPool()
		var all sync.WaitGroup
		var seen sync.Map
		for range 20 {
			all.Go(func() { seen.Store(mcpTry(t.Context(), m, "count"), true) })
		}
		all.Wait()
		for n := range 20 {
			if _, ok := seen.Load(fmt.Sprint(n + 1)); !ok {
				t.Errorf("no call got %d", n+1)
			}
		}
	}, "stdio old", "http old")
}

func TestMCPInputRequired(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		m := w.mcpPool()
		wantEqual(t, mcpTry(t.Context(), m, "rounds"), "kept")
		wantContains(t, mcpTry(t.Context(), m, "ask"), "it needs elicitation/create, which solo does not support")
		wantContains(t, mcpTry(t.Context(), m, "endless"), "after being asked 10 times")
	}, "stdio new", "http new")
}

func TestMCPNewHeaders(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, f *mcpFake) {
		w.ok("mcp", "call", "s", "where", `{"region":"Zürich"}`)
		for name, value := range map[string]string{"Mcp-Method": "tools/call", "Mcp-Name": "where", "Mcp-Param-Region": "=?base64?WsO8cmljaA==?=", "Mcp-Protocol-Version": mcpNewVersion} {
			wantEqual(t, f.sawHeader(name, value), true)
		}
		wantEqual(t, w.ok("mcp", "list", "s").stdout, "count()\nwhere(region?)\n") // not the odd one
	}, "http new")
}

func TestMCPPromptsFollowTheServer(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		m := w.mcpPool()
		for tool, want := range []string{"first", "second"} {
			mcpTry(t.Context(), m, []string{"count", "rename"}[tool])
			eventually(t, "the prompt is "+want, func() bool { prompts := m.states()[0].Prompts; return len(prompts) == 1 && prompts[0].Name == want })
		}
	}, "stdio old", "http old")
}

func TestMCPMessageOverTheLimit(t *testing.T) {
	mcpEach(t, func(t *testing.T, w *world, _ *mcpFake) {
		m := w.mcpPool()
		wantContains(t, mcpTry(t.Context(), m, "huge"), "over the limit of 32 MiB")
		wantContains(t, mcpTry(t.Context(), m, "count"), "1")
	}, "stdio old", "http old")
}

func TestMCPSlowStartOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fake, gate := newMCPFake("new", w.path("fake.log")), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		<-gate
		fake.ServeHTTP(rw, req)
	}))
	t.Cleanup(server.Close)
	w.mcpConfigure(mcpEntry{URL: server.URL})
	m := w.mcpPool()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	wantContains(t, mcpTry(impatient, m, "count"), "canceled")
	wantEqual(t, m.states()[0].State, "connecting")
	close(gate)
	eventually(t, "it is ready", func() bool { return m.states()[0].State == "ready" })
}

func TestMCPBackoff(t *testing.T) {
	t.Parallel()
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 6: mcpMaxBackoff, 500: mcpMaxBackoff} {
		wantEqual(t, mcpBackoff(failures), want)
	}
	w := newWorld(t)
	w.write("fake.log", "")
	fake := newMCPFake("new", w.path("fake.log"))
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		if !exists(w.path("up")) {
			http.Error(rw, "who are you?", http.StatusUnauthorized)
			return
		}
		fake.ServeHTTP(rw, req)
	}))
	t.Cleanup(server.Close)
	w.mcpConfigure(mcpEntry{URL: server.URL + "?key=in-the-address"})
	m := w.mcpPool()
	for range 2 { // the first pause is waited out
		wantContains(t, mcpTry(t.Context(), m, "count"), "who are you? (401)", `give it a token under "headers"`)
	}
	s := m.servers[0]
	wantEqual(t, s.failures, 2)
	w.write("up", "")
	s.retryAt = s.retryAt.Add(time.Hour)
	wantContains(t, mcpTry(t.Context(), m, "count"), "it can be tried again in")
	_, err := m.ask(t.Context(), mcpRequest{Server: "s", Method: "tools/list", Now: true})
	w.check(err)
	wantEqual(t, s.failures, 0)

	server.Close()
	eventually(t, "it has failed", func() bool {
		if text := mcpTry(t.Context(), m, "count") + mcpStatusText(m.states(), true); strings.Contains(text, "in-the-address") {
			t.Fatal(text)
		}
		return m.states()[0].State == "failed"
	})
}

func TestMCPResumesABrokenStream(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fake, ids := newMCPFake("old", w.path("fake.log")), make(chan json.RawMessage, 1)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		switch {
		case req.Header.Get("Last-Event-Id") == "e1":
			fmt.Fprintf(rw, "id: e2\ndata: {\"id\":%s,\"result\":{\"content\":[{\"text\":\"late\"}]}}\n\n", <-ids)
		case req.Method == http.MethodPost && exists(w.path("fake.log")) && w.mcpSeen("notifications/initialized") == 1:
			var m mcpMessage
			json.NewDecoder(req.Body).Decode(&m)
			ids <- m.ID
			fmt.Fprint(rw, "id: e1\nretry: 10\ndata: \n\n")
		default:
			fake.ServeHTTP(rw, req)
		}
	}))
	t.Cleanup(server.Close)
	w.mcpConfigure(mcpEntry{URL: server.URL})
	wantEqual(t, w.ok("mcp", "call", "s", "slow").stdout, "late\n")
}

func TestMCPErrorWithNoIDAnswersItsRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(rw, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no tenant given"}}`)
	}))
	t.Cleanup(server.Close)
	w.mcpConfigure(mcpEntry{URL: server.URL})
	wantContains(t, w.solo("mcp", "list", "s").String(), "exit 1", "no tenant given (-32600)")
}

func TestMCPParamHeaders(t *testing.T) {
	t.Parallel()
	marked := func(kind, name string) string { return `{"type":"` + kind + `","x-mcp-header":"` + name + `"}` }
	for _, c := range []struct{ properties, arguments, want string }{
		{`"a":` + marked("integer", "A") + `,"b":{"properties":{"c":` + marked("boolean", "c") + `}}`, `{"a":-7,"b":{"c":true}}`, "map[Mcp-Param-A:[-7] Mcp-Param-C:[true]]"},
		{`"a":` + marked("string", "A") + `,"b":` + marked("string", "B"), `{"a":null}`, "map[]"},
		{`"a":` + marked("string", "A"), `{"a":"x\r\nEvil: 1"}`, "map[Mcp-Param-A:[=?base64?eA0KRXZpbDogMQ==?=]]"},
		{`"a":` + marked("string", "A"), `{"a":" x"}`, "map[Mcp-Param-A:[=?base64?IHg=?=]]"},
		{`"a":` + marked("string", "A") + `,"b":` + marked("string", "a"), `{}`, "invalid"},
		{`"a":` + marked("number", "A"), `{}`, "invalid"},
		{`"a":` + marked("string", "A B"), `{}`, "invalid"},
		{`"a":{"anyOf":[` + marked("string", "A") + `]}`, `{}`, "invalid"},
	} {
		header, err := mcpParamHeaders([]byte(`{"properties":{`+c.properties+`}}`), []byte(c.arguments))
		got := fmt.Sprint(header)
		if err != nil {
			got = "invalid"
		}
		wantEqual(t, got, c.want)
	}
}

// FuzzMCPMessage gives the same bytes to everything that reads a server's.
func FuzzMCPMessage(f *testing.F) {
	for _, seed := range []string{`{"id":1,"result":{}}`, `[{"id":"1","error":{"code":"x"}}]`, `{"id":1,"method":"ping"}`, "id: 4\nretry: 9\n", `{"properties":{"a":{"x-mcp-header":"A","type":"string"}},"a":"é"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		conn := newMCPConn(t.Context(), new(mcpLog), nil)
		conn.transport, conn.waiting["1"] = &mcpStdio{conn: conn}, make(chan mcpMessage, 1)
		defer conn.end(nil)
		conn.receive(data, nil)
		conn.receive(data, nil) // a second answer must not block

		var whole, split mcpPlace
		whole.Write(data)
		split.Write(data[:len(data)/2])
		split.Write(data[len(data)/2:])
		wantEqual(t, split.id, whole.id)

		header, _ := mcpParamHeaders(data, data)
		if strings.ContainsAny(fmt.Sprint(header)+mcpTool{string(data), string(data), data}.String(), "\r\n") {
			t.Errorf("a line break got through: %q", header)
		}
	})
}
