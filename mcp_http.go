// The Streamable HTTP transport: each message is a POST, and the response to a
// request holds its answer, as JSON or at the end of a stream of events.

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// errMCPForgotten means that a request was turned away unread, so it is safe to send again.
var errMCPForgotten = errors.New("it has forgotten the session")

type mcpHTTP struct {
	conn   *mcpConn
	cfg    *mcpConfig
	client *http.Client

	mu     sync.Mutex
	header http.Header // of every request; the old era adds its session and version
}

func startMCPHTTP(p *proc, settings *config, cfg *mcpConfig, conn *mcpConn) error {
	if u, err := url.Parse(cfg.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return withHint(errors.New("its url is not an http:// or https:// address"), "correct it in %s", cfg.file)
	}
	base, err := newTransport(p, settings)
	if err != nil {
		return err
	}
	t := &mcpHTTP{conn: conn, cfg: cfg, client: base.client, header: http.Header{}}
	t.header.Set("Accept", "application/json, text/event-stream")
	for name, value := range cfg.Headers {
		t.header.Set(strings.TrimSpace(name), strings.TrimSpace(string(value)))
	}
	conn.transport = t
	return nil
}

func (t *mcpHTTP) setHeader(name, value string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.header.Set(name, value)
}

func (t *mcpHTTP) headers() http.Header {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.header.Clone()
}

// do makes one request. A response that it returns is a success.
func (t *mcpHTTP) do(ctx context.Context, method string, extra http.Header, body ...[]byte) (*http.Response, error) {
	header := t.headers()
	maps.Copy(header, extra)
	req, err := httpCall{t.cfg.URL, header, body}.request(ctx)
	if err != nil {
		return nil, err
	}
	req.Method = method
	resp, err := t.client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok { // it quotes the address, which may hold a key
		return nil, withHint(e.Err, "%s", dialHint(err))
	}
	if resp.StatusCode < 300 {
		return resp, nil
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	refusal := parseError(data)
	refusal.status, refusal.message = resp.StatusCode, cmp.Or(refusal.message, http.StatusText(resp.StatusCode))
	var m mcpMessage
	switch status := resp.StatusCode; {
	case status == 401 || status == 403:
		return nil, withHint(refusal, `give it a token under "headers" in %s; solo does not sign in with OAuth`, t.cfg.file)
	case header.Get("Mcp-Session-Id") != "" && (status == 404 || status == 400 && refusal.says("session id", "session not")):
		return nil, errMCPForgotten
	case json.Unmarshal(data, &m) == nil && m.Error != nil && m.Error.Code != 0:
		return nil, m.Error
	case status == 404 || status == 405:
		return nil, withHint(refusal, "check its url in %s: it must be for Streamable HTTP, and often ends in /mcp", t.cfg.file)
	}
	return nil, refusal
}

func (t *mcpHTTP) send(ctx context.Context, m mcpMessage) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.conn.ctx, func() { cancel(context.Cause(t.conn.ctx)) })()
	resp, err := t.do(ctx, http.MethodPost, m.header, m.encode())
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Op == "dial" && ctx.Err() == nil {
		t.conn.end(err)
	}
	if err != nil {
		return err
	}
	if session := resp.Header.Get("Mcp-Session-Id"); session != "" && m.Method == "initialize" {
		t.setHeader("Mcp-Session-Id", session)
	}
	if m.ID == nil || m.Method == "" {
		return resp.Body.Close()
	}
	var place mcpPlace
	for {
		err := t.consume(resp.Body, &place, m.ID)
		if !t.conn.awaits(m.ID) {
			return nil
		}
		// The old era may break off a stream whose events have ids, to be asked for the rest.
		if place.id == "" || m.header != nil || err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return cmp.Or(err, errors.New("its response ended with no answer"))
		}
		if resp, err = t.resume(ctx, &place); err != nil {
			return fmt.Errorf("its response broke off, and could not be resumed: %v", err) // no longer safe to repeat
		}
	}
}

