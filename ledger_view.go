// The objects that commands and the dashboard print. Scripts rely on them: a key
// may be added, never removed or retyped. Scripts written for an older tool of
// the same name are why some values come under two keys, and why statuses and
// priorities have other spellings. All of that is in this file.

package main

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// orNull is a string that is null in JSON when empty.
type orNull string

func (s orNull) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return toJSON(string(s)), nil
}

// ledgerEnvelope wraps a result, whose keys come both under "data" and beside it.
func ledgerEnvelope(result []byte) []byte {
	return slices.Concat([]byte(`{"ok":true,"data":`), result, []byte(","), result[1:])
}

func ledgerFailureJSON(e *ledgerError) []byte {
	return slices.Concat([]byte(`{"ok":false,"error":`), toJSON(e), []byte("}"))
}

func withLedgerWarnings(result []byte, warnings []ledgerWarning) []byte {
	if len(warnings) == 0 {
		return result
	}
	return slices.Concat(bytes.TrimSuffix(result, []byte("}")), []byte(`,"warnings":`), toJSON(warnings), []byte("}"))
}

func parseTaskStatus(text string) (taskStatus, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "open", "triaged":
		return taskDraft, nil
	case "in_progress", "in_review", "in-review":
		return taskActive, nil
	case "done":
		return taskCompleted, nil
	default:
		if slices.Contains(taskStatuses(), taskStatus(word)) {
			return taskStatus(word), nil
		}
	}
	return "", ledgerInvalid("--status: %q is not one of %s", oneLine(text, 40), commaList(taskStatuses()))
}

func parseTaskPriority(text string) (taskPriority, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "low", "p3":
		return priorityLow, nil
	case "medium", "normal", "p2":
		return priorityMedium, nil
	case "high", "p1":
		return priorityHigh, nil
	case "critical", "urgent", "p0":
		return priorityCritical, nil
	default:
		if n, err := strconv.Atoi(word); err == nil {
			return taskPriority(n).clamped(), nil
		}
	}
	return 0, ledgerInvalid("--priority: %q is not low, medium, high, critical or a number", oneLine(text, 40))
}

type statusView struct {
	Status taskStatus `json:"status"`
	Legacy string     `json:"status_legacy"`
}

func (s taskStatus) view() statusView {
	switch s {
	case taskDraft:
		return statusView{s, "open"}
	case taskActive:
		return statusView{s, "in_progress"}
	case taskCompleted:
		return statusView{s, "done"}
	}
	return statusView{s, string(s)}
}

type priorityView struct {
	Priority string `json:"priority"`
	Value    int    `json:"priority_value"`
}

func (p taskPriority) view() priorityView { return priorityView{p.String(), int(p)} }

// A trustView marks, in a context bundle, an object that holds free text.
type trustView struct {
	Trust string `json:"trust_level,omitempty"`
}

