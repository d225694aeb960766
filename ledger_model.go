// What the ledger records. These structs are the journal's format: a field may
// be added, never renamed. What commands print is in ledger_view.go.

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxLedgerText limits one text field, or one list.
const maxLedgerText = 1 << 20

// ledgerMeta is the first record of every journal.
type ledgerMeta struct {
	Machine string `json:"machine"`
	Key     string `json:"key"`            // the dashboard's
	Root    string `json:"root,omitempty"` // the main checkout, if git's folder is not inside it
}

// A ledgerTask is the part of a task that changes often. Its prose is a record
// of its own, so that a renewal does not write a long description again.
type ledgerTask struct {
	ID       taskID       `json:"id"`
	Version  int          `json:"version"`
	Status   taskStatus   `json:"status"`
	Type     string       `json:"type"`
	Priority taskPriority `json:"priority"`
	Parent   taskID       `json:"parent,omitempty"`
	Deps     []taskID     `json:"deps,omitempty"` // sorted
	Labels   []string     `json:"labels,omitempty"`
	Files    []string     `json:"files,omitempty"`
	Created  ledgerTime   `json:"created"`
	Updated  ledgerTime   `json:"updated"`

	Sessions int         `json:"sessions,omitempty"` // how many it has had
	Session  int         `json:"session,omitempty"`  // the latest; open while Hold is set
	Handoff  int         `json:"handoff,omitempty"`  // the one that waits to be accepted
	Hold     *taskHold   `json:"hold,omitempty"`
	Tree     *taskTree   `json:"tree,omitempty"`
	Intent   *taskIntent `json:"intent,omitempty"`
	Base     string      `json:"base,omitempty"`   // what its branch started from
	Landed   string      `json:"landed,omitempty"` // the base's tip once it held this task
}

