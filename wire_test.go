package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

var allDialects = []string{"chat", "responses", "anthropic", "gemini"}

// reference returns a folder of the reference material, which is no part of the
// project, or skips the test.
func reference(t testing.TB, name string) string {
	dir := filepath.Join(cmp.Or(os.Getenv("SOLO_REFERENCE"), "../shared"), name)
	if !exists(dir) {
		t.Skipf("there is no %s", dir)
	}
	return dir
}

func (w *world) client(args ...string) *client {
	cfg, _, err := loadConfig(w.proc(), args, 0)
	w.check(err)
	c, err := newClient(w.proc(), cfg)
	w.check(err)
	c.quirks = quirks{}
	return c
}

// A parsed is what came of one response body.
type parsed struct {
	text, reasoning string
	msg             *message
	err             error
}

func parseBody(c *client, body io.Reader) (p parsed) {
	r := newReply(c.newRequest(nil, true, credential{}), func(e event) {
		if e.Type == evText {
			p.text += e.Text
		} else {
			p.reasoning += e.Text
		}
	})
	if p.err = r.read(body); p.err == nil {
		p.msg = r.message()
	}
	return p
}

// nextRequest is the body that follows a reply and its results, after a restart.
func nextRequest(t testing.TB, c *client, reply *message) []byte {
	s := new(session)
	s.begin(&message{Role: roleSystem, Content: "s"})
	s.add(userMessage("u"))
	s.add(reply)
	var saved []*message
	if err := json.Unmarshal(s.snapshot(), &saved); err != nil {
		t.Fatal(err)
	}
	s.repair(saved, "result")
	s.add(userMessage("next"))
	return bytes.Join(c.dialect.build(c.newRequest(s.messages, true, credential{})).body, nil)
}

type recordingWant struct {
	Status          int
	Text, Reasoning string
	Calls           []struct {
		ID        *string
		Name      string
		Arguments any
	} `json:"tool_calls"`
	Usage    *struct{ Input, Output int }
	MustEcho []string `json:"must_echo"`
	Error    *string
}

func TestRecordings(t *testing.T) {
	wants, _ := filepath.Glob(filepath.Join(reference(t, "wire"), "*", "*.want.json"))
	if len(wants) < 50 {
		t.Fatalf("found only %d recordings", len(wants))
	}
	for _, path := range wants {
		stem, api := strings.TrimSuffix(path, ".want.json"), filepath.Base(filepath.Dir(path))
		t.Run(api+"/"+filepath.Base(stem), func(t *testing.T) {
			w := newWorld(t)
			var want recordingWant
			data, _ := os.ReadFile(path)
			w.check(json.Unmarshal(data, &want))
			body, err := os.ReadFile(stem + ".sse")
			if err != nil {
				body, err = os.ReadFile(stem + ".json")
			}
			w.check(err)
			c := w.client("--api", api)
			for _, r := range []io.Reader{bytes.NewReader(body), iotest.OneByteReader(bytes.NewReader(body))} {
				if want.Status == http.StatusOK {
					want.check(t, c, parseBody(c, r))
				} else {
					want.check(t, c, parsed{err: responseError(&http.Response{StatusCode: want.Status}, r)})
				}
			}
		})
	}
}

