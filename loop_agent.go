// An agent is the parts of one conversation, put together.

package main

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

type agent struct {
	p      *proc
	given  *config // as loaded
	cfg    *config // with the session's pins
	sess   *session
	client *client
	runner *runner
	link   *link
	emit   listener

	listenMu sync.Mutex
	listen   listener

	// A front end may set these two. With no approve there is nobody to ask.
	approve func(context.Context, question) (verdict, error) // may be called from the link's goroutines
	steer   func() []*message

	task    atomic.Pointer[task] // the one that is running, or the last
	shared  atomic.Pointer[sharedParts]
	env     environ // of commands; nil until the first
	meter   meter
	catalog *discovery
	family  *family
	guards  guards
	undo    undoer
	ext     extensions
}

// sharedParts are the agent's client and session as the link's goroutines may
// read them: a slash command can replace either.
type sharedParts struct {
	client *client
	sess   *session
}

// A question asks a person whether a command may run.
type question struct {
	Command  string `json:"command"`
	Rule     string `json:"rule"` // what "always" would allow, in words to show; "" if it is not on offer
	Subagent bool   `json:"subagent,omitempty"`
}

// A verdict is the answer.
type verdict struct {
	Run    bool   `json:"run"`
	Always bool   `json:"always,omitempty"`
	Reason string `json:"reason,omitempty"` // for the model, with a refusal
}

// newAgent opens the session and makes ready to run. It starts no process and
// sends no request. The caller must close the agent.
func newAgent(ctx context.Context, p *proc, cfg *config, listen listener) (_ *agent, err error) {
	a := &agent{p: p, given: cfg, link: newLink(), listen: listen}
	a.emit = func(e event) {
		a.listenMu.Lock()
		defer a.listenMu.Unlock()
		a.listen(e)
	}
	a.task.Store(new(task))
	for _, notice := range cfg.notices {
		a.emit.notice("%s", notice)
	}
	cfg.notices = nil
	cfg.scratchDir(p) // settles its name before cfg is copied
	if a.runner, err = newRunner(p, cfg); err != nil {
		return nil, err
	}
	a.cfg, a.family = cfg, newFamily(a)
	inherited, err := a.family.join(ctx)
	if err == nil {
		err = a.openGuards()
	}
	if err == nil {
		err = a.open(cfg, inherited)
	}
	if err != nil {
		a.family.leave()
		return nil, err
	}
	handleLink(a.link, "view", a.receiveImage)
	a.openExtensions()
	return a, nil
}

// silence stops the events: a subagent in the background could cause more.
func (a *agent) silence() {
	a.listenMu.Lock()
	defer a.listenMu.Unlock()
	a.listen = func(event) {}
}

// close lets go of everything. cause is why solo is ending, if it was told to.
func (a *agent) close(cause error) {
	sig, _ := errors.AsType[signalled](cause)
	a.ext.mcp.close()
	a.runner.trees.close(sig != 0 && sig != errInterrupted)
	a.link.close()
	a.family.leave()
	a.tidy() // while the session is still locked
	a.sess.close()
}

func (a *agent) scratchPath(name string) string { return a.cfg.ownScratch(a.p, name) }

// tidy removes old files. It runs at the end, where it delays no request.
func (a *agent) tidy() {
	const day = 24 * time.Hour
	if a.cfg.caller.Depth > 0 {
		return
	}
	removeOld(a.scratchPath("output"), overflowDays*day)
	removeOld(a.scratchPath("scripts"), overflowDays*day)
	for _, dir := range a.cfg.programDirs(a.p, "bin") {
		removeOld(dir, overflowDays*day)
	}
	if a.cfg.keepDays > 0 {
		a.sess.store.sweep(time.Duration(min(a.cfg.keepDays, 36500)) * day)
	}
}

// mask hides every key that solo knows. It may be called from any goroutine.
func (a *agent) mask(text string) string { return a.secrets().mask(text) }

func (a *agent) secrets() secrets { return a.shared.Load().client.keys.known() }

func (a *agent) receiveImage(_ context.Context, dataURL string) (struct{}, error) {
	t := a.task.Load()
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.images) >= maxImagesARound {
		return struct{}{}, errors.New("too many images at once; look at these first")
	}
	t.images = append(t.images, dataURL)
	return struct{}{}, nil
}
