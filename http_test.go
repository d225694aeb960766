package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serveFunc(t testing.TB, handle http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s
}

func TestNoKeyFollowsARedirectElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("a"), says("b"), says("c"))
	front := serveFunc(t, func(rw http.ResponseWriter, r *http.Request) {
		if path, ok := strings.CutPrefix(r.URL.Path, "/same"); ok {
			http.Redirect(rw, r, "/here"+path, http.StatusTemporaryRedirect)
		} else if strings.HasPrefix(r.URL.Path, "/here") {
			e.ServeHTTP(rw, r)
		} else {
			http.Redirect(rw, r, e.URL+r.URL.RequestURI(), http.StatusPermanentRedirect)
		}
	})
	w.write("~/config.json", `{"providers":{"p":{"headers":{"X-Token":"sk-header-0123456789"}}}}`)
	w.setenv("SOLO_API_KEY=sk-secret-0123456789", "SOLO_PROVIDER=p")
	w.ok("--endpoint", front.URL+"/v1", "go")
	w.ok("--endpoint", front.URL+"/v1", "--api", "gemini", "go")
	w.ok("--endpoint", front.URL+"/same/v1", "go")
	for i, want := range []int{0, 0, 2} {
		wantEqual(t, strings.Count(fmt.Sprint(e.request(i+1).header), "0123456789"), want)
	}
}

func TestProxyIsUsed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("through the proxy")) // it takes a proxy's absolute paths too
	w.setenv("HTTP_PROXY=" + e.URL)
	wantEqual(t, w.ok("--endpoint", "http://model.invalid/v1", "go").stdout, "through the proxy\n")
}

func TestUnknownCertificateIsRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	s := httptest.NewUnstartedServer(http.NotFoundHandler())
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	r := newWorld(t).solo("--endpoint", s.URL, "go")
	wantContains(t, r.String(), "exit 1", "certificate", "--ca-file")
	wantEqual(t, strings.Contains(r.stderr, "trying again"), false)
}

// The limit is on silence, not on the whole: this reply takes longer than it.
func TestIdleLimitIsNotATotalOne(t *testing.T) {
	t.Parallel()
	s := serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < 40 && r.Method == http.MethodPost; i++ {
			io.WriteString(w, ": still thinking\n\n")
			w.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
		io.WriteString(w, sse(writeChatAnswer(says("at last"), true)...))
	})
	wantEqual(t, newWorld(t).ok("--endpoint", s.URL, "--idle-timeout", "3", "--retries", "0", "go").stdout, "at last\n")
}

func TestAClosedKeptConnectionCostsNoRetry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var served atomic.Int32
	s := serveFunc(t, func(rw http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		reply := calls(fmt.Sprint("echo ", served.Add(1)))
		if served.Load() > 5 {
			reply = says("ok")
		}
		body := sse(writeChatAnswer(reply, true)...)
		conn, in, _ := rw.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		in.ReadByte() // it closes as the next request begins
	})
	wantEqual(t, w.ok("--endpoint", s.URL, "--offline", "--retries", "0", "go").stdout, "ok\n")
}

func TestServersWaitIsRead(t *testing.T) {
	for _, test := range []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{header: http.Header{"Retry-After": {"1.5"}}, want: 1500 * time.Millisecond},
		{header: http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"0"}}, want: time.Second},
		{header: http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}, want: 20 * time.Millisecond},
		{header: http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:04:05 GMT"}}},
		{body: `[{"error":{"message":"quota, billing","details":[{},{"retryDelay":"48s"}]}}]`, want: 48 * time.Second},
	} {
		e := responseError(&http.Response{StatusCode: 429, Header: test.header}, strings.NewReader(test.body))
		if e.wait == nil || *e.wait != test.want || !e.transient() {
			t.Errorf("%+v gave %+v", test, e)
		}
	}
}

