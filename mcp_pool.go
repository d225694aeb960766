// The servers of one conversation, or of one command in a plain shell. Each starts
// at its first use. The root agent owns them and everything below it asks over
// the link, so a server keeps its state from one command to the next.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// An mcpRequest with no server asks for the state of them all.
type mcpRequest struct {
	Server string    `json:"server,omitempty"`
	Method string    `json:"method,omitempty"`
	Params mcpParams `json:"params"`
	Now    bool      `json:"now,omitempty"` // a person asks, so there is no backing off
}

type mcpReply struct {
	Servers      []mcpState        `json:"servers,omitempty"`
	Result       json.RawMessage   `json:"result,omitempty"`
	Items        []json.RawMessage `json:"items,omitempty"` // of a list
	Instructions string            `json:"instructions,omitempty"`
	Restarted    bool              `json:"restarted,omitempty"`
}

type mcpState struct {
	Name    string          `json:"name"`
	State   string          `json:"state"`
	Target  string          `json:"target"`
	Version string          `json:"protocol,omitempty"`
	Error   string          `json:"error,omitempty"`
	Stderr  []string        `json:"stderr,omitempty"`
	Prompts []mcpPromptInfo `json:"-"`
}

type mcpPool struct {
	p       *proc
	cfg     *config
	trees   *supervisor
	warn    func(error)
	conceal func(keys ...string)
	lasting bool // it is an agent's, so it listens to its servers between requests

	mu       sync.Mutex
	servers  []*mcpServer
	closed   bool
	stopping sync.WaitGroup
}

// reload follows the config files. A server whose entry is unchanged runs on.
func (m *mcpPool) reload() []*mcpServer {
	m.mu.Lock()
	last := mapped(m.servers, func(s *mcpServer) mcpConfig { return s.mcpConfig })
	m.mu.Unlock()
	configs := loadMCPConfig(m.p, m.cfg, last, m.warn)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil
	}
	var servers []*mcpServer
	for _, c := range configs {
		if i := slices.IndexFunc(m.servers, func(s *mcpServer) bool { return reflect.DeepEqual(s.mcpConfig, c) }); i >= 0 {
			servers = append(servers, m.servers[i])
			continue
		}
		s := &mcpServer{mcpConfig: c, pool: m}
		s.ctx, s.retire = context.WithCancelCause(context.Background())
		servers = append(servers, s)
		m.conceal(c.keys...)
	}
	m.keepOnly(servers)
	return servers
}

func (m *mcpPool) keepOnly(servers []*mcpServer) {
	for _, s := range m.servers {
		if !slices.Contains(servers, s) {
			m.stopping.Go(s.stop)
		}
	}
	m.servers = servers
}

func (m *mcpPool) close() {
	m.mu.Lock()
	m.closed = true
	m.keepOnly(nil)
	m.mu.Unlock()
	m.stopping.Wait()
}

// states reads no file and waits for no server.
func (m *mcpPool) states() []mcpState {
	m.mu.Lock()
	defer m.mu.Unlock()
	return mapped(m.servers, (*mcpServer).state)
}

// ask passes a request to the calling agent or, with none, serves it.
func (m *mcpPool) ask(ctx context.Context, req mcpRequest) (mcpReply, error) {
	// The link is tried with a harmless request first. If it broke during the
	// real one, serving that here might do it twice.
	if reply, err := callLink[mcpReply](ctx, m.p, "mcp", mcpRequest{}); err != errNoLink {
		if err == nil && req.Server != "" {
			reply, err = callLink[mcpReply](ctx, m.p, "mcp", req)
		}
		if err == errNoLink {
			err = errors.New("the calling solo ended during the request, so its outcome is unknown")
		}
		return reply, err
	}
	servers := m.reload()
	if req.Server == "" {
		return mcpReply{Servers: m.states()}, nil
	}
	i := slices.IndexFunc(servers, func(s *mcpServer) bool { return s.name == req.Server })
	if i < 0 {
		i = slices.IndexFunc(servers, func(s *mcpServer) bool { return strings.EqualFold(s.name, req.Server) })
	}
	if i < 0 {
		return mcpReply{}, mcpUnknown("MCP server", req.Server, mcpNames(m.states()))
	}
	reply, err := servers[i].serve(ctx, req)
	if err != nil && ctx.Err() == nil {
		err = servers[i].explain(err)
	}
	return reply, err
}

func mcpUnknown(what, name string, names []string) error {
	return withHint(fmt.Errorf("there is no %s %q", what, name), "the choices are: %s", cmp.Or(oneLine(strings.Join(names, ", "), 1000), "none"))
}

func mcpNames(states []mcpState) []string {
	return mapped(states, func(s mcpState) string { return s.Name })
}