func (want recordingWant) check(t *testing.T, c *client, got parsed) {
	wantEqual(t, got.text, want.Text)
	if c.API == "responses" { // solo puts a break between the parts of a summary
		got.reasoning, want.Reasoning = strings.ReplaceAll(got.reasoning, "\n\n", ""), strings.ReplaceAll(want.Reasoning, "\n\n", "")
	}
	wantEqual(t, got.reasoning, want.Reasoning)
	if e, ok := errors.AsType[*apiError](got.err); ok && want.Error != nil {
		wantEqual(t, e.message, *want.Error)
		wantEqual(t, e.overflow(), strings.Contains(t.Name(), "overflow"))
		wantEqual(t, e.badKey(), strings.Contains(t.Name(), "bad-key"))
		wantEqual(t, e.transient(), containsAny(t.Name(), "rate-limit", "groq-error"))
		return
	}
	if got.err != nil || want.Error != nil {
		t.Fatalf("got the error %v, want %v", got.err, want.Error)
	}
	m := got.msg
	wantEqual(t, m.Content, want.Text)
	wantEqual(t, struct{ Input, Output int }{m.Solo.Usage.Input, m.Solo.Usage.Output}, *cmp.Or(want.Usage, new(struct{ Input, Output int })))
	if len(m.Calls) != len(want.Calls) {
		t.Fatalf("got the calls %v, want %v", m.Calls, want.Calls)
	}
	for i, call := range m.Calls {
		var arguments any
		if !call.garbled && !m.cut {
			json.Unmarshal([]byte(call.Function.Arguments), &arguments)
		}
		if w := want.Calls[i]; call.ID != *cmp.Or(w.ID, new("")) || call.Function.Name != w.Name || !reflect.DeepEqual(arguments, w.Arguments) {
			t.Errorf("got the call %v, want %v", call, w)
		}
	}
	var next any
	if err := json.Unmarshal(nextRequest(t, c, m), &next); err != nil {
		t.Fatal(err)
	}
	for _, echoed := range want.MustEcho {
		wantContains(t, string(toJSON(next)), string(toJSON(echoed)))
	}
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func TestChatQuirks(t *testing.T) {
	delta := func(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
	call := func(fields, name, arguments string) string {
		return delta(`"tool_calls":[{` + fields + `"function":{"name":"` + name + `","arguments":` + string(toJSON(arguments)) + `}}]`)
	}
	content := func(text string) string { return delta(`"content":` + string(toJSON(text))) }
	const done = "[DONE]"
	for _, test := range []struct{ name, body, text, reasoning, calls, echo, err string }{
		{name: "CRLF, comments, no space, two data lines, no final blank line", text: "hi",
			body: "\ufeff: ping\r\n\r\ndata:{\"choices\":[{\"delta\":\r\ndata: {\"content\":\"hi\"},\"finish_reason\":\"stop\"}]}"},
		{name: "a long line", body: sse(content(strings.Repeat("x", 200_000)), done), text: strings.Repeat("x", 200_000)},
		{name: "nulls and wrong types", body: sse(`{"choices":null,"usage":"none","error":null}`, delta(`"content":null,"tool_calls":null,"reasoning":{}`), content("a"), done), text: "a"},
		{name: "think tags in pieces", body: sse(content("\n<th"), content("ink>\n a <"), content("b \n</thi"), content("nk>\n"), content("\nc <think>"), done), reasoning: "a <b", text: "c <think>"},
		{name: "a tag that is not think", body: sse(content(" <th"), content("ead>"), done), text: " <thead>"},
		{name: "the same reasoning twice", body: sse(delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D"}]`), content("b"), done),
			reasoning: "a", text: "b", echo: `"reasoning_details":[{"index":0,"signature":"S","text":"a","type":"reasoning.text"},{"data":"D","type":"reasoning.encrypted"}]}`},
		{name: "content as parts", body: sse(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"b"}]`), done), reasoning: "a", text: "b"},
		{name: "all at index 0", body: sse(call(`"index":0,"id":"a",`, "bash", `{"command":"1"}`), call(`"index":0,"id":"b",`, "bash", `{"command":"2"}`), done), calls: "a 1,b 2,"},
		{name: "all at index 0, with no ids", body: sse(call(`"index":0,`, "bash", `{"command":"1"}`), call(`"index":0,`, "bash", ""), call(`"index":0,`, "", `{"command":"2"}`), done), calls: " 1, 2,"},
		{name: "no index, blank ids and names later", body: sse(call(`"id":"a",`, "bash", `{"command":`), call(`"id":"",`, "", `"{}"}`), done), calls: "a {},"},
		{name: "interleaved from index 1", body: sse(call(`"index":1,"id":"a",`, "bash", `{"command":`), call(`"index":2,"id":"b",`, "bash", `{"command":"2"}`), call(`"index":1,`, "", `"1"}`), done), calls: "a 1,b 2,"},
		{name: "a placeholder first", body: sse(call(`"index":0,"id":"a",`, "bash", `{}`), call(`"index":0,`, "", `{"command":"1"}`), done), calls: "a 1,"},
		{name: "arguments as an object", body: `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"bash","arguments":{"command":"1"}},"extra_content":{"g":"S"}}]}}]}`, calls: "a 1,", echo: `"extra_content":{"g":"S"}`},
		{name: "no end marker", body: sse(content("a")), text: "a", err: "broke off"},
		{name: "half an event", body: `data: {"choices":[{"del`, err: "broke off"},
		{name: "nothing", err: "broke off"},
		{name: "an error after the finish", body: sse(`{"choices":[{"finish_reason":"stop"}]}`, `{"error":{"code":502,"message":"m","metadata":{"raw":"cause"}}}`), err: "m: cause (502)"},
		{name: "an error with status 200", body: `{"error":"Unexpected endpoint"}`, err: "Unexpected endpoint"},
		{name: "a proxy's page", body: "<html>Log in</html>", err: "web page"},
		{name: "a filter", body: sse(`{"choices":[{"finish_reason":"content_filter"}]}`), err: "content_filter"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newWorld(t).client()
			got := parseBody(c, iotest.OneByteReader(strings.NewReader(test.body)))
			wantEqual(t, got.text, test.text)
			wantEqual(t, got.reasoning, test.reasoning)
			if (got.err != nil) != (test.err != "") {
				t.Fatalf("got the error %v, want %q", got.err, test.err)
			}
			if got.err != nil {
				wantContains(t, got.err.Error(), test.err)
				return
			}
			var calls string
			for _, call := range got.msg.Calls {
				calls += call.ID + " " + call.command() + ","
			}
			wantEqual(t, calls, test.calls)
			wantContains(t, string(nextRequest(t, c, got.msg)), test.echo)
		})
	}
}

