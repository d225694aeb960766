// solo undo, solo redo and solo diff: the slash commands, after a one-shot run.

package main

import (
	"context"
	"errors"
	"io"
)

const undoHelp = "It acts on the conversation that last ran commands here, or on the one that --session names."

func runUndo(move func(undoHistory, context.Context) (string, error)) func(*proc, []string) error {
	return func(p *proc, args []string) error {
		h, err := openUndoHistory(p, args, true)
		if err != nil {
			return err
		}
		defer h.sess.close()
		ctx, stop := untilStopped()
		defer stop()
		report, err := move(h, ctx)
		io.WriteString(p.stdout, plain(report))
		return err
	}
}

func runDiff(p *proc, args []string) error {
	h, err := openUndoHistory(p, args, false)
	if err != nil {
		return err
	}
	patch, err := h.diff(context.Background())
	if err != nil {
		return err
	}
	if patch == "" {
		p.warn("the last turn changed no files")
	} else if isTerminal(p.stdout) { // anywhere else it is exact, for git apply
		patch = plain(patch)
	}
	_, err = io.WriteString(p.stdout, patch)
	return err
}

// openUndoHistory loads the conversation, and to change it takes its lock.
func openUndoHistory(p *proc, args []string, change bool) (h undoHistory, _ error) {
	cfg, _, err := loadConfig(p, args, 0)
	if err != nil {
		return h, err
	}
	if cfg.caller.Depth > 0 {
		return h, withHint(errors.New("the turn is not over, so its changes are not recorded yet"), "use git diff, and change back by hand what is wrong")
	}
	s := &session{store: newSessionStore(p, cfg), notify: func(e event) { p.warn("%s", e.Text) }}
	h = undoHistory{p: p, sess: s, kept: new(redoStack)}
	last := undoPointer{Session: "live"}
	if cfg.session != "" {
		last.Session = cfg.session
	} else if _, err := readUndoJSON(undoPointerPath(p), &last); err != nil {
		return h, err
	}
	if last.Session == "" { // the conversation was not saved, so one message stands for it
		if h.path = redoPath(p, last.Task); !exists(h.path) {
			s.messages = []*message{{Role: roleUser, Content: "the last task", Solo: annex{Task: last.Task}}}
		}
		return h, nil
	}
	if s.path, err = s.store.find(p, last.Session); err != nil {
		return h, err
	}
	if !exists(s.path) {
		return h, withHint(errors.New("there is no conversation here"), "run this in the directory where solo ran")
	}
	if change {
		if s.lock, err = s.store.lock(s.path); err == errLocked {
			return h, withHint(errors.New("another solo has this session"), "use /undo and /redo there, or leave it first")
		}
	}
	if s.pins, err = s.store.pins(s.path); err != nil {
		return h, err
	}
	h.path = redoPath(p, s.path)
	return h, s.load(unknownOutcome, !change)
}