// consume reads a response's messages until it ends or the request with this id, if any, has its answer.
func (t *mcpHTTP) consume(body io.ReadCloser, place *mcpPlace, id json.RawMessage) error {
	defer body.Close()
	place.line = nil
	for data, err := range sseData(io.TeeReader(body, place)) {
		if err != nil {
			return err
		}
		if t.conn.receive(data, id); id != nil && !t.conn.awaits(id) {
			break
		}
	}
	return nil
}

// resume opens the stream again after the pause that the server asked for.
func (t *mcpHTTP) resume(ctx context.Context, place *mcpPlace) (*http.Response, error) {
	if err := sleep(ctx, cmp.Or(place.retry, time.Second)); err != nil {
		return nil, err
	}
	header := http.Header{}
	if place.id != "" {
		header.Set("Last-Event-Id", place.id)
	}
	return t.do(ctx, http.MethodGet, header)
}

// listen keeps open the stream on which an old-era server speaks first, as to
// ping. Many servers have none.
func (t *mcpHTTP) listen() {
	var place mcpPlace
	resp, err := t.do(t.conn.ctx, http.MethodGet, nil)
	for ; err == nil; resp, err = t.resume(t.conn.ctx, &place) {
		if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
			resp.Body.Close()
			return
		}
		t.consume(resp.Body, &place, nil)
	}
}

func (t *mcpHTTP) shut() {
	defer t.client.CloseIdleConnections()
	if t.headers().Get("Mcp-Session-Id") == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), mcpExitGrace)
	defer cancel()
	if resp, err := t.do(ctx, http.MethodDelete, nil); err == nil {
		resp.Body.Close()
	}
}

// An mcpPlace watches a stream of events go by, and keeps where to resume it.
type mcpPlace struct {
	id    string
	retry time.Duration
	line  []byte // its start
}

func (p *mcpPlace) Write(data []byte) (int, error) {
	const longest = 4 << 10
	for part := range bytes.Lines(data) {
		if p.line = append(p.line, part[:min(len(part), longest-len(p.line))]...); part[len(part)-1] != '\n' {
			break
		}
		name, value, _ := strings.Cut(string(p.line), ":")
		if value, p.line = strings.TrimSpace(value), p.line[:0]; name == "id" {
			p.id = value
		} else if ms, err := strconv.Atoi(value); err == nil && name == "retry" {
			p.retry = time.Duration(min(max(ms, 10), 60_000)) * time.Millisecond
		}
	}
	return len(data), nil
}

// mcpHeaderValue encodes what a header could not carry unchanged.
func mcpHeaderValue(text string) string {
	if text == strings.TrimSpace(text) && !strings.HasPrefix(text, "=?base64?") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

// mcpParamHeaders returns the arguments that a tool's schema wants repeated as
// headers. A schema that asks wrongly makes its tool invalid.
func mcpParamHeaders(schema, arguments json.RawMessage) (http.Header, error) {
	header, seen := http.Header{}, map[string]bool{}
	marks := bytes.Count(schema, []byte(`"x-mcp-header"`))
	if marks == 0 {
		return header, nil
	}
	var walk func(s mcpSchema, value json.RawMessage)
	walk = func(s mcpSchema, value json.RawMessage) {
		var fields map[string]json.RawMessage
		json.Unmarshal(value, &fields)
		for key, property := range s.Properties {
			walk(property, fields[key])
			name := http.CanonicalHeaderKey("Mcp-Param-" + property.Header)
			if !madeOf(property.Header, "!#$%&'*+-.^_`|~") || !containsAny(string(property.Type), "string", "integer", "boolean") {
				continue
			}
			if seen[name] = true; fields[key] != nil && string(fields[key]) != "null" {
				header.Set(name, mcpHeaderValue(jsonText(fields[key])))
			}
		}
	}
	if walk(parseMCPSchema(schema), arguments); len(seen) != marks {
		return nil, errors.New("an x-mcp-header in its schema is misplaced, repeated or no header's name")
	}
	return header, nil
}
