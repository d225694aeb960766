// How the ledger is: what the index can count, and what only the disk can tell.

package main

import (
	"cmp"
	"fmt"
)

type ledgerHealth struct {
	Database struct {
		Path      string `json:"path"`
		Size      int64  `json:"size_bytes"`
		Integrity string `json:"integrity"`
	} `json:"database"`
	Machine   string             `json:"machine_id"`
	Tasks     map[taskStatus]int `json:"tasks"`
	Worktrees struct {
		Active  int `json:"active"`
		Pending int `json:"cleanup_pending"`
		Max     int `json:"max"`
		MiB     int `json:"disk_usage_mb"`
	} `json:"worktrees"`
	Issues       []string `json:"issues"`
	Format       int      `json:"schema_version"`
	Reservations int      `json:"active_reservations"`
	Sessions     int      `json:"active_sessions"`
	Zombies      int      `json:"zombie_sessions"`
	Expired      int      `json:"expired_reservations"`
	Handoffs     int      `json:"pending_handoffs"`

	trees []taskID
}

// census is the part of health that the index can answer.
func (tx *ledgerTx) census() *ledgerHealth {
	h := &ledgerHealth{Machine: tx.meta().Machine, Tasks: map[taskStatus]int{}, Issues: []string{}, Format: ledgerFormat, Handoffs: len(tx.pendingHandoffs())}
	h.Database.Path, h.Database.Size, h.Database.Integrity = tx.journal.Name(), tx.journal.mark.End, "ok"
	statuses := taskStatuses()
	for _, status := range statuses {
		h.Tasks[status] = 0
	}
	for id, row := range tx.table(taskRecord).newestFirst() {
		if h.Tasks[statuses[row.status]]++; !row.hasTree {
			continue
		}
		if h.trees = append(h.trees, taskID(id)); worktreeStatus(statuses[row.status]) == "active" {
			h.Worktrees.Active++
		} else {
			h.Worktrees.Pending++
		}
	}
	for _, t := range tx.held() {
		h.Sessions++
		switch t.Hold.lapse(tx.now) {
		case "crash_detected":
			h.Zombies++
			h.Issues = append(h.Issues, fmt.Sprintf("%v is held by %s, whose process has died", t.ID, t.Hold.Worker))
		case "reservation_expired":
			h.Expired++
			h.Issues = append(h.Issues, fmt.Sprintf("%v is held by %s, whose reservation has expired", t.ID, t.Hold.Worker))
		default:
			h.Reservations++
		}
	}
	return h
}

// A ledgerSurvey is the slow part of health, which reads the whole journal and every worktree.
type ledgerSurvey struct {
	damage error
	sizes  map[taskID]int
}

// survey needs no lock: what the journal held at the census can no longer change.
func (l *ledger) survey(h *ledgerHealth) ledgerSurvey {
	j, err := openJournal(l.dir)
	if err == nil {
		j.size = h.Database.Size
		err = cmp.Or(j.verify(), j.Close())
	}
	s := ledgerSurvey{err, map[taskID]int{}}
	for _, id := range h.trees {
		s.sizes[id] = treeMiB(l.treeDir(id))
	}
	return s
}

func (l *ledger) addSurvey(h *ledgerHealth, s ledgerSurvey) {
	if s.damage != nil {
		h.Database.Integrity = s.damage.Error()
		h.Issues = append(h.Issues, s.damage.Error())
	}
	for _, id := range h.trees {
		if h.Worktrees.MiB += s.sizes[id]; l.treeRepo(l.treeDir(id)) == nil {
			h.Issues = append(h.Issues, fmt.Sprintf(`%s is missing; "solo worktree cleanup %v" forgets it`, treePath(id), id))
		}
	}
	c, err := l.settings()
	if h.Worktrees.Max = c.maxWorktrees; err != nil {
		h.Issues = append(h.Issues, err.Error())
	}
	l.noteOlderDatabase()
}

func (c *ledgerCall) health() (ledgerResult, error) {
	var h *ledgerHealth
	_, err := c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		h = tx.census()
		return h, nil
	})
	if err == nil {
		c.l.addSurvey(h, c.l.survey(h))
	}
	return h, err
}
