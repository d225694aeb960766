// The life of one server: idle, connecting, ready or failed. One that has failed
// is tried again when it is next wanted, after a pause that doubles up to a cap.

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	mcpFirstBackoff = time.Second
	mcpMaxBackoff   = 30 * time.Second
)

type mcpServer struct {
	mcpConfig
	pool   *mcpPool
	log    mcpLog
	ctx    context.Context // ends when the server leaves the pool
	retire context.CancelCauseFunc
	busy   sync.WaitGroup // its connections, until they are shut

	mu       sync.Mutex
	attempt  *mcpAttempt // the latest
	failures int         // in a row, to connect
	retryAt  time.Time
	old      bool // its era is known
	served   *mcpConn
	prompts  []mcpPromptInfo // only for /help and completion
}

// An mcpAttempt is one try at connecting. The other fields are set before done closes.
type mcpAttempt struct {
	done chan struct{}
	conn *mcpConn
	err  error
}

// status returns "connecting", "ready", or "failed" and why.
func (a *mcpAttempt) status() (string, error) {
	select {
	case <-a.done:
	default:
		return "connecting", nil
	}
	if a.err != nil {
		return "failed", a.err
	}
	if err := context.Cause(a.conn.ctx); err != nil {
		return "failed", err
	}
	return "ready", nil
}

func (s *mcpServer) state() mcpState {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := mcpState{Name: s.name, State: "idle", Target: s.target(), Stderr: s.log.lines(s.keys), Prompts: s.prompts}
	if s.attempt != nil {
		var err error
		if state.State, err = s.attempt.status(); err != nil {
			state.Error = s.keys.mask(err.Error())
		} else if state.State == "ready" {
			state.Version = s.attempt.conn.about.ProtocolVersion
		}
	}
	return state
}

func (s *mcpServer) stop() {
	s.mu.Lock()
	s.retire(errMCPClosed)
	s.mu.Unlock()
	s.busy.Wait()
}

// explain names the server and, unless the error is its own answer, adds its last words.
func (s *mcpServer) explain(err error) error {
	text := fmt.Sprintf("MCP server %s: %v", s.name, err)
	if state := s.state(); state.State == "failed" {
		text = strings.Join(append([]string{text}, state.Stderr...), "\n  ")
	}
	return withHint(errors.New(s.keys.mask(text)), "%s", hintOf(err))
}

func (s *mcpServer) serve(ctx context.Context, req mcpRequest) (reply mcpReply, err error) {
	var conn *mcpConn
	for range 2 {
		if conn, err = s.connection(ctx, req.Now); err != nil {
			return reply, err
		}
		if strings.HasSuffix(req.Method, "/list") {
			reply.Items, err = conn.list(ctx, req.Method)
			reply.Instructions = conn.about.Instructions
		} else {
			reply.Result, err = conn.request(ctx, req.Method, req.Params)
		}
		if err != errMCPForgotten {
			break
		}
		conn.end(errors.New(err.Error())) // not itself: others in flight may have been acted on
	}
	if _, answered := errors.AsType[*mcpError](err); err != nil && !answered && req.Method == "tools/call" && hintOf(err) == "" {
		err = withHint(err, "the call was not repeated, and may or may not have taken effect")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && req.Method == "prompts/list" {
		s.prompts = mcpDecodeAll[mcpPromptInfo](reply.Items)
	}
	if err == nil && !strings.HasPrefix(req.Method, "prompts/") { // only then is the caller shown it
		reply.Restarted, s.served = s.served != nil && s.served != conn, conn
	}
	return reply, err
}

// connection returns the live one, connecting if need be. That goes on if the
// caller gives up, so a slow start is not lost with a command's time limit.
func (s *mcpServer) connection(ctx context.Context, now bool) (*mcpConn, error) {
	s.mu.Lock()
	attempt, err := s.latest(now)
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	select {
	case <-attempt.done:
		return attempt.conn, attempt.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// latest returns the attempt to wait for. A short pause is waited out, as that
// is cheaper than a model's turn.
func (s *mcpServer) latest(now bool) (*mcpAttempt, error) {
	if s.ctx.Err() != nil {
		return nil, errMCPClosed
	}
	var pause time.Duration
	if s.attempt != nil {
		_, err := s.attempt.status()
		if err == nil {
			return s.attempt, nil
		}
		if !now {
			pause = time.Until(s.retryAt)
		}
		if pause > mcpFirstBackoff {
			return nil, withHint(err, "it can be tried again in %v", pause.Round(time.Second))
		}
	}
	attempt := &mcpAttempt{done: make(chan struct{})}
	s.attempt = attempt
	s.busy.Go(func() { s.run(attempt, pause) })
	return attempt, nil
}

func mcpBackoff(failures int) time.Duration {
	return min(mcpFirstBackoff<<min(failures-1, 10), mcpMaxBackoff)
}

// run makes an attempt, and stays with its connection to the end.
func (s *mcpServer) run(attempt *mcpAttempt, pause time.Duration) {
	promptsChanged := make(chan struct{}, 1)
	if attempt.err = sleep(s.ctx, pause); attempt.err == nil {
		attempt.conn, attempt.err = s.connect(promptsChanged)
	}
	conn := attempt.conn
	s.mu.Lock()
	if s.old = conn != nil && !conn.isNew(); conn != nil {
		s.failures = 0
	} else {
		s.failures++
		s.retryAt = time.Now().Add(mcpBackoff(s.failures))
	}
	close(attempt.done)
	s.mu.Unlock()
	if conn == nil {
		return
	}
	defer conn.close()
	if t, overHTTP := conn.transport.(*mcpHTTP); overHTTP && !conn.isNew() && s.pool.lasting {
		go t.listen()
	}
	for conn.ctx.Err() == nil {
		if s.pool.lasting && conn.about.Capabilities["prompts"] != nil {
			if items, err := conn.list(conn.ctx, "prompts/list"); err == nil {
				s.mu.Lock()
				s.prompts = mcpDecodeAll[mcpPromptInfo](items)
				s.mu.Unlock()
			}
		}
		select {
		case <-promptsChanged:
		case <-conn.ctx.Done():
		}
	}
}

// connect starts the server and opens the protocol, within the time limit.
func (s *mcpServer) connect(promptsChanged chan struct{}) (*mcpConn, error) {
	if s.unset != "" {
		return nil, withHint(fmt.Errorf("the variable %s is not set", s.unset), "set it, or write ${%s:-DEFAULT} in %s", s.unset, s.file)
	}
	late := withHint(fmt.Errorf("it did not answer within %v", s.startLimit()), `if it needs longer, set "startup_timeout" in %s`, s.file)
	ctx, cancel := context.WithTimeoutCause(s.ctx, s.startLimit(), late)
	defer cancel()
	for old := s.old; ; old = true {
		var err error
		s.log.reset()
		conn := newMCPConn(s.ctx, &s.log, promptsChanged)
		if s.URL != "" {
			err = startMCPHTTP(s.pool.p, s.pool.cfg, &s.mcpConfig, conn)
		} else {
			err = startMCPStdio(s.pool.p, s.pool.trees, &s.mcpConfig, conn)
		}
		if err != nil {
			conn.end(err)
			return nil, err
		}
		if old {
			err = conn.handshake(ctx)
		} else {
			err = conn.open(ctx)
		}
		if err == nil {
			return conn, nil
		}
		// Some old servers exit at any first message but the handshake.
		died := conn.ctx.Err() != nil && s.URL == ""
		if conn.close(); old || !died || ctx.Err() != nil {
			return nil, err
		}
	}
}
