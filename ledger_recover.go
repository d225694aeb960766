// Taking a task back from a worker that died or ran out of time, or by hand.
// Its worktree is never touched: the next worker carries on in it.

package main

import (
	"fmt"
	"os"
	"slices"
)

// An abandonedStep is an intent whose lock was free: its command has died.
type abandonedStep struct {
	task *ledgerTask
	lock *os.File
}

func (*abandonedStep) Error() string { return "a step was abandoned" }

// tidy is the automatic recovery. It commits on its own, since the command may yet fail.
func (l *ledger) tidy(tx *ledgerTx) error {
	var reclaimed []ledgerRecovery
	l.scanned = max(l.scanned, len(tx.held()))
	for _, t := range tx.held() {
		if reason := t.Hold.lapse(tx.now); reason != "" {
			reclaimed = append(reclaimed, tx.reclaim(t, reason, taskActor{"system", "recovery"}))
		}
	}
	if err := tx.commit(); err != nil {
		return err
	}
	l.reclaimed = append(l.reclaimed, reclaimed...)
	for _, id := range tx.index.busy {
		if t := tx.task(id); t.Intent != nil {
			if lock, err := l.lockTask(id); err == nil {
				return &abandonedStep{t, lock}
			}
		}
	}
	return nil
}

func (l *ledger) recoverTask(tx *ledgerTx, id taskID, version int) (ledgerRecovery, error) {
	if i := slices.IndexFunc(l.reclaimed, func(r ledgerRecovery) bool { return r.task == id }); i >= 0 {
		return l.reclaimed[i], nil // the automatic recovery has just done it
	}
	t, err := tx.findToChange(id, version)
	if err != nil {
		return ledgerRecovery{}, err
	}
	if t.Status != taskActive && t.Status != taskBlocked {
		e := taskCannotMove(t, taskReady)
		e.Message = fmt.Sprintf("%v is %s; only an active or blocked task can be recovered", id, t.Status)
		return ledgerRecovery{}, e
	}
	return tx.reclaim(t, "manual_recovery", l.actor("")), nil
}

// lapse says why a hold no longer counts, or "".
func (h *taskHold) lapse(now ledgerTime) string {
	switch {
	case h.Process.dead():
		return "crash_detected"
	case now >= h.Expires:
		return "reservation_expired"
	}
	return ""
}

// A ledgerRecovery says what was taken back.
type ledgerRecovery struct {
	task           taskID
	from           taskStatus
	session, event int
	deadPID        int
	reason         string
}

// reclaim makes t ready again, and leaves its worktree as it is.
func (tx *ledgerTx) reclaim(t *ledgerTask, reason string, actor taskActor) ledgerRecovery {
	r := ledgerRecovery{task: t.ID, from: t.Status, reason: reason}
	values := eventValues{"status": taskReady, "reason": reason}
	tx.touch(t)
	if t.Hold != nil {
		s := tx.session(t.Session)
		s.Ended, s.Result, s.Reclaimed, s.EndVersion = tx.now, "interrupted", reason, t.Version
		tx.put(s)
		r.session, values["session_id"] = s.ID, ledgerID("S-", s.ID)
		if reason == "crash_detected" {
			r.deadPID = t.Hold.Process.PID
		}
	}
	t.Status, t.Hold = taskReady, nil
	r.event = tx.log(t.ID, "task.recovered", actor, eventValues{"status": r.from}, values)
	return r
}

// number counts recoveries from 1.
func (r ledgerRecovery) number(tx *ledgerTx) int {
	n := 1
	for id, row := range tx.table(eventRecord).newestFirst() {
		if id < r.event {
			n += int(row.status)
		}
	}
	return n
}
