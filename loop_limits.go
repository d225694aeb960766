// What keeps a task from running away: limits on commands, money and time, a
// watch for repetition, and the check that decides when it is done.

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// A call that gives the same result this many times earns a nudge, then a stop.
const (
	repeatNudge  = 3
	repeatStop   = 6
	repeatWindow = 4 // calls; a model also goes round in short cycles
)

func limitError(format string, args ...any) error {
	return withHint(fmt.Errorf(format, args...), `the session is kept; raise the limit if need be, and say "go on"`)
}

func (a *agent) limitTime(ctx context.Context) (context.Context, func()) {
	if a.cfg.maxTime == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, a.cfg.maxTime, limitError("%w", timedOut(fmt.Sprintf("reached --max-time (%v)", a.cfg.maxTime))))
}

// mayAsk is the check before each request.
func (a *agent) mayAsk(ctx context.Context) error {
	if err := a.family.takePlace(ctx); err != nil {
		return err
	}
	if err := a.mayRun(ctx); err != nil {
		return err
	}
	return a.family.spend(ctx, spend{})
}

// mayRun is the check before each command.
func (a *agent) mayRun(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	t := a.task.Load()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halt != nil {
		return t.halt
	}
	return t.overTools(a.given)
}

// charge adds to the task's spending, and returns the limit that it has reached.
func (t *task) charge(cfg *config, s spend) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent, t.tools = t.spent.plus(s.Usage), t.tools+s.Tools
	switch cost := t.spent.Cost; {
	case cfg.maxCost == 0 || t.spent.Requests == 0:
	case cost == nil:
		return withHint(errors.New("--max-cost is set, but the model's price is not known"),
			`set "input" and "output" (dollars a million tokens) under providers.NAME.models.ID in config.json, or lift the limit (set by: %v)`, cfg.from["max-cost"])
	case *cost >= cfg.maxCost:
		return limitError("reached --max-cost (%s of %s)", dollars(*cost), dollars(cfg.maxCost))
	}
	return t.overTools(cfg)
}

func (t *task) overTools(cfg *config) error {
	if cfg.maxTools > 0 && t.tools >= cfg.maxTools {
		return limitError("reached --max-tools (%d)", cfg.maxTools)
	}
	return nil
}

func (t *task) usage() usage {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spent
}

// stop ends the turn with err at the next boundary, once the calls of the
// current reply have their results. It may be called from any goroutine.
func (t *task) stop(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halt == nil {
		t.halt = err
	}
}

// repeats counts the calls, with their results, since the model last did
// something new. Running a failing test after each new edit is not repetition.
type repeats map[string]int

func (a *agent) noteRepeat(call toolCall, result string) string {
	t := a.task.Load()
	key := digest(call.command(), withoutPaths(result, a.scratchPath("output")))
	if t.repeats[key] == 0 {
		if t.repeats == nil || len(t.repeats) >= repeatWindow {
			t.repeats = repeats{}
		}
		for seen := range t.repeats {
			t.repeats[seen] = 1
		}
	}
	switch t.repeats[key]++; t.repeats[key] {
	case repeatNudge:
		a.emit.notice("the model is repeating itself")
		return fmt.Sprintf("[This is the same command with the same result, %d times now. Try something else, or say what blocks you.]\n%s", repeatNudge, result)
	case repeatStop:
		t.stop(withHint(fmt.Errorf("stopped: the same command gave the same result %d times", repeatStop), "tell the model what to do instead"))
	}
	return result
}

// withoutPaths drops the random name of the overflow file from a result.
func withoutPaths(result, dir string) string {
	before, rest, _ := strings.Cut(result, filepath.ToSlash(dir))
	_, after, _ := strings.Cut(rest, "]")
	return before + after
}

// runCheck runs --check, and returns what to tell the model if it fails.
func (a *agent) runCheck(ctx context.Context) (objection string, err error) {
	if a.cfg.check == "" {
		return "", nil
	}
	t := a.task.Load()
	t.checks++
	limit := commandLimit{Duration: maxModelTimeout} // a test suite is not a typical command
	if a.cfg.from["timeout"] != fromDefault {
		limit = a.timeLimit("")
	}
	a.awaitSnapshot(ctx)
	output, status := a.execute(ctx, fmt.Sprint("check-", t.checks), a.cfg.check, limit)
	if status == 0 || ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	report := fmt.Sprintf("[You are not done: the check failed. Fix the cause.]\n$ %s\n%s[exit %d]", a.mask(a.cfg.check), output, status)
	if t.checks < a.cfg.maxChecks {
		return report, nil
	}
	a.sess.add(noteMessage(kindNote, report)) // for whoever resumes
	return "", withHint(fmt.Errorf("the check failed %s: %s", count(t.checks, "time"), a.cfg.check), `the session is kept; raise --max-checks, or say "go on"`)
}
