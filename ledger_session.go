// The rules for sessions: starting, renewing, ending and handing off. A task
// has at most one open session, and has a hold exactly then.

package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
)

const (
	// handoffSeconds is how long an addressed handoff keeps other workers away.
	handoffSeconds = 24 * 60 * 60
	// maxLedgerEvidence limits the files, and the commits, that are taken from git
	// for one session: a folder that nobody ignored must not swamp the task.
	maxLedgerEvidence = 1000
	// maxLedgerTTL, ten years, keeps an expiry a date whatever the settings say.
	maxLedgerTTL = 10 * 365 * 24 * 60 * 60
)

// A taskClaim asks to start a session.
type taskClaim struct {
	task                 taskID // 0 for the next available
	worker, base         string
	ttl, pid             int
	ignoreDeps, takeover bool
}

// A taskGrant is a session that has just started.
type taskGrant struct {
	task    *ledgerTask
	token   string
	resumed bool
	bundle  *taskBundle
}

func (c *config) reservationTTL(asked int) int {
	return min(cmp.Or(asked, c.defaultTTL, 1), cmp.Or(c.maxTTL, maxLedgerTTL), maxLedgerTTL)
}

// start claims a task and gives it a worktree. If it fails, neither has happened.
func (l *ledger) start(claim taskClaim) (*taskGrant, error) {
	c, err := l.settings()
	if err != nil {
		return nil, err
	}
	var lock *os.File
	var plan treePlan
	defer func() { lock.Close() }()
	err = l.transact(func(tx *ledgerTx) (err error) {
		lock.Close()
		if plan.task, lock, err = l.choose(tx, claim, c); err == nil {
			plan.machine, plan.deps = tx.meta().Machine, tx.finishedWork(plan.task)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := l.planTree(&plan, cmp.Or(claim.base, c.baseRef)); err != nil {
		return nil, err
	}
	// Until an intent or a session is recorded, the task may still be edited.
	recheck := func(tx *ledgerTx) (*ledgerTask, error) {
		t := tx.task(plan.task.ID)
		return t, tx.mayStart(t, claim, c)
	}
	if !plan.intact {
		err := l.transact(func(tx *ledgerTx) (err error) {
			if plan.task, err = recheck(tx); err == nil {
				plan.task.Intent = &taskIntent{Worker: claim.worker, NewBranch: plan.newBranch, Base: plan.base}
				tx.put(plan.task)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		err = l.makeTree(&plan, lock)
		if err != nil {
			l.settle(plan.task, lock) // if this fails too, the next command does it
			return nil, asLedgerError(err, "WORKTREE_ERROR")
		}
		recheck = func(tx *ledgerTx) (*ledgerTask, error) { return tx.task(plan.task.ID), nil }
	}
	grant := &taskGrant{token: randomUUID(), resumed: plan.newBranch == ""}
	err = l.transact(func(tx *ledgerTx) (err error) {
		if grant.task, err = recheck(tx); err == nil {
			tx.openSession(grant.task, claim, &plan, grant.token, c.reservationTTL(claim.ttl))
			grant.bundle = l.gather(tx, grant.task)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if !grant.resumed {
		l.noteUncommittedBase(plan.base)
	}
	l.complete(grant.bundle, defaultBundleTokens)
	return grant, nil
}

// choose returns the task to start, and its lock.
func (l *ledger) choose(tx *ledgerTx, claim taskClaim, c *config) (*ledgerTask, *os.File, error) {
	ids := []taskID{claim.task}
	if claim.task == 0 {
		ids = tx.selectTasks(taskFilter{available: true, worker: claim.worker})
	}
	for _, id := range ids {
		var lock *os.File
		t, err := tx.findToChange(id, anyVersion)
		if err == nil {
			err = tx.mayStart(t, claim, c)
		}
		if err == nil {
			lock, err = l.lockTask(id)
		}
		if _, busy := errors.AsType[taskBusy](err); !busy || claim.task != 0 {
			return t, lock, err
		}
	}
	return nil, nil, ledgerFail("NO_AVAILABLE_TASK", "no task is available to %s", claim.worker).
		advise(`try again later; "solo task list" shows what is held or waiting`)
}

func (tx *ledgerTx) mayStart(t *ledgerTask, claim taskClaim, c *config) error {
	if t.Hold != nil {
		return taskLocked(t.ID, t.Hold.Worker, t.Hold.Expires)
	}
	if t.Status != taskReady {
		e := ledgerFail("TASK_NOT_READY", "%v is %s, not ready", t.ID, t.Status)
		if e.Status = t.Status; slices.Contains(t.Status.next(), taskReady) {
			e.advise(`run "solo task ready %v" first`, t.ID)
		}
		return e
	}
	if blocking := tx.blockers(t); len(blocking) > 0 && !claim.ignoreDeps {
		e := ledgerFail("DEPENDENCY_UNMET", "%v waits for %s", t.ID, commaList(blocking))
		e.Blocking = blocking
		return e.advise("finish those first, or add --ignore-deps")
	}
	if to := tx.addressee(t); to != "" && to != claim.worker && !claim.takeover {
		e := ledgerFail("HANDOFF_LOCKED", "%v was handed off to %s", t.ID, to)
		e.To = to
		return e.advise("take another task, or add --takeover")
	}
	open := 0
	for _, id := range tx.index.busy {
		if other := tx.task(id); other.Intent == nil || !other.Intent.Cleanup {
			open++
		}
	}
	if open >= c.maxWorktrees {
		return ledgerFail("WORKTREE_LIMIT_EXCEEDED", "max_worktrees is %d, and that many tasks are held", c.maxWorktrees).
			advise("end a session, or raise max_worktrees in .solo/config.json")
	}
	return nil
}

func (tx *ledgerTx) openSession(t *ledgerTask, claim taskClaim, plan *treePlan, token string, ttl int) {
	s := &taskSession{ID: tx.count(sessionRecord) + 1, Task: t.ID, Worker: claim.worker, Token: digest(token), Started: tx.now, StartCommit: plan.tip}
	values := eventValues{"status": taskActive, "session_id": ledgerID("S-", s.ID)}
	if t.Handoff != 0 {
		if h := tx.handoff(t.Handoff); h.status(tx.now) == "pending" {
			h.Accepted, values["handoff_id"] = tx.now, ledgerID("H-", h.ID)
			tx.put(h)
		}
	}
	tx.log(t.ID, "session.start", taskActor{"agent", claim.worker}, eventValues{"status": t.Status}, values)
	plan.tree.Created = cmp.Or(plan.tree.Created, tx.now)
	t.Status, t.Session, t.Handoff, t.Intent, t.Tree, t.Base = taskActive, s.ID, 0, nil, &plan.tree, plan.base
	t.Hold = &taskHold{claim.worker, tx.now, tx.now.plus(ttl), ttl, identifyProcess(claim.pid)}
	t.Sessions++
	tx.touch(t)
	tx.put(s)
}

// owned returns the session that owner may act on. With late, that may be one
// that expired, as long as nothing has happened to the task since.
func (tx *ledgerTx) owned(id taskID, owner taskOwner, late bool) (*ledgerTask, *taskSession, error) {
	t, err := tx.findToChange(id, anyVersion)
	if err != nil {
		return nil, nil, err
	}
	s := new(taskSession)
	if t.Session != 0 {
		s = tx.session(t.Session)
	}
	switch late = late && s.Reclaimed == "reservation_expired" && s.EndVersion == t.Version; {
	case t.Hold == nil && !late:
		return nil, nil, ledgerFail("NO_ACTIVE_SESSION", "%v is %s, and has no open session", id, t.Status).
			advise(`"solo session list --task %v" shows how its sessions ended`, id)
	case owner.matches(s):
		return t, s, nil
	}
	expires := s.Ended
	if t.Hold != nil {
		expires = t.Hold.Expires
	}
	return nil, nil, taskLocked(id, s.Worker, expires).advise("the worker or token (--token, SOLO_TOKEN) is not this session's; leave the task to its holder")
}

func (l *ledger) renew(id taskID, owner taskOwner, ttl int) (r *reservationView, err error) {
	c, err := l.settings()
	if err != nil {
		return nil, err
	}
	err = l.transact(func(tx *ledgerTx) error {
		t, _, err := tx.owned(id, owner, false)
		if err != nil {
			return err
		}
		old := t.Hold.Expires
		t.Hold.Expires = tx.now.plus(c.reservationTTL(cmp.Or(ttl, t.Hold.TTL)))
		tx.put(t)
		tx.log(id, "reservation.renewed", l.actor(t.Hold.Worker), eventValues{"expires_at": old}, eventValues{"expires_at": t.Hold.Expires})
		r = t.reservationView(tx.now)
		return nil
	})
	return r, err
}

// A taskEnding asks to end a session.
type taskEnding struct {
	task                  taskID
	owner                 taskOwner
	result, notes         string
	status                taskStatus // in place of what result implies
	commits, files        []string   // besides what git shows
	to, remaining, advice string     // for the result "handoff"
}

// A taskClosing is a session that has just ended.
type taskClosing struct {
	task    *ledgerTask
	session *taskSession
	handoff *taskHandoff
	state   treeState
}

func (l *ledger) end(e taskEnding) (*taskClosing, error) {
	done := new(taskClosing)
	find := func(tx *ledgerTx) (err error) {
		done.task, done.session, err = tx.owned(e.task, e.owner, true)
		return err
	}
	if err := l.transact(find); err != nil {
		return nil, err
	}
	seen := done.session.ID
	work, err := l.evidence(done.task, done.session.StartCommit, e.commits)
	if err != nil {
		return nil, err
	}
	files := appendMissing(work.files, work.state.files...)
	if len(files) > maxLedgerEvidence {
		l.warn("FILES_TRUNCATED", "%d files changed; the first %d are recorded", len(files), maxLedgerEvidence)
		files = files[:maxLedgerEvidence]
	}
	err = l.transact(func(tx *ledgerTx) error {
		if err := find(tx); err != nil {
			return err
		}
		t, s := done.task, done.session
		if s.ID != seen { // it changed hands while git ran
			return taskLocked(t.ID, s.Worker, tx.now)
		}
		if t.Hold == nil {
			l.warn("RESERVATION_EXPIRED", "the reservation had expired, but nobody had taken %v since", t.ID)
		}
		s.EndCommit, s.Commits, s.Files = work.tip, work.commits, appendMissing(files, e.files...)
		done.handoff, err = tx.closeSession(t, s, e, work.state.status)
		return err
	})
	if done.state = work.state; err == nil {
		l.noteLeftBehind(e.task, done.task.branch(), work.state)
	}
	return done, err
}

func (tx *ledgerTx) closeSession(t *ledgerTask, s *taskSession, e taskEnding, gitStatus string) (h *taskHandoff, err error) {
	to := taskReady
	switch e.result {
	case "completed":
		to = cmp.Or(e.status, taskCompleted)
	case "failed":
		to = taskFailed
	}
	if to != taskActive && !slices.Contains(taskActive.next(), to) {
		return nil, taskCannotMove(&ledgerTask{ID: t.ID, Status: taskActive}, to)
	}
	actor, old := taskActor{"agent", s.Worker}, eventValues{"status": t.Status}
	tx.log(t.ID, "session.end", actor, old, eventValues{"status": to, "result": e.result, "session_id": ledgerID("S-", s.ID)})
	s.Ended, s.Result, s.Notes, s.Reclaimed, s.EndVersion = tx.now, e.result, e.notes, "", 0
	t.Status, t.Hold, t.Files = to, nil, appendMissing(t.Files, s.Files...)
	if e.result == "handoff" {
		h = &taskHandoff{ID: tx.count(handoffRecord) + 1, Task: t.ID, Session: s.ID, From: s.Worker, To: e.to, Summary: e.notes,
			Remaining: e.remaining, Advice: e.advice, Files: s.Files, Commits: s.Commits, GitStatus: gitStatus, Created: tx.now}
		if t.Handoff = h.ID; h.To != "" {
			h.Expires = tx.now.plus(handoffSeconds)
		}
		tx.put(h)
		tx.log(t.ID, "handoff.created", actor, old, eventValues{"status": to, "handoff_id": ledgerID("H-", h.ID), "to_worker": orNull(h.To)})
	}
	tx.touch(t)
	tx.put(s)
	return h, nil
}
