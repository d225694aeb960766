// The task, search and audit commands, each with its result.

package main

import (
	"cmp"
	"strconv"
	"strings"
)

func (c *ledgerCall) taskCreate() (ledgerResult, error) {
	edit := c.edit()
	if c.on("draft") {
		edit.status = taskDraft
	}
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		t, err := tx.createTask(edit, c.l.actor(""))
		if err != nil {
			return nil, err
		}
		return tx.taskResult(t), nil
	})
}

func (c *ledgerCall) taskUpdate() (ledgerResult, error) {
	edit := c.edit()
	if edit == (taskEdit{}) {
		c.refuse(ledgerInvalid("nothing to change").advise("see solo task update --help"))
	}
	return c.change(edit, c.owner())
}

func (c *ledgerCall) taskReady() (ledgerResult, error) {
	return c.change(taskEdit{status: taskReady}, taskOwner{})
}

func (c *ledgerCall) change(edit taskEdit, owner taskOwner) (ledgerResult, error) {
	id, version := c.id(c.words[0]), c.version()
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		t, err := tx.findToChange(id, version)
		if err != nil {
			return nil, err
		}
		err = tx.updateTask(t, edit, owner, c.l.actor(owner.worker))
		return tx.taskResult(t), err
	})
}

type taskListResult struct {
	Tasks  []taskRowView `json:"tasks"`
	Total  int           `json:"total"`
	Limit  int           `json:"limit"`
	Offset int           `json:"offset"`
}

func (c *ledgerCall) taskList() (ledgerResult, error) {
	filter := taskFilter{c.on("available"), c.status(), c.priority(), c.text("label"), c.name("worker")}
	limit, offset := cmp.Or(c.number("limit"), 20), c.number("offset")
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		ids := tx.selectTasks(filter)
		return taskListResult{mapped(pageOf(ids, offset, limit), tx.rowView), len(ids), limit, offset}, nil
	})
}

type taskShowResult struct {
	taskResult
	Deps        []taskDepView    `json:"dependencies"`
	Reservation *reservationView `json:"active_reservation"`
	Sessions    int              `json:"session_count"`
}

func (tx *ledgerTx) show(t *ledgerTask) taskShowResult {
	return taskShowResult{tx.taskResult(t), mapped(t.Deps, tx.depView), t.reservationView(tx.now), t.Sessions}
}

func (c *ledgerCall) taskShow() (ledgerResult, error) {
	return c.onTask(func(tx *ledgerTx, t *ledgerTask) (ledgerResult, error) { return tx.show(t), nil })
}

type taskDepsResult struct {
	Task     taskID        `json:"task_id"`
	Deps     []taskDepView `json:"dependencies"`
	Blocking []taskID      `json:"blocking"`
	graph    taskGraph
}

func (c *ledgerCall) taskDeps() (ledgerResult, error) {
	return c.onTask(func(tx *ledgerTx, t *ledgerTask) (ledgerResult, error) {
		depths, graph := taskDepths(t.Deps, tx.depsOf), taskGraph{t.ID: {tx.refView(t.ID), t.Deps}}
		deps := mapped(byTaskDepth(depths), func(id taskID) taskDepView {
			view := tx.depView(id)
			view.Depth, graph[id] = depths[id], &taskGraphNode{view.taskRefView, tx.task(id).Deps}
			return view
		})
		return taskDepsResult{t.ID, deps, tx.blockers(t), graph}, nil
	})
}

type taskTreeResult struct {
	Task  taskID         `json:"task_id"`
	Nodes []taskTreeNode `json:"nodes"`
}

type taskTreeNode struct {
	ID     taskID `json:"id"`
	Parent taskID `json:"parent_task"`
	Title  string `json:"title"`
	statusView
	priorityView
	Depth int `json:"depth"`
}

func (c *ledgerCall) taskTree() (ledgerResult, error) {
	return c.onTask(func(tx *ledgerTx, root *ledgerTask) (ledgerResult, error) {
		depths := tx.family(root.ID)
		return taskTreeResult{root.ID, mapped(byTaskDepth(depths), func(id taskID) taskTreeNode {
			t := tx.task(id)
			return taskTreeNode{id, t.Parent, tx.text(id).Title, t.Status.view(), t.Priority.view(), depths[id] - 1}
		})}, nil
	})
}

