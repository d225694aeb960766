// The session, reservation, handoff and worktree commands, each with its result.

package main

import (
	"slices"
	"strings"
)

// maxLedgerPID is the most that Linux allows.
const maxLedgerPID = 1 << 22

type sessionStartResult struct {
	Session     string      `json:"session_id"`
	Task        taskID      `json:"task_id"`
	Reservation string      `json:"reservation_id"`
	Token       string      `json:"reservation_token"`
	Path        string      `json:"worktree_path"`
	AbsPath     string      `json:"worktree_abs_path"`
	Branch      string      `json:"branch"`
	Resumed     bool        `json:"resumed"`
	Expires     ledgerTime  `json:"expires_at"`
	Context     *taskBundle `json:"context"`
}

func (c *ledgerCall) sessionStart() (ledgerResult, error) {
	claim := taskClaim{worker: c.name("worker"), base: strings.TrimSpace(c.text("base")), ttl: c.number("ttl"), pid: c.number("pid"),
		ignoreDeps: c.on("ignore-deps"), takeover: c.on("takeover")}
	switch {
	case claim.pid > maxLedgerPID:
		c.refuse(ledgerInvalid("--pid: %d is over %d", claim.pid, maxLedgerPID))
	case c.on("next") == (len(c.words) == 1):
		c.refuse(ledgerInvalid("solo session start needs either ID or --next"))
	case len(c.words) == 1:
		claim.task = c.id(c.words[0])
	}
	if err := c.open(); err != nil {
		return nil, err
	}
	g, err := c.l.start(claim)
	if err != nil {
		return nil, err
	}
	t := g.task
	c.l.warnings = g.bundle.Warnings
	return sessionStartResult{ledgerID("S-", t.Session), t.ID, ledgerID("R-", t.Session), g.token, treePath(t.ID), c.l.treeDir(t.ID),
		t.Tree.Branch, g.resumed, t.Hold.Expires, g.bundle}, nil
}

type sessionEndResult struct {
	Session     string     `json:"session_id"`
	Task        taskID     `json:"task_id"`
	Result      string     `json:"result"`
	Status      taskStatus `json:"task_status"`
	Ended       ledgerTime `json:"ended_at"`
	EndCommit   string     `json:"end_commit_sha"`
	Uncommitted []string   `json:"uncommitted_files"`
}

func (c *ledgerCall) sessionEnd() (ledgerResult, error) {
	e := taskEnding{result: c.choice("result"), notes: c.text("notes"), status: c.status(), commits: c.list("commits")}
	if e.result == "handoff" && strings.TrimSpace(e.notes) == "" {
		c.refuse(ledgerInvalid("--result handoff needs --notes, which become its summary"))
	}
	if len(e.commits) > maxLedgerEvidence {
		c.refuse(ledgerInvalid("--commits is over the limit of %d", maxLedgerEvidence))
	}
	done, err := c.end(e)
	if err != nil {
		return nil, err
	}
	if e.status != "" && e.status != done.task.Status {
		c.l.warn("IGNORED_FLAG", "--status counts only with --result completed")
	}
	s := done.session
	return sessionEndResult{ledgerID("S-", s.ID), s.Task, s.Result, done.task.Status, s.Ended, s.EndCommit, done.state.files}, nil
}

func (c *ledgerCall) end(e taskEnding) (*taskClosing, error) {
	e.files, e.owner, e.task = c.list("files"), c.owner(), c.id(c.words[0])
	if err := c.open(); err != nil {
		return nil, err
	}
	return c.l.end(e)
}

type sessionListResult struct {
	Sessions []taskSessionView `json:"sessions"`
}

func (c *ledgerCall) sessionList() (ledgerResult, error) {
	worker, status := c.name("worker"), c.choice("status", "active", "completed", "failed", "interrupted", "abandoned", "handoff")
	return c.listing(sessionRecord, func(tx *ledgerTx, ids []int) ledgerResult {
		if c.on("active") || status == "active" {
			open := mapped(tx.held(), func(t *ledgerTask) int { return t.Session })
			ids = slices.DeleteFunc(ids, func(id int) bool { return !slices.Contains(open, id) })
		}
		views := []taskSessionView{}
		for _, id := range ids {
			if s := tx.session(id); (worker == "" || s.Worker == worker) && (status == "" || status == "active" || status == s.Result) {
				views = append(views, s.view(c.on("verbose")))
			}
		}
		return sessionListResult{views}
	})
}

type renewResult struct {
	Reservation renewedView `json:"reservation"`
}

type renewedView struct {
	ID        string     `json:"id"`
	Task      taskID     `json:"task_id"`
	Expires   ledgerTime `json:"new_expires_at"`
	Remaining int        `json:"remaining_sec"`
}

func (c *ledgerCall) renew() (ledgerResult, error) {
	ttl, owner, id := c.number("ttl"), c.owner(), c.id(c.words[0])
	if err := c.open(); err != nil {
		return nil, err
	}
	r, err := c.l.renew(id, owner, ttl)
	if err != nil {
		return nil, err
	}
	return renewResult{renewedView{r.ID, id, r.Expires, r.Remaining}}, nil
}

type handoffCreateResult struct {
	Handoff  string     `json:"handoff_id"`
	Task     taskID     `json:"task_id"`
	From     string     `json:"from_worker"`
	To       orNull     `json:"to_worker"`
	Status   taskStatus `json:"task_status"`
	Ended    bool       `json:"session_ended"`
	Released bool       `json:"reservation_released"`
}

