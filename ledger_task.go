// The rules for tasks: what may change, what waits for what, and what is available.

package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A taskEdit holds the fields that a command gave; nil leaves one alone.
type taskEdit struct {
	title, description, acceptance, done, kind *string
	priority                                   *taskPriority
	parent                                     *taskID
	deps                                       *[]taskID
	labels, files                              *[]string
	status                                     taskStatus
}

// A taskOwner is who a command claims to be. Either part may be left out.
type taskOwner struct{ token, worker string }

func (o taskOwner) matches(s *taskSession) bool {
	return (o.token == "" || digest(o.token) == s.Token) && (o.worker == "" || o.worker == s.Worker)
}

func (t *ledgerTask) hasTree() bool { return t.Tree != nil && !t.Tree.Removed }

func (t *ledgerTask) branch() string {
	if t.Tree == nil {
		return ""
	}
	return t.Tree.Branch
}

// find is task for an id that came from outside.
func (tx *ledgerTx) find(id taskID) (*ledgerTask, error) {
	if id < 1 || int(id) > tx.count(taskRecord) {
		return nil, taskNotFound(id.String())
	}
	return tx.task(id), nil
}

// anyVersion is the version to expect when the caller named none.
const anyVersion = -1

// findToChange also waits for git work on the task to end, and checks its version.
func (tx *ledgerTx) findToChange(id taskID, version int) (*ledgerTask, error) {
	t, err := tx.find(id)
	switch {
	case err != nil:
		return nil, err
	case t.Intent != nil && t.Intent.Cleanup:
		return nil, taskBusy{ledgerBusy(id.String())}
	case t.Intent != nil:
		return nil, taskBusy{taskLocked(id, t.Intent.Worker, tx.now).advise("its worktree is still being made; take another task")}
	case version != anyVersion && version != t.Version:
		e := ledgerFail("VERSION_CONFLICT", "%v is at version %d, not %d", id, t.Version, version)
		e.Version = t.Version
		return nil, e.advise(`read it again with "solo task show %v"`, id)
	}
	return t, nil
}

// touch records the one change that a command makes to t.
func (tx *ledgerTx) touch(t *ledgerTask) {
	t.Version++
	t.Updated = tx.now
	tx.put(t)
}

func (tx *ledgerTx) createTask(edit taskEdit, actor taskActor) (*ledgerTask, error) {
	id := taskID(tx.count(taskRecord) + 1)
	t := &ledgerTask{ID: id, Status: cmp.Or(edit.status, taskReady), Type: "task", Priority: priorityMedium, Created: tx.now}
	text := &taskText{ID: id}
	if err := tx.checkLinks(id, edit); err != nil {
		return nil, err
	}
	edit.apply(t, text)
	tx.touch(t)
	tx.put(text)
	tx.log(id, "task.created", actor, nil, eventValues{"title": oneLine(text.Title, maxEventText), "status": t.Status})
	return t, nil
}

func (tx *ledgerTx) updateTask(t *ledgerTask, edit taskEdit, owner taskOwner, actor taskActor) error {
	to := cmp.Or(edit.status, t.Status)
	if t.Hold != nil {
		locked := taskLocked(t.ID, t.Hold.Worker, t.Hold.Expires)
		if owner == (taskOwner{}) || !owner.matches(tx.session(t.Session)) {
			return locked
		}
		if to != t.Status {
			return locked.advise(`its holder changes its status with "solo session end %v"`, t.ID)
		}
		actor = taskActor{"agent", t.Hold.Worker}
	}
	if to != t.Status && (to == taskActive || !slices.Contains(t.Status.next(), to)) {
		return taskCannotMove(t, to)
	}
	if err := tx.checkLinks(t.ID, edit); err != nil {
		return err
	}
	text := tx.text(t.ID)
	oldText := *text
	old, new := edit.apply(t, text)
	if edit.status != "" {
		old["status"], new["status"], t.Status = t.Status, to, to
	}
	if *text != oldText {
		tx.put(text)
	}
	if to == taskCancelled && t.Handoff != 0 { // nobody will come for it
		h := tx.handoff(t.Handoff)
		h.Expires, t.Handoff = min(cmp.Or(h.Expires, tx.now), tx.now), 0
		tx.put(h)
	}
	tx.touch(t)
	tx.log(t.ID, "task.update", actor, old, new)
	return nil
}

// maxEventText is how much of a text an event quotes. The journal has all of it.
const maxEventText = 500

// apply returns the old and new values of the fields that it set.
func (e taskEdit) apply(t *ledgerTask, text *taskText) (old, new eventValues) {
	old, new = eventValues{}, eventValues{}
	note := func(key string, from, to any) { old[key], new[key] = from, to }
	prose := func(key string, field, value *string) {
		if value != nil {
			note(key, clip(*field, maxEventText), clip(*value, maxEventText))
			*field = *value
		}
	}
	list := func(key string, field, value *[]string) {
		if value != nil {
			note(key, neverNil(*field), neverNil(*value))
			*field = *value
		}
	}
	prose("title", &text.Title, e.title)
	prose("description", &text.Description, e.description)
	prose("acceptance_criteria", &text.Acceptance, e.acceptance)
	prose("definition_of_done", &text.Done, e.done)
	prose("type", &t.Type, e.kind)
	list("labels", &t.Labels, e.labels)
	list("affected_files", &t.Files, e.files)
	if e.priority != nil {
		note("priority", t.Priority.String(), e.priority.String())
		t.Priority = *e.priority
	}
	if e.parent != nil {
		note("parent_task", t.Parent, *e.parent)
		t.Parent = *e.parent
	}
	if e.deps != nil {
		deps := slices.Compact(slices.Sorted(slices.Values(*e.deps)))
		note("dependencies", neverNil(t.Deps), neverNil(deps))
		t.Deps = deps
	}
	return old, new
}

