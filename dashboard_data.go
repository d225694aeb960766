// What the dashboard's routes answer. Every list is bounded, however large the ledger.

package main

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"
)

const (
	dashboardRecent  = 12
	dashboardCards   = 50 // in a column of the board
	dashboardEvents  = 30
	dashboardHistory = 200
	// dashboardSurveyAge spares the disk: a survey reads every worktree and the whole journal.
	dashboardSurveyAge = time.Minute
)

type dashboardMetrics struct {
	Tasks        int                `json:"tasks_total"`
	ByStatus     map[taskStatus]int `json:"tasks_by_status"`
	Sessions     int                `json:"active_sessions"`
	Reservations int                `json:"active_reservations"`
	Handoffs     int                `json:"pending_handoffs"`
	Worktrees    int                `json:"worktrees_active"`
	Pending      int                `json:"worktrees_cleanup_pending"`
	Size         int64              `json:"db_size_bytes"`
	Zombies      int                `json:"zombie_sessions"`
}

func (h *ledgerHealth) metrics() dashboardMetrics {
	m := dashboardMetrics{0, h.Tasks, h.Sessions, h.Reservations, h.Handoffs, h.Worktrees.Active, h.Worktrees.Pending, h.Database.Size, h.Zombies}
	for _, n := range h.Tasks {
		m.Tasks += n
	}
	return m
}

func (d *dashboard) serveMetrics(w http.ResponseWriter) {
	var m dashboardMetrics
	err := d.ledger.fresh().transact(func(tx *ledgerTx) error {
		m = tx.census().metrics()
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), dashboardStatus(err))
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	announce := func(name, help string) { fmt.Fprintf(w, "# HELP solo_%s %s\n# TYPE solo_%[1]s gauge\n", name, help) }
	gauge := func(name string, value any, help string) {
		announce(name, help)
		fmt.Fprintf(w, "solo_%s %d\n", name, value)
	}
	gauge("tasks_total", m.Tasks, "Tasks in the ledger.")
	announce("tasks_by_status", "Tasks that have each status.")
	for _, status := range taskStatuses() {
		fmt.Fprintf(w, "solo_tasks_by_status{status=%q} %d\n", status, m.ByStatus[status])
	}
	gauge("active_sessions", m.Sessions, "Open work sessions.")
	gauge("active_reservations", m.Reservations, "Reservations that have not lapsed.")
	gauge("pending_handoffs", m.Handoffs, "Handoffs that wait for a worker.")
	gauge("worktrees_active", m.Worktrees, "Worktrees of unfinished tasks.")
	gauge("worktrees_cleanup_pending", m.Pending, "Worktrees of completed or cancelled tasks.")
	gauge("db_size_bytes", m.Size, "Size of the journal.")
	gauge("zombie_sessions", m.Zombies, "Open sessions whose process has died.")
}

type dashboardBoard struct {
	Generated ledgerTime        `json:"generated_at"`
	Health    *ledgerHealth     `json:"health"`
	Metrics   dashboardMetrics  `json:"metrics"`
	Tasks     []taskRowView     `json:"recent_tasks"`
	Sessions  []taskSessionView `json:"recent_sessions"`
	Worktrees struct {
		Total int            `json:"total"`
		Max   int            `json:"max"`
		Items []worktreeView `json:"items"`
	} `json:"worktrees"`
	Handoffs   []handoffView   `json:"pending_handoffs"`
	Repository string          `json:"repository"`
	Cards      []dashboardCard `json:"board"`
	Events     []taskEventView `json:"recent_events"`
}

type dashboardCard struct {
	taskRowView
	Deps        []taskID         `json:"dependencies"`
	Reservation *reservationView `json:"reservation"`
	Lapse       orNull           `json:"lapse"`
	Landed      bool             `json:"landed"`
}

