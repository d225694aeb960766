// The one transport. A request may take as long as it likes, but the server
// may not stay silent for longer than the idle limit, and no credential
// follows a redirect to another origin.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 8 * time.Second
	maxRetryWait = 5 * time.Minute // however long the server asks for
	coldRetries  = 2               // for a server never reached: more likely a wrong address than an outage
)

type transport struct {
	client  *http.Client
	idle    time.Duration
	retries int
	reached atomic.Bool
}

func newTransport(p *proc, cfg *config) (*transport, error) {
	dialer, err := newRoundTripper(p, cfg)
	client := &http.Client{Transport: dialer, CheckRedirect: keepCredentialsHome}
	return &transport{client: client, idle: cfg.idleTimeout, retries: cfg.retries}, err
}

func keepCredentialsHome(req *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if req.Method != via[0].Method { // the body would be lost
		return fmt.Errorf("the endpoint has moved to %s; give that address", req.URL.Redacted())
	}
	if originOf(req.URL.String()) != originOf(via[0].URL.String()) {
		for name := range req.Header {
			if name != "Content-Type" && name != "Accept" && name != "User-Agent" {
				req.Header.Del(name)
			}
		}
	}
	return nil
}

// An httpCall is a request that can be sent again. With a body it is a POST.
type httpCall struct {
	url    string
	header http.Header
	body   [][]byte // sent as they are, never joined in memory
}

// send makes one attempt at call and gives a successful response to read. Any
// other status is an *apiError.
func (t *transport) send(ctx context.Context, call httpCall, read func(io.Reader) error) error {
	// The request outlives ctx by a moment, so that its connection can be kept.
	inner, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	idle := cmp.Or(t.idle, 1<<62)
	watch := time.AfterFunc(idle, func() { cancel(&silence{idle}) })

	resp, err := t.start(inner, call)
	if err == nil {
		body := &watchedReader{resp.Body, watch, idle}
		if resp.StatusCode >= 300 {
			err = responseError(resp, body)
		} else if err = read(body); err == nil {
			watch.Reset(time.Second)
			go func() {
				io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				watch.Stop()
			}()
			return nil
		}
		resp.Body.Close()
	}
	watch.Stop()
	defer cancel(nil)
	return cmp.Or(context.Cause(ctx), context.Cause(inner), err)
}

func (t *transport) start(ctx context.Context, call httpCall) (*http.Response, error) {
	for {
		var reused atomic.Bool
		trace := &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
			t.reached.Store(true)
			reused.Store(c.Reused)
		}}
		req, err := call.request(httptrace.WithClientTrace(ctx, trace))
		if err != nil {
			return nil, err
		}
		// llama-server closes connections that it promised to keep. That is no
		// failure of this request, so it costs no wait and no notice.
		resp, err := t.client.Do(req)
		if err == nil || !reused.Load() || ctx.Err() != nil || !connectionLost(err) {
			return resp, err
		}
		t.client.CloseIdleConnections()
	}
}

func (c httpCall) request(ctx context.Context) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "solo/"+version())
	if c.body != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
		req.GetBody = func() (io.ReadCloser, error) {
			return io.NopCloser(struct{ io.Reader }{new(net.Buffers(slices.Clone(c.body)))}), nil
		}
		req.Body, _ = req.GetBody()
		for _, chunk := range c.body {
			req.ContentLength += int64(len(chunk))
		}
	}
	for name, values := range c.header {
		req.Header[name] = values
	}
	return req, nil
}

// A watchedReader puts off its timer whenever bytes arrive.
type watchedReader struct {
	r     io.Reader
	timer *time.Timer
	idle  time.Duration
}

func (w *watchedReader) Read(p []byte) (int, error) {
	w.timer.Reset(w.idle)
	defer w.timer.Stop() // time spent showing the reply is not the server's
	n, err := w.r.Read(p)
	if err != nil && err != io.EOF {
		err = brokenStream(err.Error())
	}
	return n, err
}

// retry calls attempt until it succeeds or fails for good, announcing each wait.
func (t *transport) retry(ctx context.Context, emit listener, attempt func() error) error {
	backoff := firstBackoff
	for n := 1; ; n++ {
		err := attempt()
		if err == nil || ctx.Err() != nil || !transient(err) || n > t.retries || n > coldRetries && !t.reached.Load() {
			return err
		}
		wait, why := backoff-rand.N(backoff/4), err.Error()
		backoff = min(2*backoff, maxBackoff)
		if e, ok := errors.AsType[*apiError](err); ok && e.wait != nil {
			if wait = *e.wait; wait > maxRetryWait {
				wait, why = maxRetryWait, fmt.Sprintf("%s (the server asks for %v)", why, wait.Round(time.Second))
			}
		}
		emit(event{Type: evRetry, Text: why, Attempt: n, Seconds: wait.Round(time.Millisecond).Seconds()})
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}
