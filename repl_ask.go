// Questions for the person at the terminal. Nothing typed ahead answers one:
// keys go on into the draft until the typing pauses, and only then is the
// answer asked for, in an editor of its own, to be confirmed with Enter.

package main

import (
	"context"
	"os"
	"strings"
	"time"
)

const (
	promptDelay = 250 * time.Millisecond // from the question to the first key that can answer it
	typingPause = time.Second
)

type consolePrompt struct {
	ctx    context.Context
	label  string
	since  time.Time
	armed  bool
	editor lineEditor
	answer chan string // closed if the user interrupts
}

// ask returns the line that the user answers label with.
func (c *console) ask(ctx context.Context, label string) (string, error) {
	q := &consolePrompt{ctx: ctx, label: label, answer: make(chan string, 1)}
	select {
	case c.prompts <- q: // the owner arms it
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	select {
	case text, ok := <-q.answer:
		if !ok {
			return "", errInterrupted
		}
		return strings.TrimSpace(text), nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// awaitPrompt returns what the owner must wait for on behalf of questions: a
// new one, the time to arm this one, or its withdrawal. It arms it when due.
func (c *console) awaitPrompt() (next <-chan *consolePrompt, due <-chan time.Time, withdrawn <-chan struct{}) {
	q := c.prompt
	if q == nil {
		return c.prompts, nil, nil
	}
	if q.since.IsZero() {
		q.since = time.Now()
	}
	wait := promptDelay - time.Since(q.since)
	if c.editor.text != "" || c.lastKey.After(q.since) {
		wait = max(wait, typingPause-time.Since(c.lastKey))
	}
	if !q.armed && wait > 0 {
		due = time.After(wait)
	} else if !q.armed {
		q.armed = true
		c.scroll(-maxFullscreenLines) // nobody should answer what they cannot see
		c.with(func(r *renderer) { r.line(r.theme.warning, q.label) })
	}
	return nil, due, q.ctx.Done()
}

// pressInPrompt acts on a key that the editor had no use for, and reports
// whether that was all there is to do.
func (c *console) pressInPrompt(k keypress) bool {
	switch q := c.prompt; {
	case q == nil:
	case k.name == "enter" && q.armed:
		text := c.take()
		if !c.appendsOnly() {
			c.with(func(r *renderer) { r.line("", "? "+text) })
		}
		q.answer <- text
		c.prompt = nil
		return true
	case c.interrupts(k):
		close(q.answer)
		c.prompt = nil
		return true
	}
	return false
}

func (c *console) interrupts(k keypress) bool {
	return k.name == "esc" || k.name == "ctrl-c" || k.name == "ctrl-d" && c.focus() != &c.editor
}

// approve asks whether a command may run.
func (c *console) approve(ctx context.Context, q question) (verdict, error) {
	c.with(func(r *renderer) {
		who := "The model"
		if q.Subagent {
			who = "A subagent"
		}
		r.gap()
		r.line(r.theme.warning, who+" wants to run:")
		if r.line(r.theme.command, visible(q.Command)); q.Rule != "" {
			r.line(r.theme.muted, "a: always allow "+visible(q.Rule))
		}
	})
	label := "Run it? [y/N] or say why not"
	if q.Rule != "" {
		label = "Run it? [y/N/a] or say why not"
	}
	for {
		text, err := c.ask(ctx, label)
		switch strings.ToLower(text) {
		case "y", "yes":
			return verdict{Run: true}, nil
		case "", "n", "no":
			return verdict{}, err
		case "a", "always":
			if q.Rule != "" {
				return verdict{Run: true, Always: true}, nil
			}
		default:
			return verdict{Reason: text}, nil
		}
	}
}

// askOnTerminal returns how a run without a console asks for approval, or nil
// if there is nobody to ask: a run with no stream on a terminal is a script's.
func askOnTerminal(p *proc, view *oneShotView) func(context.Context, question) (verdict, error) {
	if view.subagent || !isTerminal(p.stdin) && !isTerminal(p.stderr) && !isTerminal(p.stdout) {
		return nil
	}
	in, out := p.stdin, p.stderr
	if !isTerminal(in) || !isTerminal(out) {
		var err, errOut error
		in, err = os.OpenFile(terminalInput, os.O_RDWR, 0)
		out, errOut = os.OpenFile(terminalOutput, os.O_RDWR, 0)
		if err != nil || errOut != nil {
			return nil
		}
	}
	return func(ctx context.Context, q question) (v verdict, err error) {
		view.with(func(*renderer) { view.flush() })
		view.mu.Lock()
		defer view.mu.Unlock()
		c, err := newConsole(p, in, out.(*os.File), "scrollback", "")
		if err != nil {
			return v, err
		}
		defer c.keyboard.close()
		c.status.activity = "asking" // so the draft has no prompt
		c.enter()
		defer c.leave()
		ctx, cancel := context.WithCancelCause(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			v, err = c.approve(ctx, q)
		}()
		cancel(c.serveQuestion(done))
		<-done
		return v, err
	}
}

// serveQuestion is the owner of a console that is there for one question.
func (c *console) serveQuestion(done <-chan struct{}) error {
	for {
		next, due, _ := c.awaitPrompt()
		c.editor.take() // what was typed ahead has no use here
		c.paint(nil, nil)
		select {
		case c.prompt = <-next:
		case keys := <-c.keys:
			for _, k := range keys {
				if !c.press(k) && !c.pressInPrompt(k) && k.name == "ctrl-c" {
					return errInterrupted
				}
			}
		case <-due:
		case err := <-c.broken:
			return err
		case <-done:
			return nil
		}
	}
}
