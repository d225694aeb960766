// Landing merges a task into its base. The merge is made and checked in a
// scratch worktree, one landing at a time; the base then only moves forward,
// and git itself refuses to do that over uncommitted changes.

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxLandTries  = 3 // a landing starts again if the base moved under it
	maxLandCheck  = time.Hour
	maxLandOutput = 16 << 10
)

type landResult struct {
	Task    taskID `json:"task_id"`
	Base    string `json:"base_ref"`
	Commit  string `json:"commit_sha"`
	Already bool   `json:"already_landed"`
}

// A landing is a request to land. Check may be nil.
type landing struct {
	work        finishedWork
	title, base string
	check       func(dir string) error
	actor       taskActor
}

func (c *ledgerCall) land() (ledgerResult, error) {
	var job landing
	_, err := c.onTask(func(tx *ledgerTx, t *ledgerTask) (ledgerResult, error) {
		if t.Status != taskCompleted {
			e := ledgerFail("TASK_NOT_COMPLETED", "%v is %s; only a completed task can land", t.ID, t.Status)
			e.Status = t.Status
			return nil, e
		}
		job = landing{work: tx.workOf(t), title: tx.text(t.ID).Title, base: t.Base, actor: c.l.actor("")}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	ctx, stop := untilStopped()
	defer stop()
	if command := c.text("check"); strings.TrimSpace(command) != "" {
		settings, err := c.l.settings()
		if err != nil {
			return nil, err
		}
		runner, err := newRunner(c.p, settings)
		if err != nil {
			return nil, err
		}
		defer runner.trees.close(true)
		job.check = landCheck(ctx, runner, command)
	}
	result, err := c.l.land(ctx, job)
	if ctx.Err() != nil && err != nil {
		return nil, ledgerFail("INTERRUPTED", "%v; nothing has landed", context.Cause(ctx))
	}
	state, _ := c.l.treeState(job.work.task)
	c.l.noteLeftBehind(job.work.task, job.work.branch, state)
	return result, err
}

// landCheck runs command as the agent's commands are run. It returns nil if there is none.
func landCheck(ctx context.Context, r *runner, command string) func(dir string) error {
	if command == "" {
		return nil
	}
	return func(dir string) error {
		ctx, cancel := context.WithTimeoutCause(ctx, maxLandCheck, timedOut("the check timed out"))
		defer cancel()
		there, runner := *r.shell.p, *r
		there.dir, runner.shell.p = dir, &there
		out := &capture{limit: maxLandOutput, dir: r.shell.cfg.ownScratch(r.shell.p, "output"), show: func(string) {}}
		status := runner.run(ctx, command, there.env.with("PWD="+dir), out)
		output, _ := out.close()
		if status == 0 {
			return nil
		}
		e := ledgerFail("CHECK_FAILED", "the check failed on the merged result (exit %d): %s", status, oneLine(command, 200))
		e.Output = output
		return e.advise("fix it on the task's branch, and land it again")
	}
}

func (l *ledger) landingLock() string { return filepath.Join(l.dir, "landing") }

func (l *ledger) landingDir() string {
	return filepath.Join(l.root, ".solo", "worktrees", "solo-landing")
}

func (l *ledger) land(ctx context.Context, job landing) (*landResult, error) {
	lock, err := waitLock(ctx, l.landingLock())
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	g, id := l.git(l.root, lock), job.work.task
	tip, result := job.work.tip(g), &landResult{Task: id, Base: job.base}
	if tip == "" {
		return nil, ledgerFail("GIT_ERROR", "the branch of %v is gone, and so are its commits", id)
	}
	for try := 1; result.Commit == ""; try++ {
		old := g.branchTip(job.base)
		if old == "" {
			return nil, ledgerFail("BASE_REF_NOT_FOUND", "the base of %v, %s, is not a local branch", id, job.base).advise("merge %s yourself", tip)
		}
		if result.Already = g.contains(old, tip); result.Already {
			result.Commit = old
			break
		}
		merged, err := l.tryMerge(job, old, tip, lock)
		if err == nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		if err = l.advance(job.base, old, merged, lock); err == nil {
			result.Commit = merged
		} else if g.branchTip(job.base) == old || try == maxLandTries {
			return nil, err
		}
	}
	err = l.transact(func(tx *ledgerTx) error {
		if t := tx.task(id); t.Landed == "" || !result.Already {
			t.Landed = result.Commit
			tx.put(t)
			tx.log(id, "task.landed", job.actor, nil, eventValues{"base_ref": job.base, "commit_sha": result.Commit})
		}
		return nil
	})
	if err != nil { // git has it, and landing again will record it
		l.warn(ledgerCode(err), "%v has landed, but that is not recorded: %v", id, err)
	}
	return result, nil
}

// tryMerge returns the commit that holds both the base and the task, and passes the check.
func (l *ledger) tryMerge(job landing, base, tip string, lock *os.File) (string, error) {
	id, dir := job.work.task, l.landingDir()
	if err := os.RemoveAll(dir); err != nil { // a killed landing's
		return "", err
	}
	defer l.dropTree(dir)
	g, err := l.addTree(dir, lock, "--detach", dir, base)
	if err != nil {
		return "", asLedgerError(err, "WORKTREE_ERROR")
	}
	conflicts, err := g.merge(tip, fmt.Sprintf("Merge %v: %s", id, oneLine(plain(job.title), 200)))
	if conflicts != nil {
		e := ledgerFail("MERGE_CONFLICT", "%v conflicts with %s in %s", id, job.base, someOf(conflicts))
		e.Files = conflicts
		return "", e.advise("merge %s into the task's branch in %s, commit, and land it again", job.base, treePath(id))
	}
	if err != nil {
		return "", err
	}
	merged, err := g.do("rev-parse", "HEAD")
	if err == nil && job.check != nil {
		err = job.check(dir)
	}
	return merged, err
}

// advance moves a branch from old to new, with the files of whichever checkout is on it.
func (l *ledger) advance(branch, old, new string, lock *os.File) error {
	g, ref := l.git(l.root, lock), "refs/heads/"+branch
	if l.rebasing(ref) {
		return ledgerFail("BASE_DIRTY", "%s is being rebased", branch).advise("finish or abort the rebase, and land again")
	}
	var dir string
	err := l.alone(func() (err error) {
		dir, err = g.do("for-each-ref", "--format=%(worktreepath)", ref)
		return err
	})
	if err != nil {
		return err
	}
	if head, _ := g.do("symbolic-ref", "-q", "HEAD"); head == ref {
		dir = l.root // in a submodule, git gives its own folder
	}
	if dir == "" {
		_, err = g.do("update-ref", "-m", "solo land", ref, new, old)
		return err
	}
	if g.branchTip(branch) != old { // if it was moved back, a fast-forward would undo that
		return ledgerFail("GIT_ERROR", "%s keeps moving", branch)
	}
	_, err = l.git(dir, lock).do("merge", "-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", new)
	if err != nil && containsAny(err.Error(), "would be overwritten", "would be removed", "would lose", "not concluded", "unmerged files") {
		e := ledgerFail("BASE_DIRTY", "%s has uncommitted changes in the way, in %s", branch, dir)
		for line := range strings.Lines(err.Error()) {
			if strings.HasPrefix(line, "\t") {
				e.Files = append(e.Files, strings.TrimSpace(line))
			}
		}
		e.Message = strings.TrimSuffix(e.Message+": "+someOf(e.Files), ": ")
		return e.advise("commit or stash them, and land again")
	}
	return err
}

// rebasing reports whether any checkout is rebasing ref. Git then shows none as
// being on it, yet aborting the rebase would throw away whatever had landed.
func (l *ledger) rebasing(ref string) bool {
	dirs := []string{l.repo.common}
	linked, _ := os.ReadDir(filepath.Join(l.repo.common, "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(l.repo.common, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := readText(filepath.Join(dir, state, "head-name")); strings.TrimSpace(string(name)) == ref {
				return true
			}
		}
	}
	return false
}