// checkLinks refuses a parent or dependency that is unknown or leads back to id.
func (tx *ledgerTx) checkLinks(id taskID, e taskEdit) error {
	var parent, deps []taskID
	if e.parent != nil && *e.parent != 0 {
		parent = []taskID{*e.parent}
	}
	if e.deps != nil {
		deps = *e.deps
	}
	for _, other := range slices.Concat(parent, deps) {
		if _, err := tx.find(other); err != nil {
			return err
		}
	}
	if int(id) > tx.count(taskRecord) { // nothing points at a new task
		return nil
	}
	if taskDepths(deps, tx.depsOf)[id] > 0 {
		return ledgerFail("CIRCULAR_DEPENDENCY", "%v would depend on itself", id).advise(`"solo task deps ID" shows what a task waits for`)
	}
	if taskDepths(parent, func(id taskID) []taskID { return []taskID{tx.table(taskRecord).row(int(id)).owner} })[id] > 0 {
		return ledgerFail("CIRCULAR_DEPENDENCY", "%v would be its own ancestor", id).advise(`"solo task tree %v" shows its descendants`, id)
	}
	return nil
}

func (tx *ledgerTx) depsOf(id taskID) []taskID {
	return slices.Collect(tx.table(taskRecord).row(int(id)).deps())
}

// taskDepths walks a graph breadth first. The tasks in level have depth 1.
func taskDepths(level []taskID, next func(taskID) []taskID) map[taskID]int {
	depths := map[taskID]int{}
	for depth := 1; len(level) > 0; depth++ {
		var below []taskID
		for _, id := range level {
			if depths[id] == 0 {
				depths[id], below = depth, append(below, next(id)...)
			}
		}
		level = below
	}
	return depths
}

func byTaskDepth(depths map[taskID]int) []taskID {
	return sortedBy(maps.Keys(depths), func(a, b taskID) int { return cmp.Or(depths[a]-depths[b], int(a-b)) })
}

// family gives the depth of a task, 1, and of its descendants.
func (tx *ledgerTx) family(id taskID) map[taskID]int {
	children := map[taskID][]taskID{}
	for child, row := range tx.table(taskRecord).newestFirst() {
		if row.owner != 0 {
			children[row.owner] = append(children[row.owner], taskID(child))
		}
	}
	return taskDepths([]taskID{id}, func(id taskID) []taskID { return children[id] })
}

// blockers lists t's unfinished dependencies.
func (tx *ledgerTx) blockers(t *ledgerTask) []taskID {
	return slices.DeleteFunc(neverNil(t.Deps), func(id taskID) bool {
		if table := &tx.index.tables[taskRecord]; table.data != nil { // a list has loaded it, so no line need be read
			return table.row(int(id)).status == taskCompleted.code()
		}
		return tx.task(id).Status == taskCompleted
	})
}

// addressee names the worker for whom t is being kept, if there is one.
func (tx *ledgerTx) addressee(t *ledgerTask) string {
	if t.Handoff == 0 || tx.handoff(t.Handoff).status(tx.now) != "pending" {
		return ""
	}
	return tx.handoff(t.Handoff).To
}

// pendingHandoffs come newest first.
func (tx *ledgerTx) pendingHandoffs() (pending []*taskHandoff) {
	for id, row := range tx.table(handoffRecord).newestFirst() {
		if row.status == 0 && tx.handoff(id).status(tx.now) == "pending" {
			pending = append(pending, tx.handoff(id))
		}
	}
	return pending
}

// A taskFilter's zero value selects every task.
type taskFilter struct {
	available     bool
	status        taskStatus
	priority      taskPriority
	label, worker string
}

// selectTasks reads only the index. Tasks come newest first or, if available
// ones are asked for, most urgent and then oldest first.
func (tx *ledgerTx) selectTasks(f taskFilter) []taskID {
	named := map[taskID]bool{} // held by f.worker or, among the available, kept for another
	if f.worker != "" && f.available {
		for _, h := range tx.pendingHandoffs() {
			named[h.Task] = h.To != "" && h.To != f.worker
		}
	} else if f.worker != "" {
		for _, t := range tx.held() {
			named[t.ID] = t.Hold.Worker == f.worker
		}
	}
	table, status, ready, completed := tx.table(taskRecord), f.status.code(), taskReady.code(), taskCompleted.code()
	waits := func(row indexRow) bool {
		for dep := range row.deps() {
			if table.row(int(dep)).status != completed {
				return true
			}
		}
		return false
	}
	var ranks [priorityCritical + 1][]taskID
	for id, row := range table.newestFirst() {
		switch {
		case f.status != "" && row.status != status, f.priority != 0 && row.priority != byte(f.priority):
		case f.label != "" && !row.hasLabel(strings.TrimSpace(f.label)):
		case f.worker != "" && named[taskID(id)] == f.available:
		case !f.available:
			ranks[0] = append(ranks[0], taskID(id))
		case row.status == ready && !waits(row):
			ranks[row.priority] = append(ranks[row.priority], taskID(id))
		}
	}
	ids := slices.Concat(ranks[:]...)
	if f.available {
		slices.Reverse(ids)
	}
	return ids
}

// held lists the tasks that have an open session, in order of id.
func (tx *ledgerTx) held() (tasks []*ledgerTask) {
	for _, id := range slices.Sorted(slices.Values(tx.index.busy)) {
		if t := tx.task(id); t.Hold != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks
}