type taskView struct {
	ID          taskID `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Type        string `json:"type"`
	statusView
	priorityView
	Acceptance string     `json:"acceptance_criteria"`
	Done       string     `json:"definition_of_done"`
	Files      []string   `json:"affected_files"`
	Labels     []string   `json:"labels"`
	Parent     taskID     `json:"parent_task"`
	BlockedBy  []taskID   `json:"blocked_by"`
	Version    int        `json:"version"`
	Created    ledgerTime `json:"created_at"`
	Updated    ledgerTime `json:"updated_at"`
	Landed     string     `json:"landed_commit,omitempty"`
	trustView
}

func (tx *ledgerTx) taskView(t *ledgerTask) taskView {
	text := tx.text(t.ID)
	return taskView{t.ID, text.Title, text.Description, t.Type, t.Status.view(), t.Priority.view(), text.Acceptance, text.Done,
		neverNil(t.Files), neverNil(t.Labels), t.Parent, tx.blockers(t), t.Version, t.Created, t.Updated, t.Landed, trustView{}}
}

// A taskResult has a task's keys both under "task" and beside it.
type taskResult struct {
	Task taskView `json:"task"`
	taskView
}

func (tx *ledgerTx) taskResult(t *ledgerTask) taskResult {
	view := tx.taskView(t)
	return taskResult{view, view}
}

type taskRowView struct {
	ID    taskID `json:"id"`
	Title string `json:"title"`
	Type  string `json:"type"`
	statusView
	priorityView
	Labels    []string   `json:"labels"`
	BlockedBy []taskID   `json:"blocked_by"`
	Worker    orNull     `json:"worker"`
	HandoffTo orNull     `json:"handoff_to"`
	Version   int        `json:"version"`
	Updated   ledgerTime `json:"updated_at"`
}

func (tx *ledgerTx) rowView(id taskID) taskRowView {
	t, title, worker := tx.task(id), tx.text(id).Title, ""
	if t.Hold != nil {
		worker = t.Hold.Worker
	}
	return taskRowView{id, title, t.Type, t.Status.view(), t.Priority.view(), neverNil(t.Labels), tx.blockers(t),
		orNull(worker), orNull(tx.addressee(t)), t.Version, t.Updated}
}

// A taskRefView is how one task is mentioned in another's result.
type taskRefView struct {
	TaskID taskID `json:"task_id"`
	ID     taskID `json:"id"`
	Title  string `json:"title"`
	statusView
	trustView
}

func (tx *ledgerTx) refView(id taskID) taskRefView {
	return taskRefView{id, id, tx.text(id).Title, tx.task(id).Status.view(), trustView{}}
}

type taskDepView struct {
	taskRefView
	Branch orNull `json:"branch"`
	Depth  int    `json:"depth,omitempty"`
}

func (tx *ledgerTx) depView(id taskID) taskDepView {
	return taskDepView{taskRefView: tx.refView(id), Branch: orNull(tx.task(id).branch())}
}

type taskHitView struct {
	taskRefView
	Priority string  `json:"priority"`
	Snippet  string  `json:"snippet"`
	Rank     float64 `json:"fts5_rank"`
}

func (tx *ledgerTx) hitViews(q searchQuery, hits []searchHit) []taskHitView {
	return mapped(hits, func(h searchHit) taskHitView {
		return taskHitView{tx.refView(h.task), tx.task(h.task).Priority.String(), q.snippet(tx.text(h.task)), -float64(int(h.score*1e4)+1) / 1e4}
	})
}

type reservationView struct {
	ID        string     `json:"id"`
	WorkerID  string     `json:"worker_id"`
	Worker    string     `json:"worker"`
	Reserved  ledgerTime `json:"reserved_at"`
	Started   ledgerTime `json:"started_at"`
	Expires   ledgerTime `json:"expires_at"`
	Remaining int        `json:"remaining_sec"`
}

func (t *ledgerTask) reservationView(now ledgerTime) *reservationView {
	h := t.Hold
	if h == nil {
		return nil
	}
	return &reservationView{ledgerID("R-", t.Session), h.Worker, h.Worker, h.Since, h.Since, h.Expires, now.secondsUntil(h.Expires)}
}

type taskSessionView struct {
	ID      string     `json:"id"`
	Task    taskID     `json:"task_id"`
	Worker  string     `json:"worker_id"`
	Started ledgerTime `json:"started_at"`
	Ended   ledgerTime `json:"ended_at"`
	Result  orNull     `json:"result"`
	Notes   string     `json:"notes"`
	*SessionDetailView
	trustView
}

// SessionDetailView is exported so that encoding/json can fill it in.
type SessionDetailView struct {
	StartCommit string       `json:"start_commit_sha"`
	EndCommit   orNull       `json:"end_commit_sha"`
	Commits     []taskCommit `json:"commits"`
	Files       []string     `json:"files_changed"`
}

func (s *taskSession) view(detail bool) taskSessionView {
	v := taskSessionView{ledgerID("S-", s.ID), s.Task, s.Worker, s.Started, s.Ended, orNull(s.Result), s.Notes, nil, trustView{}}
	if detail {
		v.SessionDetailView = &SessionDetailView{s.StartCommit, orNull(s.EndCommit), neverNil(s.Commits), neverNil(s.Files)}
	}
	return v
}

type handoffView struct {
	ID          string       `json:"id"`
	Task        taskID       `json:"task_id"`
	Session     string       `json:"session_id"`
	Reservation string       `json:"reservation_id"`
	From        string       `json:"from_worker"`
	To          orNull       `json:"to_worker"`
	Summary     string       `json:"summary"`
	Remaining   string       `json:"remaining_work"`
	Advice      string       `json:"recommendations"`
	Files       []string     `json:"files_touched"`
	Commits     []taskCommit `json:"commits_json"`
	GitStatus   string       `json:"worktree_status"`
	Status      string       `json:"status"`
	Created     ledgerTime   `json:"created_at"`
	Accepted    ledgerTime   `json:"accepted_at"`
	Expires     ledgerTime   `json:"expires_at"`
	trustView
}

func (tx *ledgerTx) handoffView(h *taskHandoff) handoffView {
	return handoffView{ledgerID("H-", h.ID), h.Task, ledgerID("S-", h.Session), ledgerID("R-", h.Session), h.From, orNull(h.To),
		h.Summary, h.Remaining, h.Advice, neverNil(h.Files), neverNil(h.Commits), h.GitStatus, h.status(tx.now), h.Created, h.Accepted, h.Expires, trustView{}}
}

type worktreeView struct {
	Path        string     `json:"path"`
	AbsPath     string     `json:"abs_path"`
	Task        taskID     `json:"task_id"`
	Branch      string     `json:"branch"`
	BranchName  string     `json:"branch_name"`
	Base        string     `json:"base_ref"`
	Status      string     `json:"status"`
	MiB         int        `json:"disk_usage_mb"`
	Created     ledgerTime `json:"created_at"`
	GitStatus   string     `json:"git_status,omitempty"`
	Uncommitted []string   `json:"uncommitted_files,omitzero"`
}

// worktreeView leaves out what only the disk knows.
func (l *ledger) worktreeView(t *ledgerTask) worktreeView {
	return worktreeView{Path: treePath(t.ID), AbsPath: l.treeDir(t.ID), Task: t.ID, Branch: t.Tree.Branch, BranchName: t.Tree.Branch,
		Base: t.Base, Status: worktreeStatus(t.Status), Created: t.Tree.Created}
}

func worktreeStatus(s taskStatus) string {
	if s == taskCompleted || s == taskCancelled {
		return "cleanup_pending"
	}
	return "active"
}

type taskEventView struct {
	ID        int         `json:"id"`
	Task      taskID      `json:"task_id"`
	Type      string      `json:"event_type"`
	ActorType string      `json:"actor_type"`
	ActorID   string      `json:"actor_id"`
	Old       eventValues `json:"old_value"`
	New       eventValues `json:"new_value"`
	Created   ledgerTime  `json:"created_at"`
}

func (tx *ledgerTx) eventView(id int) taskEventView {
	e := tx.event(id)
	return taskEventView{e.ID, e.Task, e.Type, e.Actor.Type, e.Actor.ID, e.Old, e.New, e.At}
}

// A taskBundle is all that a worker needs to know to take a task on.
type taskBundle struct {
	Meta struct {
		Generated ledgerTime `json:"generated_at"`
		Version   string     `json:"solo_version"`
		Budget    int        `json:"token_budget"`
		Used      int        `json:"tokens_used"`
	} `json:"meta"`
	Directives struct {
		Trust      string `json:"trust_policy"`
		Worktree   string `json:"worktree_rule"`
		Completion string `json:"completion_rule"`
	} `json:"system_directives"`
	Task          taskView          `json:"task"`
	Deps          []taskDepView     `json:"dependencies"`
	Reservation   *reservationView  `json:"reservation"`
	Worktree      *worktreeView     `json:"worktree"`
	WorktreePath  orNull            `json:"worktree_path"`
	Handoff       *handoffView      `json:"latest_handoff"`
	SameHandoff   *handoffView      `json:"last_handoff"`
	PriorSessions int               `json:"prior_sessions"`
	Sessions      []taskSessionView `json:"recent_sessions"`
	Errors        []taskErrorView   `json:"error_history"`
	Duplicates    []taskHitView     `json:"duplicate_candidates"`
	Warnings      []ledgerWarning   `json:"warnings"`
	Truncation    struct {
		Description      bool `json:"description_truncated"`
		SessionsTotal    int  `json:"sessions_total"`
		SessionsIncluded int  `json:"sessions_included"`
		HandoffsTotal    int  `json:"handoffs_total"`
		HandoffsIncluded int  `json:"handoffs_included"`
	} `json:"truncation"`

	leftOut []string // as in taskTree
}

type taskErrorView struct {
	Session string     `json:"session_id"`
	Reason  string     `json:"reason"`
	Notes   string     `json:"notes"`
	At      ledgerTime `json:"at"`
	trustView
}
