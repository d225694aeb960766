// "solo work" sets solo's own agent on the ledger's tasks. This file decides
// which task is next and when to stop; work_task.go does one. With several
// workers each task gets a process of its own, so one that dies takes no other
// with it, and the ledger sees it die.

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	maxWorkJobs = 64
	// maxWorkDeaths is how often a task may lose its process before it is left alone.
	maxWorkDeaths = 3
	// maxUnanswered tasks in a row with no reply show that the fault is not the tasks'.
	maxUnanswered = 3
	workPoll      = 500 * time.Millisecond
)

const workHelp = `The agent's own flags apply too, to each task:
--check, --model, --max-cost, --max-time, --json and the rest.`

type workOptions struct {
	jobs, ttl    int
	land, wait   bool
	worker, base string
}

func (o *workOptions) flags() []setting {
	return []setting{
		{name: "jobs", arg: "N", value: &o.jobs, alias: "j", help: "how many tasks to work on at once (default: 1)"},
		{name: "land", value: &o.land, help: "merge each finished task into its base"},
		{name: "wait", value: &o.wait, help: "stay for new tasks"},
		{name: "worker", arg: "NAME", value: &o.worker, help: "the name in the ledger (default: solo)"},
		{name: "ttl", arg: "SEC", value: &o.ttl, help: "how long a reservation lasts between renewals"},
		{name: "base", arg: "REF", value: &o.base, help: "what new branches start from"},
	}
}

// How a try at a task can end.
const (
	workCompleted = "completed"
	workLanded    = "landed"
	workUnlanded  = "not_landed" // completed, but its base could not be moved
	workHandedOff = "handed_off"
	workLost      = "lost"      // it was taken away meanwhile
	workDied      = "died"      // the worker's process did
	workUnclaimed = "unclaimed" // another worker was quicker, or too many tasks are held
	workFailed    = "error"     // it could not be started, or ended
	workFatal     = "fatal"     // likewise, and so it would go with any other
)

// A workOutcome is how one try at a task ended.
type workOutcome struct {
	Task    taskID  `json:"task_id"`
	Title   string  `json:"title"`
	Result  string  `json:"result"`
	Error   string  `json:"error,omitempty"`
	Hint    string  `json:"hint,omitempty"`
	Usage   usage   `json:"usage"`
	Seconds float64 `json:"seconds"`
	Session string  `json:"session,omitempty"` // the conversation's file
}

func (o workOutcome) done() bool { return o.Result == workCompleted || o.Result == workLanded }

func (o workOutcome) because(result string, err error) workOutcome {
	if o.Result = result; err != nil {
		e := asLedgerError(err, "")
		o.Error, o.Hint = e.Message, e.Hint
	}
	return o
}

// A crew is one run of "solo work".
type crew struct {
	workOptions
	p      *proc
	cfg    *config
	ledger *ledger
	args   []string // the flags, for the workers' processes
	view   *workView
}

func runWork(p *proc, args []string) error {
	c := &crew{workOptions: workOptions{jobs: 1}, p: p, cfg: newConfig()}
	only, err := c.prepare(args)
	if err != nil {
		return failEarly(p, c.cfg.json || slices.Contains(args, "--json"), withLedgerHint(err))
	}
	ctx, stop := untilStopped()
	defer stop()
	c.view = newWorkView(c, only == 0 && c.jobs > 1)
	var outcomes []workOutcome
	switch {
	case p.env.get(workerVariable) != "":
		c.view.ended(c.attempt(obeyCrew(ctx, p), only))
		return nil
	case only != 0:
		outcomes = []workOutcome{c.attempt(ctx, only)}
		c.view.ended(outcomes[0])
	default:
		outcomes, err = c.run(ctx)
	}
	err = cmp.Or(context.Cause(ctx), withLedgerHint(err), workVerdict(outcomes))
	c.view.summary(outcomes, err)
	return err
}

// prepare reads the arguments and finds the ledger. It returns the task that was named, if any.
func (c *crew) prepare(args []string) (only taskID, err error) {
	line, err := splitArgs(append(c.flags(), c.cfg.settings()...), args, false)
	if err == nil {
		err = cmp.Or(wantWords(line.words, 0, 1), c.cfg.load(c.p, line.flags))
	}
	if err != nil {
		return 0, err
	}
	if c.p.env.get(workerVariable) == "" {
		c.cfg.showNotices(c.p)
	}
	c.cfg.notices = nil
	c.args = mapped(line.flags, func(f flagValue) string { return "--" + f.name + "=" + f.text })
	if len(line.words) == 1 {
		if only = taskID(ledgerNumber("T-", line.words[0])); only == 0 {
			return 0, badWords("%q is not a task's id, such as T-1", line.words[0])
		}
	}
	switch c.worker, err = ledgerName("worker", cmp.Or(c.worker, "solo")); {
	case err != nil:
		return 0, usageError("%v", err)
	case c.jobs < 1 || c.jobs > maxWorkJobs:
		return 0, usageError("--jobs must be from 1 to %d", maxWorkJobs)
	case only != 0 && c.wait:
		return 0, usageError("--wait is for taking whatever comes; leave out %v", only)
	case c.cfg.confirm && c.jobs > 1 && only == 0:
		return 0, withHint(usageError("several workers cannot ask at one terminal"), "leave out -j, or use --sandbox and --deny in place of --confirm")
	}
	if c.ledger, err = openLedger(c.p, false); err != nil {
		return 0, err
	}
	settings, err := c.ledger.fresh().settings()
	if err == nil && settings.maxWorktrees == 0 { // else it would wait for a place for ever
		err = withHint(usageError("max_worktrees is 0, so no task can be held"), "raise it in .solo/config.json")
	}
	return only, err
}