func (c *ledgerCall) taskContext() (ledgerResult, error) {
	budget := cmp.Or(c.number("max-tokens"), defaultBundleTokens)
	result, err := c.onTask(func(tx *ledgerTx, t *ledgerTask) (ledgerResult, error) { return c.l.gather(tx, t), nil })
	if err == nil {
		c.l.complete(result.(*taskBundle), budget)
	}
	return result, err
}

type taskRecoverResult struct {
	Recovered   bool       `json:"recovered"`
	Task        taskID     `json:"task_id"`
	From        taskStatus `json:"previous_status"`
	To          taskStatus `json:"recovered_to"`
	Session     orNull     `json:"session_ended"`
	Reservation orNull     `json:"reservation_released"`
	Worktree    string     `json:"worktree_state"`
	Record      int        `json:"recovery_record_id"`
}

func (c *ledgerCall) taskRecover() (ledgerResult, error) {
	id, version := c.id(c.words[0]), c.version()
	var result *taskRecoverResult
	_, err := c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		r, err := c.l.recoverTask(tx, id, version)
		result = &taskRecoverResult{Recovered: true, Task: id, From: r.from, To: taskReady, Record: r.number(tx)}
		if r.session != 0 {
			result.Session, result.Reservation = orNull(ledgerID("S-", r.session)), orNull(ledgerID("R-", r.session))
		}
		return result, err
	})
	if err != nil {
		return nil, err
	}
	state, err := c.l.treeState(id)
	if result.Worktree, _, _ = strings.Cut(state.status, "_"); err != nil {
		c.l.warn("GIT_ERROR", "%v", err)
	}
	return result, nil
}

type recoverResult struct {
	Scanned   int             `json:"scanned"`
	Recovered int             `json:"recovered"`
	Records   []recoverRecord `json:"records"`
}

type recoverRecord struct {
	Task    taskID `json:"task_id"`
	Session string `json:"session_id"`
	DeadPID *int   `json:"dead_pid"`
	Reason  string `json:"reason"`
}

func (c *ledgerCall) recover() (ledgerResult, error) {
	return c.transact(func(*ledgerTx) (ledgerResult, error) {
		return recoverResult{c.l.scanned, len(c.l.reclaimed), mapped(c.l.reclaimed, func(r ledgerRecovery) recoverRecord {
			record := recoverRecord{r.task, ledgerID("S-", r.session), nil, r.reason}
			if r.deadPID != 0 {
				record.DeadPID = &r.deadPID
			}
			return record
		})}, nil
	})
}

type taskSearchResult struct {
	Results []taskHitView `json:"results"`
	Total   int           `json:"total"`
}

func (c *ledgerCall) search() (ledgerResult, error) {
	if len(c.words[0]) > maxSearchQuery {
		return nil, ledgerInvalid("the query is over the limit of %s", byteSize(maxSearchQuery))
	}
	query, status, limit := parseSearch(c.words[0]), c.status(), cmp.Or(c.number("limit"), 10)
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		hits := tx.hitViews(query, tx.search(query, status, limit))
		return taskSearchResult{hits, len(hits)}, nil
	})
}

// listing runs fn on the ids of a kind's records, newest first; with --task, only that task's.
func (c *ledgerCall) listing(kind recordKind, fn func(*ledgerTx, []int) ledgerResult) (ledgerResult, error) {
	id := c.id(c.text("task"))
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		if _, err := tx.find(id); id != 0 && err != nil {
			return nil, err
		}
		return fn(tx, tx.about(kind, id)), nil
	})
}

type auditListResult struct {
	Events []taskEventView `json:"events"`
	Limit  int             `json:"limit"`
	Offset int             `json:"offset"`
}

func (c *ledgerCall) auditList() (ledgerResult, error) {
	limit, offset := min(cmp.Or(c.number("limit"), 50), 200), c.number("offset")
	return c.listing(eventRecord, func(tx *ledgerTx, ids []int) ledgerResult {
		return auditListResult{mapped(pageOf(ids, offset, limit), tx.eventView), limit, offset}
	})
}

type auditShowResult struct {
	Event taskEventView `json:"event"`
}

func (c *ledgerCall) auditShow() (ledgerResult, error) {
	id, err := strconv.Atoi(strings.TrimSpace(c.words[0]))
	if err != nil {
		return nil, ledgerInvalid("%q is not the number of an event", oneLine(c.words[0], 40))
	}
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		if id < 1 || id > tx.count(eventRecord) {
			return nil, ledgerFail("AUDIT_NOT_FOUND", "there is no event %d", id).advise(`"solo audit list" shows them`)
		}
		return auditShowResult{tx.eventView(id)}, nil
	})
}
