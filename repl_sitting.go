// The REPL on a console. An entry runs on a goroutine of its own, so that the
// user can go on typing; while one runs, nothing else here touches the agent.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A sitting is one person's time at a console.
type sitting struct {
	*console
	r        *repl
	ctx      context.Context
	signals  chan os.Signal
	history  inputHistory
	slashes  []slash                 // as they were when the agent was last idle
	cancel   context.CancelCauseFunc // of the running entry; nil when idle
	finished chan error
	leaving  bool // once nothing is left to do

	queueMu  sync.Mutex
	queue    []string
	stopping bool // the running entry was interrupted, and must take no more
}

func runOnConsole(ctx context.Context, p *proc, cfg *config, out *os.File, signals chan os.Signal) error {
	c, err := newConsole(p, p.stdin, out, cfg.tuiMode, cfg.theme)
	if err != nil {
		return err
	}
	defer c.keyboard.close()
	defer c.restore() // and so shows the last notices
	r := &repl{console: c}
	if r.agent, err = newAgent(ctx, p, cfg, c.listen); err != nil {
		return err
	}
	notifyTerminal(signals)
	s := &sitting{console: c, r: r, ctx: ctx, signals: signals, finished: make(chan error, 1)}
	err = s.run()
	r.close(err)
	return err
}

// run returns nil when the user leaves, or the signal that ended it.
func (s *sitting) run() (cause error) {
	s.history.path = s.p.statePath("history.jsonl")
	s.editor.history, s.editor.complete = s.history.all, s.complete
	s.r.approve, s.r.steer = s.approve, s.steer
	banner := s.r.banner()
	s.with(func(r *renderer) { r.line(r.theme.muted, banner) })
	s.r.showLastExchange()
	s.refresh()
	s.enter()
	defer func() {
		s.with((*renderer).end)
		if s.leave(); s.cancel != nil && cause != nil {
			s.cancel(cause)
			<-s.finished
		}
	}()
	for !s.leaving || s.cancel != nil {
		if err := s.step(); err != nil {
			return err
		}
	}
	return context.Cause(s.ctx)
}

// step paints, then waits for something to happen and acts on it. An idle
// prompt waits on no timer.
func (s *sitting) step() error {
	next, due, withdrawn := s.awaitPrompt()
	s.queueMu.Lock()
	queued := slices.Clone(s.queue)
	s.queueMu.Unlock()
	s.paint(queued, s.menu())
	painted := time.Now()
	var spin <-chan time.Time
	if s.cancel != nil && s.prompt == nil && !s.appendsOnly() {
		spin = time.After(spinnerStep)
	}
	for changed := s.changed; ; {
		select {
		case <-changed: // many events share a frame
			changed, spin = nil, time.After(frameGap-time.Since(painted))
			continue
		case <-spin:
		case <-due:
		case s.prompt = <-next:
		case <-withdrawn:
			s.prompt = nil
		case keys := <-s.keys:
			for _, k := range keys {
				s.act(k)
			}
		case err := <-s.finished:
			s.finish(err)
			s.advance()
		case sig := <-s.signals:
			if sig == os.Interrupt {
				s.act(keypress{name: "ctrl-c"})
			} else {
				s.keyboard.raw() // a shell resets the terminal when its job is stopped
			}
		case err := <-s.broken:
			return cmp.Or(context.Cause(s.ctx), err)
		case <-s.ctx.Done():
		}
		return context.Cause(s.ctx)
	}
}

func (s *sitting) act(k keypress) {
	if s.leaving && s.cancel == nil || s.press(k) {
		return
	}
	if s.cancel != nil && s.interrupts(k) {
		s.interrupt() // first, so that the turn cannot go on from a question that this ends
		s.pressInPrompt(k)
		return
	}
	if s.pressInPrompt(k) {
		return
	}
	switch k.name {
	case "enter":
		s.accept()
	case "ctrl-c":
		if s.editor.text == "" {
			s.hint = "Ctrl-D or /quit leaves"
		}
		s.editor.set("")
		s.editor.back, s.editor.edits = 0, nil
	case "ctrl-d":
		if s.leaving = true; s.cancel != nil {
			s.hint = "leaving when this is done; Esc stops it and stays"
		}
	case "ctrl-o":
		if s.scroll(-maxFullscreenLines); s.cancel == nil {
			s.r.showOutput(s.ctx, "")
			return
		}
		s.with(func(r *renderer) {
			if !r.unfold() {
				s.hint = "no output is folded"
			}
		})
	case "ctrl-g":
		err := s.editOutside()
		s.with(func(r *renderer) { r.report(err) })
	case "ctrl-l":
		s.clear()
	case "ctrl-z":
		s.lend(suspendSelf)
	case "page-up":
		s.scroll(1)
	case "page-down":
		s.scroll(-1)
	}
}

// accept queues the editor's text, and starts it if nothing is running.
func (s *sitting) accept() {
	entry := s.take()
	if strings.TrimSpace(entry) == "" {
		return
	}
	if leaves(entry) {
		entry = "/quit"
	}
	s.history.add(s.r.mask(entry))
	s.scroll(-maxFullscreenLines)
	s.queueMu.Lock()
	s.queue = append(s.queue, entry)
	s.queueMu.Unlock()
	s.advance()
}

