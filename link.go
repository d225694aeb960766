// The link joins a command's "solo ..." to the agent that ran it. It is a local
// socket; a call is one connection, which carries a token, a request and a reply.
// A caller that keeps the connection open keeps what it was granted, so nothing
// that it holds survives its death.

package main

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

const (
	linkVariable = "SOLO_LINK"
	tokenSize    = 26
)

// errNoLink means that no agent ran this process, or that it has since ended.
var errNoLink = errors.New("no agent is listening")

type linkRequest struct {
	Op   string          `json:"op"`
	Args json.RawMessage `json:"args"`
}

type linkReply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Hint   string          `json:"hint,omitempty"`
}

// A link is the agent's end. Its handlers are set before it opens.
type link struct {
	handlers map[string]func(context.Context, json.RawMessage) (any, error)
	listener net.Listener
	token    string
}

func newLink() *link {
	return &link{handlers: map[string]func(context.Context, json.RawMessage) (any, error){}}
}

// handleLink makes f answer op. f runs in a goroutine of its own, and its
// context ends when the caller hangs up.
func handleLink[A, R any](l *link, op string, f func(context.Context, A) (R, error)) {
	l.handlers[op] = func(ctx context.Context, raw json.RawMessage) (any, error) {
		var args A
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		return f(ctx, args)
	}
}

// open starts listening, once, and returns the value for linkVariable. That is
// "" on a machine that has no sockets to give.
func (l *link) open() string {
	if l.listener == nil {
		listener, err := net.Listen(linkAddress())
		if err != nil {
			return ""
		}
		l.listener, l.token = listener, randomID(tokenSize)
		go l.accept()
	}
	return l.listener.Addr().Network() + " " + l.listener.Addr().String() + " " + l.token
}

func (l *link) close() {
	if l.listener != nil {
		l.listener.Close()
	}
}

func (l *link) accept() {
	for {
		conn, err := l.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, most likely
			time.Sleep(50 * time.Millisecond)
			continue
		}
		go l.serve(conn)
	}
}

func (l *link) serve(conn net.Conn) {
	defer conn.Close()
	token := make([]byte, tokenSize)
	conn.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadFull(conn, token); err != nil || subtle.ConstantTimeCompare(token, []byte(l.token)) != 1 {
		return
	}
	var req linkRequest
	if json.NewDecoder(io.LimitReader(conn, 2*maxMessage)).Decode(&req) != nil {
		return
	}
	conn.SetReadDeadline(time.Time{})
	ctx, hangUp := context.WithCancel(context.Background())
	go func() {
		io.Copy(io.Discard, conn)
		hangUp()
	}()
	reply := linkReply{Error: fmt.Sprintf("the calling solo does not know %q", req.Op)}
	if handle := l.handlers[req.Op]; handle != nil {
		if result, err := handle(ctx, req.Args); err != nil {
			reply = linkReply{Error: err.Error(), Hint: hintOf(err)}
		} else {
			reply = linkReply{Result: toJSON(result)}
		}
	}
	conn.Write(toJSON(reply))
	<-ctx.Done()
}

// callLink asks the agent that ran this process to do op.
func callLink[R any](ctx context.Context, p *proc, op string, args any) (R, error) {
	result, hold, err := holdLink[R](ctx, p, op, args)
	if err == nil {
		hold.Close()
	}
	return result, err
}

// holdLink is callLink for something that is held until hold is closed.
func holdLink[R any](ctx context.Context, p *proc, op string, args any) (result R, hold io.Closer, err error) {
	address := strings.Fields(p.env.get(linkVariable))
	if len(address) != 3 {
		return result, nil, errNoLink
	}
	conn, err := net.Dial(address[0], address[1])
	if err != nil {
		return result, nil, errNoLink
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	conn.Write(append([]byte(address[2]), toJSON(linkRequest{op, toJSON(args)})...))
	var reply linkReply
	switch err = json.NewDecoder(conn).Decode(&reply); {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = errNoLink
	case reply.Error != "":
		err = withHint(errors.New(reply.Error), "%s", reply.Hint)
	default:
		err = json.Unmarshal(reply.Result, &result)
	}
	if err != nil {
		conn.Close()
		return result, nil, err
	}
	return result, conn, nil
}
