// /undo, /redo and /diff.

package main

import (
	"cmp"
	"context"
)

func (r *repl) undoSlashes() []slash {
	moves := func(move func(undoHistory, context.Context) (string, error)) func(context.Context, string) error {
		return func(ctx context.Context, _ string) error {
			report, err := move(r.undoHistory(), ctx)
			r.meter.resume(r.sess.messages, r.client.maker())
			if report != "" {
				r.say("%s", report)
			}
			return err
		}
	}
	return []slash{
		{name: "undo", help: "take back the last turn: the conversation and the files", run: moves(undoHistory.undo)},
		{name: "redo", help: "bring back what /undo took", run: moves(undoHistory.redo)},
		{name: "diff", help: "show what the last turn did to the files", run: r.showDiff},
	}
}

func (r *repl) undoHistory() undoHistory {
	if path := redoPath(r.p, r.sess.path); r.sess.path != "" && path != "" {
		return undoHistory{r.p, r.sess, path, new(redoStack)}
	}
	return undoHistory{r.p, r.sess, "", &r.undo.redo}
}

func (r *repl) showDiff(ctx context.Context, _ string) error {
	patch, err := r.undoHistory().diff(ctx)
	if err == nil {
		r.say("%s", cmp.Or(patch, "the last turn changed no files"))
	}
	return err
}