func (d *dashboard) board() (*dashboardBoard, error) {
	l := d.ledger.fresh()
	b := &dashboardBoard{Repository: filepath.Base(l.root)}
	err := l.transact(func(tx *ledgerTx) error {
		b.Generated, b.Health, b.Cards = tx.now, tx.census(), tx.cards()
		b.Tasks = mapped(tx.newest(taskRecord, dashboardRecent), func(id int) taskRowView { return tx.rowView(taskID(id)) })
		b.Sessions = mapped(tx.newest(sessionRecord, dashboardRecent), func(id int) taskSessionView { return tx.session(id).view(false) })
		b.Events = mapped(tx.newest(eventRecord, dashboardEvents), tx.eventView)
		b.Handoffs = mapped(pageOf(tx.pendingHandoffs(), 0, dashboardHistory), tx.handoffView)
		b.Worktrees.Items = mapped(pageOf(b.Health.trees, 0, dashboardHistory), func(id taskID) worktreeView { return l.worktreeView(tx.task(id)) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	unmeasured := func(id taskID) bool { _, ok := d.survey.sizes[id]; return !ok }
	if time.Since(d.surveyed) > dashboardSurveyAge || slices.ContainsFunc(b.Health.trees, unmeasured) {
		d.survey, d.surveyed = l.survey(b.Health), time.Now()
	}
	l.addSurvey(b.Health, d.survey)
	for i, w := range b.Worktrees.Items {
		b.Worktrees.Items[i].MiB = d.survey.sizes[w.Task]
	}
	b.Metrics, b.Worktrees.Total, b.Worktrees.Max = b.Health.metrics(), len(b.Health.trees), b.Health.Worktrees.Max
	return b, nil
}

// newest gives the ids of a kind's last n records.
func (tx *ledgerTx) newest(kind recordKind, n int) (ids []int) {
	for id := tx.count(kind); id > 0 && len(ids) < n; id-- {
		ids = append(ids, id)
	}
	return ids
}

// cards has ready tasks in the order in which they will be taken, and others as they last changed.
func (tx *ledgerTx) cards() []dashboardCard {
	cards, table := []dashboardCard{}, tx.table(taskRecord)
	for _, status := range taskStatuses() {
		ids := tx.selectTasks(taskFilter{status: status})
		if status == taskReady {
			slices.Reverse(ids)
			ids = appendMissing(tx.selectTasks(taskFilter{available: true}), ids...)
		} else if status != taskActive { // renewals would shuffle those
			sortBy(ids, func(a, b taskID) int { return cmp.Compare(table.row(int(b)).at, table.row(int(a)).at) })
		}
		for _, id := range pageOf(ids, 0, dashboardCards) {
			t := tx.task(id)
			card := dashboardCard{tx.rowView(id), neverNil(t.Deps), t.reservationView(tx.now), "", t.Landed != ""}
			if card.Title = oneLine(card.Title, 300); t.Hold != nil {
				card.Lapse = orNull(t.Hold.lapse(tx.now))
			}
			cards = append(cards, card)
		}
	}
	return cards
}

type dashboardTask struct {
	Task        taskView          `json:"task"`
	Deps        []taskDepView     `json:"dependencies"`
	Dependents  []taskDepView     `json:"dependents"`
	Reservation *reservationView  `json:"active_reservation"`
	Sessions    []taskSessionView `json:"sessions"`
	Handoffs    []handoffView     `json:"handoffs"`
	Events      []taskEventView   `json:"events"`
}

func (d *dashboard) history(name string) (h dashboardTask, err error) {
	id, err := parseTaskID(name)
	if err != nil {
		return h, err
	}
	err = d.ledger.fresh().transact(func(tx *ledgerTx) error {
		t, err := tx.find(id)
		if err != nil {
			return err
		}
		var dependents []taskID
		for other, row := range tx.table(taskRecord).newestFirst() {
			if slices.Contains(slices.Collect(row.deps()), id) {
				dependents = append(dependents, taskID(other))
			}
		}
		latest := func(kind recordKind) []int { return pageOf(tx.about(kind, id), 0, dashboardHistory) }
		h = dashboardTask{tx.taskView(t), mapped(t.Deps, tx.depView), mapped(pageOf(dependents, 0, dashboardHistory), tx.depView), t.reservationView(tx.now),
			mapped(latest(sessionRecord), func(id int) taskSessionView { return tx.session(id).view(true) }),
			mapped(mapped(latest(handoffRecord), tx.handoff), tx.handoffView), mapped(latest(eventRecord), tx.eventView)}
		return nil
	})
	return h, err
}