// advance starts the entries that wait, until one of them is running.
func (s *sitting) advance() {
	for s.cancel == nil && s.ctx.Err() == nil {
		s.queueMu.Lock()
		if s.stopping = false; len(s.queue) == 0 {
			s.queueMu.Unlock()
			return
		}
		entry := s.queue[0]
		s.queue = s.queue[1:]
		s.queueMu.Unlock()
		if !s.appendsOnly() {
			s.with(func(r *renderer) { r.entry(s.r.mask(entry)) })
		}
		if strings.HasPrefix(strings.TrimSpace(entry), "!") {
			s.runBang(entry)
		} else {
			s.launch(entry)
		}
	}
}

func (s *sitting) launch(entry string) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	s.cancel = cancel
	s.with(func(*renderer) { s.status.activity, s.status.since = "working", time.Now() })
	go func() {
		defer s.restoreOnPanic()
		s.finished <- s.r.submit(ctx, entry)
	}()
}

func (s *sitting) runBang(entry string) {
	var err error
	s.handOver(func() {
		err = s.r.submit(s.ctx, entry)
		if _, covers := s.display.(*fullscreenDisplay); covers && s.ctx.Err() == nil {
			s.write("\n[Enter goes back]")
			defer context.AfterFunc(s.ctx, s.keyboard.wake)()
			s.keyboard.read(make([]byte, 4096), 0)
		}
	})
	s.finish(err)
}

// handOver is lend for a program whose Ctrl-C is not meant for solo.
func (s *sitting) handOver(run func()) {
	s.lend(func() {
		for run(); len(s.signals) > 0; {
			<-s.signals
		}
	})
}

func (s *sitting) finish(err error) {
	if s.cancel != nil {
		s.cancel(nil)
		s.cancel = nil
	}
	if errors.Is(err, errQuit) {
		s.unqueue()
		s.leaving, err = true, nil
	} else if err != nil && !s.stopping { // what was queued counted on success
		s.unqueue()
	}
	if s.ctx.Err() == nil {
		s.with(func(r *renderer) { r.report(err) })
	}
	s.refresh()
}

// refresh copies from the agent, which is idle, what is needed while it is not.
func (s *sitting) refresh() {
	r := s.r
	s.slashes = r.slashes()
	now := statusLine{model: r.client.Model, cost: r.totalSpent().Cost}
	if len(r.sess.messages) > 1 {
		now.context = r.contextUse()
	}
	s.with(func(*renderer) {
		now.subagents = s.status.subagents
		s.status = now
	})
}

func (s *sitting) interrupt() {
	s.unqueue()
	s.leaving = false
	s.cancel(errInterrupted)
}

// unqueue puts the entries that wait back in the editor, and lets no more into
// this turn. A command is never joined to other text: a shell would run the
// message after it, and the model would be sent a key.
func (s *sitting) unqueue() {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	if s.stopping = true; len(s.queue) == 0 {
		return
	}
	if s.editor.search != nil { // the draft counts, not the match that covers it
		s.editor.press(keypress{name: "ctrl-g"})
	}
	texts := s.queue
	if s.queue = nil; s.editor.text != "" {
		texts = append(texts, s.editor.text)
	}
	if len(texts) > 1 {
		texts = slices.DeleteFunc(texts, func(text string) bool {
			if !s.isCommand(text) {
				return false
			}
			s.with(func(r *renderer) { r.line(r.theme.warning, "not run: "+s.r.mask(draft{text: text}.concealed().text)) })
			return true
		})
	}
	s.editor.set(strings.Join(texts, "\n"))
}

// isCommand goes by the copy of the table, since the agent may be busy.
func (s *sitting) isCommand(text string) bool {
	for word := range strings.FieldsSeq(text) {
		return word[0] == '!' || secretStart(text) >= 0 || slices.ContainsFunc(s.slashes, func(row slash) bool { return strings.EqualFold("/"+row.name, word) })
	}
	return false
}

// steer gives the running turn the messages that wait. Commands wait on for its
// end, as does a message that cannot be composed, to fail where that is shown.
func (s *sitting) steer() (messages []*message) {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	s.queue = slices.DeleteFunc(s.queue, func(entry string) bool {
		line := strings.TrimSpace(entry)
		if s.stopping || line[0] == '!' || s.r.slashFor(line) != nil {
			return false
		}
		m, err := compose(s.p, entry)
		if err == nil {
			messages = append(messages, m)
		}
		return err == nil
	})
	return messages
}

// editOutside opens the draft in the user's editor.
func (s *sitting) editOutside() error {
	sh, e := s.r.runner.shell, s.focus()
	if sh.kind == otherShell { // $EDITOR is written for sh
		sh.path, sh.kind = defaultShell(s.p), nativePOSIX
	}
	path := filepath.Join(s.r.given.scratchDir(s.p), "task-"+randomID(8)+".md")
	if err := writeFile(path, 0o600, []byte(endLine(e.text))); err != nil {
		return err
	}
	word := `"` + path + `"`
	if sh.isPOSIX() {
		word = shellQuote(filepath.ToSlash(path))
	}
	var err error
	editor := cmp.Or(s.p.env.get("VISUAL"), s.p.env.get("EDITOR"), fallbackEditor)
	s.handOver(func() { err = sh.runHere(s.ctx, editor+" "+word, s.p.stdin, s.p.stdout, s.p.stderr) })
	if err != nil {
		os.Remove(path)
		return withHint(fmt.Errorf("%s failed (%v), so the text is as it was", editor, err), "VISUAL or EDITOR names the editor")
	}
	text, err := readText(path)
	if err != nil {
		return withHint(err, "your text is still in that file")
	}
	os.Remove(path)
	e.set(strings.TrimRight(string(text), "\n"))
	return nil
}
