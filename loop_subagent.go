// A subagent is solo run from solo. Over the link each agent answers its
// children, and passes up to its own caller what only the root can decide: who
// may work now, and whether the tree has spent too much.

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	maxDepth   = 2
	maxWorking = 8 // subagents at once, in one tree
)

type family struct {
	a      *agent
	places chan struct{} // the root's; one element for each working subagent

	mu       sync.Mutex
	joined   io.Closer // tells the caller that this subagent lives
	place    io.Closer // the right to work
	children int
	spent    usage         // by subagents, and not yet in the session
	stopping chan struct{} // closed to stop the children
	clock    *commandClock // of the running command
}

type spend struct {
	Usage usage `json:"usage"`
	Tools int   `json:"tools"`
}

func newFamily(a *agent) *family {
	f := &family{a: a, places: make(chan struct{}, maxWorking), stopping: make(chan struct{})}
	handleLink(a.link, "join", f.onJoin)
	handleLink(a.link, "place", f.onPlace)
	handleLink(a.link, "spend", f.onSpend)
	handleLink(a.link, "stop", f.onStop)
	handleLink(a.link, "key", f.onKey)
	return f
}

func (f *family) isChild() bool { return f.a.given.caller.Depth > 0 }

// join introduces a subagent to its caller. With --fork it returns the caller's messages.
func (f *family) join(ctx context.Context) (inherited []*message, err error) {
	cfg := f.a.given
	switch {
	case !f.isChild():
		return nil, nil
	case cfg.caller.Depth > maxDepth:
		return nil, withHint(fmt.Errorf("subagents nest at most %d deep", maxDepth), "do this part of the work yourself")
	case cfg.sandboxNoNet:
		return nil, withHint(errors.New("a subagent cannot reach the model under --sandbox-no-net"), "do this part of the work yourself")
	}
	inherited, f.joined, err = holdLink[[]*message](ctx, f.a.p, "join", cfg.fork)
	if err == errNoLink && cfg.fork {
		return nil, withHint(errors.New("--fork needs the calling solo, which has ended"), "run it without --fork")
	}
	if err == errNoLink {
		return nil, nil
	}
	return inherited, err
}

func (f *family) onJoin(ctx context.Context, fork bool) (json.RawMessage, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.children++
	f.yieldPlace()
	resume := f.clock.pause()
	context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.children--
		resume()
	})
	if !fork {
		return nil, nil
	}
	return f.a.shared.Load().sess.snapshot(), nil
}

func (f *family) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.yieldPlace()
	if f.joined != nil {
		f.joined.Close()
	}
}

// takePlace waits until this agent may work. The root always may.
func (f *family) takePlace(ctx context.Context) error {
	f.mu.Lock()
	held := f.place != nil
	f.mu.Unlock()
	if held || !f.isChild() {
		return nil
	}
	_, place, err := holdLink[struct{}](ctx, f.a.p, "place", nil)
	if err == errNoLink {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.place = place
	return err
}

// yieldPlace is for an agent that waits on children: they need the place more.
func (f *family) yieldPlace() {
	if f.place != nil {
		f.place.Close()
		f.place = nil
	}
}

func (f *family) onPlace(ctx context.Context, _ struct{}) (none struct{}, err error) {
	if f.isChild() {
		_, place, err := holdLink[struct{}](ctx, f.a.p, "place", nil)
		if err == nil {
			context.AfterFunc(ctx, func() { place.Close() })
		}
		if err != errNoLink {
			return none, err
		}
	}
	select {
	case f.places <- none:
	case <-ctx.Done():
		return none, ctx.Err()
	}
	f.announce()
	context.AfterFunc(ctx, func() {
		<-f.places
		f.announce()
	})
	return none, nil
}

func (f *family) announce() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.a.emit(event{Type: evSubagents, Running: new(len(f.places))})
}

// spend charges this agent's task and those above it, and returns the first
// limit that any has reached.
func (f *family) spend(ctx context.Context, s spend) error {
	own := f.a.task.Load().charge(f.a.given, s)
	if f.isChild() {
		// What was spent counts even if this agent is being stopped.
		if _, err := callLink[struct{}](context.WithoutCancel(ctx), f.a.p, "spend", s); own == nil && err != errNoLink {
			return err
		}
	}
	return own
}

func (f *family) onSpend(ctx context.Context, s spend) (struct{}, error) {
	f.mu.Lock()
	f.spent = f.spent.plus(s.Usage)
	f.mu.Unlock()
	return struct{}{}, f.spend(ctx, s)
}

// takeSpent returns what subagents have spent since it was last called, or nil.
func (f *family) takeSpent() *usage {
	f.mu.Lock()
	defer f.mu.Unlock()
	spent := f.spent
	if f.spent = (usage{}); spent.Requests == 0 {
		return nil
	}
	return &spent
}

// totalSpent is what the session has cost so far.
func (a *agent) totalSpent() usage {
	a.family.mu.Lock()
	defer a.family.mu.Unlock()
	return a.sess.spent().plus(a.family.spent)
}

// onKey gives a child the key, if it is for the same origin.
func (f *family) onKey(ctx context.Context, origin string) (credential, error) {
	if c := f.a.shared.Load().client; c.origin() == origin {
		return c.keys.current(ctx)
	}
	return credential{}, nil
}

// stopAll stops every subagent, also those that an earlier command left running.
// It gives them a moment to go, as they cannot be told once solo has ended.
func (f *family) stopAll() {
	for start := time.Now(); time.Since(start) < 3*time.Second; time.Sleep(10 * time.Millisecond) {
		f.mu.Lock()
		close(f.stopping)
		f.stopping = make(chan struct{})
		children := f.children
		f.mu.Unlock()
		if children == 0 {
			return
		}
	}
}

// onStop answers when the child is to stop.
func (f *family) onStop(ctx context.Context, _ struct{}) (struct{}, error) {
	f.mu.Lock()
	stopping := f.stopping
	f.mu.Unlock()
	select {
	case <-stopping:
	case <-ctx.Done():
	}
	return struct{}{}, nil
}

// obey returns a context that ends when the caller stops its subagents.
func (f *family) obey(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if f.isChild() {
		go func() {
			if _, err := callLink[struct{}](ctx, f.a.p, "stop", nil); err == nil {
				cancel(errInterrupted)
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

// watch calls expire when a command has used up its limit, until done is called.
func (f *family) watch(limit commandLimit, expire func()) (done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.children > 0 {
		f.yieldPlace()
	}
	if limit.Duration == 0 {
		return func() {}
	}
	clock := &commandClock{timer: time.AfterFunc(limit.Duration, expire), left: limit.Duration, since: time.Now()}
	if limit.pauses {
		f.clock = clock
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		clock.timer.Stop()
		clock.over, f.clock = true, nil
	}
}

// A commandClock is a command's time limit, which stands still while the
// command has subagents. family.mu guards it.
type commandClock struct {
	timer  *time.Timer
	left   time.Duration
	since  time.Time
	pauses int
	over   bool
}

func (c *commandClock) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		if c.pauses--; c.pauses == 0 && !c.over {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}
