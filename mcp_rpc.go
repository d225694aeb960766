// JSON-RPC with one MCP server, over either transport. A request is sent once:
// nothing here repeats one that the server may have acted on.

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	mcpNoMethod   = -32601
	mcpBadVersion = -32022

	mcpReplyLimit = 5 * time.Second // for sending the answer to a server's own request
)

type mcpMessage struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *mcpError       `json:"error,omitempty"`

	header http.Header // what the new era repeats outside the body
}

func (m mcpMessage) encode() []byte {
	m.JSONRPC = "2.0"
	return toJSON(m)
}

// An mcpError is the server's own refusal.
type mcpError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *mcpError) Error() string { return fmt.Sprintf("%s (%d)", clip(e.Message, 2000), e.Code) }

// An mcpTransport hands what the server sends to its connection's receive.
type mcpTransport interface {
	send(context.Context, mcpMessage) error
	// shut returns when the server has been let go, after the connection's end.
	shut()
}

type mcpConn struct {
	transport mcpTransport
	ctx       context.Context // ends with the connection; its cause says why
	end       context.CancelCauseFunc
	log       *mcpLog
	changed   chan struct{} // holds one when the server says that its prompts have

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan mcpMessage

	about mcpAbout // set by the opening exchange
}

func newMCPConn(ctx context.Context, log *mcpLog, changed chan struct{}) *mcpConn {
	c := &mcpConn{log: log, changed: changed, waiting: map[string]chan mcpMessage{}}
	c.ctx, c.end = context.WithCancelCause(ctx)
	return c
}

var errMCPClosed = errors.New("the connection was closed")

func (c *mcpConn) close() {
	c.end(errMCPClosed)
	c.transport.shut()
}

// exchange sends one request and waits for its result.
func (c *mcpConn) exchange(ctx context.Context, request mcpMessage) (json.RawMessage, error) {
	answer := make(chan mcpMessage, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id], request.ID = answer, []byte(id)
	c.mu.Unlock()
	defer c.claim(request.ID)

	err := c.transport.send(ctx, request)
	if err == nil {
		select {
		case m := <-answer:
			answer <- m
		case <-ctx.Done():
		case <-c.ctx.Done():
		}
	}
	switch {
	case len(answer) > 0: // even if the server has exited since
		m := <-answer
		if m.Error != nil {
			return nil, m.Error
		}
		return m.Result, nil
	case ctx.Err() != nil:
		c.cancel(request)
		return nil, context.Cause(ctx)
	case err == nil:
		err = context.Cause(c.ctx)
	}
	return nil, err
}

// cancel tells the server that nobody waits any more. The opening exchange may
// not be cancelled, and for the new era over HTTP hanging up has said it.
func (c *mcpConn) cancel(request mcpMessage) {
	if request.Method != "initialize" && request.Method != "server/discover" && request.header == nil {
		c.tell(mcpExitGrace, mcpMessage{Method: "notifications/cancelled", Params: fmt.Appendf(nil, `{"requestId":%s}`, request.ID)})
	}
}

// tell sends a message that needs no answer, unless the server is too busy to take it.
func (c *mcpConn) tell(patience time.Duration, m mcpMessage) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	c.transport.send(ctx, m)
}

// claim returns where the answer to a request goes, once.
func (c *mcpConn) claim(id json.RawMessage) chan mcpMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[jsonText(id)]
	delete(c.waiting, jsonText(id))
	return answer
}

func (c *mcpConn) awaits(id json.RawMessage) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiting[string(id)] != nil
}

// receive acts on a message, or a batch of them. What is neither is a server's
// stray logging. asked is the request that data came in response to, if that is known.
func (c *mcpConn) receive(data []byte, asked json.RawMessage) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(bom)))
	batch := make([]mcpMessage, 1)
	var into any = &batch[0]
	if bytes.HasPrefix(data, []byte("[")) {
		into = &batch
	}
	err := json.Unmarshal(data, into)
	for _, m := range batch {
		if m.Error != nil && !present(m.ID) { // the server could not read which request it was
			m.ID = asked
		}
		switch {
		case m.Method == "ping" && m.ID != nil:
			go c.tell(mcpReplyLimit, mcpMessage{ID: m.ID, Result: []byte("{}")})
		case m.Method != "" && m.ID != nil:
			go c.tell(mcpReplyLimit, mcpMessage{ID: m.ID, Error: &mcpError{Code: mcpNoMethod, Message: "solo does not support " + m.Method}})
		case m.Method == "notifications/prompts/list_changed":
			select {
			case c.changed <- struct{}{}:
			default:
			}
		case m.Method != "":
		case m.Result == nil && m.Error == nil || !present(m.ID):
			c.log.Write([]byte(endLine(string(data[:min(len(data), mcpLogSize)]))))
			return
		default:
			if err != nil {
				m.Error = &mcpError{Code: -32700, Message: "the answer is malformed: " + oneLine(string(data), 200)}
			}
			if answer := c.claim(m.ID); answer != nil {
				answer <- m
			}
		}
	}
}

const (
	mcpLogSize  = 8 << 10
	mcpLogLines = 5
)

// An mcpLog keeps the end of what a server wrote to stderr.
type mcpLog struct {
	mu   sync.Mutex
	text string
}

func (l *mcpLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = tail(l.text+string(p), mcpLogSize)
	return len(p), nil
}

func (l *mcpLog) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = ""
}

// lines returns the last few, masked before they are cut.
func (l *mcpLog) lines(keys secrets) (lines []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(plain(keys.mask(l.text))) {
		if text := oneLine(line, 300); text != "" {
			lines = append(lines, text)
		}
	}
	return lastOf(lines, mcpLogLines)
}