func TestUsageInEachSpelling(t *testing.T) {
	for _, test := range []struct{ api, body, want string }{
		{"chat", `{"choices":[{"message":{}}],"usage":{"prompt_tokens":10,"completion_tokens":1,"total_tokens":15,"prompt_cache_hit_tokens":4}}`, "10 in (4 cached), 5 out"},
		{"chat", sse(`{"x_groq":{"usage":{"prompt_tokens":3,"completion_tokens":2}}}`, `{"usage":null}`, "[DONE]"), "3 in, 2 out"},
		{"chat", sse(`{"usage":{"prompt_tokens":1,"cost":0.5,"is_byok":true,"cost_details":{"upstream_inference_cost":2}}}`, "[DONE]"), "1 in, 0 out, $2.50"},
		{"responses", `{"status":"completed","usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":8},"output_tokens":2}}`, "9 in (8 cached), 2 out"},
		{"anthropic", sse(`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":1}}}`,
			`{"type":"message_delta","usage":{"input_tokens":null,"output_tokens":7}}`, `{"type":"message_stop"}`), "321 in (20 cached), 7 out"},
		{"gemini", `{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":5,"cachedContentTokenCount":3,"candidatesTokenCount":1,"thoughtsTokenCount":2}}`, "5 in (3 cached), 3 out"},
	} {
		got := parseBody(newWorld(t).client("--api", test.api), strings.NewReader(test.body))
		if got.err != nil {
			t.Fatal(got.err)
		}
		wantEqual(t, got.msg.Solo.Usage.String(), test.want)
	}
}

