// A turn during which solo is killed takes no last snapshot. So its first is
// noted in its camera, and whoever finds that note unlocked finishes the turn.
// The note's time is the last sign of life: what was written later is the user's.

package main

import (
	"context"
	"os"
	"time"
)

const undoPulse = time.Second

// An openTurn is what it takes to finish a turn.
type openTurn struct {
	Format int         `json:"format"`
	Task   string      `json:"task"`
	Own    []string    `json:"own"`
	State  cameraState `json:"state"`
	Before *snapshot   `json:"before"`
}

func (c *camera) notePath() string { return c.path("open.json") }

func (c *camera) noteTurn(task string, before *snapshot) error {
	return os.WriteFile(c.notePath(), toJSON(openTurn{undoFormat, task, c.own, c.state, before}), 0o600)
}

// pulse keeps the note's time fresh until ctx ends.
func (c *camera) pulse(ctx context.Context) {
	for sleep(ctx, undoPulse) == nil {
		os.Chtimes(c.notePath(), time.Time{}, time.Now())
	}
}

// finishKilledTurns writes the record of each turn in a checkout that was left open.
func finishKilledTurns(p *proc, r *repo) {
	for i := range maxUndoCameras {
		if c := newCamera(p, r, i); c.dir != "" && exists(c.notePath()) && c.tryLock() == nil {
			c.finishKilled()
			c.close()
		}
	}
}

func (c *camera) finishKilled() {
	var turn openTurn
	info, err := os.Stat(c.notePath())
	if found, _ := readUndoJSON(c.notePath(), &turn); !found || err != nil || turn.Before == nil {
		return
	}
	c.own, c.state = turn.Own, turn.State
	c.state.Tree = "" // the index may have moved on
	c.reopen()
	r := newUndoRecord(c.p, c.repo.root, turn.Task)
	r.died = info.ModTime().Add(2 * undoPulse)
	if err := r.finish(c, turn.Before); err != nil {
		r.Missed, r.Summary = err.Error(), ""
	}
	c.spoil() // the rules for what is ignored may have changed unseen
	r.save()
}
