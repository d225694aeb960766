// The slash commands about the last turn.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// lastTask returns the messages from the start of the last turn on.
func (r *repl) lastTask() []*message {
	for _, began := range []func(*message) bool{func(m *message) bool { return m.Solo.Task != "" }, (*message).byUser} {
		for i, m := range slices.Backward(r.sess.messages) {
			if began(m) {
				return r.sess.messages[i:]
			}
		}
	}
	return nil
}

func (r *repl) retry(ctx context.Context, _ string) error {
	turn := r.lastTask()
	if turn == nil {
		return withHint(errors.New("there is no task to ask again"), "type one first")
	}
	if old := turn[0]; old.Solo.Given {
		return r.startWritten(ctx, &message{Role: roleUser, Content: old.Content, Solo: annex{Images: old.Solo.Images}}, "")
	}
	return r.start(ctx, typedPart(turn[0].Content))
}

// showLastExchange reminds the user of where a resumed conversation stands.
func (r *repl) showLastExchange() {
	turn := r.lastTask()
	if turn == nil || r.console == nil {
		return
	}
	commands, reply := 0, ""
	for _, m := range turn {
		if commands += len(m.Calls); m.Role == roleAssistant && m.Content != "" {
			reply = m.Content
		}
	}
	r.console.with(func(view *renderer) {
		if view.entry(r.mask(typedPart(turn[0].Content))); commands > 0 {
			view.line(view.theme.muted, "… "+count(commands, "command"))
		}
		view.event(event{Type: evText, Text: clip(r.mask(reply), liveBytes)})
		view.end()
	})
}

func (r *repl) showOutput(context.Context, string) error {
	shown := false
	if r.console != nil {
		r.console.with(func(view *renderer) { shown = view.unfold() })
	}
	for _, m := range slices.Backward(r.sess.messages) {
		if !shown && m.Role == roleTool {
			r.say("%s", m.Content)
			shown = true
		}
	}
	if !shown {
		r.say("no command has run yet")
	}
	return nil
}

func (r *repl) cost(context.Context, string) error {
	var turn usage
	for _, m := range r.sess.messages { // an earlier run's last turn, if this one has had none
		if m.Solo.Task != "" {
			turn = usage{}
		}
		turn = turn.plus(*cmp.Or(m.Solo.Usage, new(usage)))
	}
	if t := r.task.Load(); t.id != "" {
		turn = t.usage()
	}
	rows := [][]string{{"", "input", "cached", "output", "cost"}}
	for i, u := range []usage{turn, r.totalSpent()} {
		cost := "unknown"
		if u.Cost != nil || u.Requests == 0 {
			cost = dollars(*cmp.Or(u.Cost, new(0.0)))
		}
		rows = append(rows, []string{[]string{"turn", "session"}[i], fmt.Sprint(u.Input), fmt.Sprint(u.Cached), fmt.Sprint(u.Output), cost})
	}
	r.say("%s", columns(rows))
	return nil
}

// moves makes a slash command of undo or redo.
func (r *repl) moves(move func(undoHistory, context.Context) (string, error)) func(context.Context, string) error {
	return func(ctx context.Context, _ string) error {
		report, err := move(r.undoHistory(), ctx)
		r.meter.resume(r.sess.messages, r.client.maker())
		if report != "" {
			r.say("%s", report)
		}
		return err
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