// Each request must begin with the last one, so that the provider's cache holds.
func TestPrefixHoldsInEveryDialect(t *testing.T) {
	t.Parallel()
	for _, api := range allDialects {
		for _, mode := range []string{"--no-stream=false", "--no-stream"} {
			t.Run(api+mode, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				work := calls("echo a<b>&é", "echo 2")
				work.text, work.reasoning = "<looking> \u2028", "hm & so"
				e := w.serve(work, work, answer{text: "one", reasoning: "r"}, work, says("two"), says("three"))
				w.write("shot.png", tinyPNG)
				for _, task := range []string{"see @shot.png \xff", "again", "more"} {
					w.ok("--api", api, mode, task)
				}
				var before []byte
				for i, r := range e.requests() {
					now := bytes.ReplaceAll(r.body, []byte(`,"cache_control":`+ephemeral), nil)
					if !bytes.HasPrefix(now, before) {
						t.Fatalf("request %d does not begin with the last:\n%s\n%s", i+1, before, now)
					}
					before = bytes.TrimSuffix(now, []byte("]}"))
				}
				last := e.request(6)
				wantEqual(t, len(last.messages[1].Solo.Images), 1)
				wantEqual(t, len(last.results()), 6)
				wantContains(t, string(last.body), map[string]string{"chat": `"reasoning_content":"hm & so"`}[api])
				wantEqual(t, strings.Contains(string(last.body), api+"-signs:"), api != "chat")
				wantEqual(t, strings.Count(string(last.body), "cache_control"), map[string]int{"anthropic": 2}[api])
			})
		}
	}
}

const tinyPNG = "\x89PNG\r\n\x1a\n and nothing that a decoder would take"

func TestReasoningGoesOnlyToItsMaker(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serveWith(func(r *seenRequest) answer {
		if r.last().Role == roleTool {
			return says("done")
		}
		a := calls("echo hi")
		if a.reasoning = "thought"; strings.HasSuffix(r.path, "completions") {
			a.calls[0].ID = "functions.bash:" + randomID(4) // not an id that Anthropic takes
		}
		return a
	})
	for _, api := range append(allDialects, allDialects...) {
		w.ok("--api", api, "go")
		body := string(e.request(-1).body)
		for _, other := range allDialects {
			mark := cmp.Or(map[string]string{"chat": "reasoning_content"}[other], other+"-signs:")
			wantEqual(t, strings.Contains(body, mark), other == api)
		}
	}
	w.ok("--api", "anthropic", "--model", "another", "go")
	wantEqual(t, strings.Count(string(e.request(-1).body), "-signs:"), 1)
}

func TestReplyLimit(t *testing.T) {
	t.Parallel()
	c := newWorld(t).client()
	piece := sse(`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"` + strings.Repeat("x", 1<<20) + `"}}]}}]}`)
	for name, endless := range map[string]string{"many events": piece, "one line": "data: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", "one body": "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,"} {
		if err := parseBody(c, &repeater{text: endless}).err; err == nil || transient(err) || !strings.Contains(err.Error(), "limit of 32 MiB") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := parseBody(c, strings.NewReader(strings.Repeat(piece, 31)+sse("[DONE]"))).err; err != nil {
		t.Error(err)
	}
}

// A repeater reads as its text over and over.
type repeater struct {
	text string
	at   int
}

func (r *repeater) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

// Whatever a server sends, solo does not crash, and the next request is JSON.
func FuzzStream(f *testing.F) {
	sample := calls("ls", "pwd")
	sample.text, sample.reasoning = "<think>a</think>b <cmd>c</cmd>", "because"
	var clients []*client
	for i, api := range allDialects {
		clients = append(clients, newWorld(f).client("--api", api, "--tool-mode", []string{"text", "native"}[min(i, 1)]))
		d := scriptedDialectAt([]string{"/v1/chat/completions", "/v1/responses", "/v1/messages", ":generateContent"}[i])
		f.Add(uint8(i), sse(d.write(sample, true)...))
		f.Add(uint8(i), d.write(sample, false)[0])
		f.Add(uint8(i), sse(`{"type":"error","error":{"message":"m","code":500}}`))
	}
	clients = append(clients, newWorld(f).client())
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		c := clients[int(which)%len(clients)]
		got := parseBody(c, strings.NewReader(body))
		if got.err != nil {
			return
		}
		if next := nextRequest(t, c, got.msg); !json.Valid(next) || validText(string(next)) != string(next) {
			t.Fatalf("the next request is not JSON: %s", next)
		}
	})
}
