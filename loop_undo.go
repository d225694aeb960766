// A turn's two snapshots. The first is taken while the model thinks; the first
// command waits for it, and it is dropped if none comes. Rounds cost nothing.

package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"
)

// undoHeadStart lets the request leave before git competes for the processor.
const undoHeadStart = 10 * time.Millisecond

type undoer struct {
	turn   *undoTurn // nil between turns, and where there are no snapshots
	redo   redoStack // of a session that is not saved
	warned string
}

type undoTurn struct {
	id     string
	record *undoRecord
	cancel func()
	wanted chan struct{} // closed when a command is to run
	ready  chan struct{} // closed when the rest are set

	camera *camera
	before *snapshot
	err    error
}

// beginUndo ends redo, and starts the turn's first snapshot without waiting. id is the Task of its first message.
func (a *agent) beginUndo(id string) {
	a.undo.redo = redoStack{}
	if a.family.isChild() || a.p.statePath() == "" {
		return
	}
	removeFile(redoPath(a.p, a.sess.path))
	if a.sess.path == filepath.Join(a.p.dir, sessionName) {
		removeFile(undoPointerPath(a.p))
	}
	checkout := findRepo(a.p.dir)
	if a.cfg.noUndo || checkout == nil {
		return
	}
	a.tellChanges(checkout)
	ctx, cancel := context.WithCancel(context.Background())
	t := &undoTurn{id: id, record: newUndoRecord(a.p, checkout.root, id), cancel: cancel, wanted: make(chan struct{}), ready: make(chan struct{})}
	a.undo.turn = t
	own := []string{a.sess.path, a.p.statePath(), a.p.cachePath(), a.cfg.scratchDir(a.p)}
	go func() {
		defer close(t.ready)
		select {
		case <-ctx.Done():
			return
		case <-t.wanted:
		case <-time.After(undoHeadStart):
		}
		finishKilledTurns(a.p, checkout)
		if t.camera, t.err = openCamera(a.p, checkout, own...); t.err == nil {
			go t.camera.pulse(ctx)
			t.before, t.err = t.camera.take(ctx, nil)
		}
		if here, _ := filepath.Rel(checkout.root, a.p.dir); t.before.hides(filepath.ToSlash(here) + "/") {
			t.err = errors.New("git ignores this directory")
		}
	}()
}

// tellChanges lets the model know which files its last turn really changed.
func (a *agent) tellChanges(checkout *repo) {
	if at := lastTask(a.sess.messages); at >= 0 {
		if r, _ := loadUndoRecord(a.p, checkout.root, a.sess.messages[at].Solo.Task); r != nil && r.Summary != "" {
			a.sess.add(noteMessage(kindNote, changesNote+a.mask(strings.TrimSpace(r.Summary))+"]"))
		}
	}
}

// awaitSnapshot is called before each command.
func (a *agent) awaitSnapshot(ctx context.Context) {
	t := a.undo.turn
	if t == nil || t.isWanted() {
		return
	}
	close(t.wanted)
	if a.sess.path != filepath.Join(a.p.dir, sessionName) {
		writeFile(undoPointerPath(a.p), 0o600, toJSON(undoPointer{undoFormat, a.sess.path, t.id}))
	}
	defer context.AfterFunc(ctx, t.cancel)()
	if <-t.ready; ctx.Err() != nil && t.before == nil {
		t.err = context.Cause(ctx)
		return
	}
	if t.err == nil {
		t.err = t.camera.noteTurn(t.id, t.before)
	}
	a.warnOfUndo(t.err)
}

func (t *undoTurn) isWanted() bool {
	select {
	case <-t.wanted:
		return true
	default:
		return false
	}
}

func (a *agent) warnOfUndo(err error) {
	if err != nil && err.Error() != a.undo.warned {
		a.undo.warned = err.Error()
		a.emit.notice("no snapshot, so /undo will take back the conversation only: %v", err)
	}
}

// endUndo is called at the end of every turn, even one that failed before beginUndo.
func (a *agent) endUndo() {
	t := a.undo.turn
	if a.undo.turn = nil; t == nil {
		return
	}
	t.cancel()
	if <-t.ready; t.camera != nil {
		defer t.camera.close()
	}
	if !t.isWanted() {
		return
	}
	if t.err == nil {
		t.err = t.record.finish(t.camera, t.before)
		a.warnOfUndo(t.err)
	}
	if t.err != nil {
		t.record.Missed, t.record.Summary = t.err.Error(), ""
	}
	a.warnOfUndo(t.record.save())
	if t.record.Summary != "" {
		a.emit(event{Type: evChanges, Text: a.mask(t.record.Summary)})
	}
	sweepUndo(a.p)
}