func TestOverflowWordings(t *testing.T) {
	for message, size := range map[string]int{
		"This model's maximum context length is 8192 tokens. However, you requested 9000 tokens": 8192,
		"Input tokens exceed the configured limit of 272000 tokens":                              272000,
		"This request exceeds the model's context window of 4096 tokens":                         4096,
		"prompt is too long: 210000 tokens > 200000 maximum":                                     200000,
		"The input token count (9) exceeds the maximum number of tokens allowed (7)":             7,
		"The input (9 tokens) is longer than the model's context length (8 tokens)":              8,
		"Prompt contains 9 tokens, too large for model with 6 maximum context length":            6,
		"Please reduce the length of the messages or completion":                                 0,
	} {
		if e := parseError(toJSON(map[string]string{"message": message})); !e.overflow() || e.contextSize() != size {
			t.Errorf("%q: overflow %v, size %d", message, e.overflow(), e.contextSize())
		}
	}
	wantEqual(t, parseError([]byte(`{"error":{"code":429,"message":"too many tokens for your context window tier"}}`)).overflow(), false)
}

func TestListingsInEveryShape(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		api   string
		pages map[string]string
		want  string
	}{
		"Anthropic's pages": {"anthropic", map[string]string{
			"/v1/models?limit=1000":            `{"data":[{"id":"a","max_input_tokens":5}],"has_more":true,"last_id":"a"}`,
			"/v1/models?limit=1000&after_id=a": `{"data":[{"id":"b","max_input_tokens":null}],"has_more":false,"last_id":"b"}`}, "[[a 5 - -] [b - - -]]"},
		"Gemini's pages": {"gemini", map[string]string{
			"/v1/models?pageSize=1000":             `{"models":[{"name":"models/e","supportedGenerationMethods":["embedContent"]}],"nextPageToken":"t"}`,
			"/v1/models?pageSize=1000&pageToken=t": `{"models":[{"name":"models/g","inputTokenLimit":9,"supportedGenerationMethods":["generateContent"]}]}`}, "[[g 9 - -]]"},
		"xAI's prices": {"chat", map[string]string{"/v1/models": `{"data":[{"id":"x","prompt_text_token_price":2000,"completion_text_token_price":15000}]}`}, "[[x - 0.2 1.5]]"},
		"a bare list":  {"chat", map[string]string{"/v1/models": `[{"id":"t","context_length":3,"pricing":{"input":1,"output":2}}]`}, "[[t 3 1 2]]"},
		"a plan":       {"responses", map[string]string{"/v1/models": `{"models":[{"slug":"s","context_window":4,"visibility":"list"},{"slug":"h","visibility":"hide"}]}`}, "[[s 4 - -]]"},
		"llama-server": {"chat", map[string]string{"/v1/models": `{"models":[{"name":"l"}],"data":[{"id":"l","meta":{"n_ctx":8,"n_ctx_train":99}}]}`}, "[[l 8 - -]]"},
		"Ollama": {"chat", map[string]string{"/v1/models": `{"data":[{"id":"o:latest","owned_by":"library"}]}`,
			"/api/ps": `{"models":[{"name":"o:latest","context_length":4096}]}`}, "[[o:latest 4096 - -]]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveFunc(t, func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, test.pages[r.URL.RequestURI()]) })
			models, err := newWorld(t).client("--endpoint", s.URL+"/v1", "--api", test.api).models(t.Context(), false)
			var rows [][]string
			for _, m := range models {
				rows = append(rows, m.row())
			}
			wantEqual(t, fmt.Sprint(rows, err), test.want+" <nil>")
		})
	}
}

func TestListingIsKeptForADay(t *testing.T) {
	w := newWorld(t)
	e := w.serve()
	e.change(func() { e.listing = `{"data":[{"id":"m"}]}` })
	for hours, want := range map[time.Duration]int{23: 0, 25: 1} {
		w.ok("models")
		w.check(os.Chtimes(w.client().listingPath(), time.Time{}, time.Now().Add(-hours*time.Hour)))
		e.change(func() { e.listings = 0 })
		w.ok("models")
		e.change(func() { wantEqual(t, e.listings, want) })
	}
}

func TestAListingThatHangsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls("echo hi"), says("ok"))
	front := serveFunc(t, func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			e.ServeHTTP(rw, r)
		} else if <-r.Context().Done(); len(e.requests()) != 2 {
			t.Error("solo gave up on the listing before it went on")
		}
	})
	wantEqual(t, w.ok("--endpoint", front.URL+"/v1", "go").stdout, "ok\n")
}
