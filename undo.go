// Taking back the last turn of a conversation, with its files, and bringing it
// back. The conversation says which turn is last; its record says what changed.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// changesNote begins what the model is told of the last turn's changes.
const changesNote = "[In the last turn "

type undoHistory struct {
	p    *proc
	sess *session
	path string // where the turns that were taken back are kept; "" for memory only
	kept *redoStack
}

type redoStack struct {
	Format int        `json:"format"`
	Turns  []redoTurn `json:"turns"`
}

// A redoTurn brings a conversation back: its first Shared messages, then Rest.
type redoTurn struct {
	Mark   string     `json:"mark"`             // of the conversation that the undo left
	Origin string     `json:"origin,omitempty"` // of the endpoint that it was with
	Shared int        `json:"shared"`
	Rest   []*message `json:"rest"`
}

// lastTask returns the place of the message that began the last turn, or -1.
func lastTask(messages []*message) int {
	for i, m := range slices.Backward(messages) {
		if m.Solo.Task != "" {
			return i
		}
	}
	return -1
}

func redoMark(messages []*message) string {
	if i := lastTask(messages); i >= 0 {
		return fmt.Sprint(len(messages), " ", messages[i].Solo.Task)
	}
	return fmt.Sprint(max(len(messages), 1)) // a new conversation is as good as the prompt alone
}

// withoutTurn returns messages without the turn that begins at. A summary after
// it covers earlier turns too, so it stays, and is told what no longer holds.
func withoutTurn(messages []*message, at int) []*message {
	kept := slices.Clone(messages[:at])
	summary := slices.IndexFunc(messages[at:], func(m *message) bool { return m.Solo.Kind == kindSummary })
	for _, m := range messages[at : at+summary+1] {
		if m.Solo.Kind == kindSummary {
			m = noteMessage(kindSummary, fmt.Sprintf("%s\n[The user has since taken back the task %q, and what it did.]", m.Content, oneLine(messages[at].Content, 200)))
		}
		if m.Solo.Kind == kindSummary || m.Solo.Kind == kindInstructions {
			kept = append(kept, m)
		}
	}
	for i := at - 1; i >= 0 && kept[i].Role == roleUser && !kept[i].byUser(); i-- {
		if kept[i].Solo.Kind == kindNote && strings.HasPrefix(kept[i].Content, changesNote) {
			return slices.Delete(kept, i, i+1) // the next turn brings its own
		}
	}
	return kept
}

func mayHaveRun(m *message) bool {
	return m.Role == roleTool && !strings.HasPrefix(m.Content, "[Not run: ") || m.Solo.Kind == kindSummary
}

// record returns what the turn that is last in messages did, or else why that is not known.
func (h undoHistory) record(messages []*message) (r *undoRecord, unknown string, err error) {
	turn := messages[lastTask(messages):]
	checkout := findRepo(h.p.dir)
	if checkout != nil {
		finishKilledTurns(h.p, checkout)
		r, err = loadUndoRecord(h.p, checkout.root, turn[0].Solo.Task)
	}
	switch {
	case err != nil, r != nil && r.Missed == "":
		return r, "", err
	case r != nil:
		return nil, r.Missed, nil
	case checkout == nil:
		return nil, "this is not a git repository", nil
	case !slices.ContainsFunc(turn, mayHaveRun):
		return &undoRecord{p: h.p, root: checkout.root}, "", nil
	}
	return nil, "no snapshots were kept (--no-undo, or too long ago)", nil
}

// move makes messages the conversation, after bringing the files of the last turn of turns to a side.
func (h undoHistory) move(ctx context.Context, verb string, turns []*message, side int, messages []*message) (report string, _ error) {
	r, unknown, err := h.record(turns)
	if err != nil {
		return "", err
	}
	if r == nil {
		report = "the conversation only; files are as they were, since " + unknown + "\n"
	} else if report, err = r.restore(context.WithoutCancel(ctx), side); err != nil {
		return report, withHint(fmt.Errorf("not every file could be put back: %w", err), "the conversation is as it was; mend the cause and try again")
	}
	report = fmt.Sprintf("%s %q\n%s", verb, oneLine(turns[lastTask(turns)].Content, 60), cmp.Or(report, "no files to put back\n"))
	if r != nil && r.Trees[0] != "" && side == sideBefore {
		report += "not covered: commits, ignored files, and anything outside the working tree\n"
	}
	h.sess.rewrite(messages)
	return report, nil
}

func (h undoHistory) undo(ctx context.Context) (report string, _ error) {
	old := h.sess.messages
	at := lastTask(old)
	if at < 0 {
		return "", errors.New("there is nothing to undo")
	}
	if _, err := readUndoJSON(h.path, h.kept); err != nil {
		return "", err
	}
	kept, shared := withoutTurn(old, at), 0
	// The prompt alone is not shared, so the first turn can come back to a new conversation.
	for len(kept) > 1 && shared < len(kept) && kept[shared] == old[shared] {
		shared++
	}
	if n := len(h.kept.Turns); n > 0 && h.kept.Turns[n-1].Mark != redoMark(old) {
		h.kept.Turns = nil // the conversation has gone on since
	}
	report, err := h.move(ctx, "took back", old, sideBefore, kept)
	if err != nil {
		return report, err
	}
	h.kept.Turns = append(h.kept.Turns, redoTurn{redoMark(kept), h.sess.header.Solo.Origin, shared, old[shared:]})
	return report, h.save()
}

func (h undoHistory) redo(ctx context.Context) (report string, _ error) {
	if _, err := readUndoJSON(h.path, h.kept); err != nil {
		return "", err
	}
	turns, now := h.kept.Turns, h.sess.messages
	n := len(turns) - 1
	if n < 0 || turns[n].Mark != redoMark(now) || turns[n].Shared > len(now) || lastTask(turns[n].Rest) < 0 {
		return "", errors.New("there is nothing to redo")
	}
	if was, is := turns[n].Origin, h.sess.header.Solo.Origin; was != "" && was != is && is == defaultOrigin() {
		return "", withHint(fmt.Errorf("that turn was with %s, so it is kept from the default endpoint, a third party", was), "go back first: /endpoint URL, or solo --endpoint URL /redo")
	}
	whole := slices.Concat(now[:turns[n].Shared], turns[n].Rest)
	report, err := h.move(ctx, "brought back", whole, sideAfter, whole)
	if err != nil {
		return report, err
	}
	h.kept.Turns = turns[:n]
	return report, h.save()
}

func (h undoHistory) save() error {
	if h.kept.Format = undoFormat; h.path == "" {
		return nil
	}
	if len(h.kept.Turns) == 0 {
		return os.RemoveAll(h.path)
	}
	return writeFile(h.path, 0o600, toJSON(h.kept))
}

// diff returns what the last turn did to the files, or "".
func (h undoHistory) diff(ctx context.Context) (string, error) {
	if lastTask(h.sess.messages) < 0 {
		return "", errors.New("there is no turn to show")
	}
	r, unknown, err := h.record(h.sess.messages)
	if r == nil {
		return "", cmp.Or(err, errors.New("there is no diff, since "+unknown))
	}
	return r.patch(ctx)
}

// An undoPointer says where a directory's last turn went, if not to its live
// session, so that solo undo finds a turn of a fork or of --no-session.
type undoPointer struct {
	Format  int    `json:"format"`
	Session string `json:"session"`
	Task    string `json:"task"`
}

func undoPointerPath(p *proc) string { return p.statePath("undo", "last", digest(realPath(p.dir))) }

func redoPath(p *proc, key string) string {
	return p.statePath("undo", "redo", digest(realPath(p.dir), key))
}