func (c *ledgerCall) handoffCreate() (ledgerResult, error) {
	done, err := c.end(taskEnding{result: "handoff", notes: c.text("summary"), to: c.name("to"), remaining: c.text("remaining-work"), advice: c.text("recommendations")})
	if err != nil {
		return nil, err
	}
	h := done.handoff
	return handoffCreateResult{ledgerID("H-", h.ID), h.Task, h.From, orNull(h.To), done.task.Status, true, true}, nil
}

type handoffListResult struct {
	Handoffs []handoffView `json:"handoffs"`
}

func (c *ledgerCall) handoffList() (ledgerResult, error) {
	status := c.choice("status", "pending", "accepted", "expired")
	return c.listing(handoffRecord, func(tx *ledgerTx, ids []int) ledgerResult {
		views := mapped(mapped(ids, tx.handoff), tx.handoffView)
		return handoffListResult{slices.DeleteFunc(views, func(h handoffView) bool { return status != "" && h.Status != status })}
	})
}

type handoffShowResult struct {
	Handoff handoffView `json:"handoff"`
}

func (c *ledgerCall) handoffShow() (ledgerResult, error) {
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		id := ledgerNumber("H-", c.words[0])
		if id < 1 || id > tx.count(handoffRecord) {
			return nil, ledgerFail("HANDOFF_NOT_FOUND", "there is no handoff %q", oneLine(c.words[0], 40)).advise(`ids look like H-001; "solo handoff list" shows them`)
		}
		return handoffShowResult{tx.handoffView(tx.handoff(id))}, nil
	})
}

// trees gives the tasks that have a worktree: all of them, or the one that the command names.
func (c *ledgerCall) trees() (tasks []*ledgerTask, err error) {
	id := c.id(strings.Join(c.words, ""))
	_, err = c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		if id == 0 {
			tasks = tx.trees()
			return nil, nil
		}
		t, err := tx.findTree(id)
		tasks = []*ledgerTask{t}
		return nil, err
	})
	return tasks, err
}

type worktreeListResult struct {
	Worktrees []worktreeView `json:"worktrees"`
	Total     int            `json:"total"`
	Max       int            `json:"max"`
}

func (c *ledgerCall) worktreeList() (ledgerResult, error) {
	status := c.choice("status", "active", "cleanup_pending")
	tasks, err := c.trees()
	if err != nil {
		return nil, err
	}
	views := slices.DeleteFunc(mapped(tasks, c.l.worktreeView), func(w worktreeView) bool { return status != "" && w.Status != status })
	for i := range views {
		views[i].MiB = treeMiB(views[i].AbsPath)
	}
	settings, err := c.l.settings()
	return worktreeListResult{views, len(views), settings.maxWorktrees}, err
}

type worktreeInspectResult struct {
	worktreeView
	Ahead  int `json:"ahead_commits"`
	Behind int `json:"behind_commits"`
}

func (c *ledgerCall) worktreeInspect() (ledgerResult, error) {
	tasks, err := c.trees()
	if err != nil {
		return nil, err
	}
	r := worktreeInspectResult{worktreeView: c.l.worktreeView(tasks[0])}
	state, err := c.l.treeState(r.Task)
	r.GitStatus, r.Uncommitted, r.MiB = state.status, state.files, treeMiB(r.AbsPath)
	r.Ahead, r.Behind = c.l.distance(tasks[0])
	return r, err
}

type worktreeCleanupResult struct {
	Cleaned []worktreeCleaned `json:"cleaned"`
	Skipped []worktreeSkipped `json:"skipped"`
}

type worktreeCleaned struct {
	Task          taskID `json:"task_id"`
	Path          string `json:"path"`
	BranchDeleted bool   `json:"branch_deleted"`
	Rescue        orNull `json:"rescue_ref"`
}

type worktreeSkipped struct {
	Task        taskID   `json:"task_id"`
	Path        string   `json:"path"`
	Reason      string   `json:"reason"`
	Uncommitted []string `json:"uncommitted_files"`
}

func (c *ledgerCall) worktreeCleanup() (ledgerResult, error) {
	if c.on("all") && len(c.words) > 0 {
		return nil, ledgerInvalid("give ID or --all, not both")
	}
	tasks, err := c.trees()
	if err != nil {
		return nil, err
	}
	r := worktreeCleanupResult{[]worktreeCleaned{}, []worktreeSkipped{}}
	for _, t := range slices.Backward(tasks) {
		switch done, err := c.l.cleanup(t.ID, c.on("force")); {
		case ledgerCode(err) == "WORKTREE_NOT_FOUND": // another cleanup came first
		case err != nil: // those before it are gone, so the command has not failed
			r.Skipped = append(r.Skipped, worktreeSkipped{t.ID, c.l.treeDir(t.ID), err.Error(), neverNil(done.files)})
		case done.kept != "":
			r.Skipped = append(r.Skipped, worktreeSkipped{t.ID, c.l.treeDir(t.ID), done.kept, done.files})
		default:
			r.Cleaned = append(r.Cleaned, worktreeCleaned{t.ID, c.l.treeDir(t.ID), done.branchDeleted, orNull(done.rescue)})
		}
	}
	return r, nil
}