// workVerdict is nil if every task that was tried got done in the end.
func workVerdict(outcomes []workOutcome) error {
	undone := map[taskID]workOutcome{}
	for _, o := range outcomes {
		if undone[o.Task] = o; o.done() {
			delete(undone, o.Task)
		}
	}
	switch ids := slices.Sorted(maps.Keys(undone)); len(ids) {
	case 0:
		return nil
	case 1:
		return withHint(fmt.Errorf("%v: %s", ids[0], undone[ids[0]].Error), "%s", undone[ids[0]].Hint)
	default:
		return withHint(fmt.Errorf("not done: %s", commaList(ids)), `"solo task context ID" shows where each one stands`)
	}
}

// run works until no task is left or can become available.
func (c *crew) run(ctx context.Context) (outcomes []workOutcome, stop error) {
	try := c.attempt
	if c.jobs > 1 {
		try = c.delegate
	}
	ended := make(chan workOutcome)
	running, tried, deaths := map[taskID]bool{}, map[taskID]bool{}, map[taskID]int{}
	for pause, unanswered := false, 0; ; {
		var awaited []taskID
		if stop = cmp.Or(stop, context.Cause(ctx)); stop == nil && !pause && len(running) < c.jobs {
			var next []taskID
			next, awaited, stop = c.survey(running, tried)
			for _, id := range pageOf(next, 0, c.jobs-len(running)) {
				running[id] = true
				go func() { ended <- try(ctx, id) }()
			}
		}
		if len(running) == 0 && (stop != nil || !pause && awaited == nil && !c.wait) {
			return outcomes, stop
		}
		if len(running) == 0 && !pause {
			c.view.idle(awaited)
		}
		select {
		case <-time.After(workPoll):
			pause = false
			c.view.tick()
		case o := <-ended:
			delete(running, o.Task)
			c.view.ended(o)
			if pause = o.Result == workUnclaimed; pause {
				continue
			}
			outcomes = append(outcomes, o)
			deaths[o.Task]++
			tried[o.Task] = o.Result != workDied || deaths[o.Task] >= maxWorkDeaths
			if o.Usage.Requests > 0 {
				unanswered = 0
			} else if o.Result == workHandedOff {
				unanswered++
			}
			if o.Result == workFatal {
				stop = cmp.Or(stop, workVerdict([]workOutcome{o}))
			} else if unanswered >= maxUnanswered {
				stop = cmp.Or(stop, withHint(fmt.Errorf("the model answered none of %d tasks in a row; %v: %s", unanswered, o.Task, o.Error),
					`if the tasks are at fault, change or cancel them, or name another: "solo work ID"`))
			}
		}
	}
}

// survey returns the tasks to take next and, if there are none, the held tasks
// whose completion would bring some.
func (c *crew) survey(running, tried map[taskID]bool) (next, awaited []taskID, err error) {
	err = c.ledger.fresh().transact(func(tx *ledgerTx) error {
		next = slices.DeleteFunc(tx.selectTasks(taskFilter{available: true, worker: c.worker}), func(id taskID) bool { return running[id] || tried[id] })
		if len(next) > 0 || len(running) > 0 {
			return nil
		}
		// With none available, whatever comes first has only held tasks left to wait for.
		table, held := tx.table(taskRecord), mapped(tx.held(), func(t *ledgerTask) taskID { return t.ID })
		for _, id := range tx.selectTasks(taskFilter{status: taskReady}) {
			waits := slices.DeleteFunc(tx.depsOf(id), func(dep taskID) bool { return table.row(int(dep)).status == taskCompleted.code() })
			if len(waits) == 0 || tried[id] || slices.ContainsFunc(waits, func(dep taskID) bool { return !slices.Contains(held, dep) }) {
				continue
			}
			if to := tx.addressee(tx.task(id)); to == "" || to == c.worker {
				awaited = appendMissing(awaited, waits...)
			}
		}
		return nil
	})
	if ledgerCode(err) == "SQLITE_BUSY" && (c.wait || len(running) > 0) {
		return nil, nil, nil
	}
	return next, awaited, err
}