type taskText struct {
	ID          taskID `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Acceptance  string `json:"acceptance,omitempty"`
	Done        string `json:"done,omitempty"`
}

// A taskHold is a reservation. It begins and ends with its session, and has the same number.
type taskHold struct {
	Worker  string     `json:"worker"`
	Since   ledgerTime `json:"since"`
	Expires ledgerTime `json:"expires"`
	TTL     int        `json:"ttl"`
	Process processID  `json:"process,omitzero"`
}

// A taskTree says that this ledger made the task's branch and worktree.
type taskTree struct {
	Branch  string     `json:"branch"`
	Created ledgerTime `json:"created"`            // never, if its start was cut short
	LeftOut []string   `json:"left_out,omitempty"` // branches of dependencies that would not merge
	Removed bool       `json:"removed,omitempty"`  // only the branch is left
}

// A taskIntent announces git work that runs outside the journal's lock, so
// that the next command can settle it if this one dies.
type taskIntent struct {
	Cleanup   bool   `json:"cleanup,omitempty"` // otherwise a worktree is being made
	Worker    string `json:"worker,omitempty"`
	NewBranch string `json:"new_branch,omitempty"`
	Base      string `json:"base,omitempty"`
}

type taskSession struct {
	ID          int          `json:"id"`
	Task        taskID       `json:"task"`
	Worker      string       `json:"worker"`
	Token       string       `json:"token"` // a digest
	Started     ledgerTime   `json:"started"`
	StartCommit string       `json:"start_commit"`
	Ended       ledgerTime   `json:"ended,omitempty"`
	EndCommit   string       `json:"end_commit,omitempty"`
	Result      string       `json:"result,omitempty"`
	Notes       string       `json:"notes,omitempty"`
	Commits     []taskCommit `json:"commits,omitempty"`
	Files       []string     `json:"files,omitempty"`
	Reclaimed   string       `json:"reclaimed,omitempty"`   // why the ledger ended it
	EndVersion  int          `json:"end_version,omitempty"` // the task's, just after that
}

type taskCommit struct {
	SHA     string `json:"sha"`
	Message string `json:"message"`
}

type taskHandoff struct {
	ID        int          `json:"id"`
	Task      taskID       `json:"task"`
	Session   int          `json:"session"`
	From      string       `json:"from"`
	To        string       `json:"to,omitempty"`
	Summary   string       `json:"summary"`
	Remaining string       `json:"remaining,omitempty"`
	Advice    string       `json:"advice,omitempty"`
	Files     []string     `json:"files,omitempty"`
	Commits   []taskCommit `json:"commits,omitempty"`
	GitStatus string       `json:"git_status"`
	Created   ledgerTime   `json:"created"`
	Accepted  ledgerTime   `json:"accepted,omitempty"`
	Expires   ledgerTime   `json:"expires,omitempty"`
}

// status depends on the clock, so that expiry needs no write.
func (h *taskHandoff) status(now ledgerTime) string {
	switch {
	case h.Accepted != 0:
		return "accepted"
	case h.Expires != 0 && now >= h.Expires:
		return "expired"
	}
	return "pending"
}

// A taskEvent is one line of the audit trail.
type taskEvent struct {
	ID    int         `json:"id"`
	Task  taskID      `json:"task"`
	Type  string      `json:"type"`
	Actor taskActor   `json:"actor"`
	Old   eventValues `json:"old,omitempty"`
	New   eventValues `json:"new,omitempty"`
	At    ledgerTime  `json:"at"`
}

type taskActor struct {
	Type string `json:"type"` // human, agent or system
	ID   string `json:"id"`
}

// eventValues are the fields that an event changed; which ones differs each time.
type eventValues map[string]any

type taskStatus string

const (
	taskDraft     taskStatus = "draft"
	taskReady     taskStatus = "ready"
	taskActive    taskStatus = "active"
	taskBlocked   taskStatus = "blocked"
	taskFailed    taskStatus = "failed"
	taskCompleted taskStatus = "completed"
	taskCancelled taskStatus = "cancelled"
)

func taskStatuses() []taskStatus {
	return []taskStatus{taskDraft, taskReady, taskActive, taskBlocked, taskFailed, taskCompleted, taskCancelled}
}

// next lists what a task may become.
func (s taskStatus) next() []taskStatus {
	switch s {
	case taskDraft:
		return []taskStatus{taskReady, taskBlocked, taskCancelled}
	case taskReady:
		return []taskStatus{taskActive, taskDraft, taskBlocked, taskCancelled}
	case taskActive:
		return []taskStatus{taskCompleted, taskFailed, taskReady, taskBlocked, taskCancelled}
	case taskFailed:
		return []taskStatus{taskReady, taskCancelled}
	case taskBlocked:
		return []taskStatus{taskReady, taskDraft, taskCancelled}
	case taskCancelled:
		return []taskStatus{taskDraft}
	}
	return []taskStatus{}
}

// code is the status as the index holds it.
func (s taskStatus) code() byte { return byte(slices.Index(taskStatuses(), s)) }

type taskPriority int

const (
	priorityLow taskPriority = iota + 2
	priorityMedium
	priorityHigh
	priorityCritical
)

func (p taskPriority) String() string {
	return [...]string{"low", "medium", "high", "critical"}[p.clamped()-priorityLow]
}

func (p taskPriority) clamped() taskPriority { return min(max(p, priorityLow), priorityCritical) }

// A taskID is written T-1. Zero is no task, and null in JSON.
type taskID int

func (id taskID) String() string { return "T-" + strconv.Itoa(int(id)) }

func (id taskID) MarshalJSON() ([]byte, error) {
	if id == 0 {
		return []byte("null"), nil
	}
	return []byte(`"` + id.String() + `"`), nil
}

func (id *taskID) UnmarshalText(text []byte) (err error) {
	*id, err = parseTaskID(string(text))
	return err
}

func parseTaskID(text string) (taskID, error) {
	if n := ledgerNumber("T-", text); n > 0 {
		return taskID(n), nil
	}
	return 0, taskNotFound(strconv.Quote(oneLine(text, 40)))
}

// ledgerNumber reads an id such as H-007, or returns 0.
func ledgerNumber(prefix, text string) int {
	digits, ok := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(text)), prefix)
	if n, err := strconv.ParseUint(digits, 10, 31); ok && err == nil {
		return int(n)
	}
	return 0
}

func ledgerID(prefix string, n int) string { return fmt.Sprintf("%s%03d", prefix, n) }

// A ledgerTime counts milliseconds since 1970. Zero is never, and null in JSON.
type ledgerTime int64

func (t ledgerTime) String() string {
	return time.UnixMilli(int64(t)).UTC().Format("2006-01-02T15:04:05.000Z")
}

func (t ledgerTime) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return []byte(`"` + t.String() + `"`), nil
}

func (t *ledgerTime) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	*t = ledgerTime(parsed.UnixMilli())
	return err
}

func (t ledgerTime) plus(seconds int) ledgerTime { return t + 1000*ledgerTime(seconds) }

// secondsUntil rounds up, so that only what has expired has none left.
func (t ledgerTime) secondsUntil(end ledgerTime) int { return int(max(end-t+999, 0) / 1000) }
