package main

import "context"

type undoer struct{}

// beginUndo starts the turn's first snapshot, without waiting. id is the Task of its first message.
func (a *agent) beginUndo(id string) {}

// awaitSnapshot is called before each command.
func (a *agent) awaitSnapshot(ctx context.Context) {}

// endUndo is called at the end of every turn, even one that failed before beginUndo.
func (a *agent) endUndo() {}
