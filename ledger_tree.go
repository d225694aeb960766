// Making and unmaking a task's branch and worktree. None of this touches the
// main checkout, or removes what the ledger did not make.

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

func taskBranch(machine string, id taskID) string {
	forbidden := regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\/]|\.\.+|@\{|^\.|\.lock$`)
	return "solo/" + forbidden.ReplaceAllString(machine, "-") + "/" + id.String()
}

// A treePlan is what starting a task takes in git.
type treePlan struct {
	task    *ledgerTask
	machine string
	deps    []finishedWork

	tree      taskTree
	intact    bool   // the worktree is there already
	newBranch string // set if the branch is not
	base, tip string
}

// finishedWork is where a completed task's commits are.
type finishedWork struct {
	task           taskID
	branch, commit string
}

func (tx *ledgerTx) workOf(t *ledgerTask) finishedWork {
	work := finishedWork{task: t.ID, branch: t.branch()}
	if t.Session != 0 {
		work.commit = tx.session(t.Session).EndCommit
	}
	return work
}

func (tx *ledgerTx) finishedWork(t *ledgerTask) (list []finishedWork) {
	for _, id := range t.Deps {
		if dep := tx.task(id); dep.Status == taskCompleted {
			list = append(list, tx.workOf(dep))
		}
	}
	return list
}

// tip is the branch's or, once that is deleted, where the last session ended.
func (w finishedWork) tip(g treeGit) string {
	if sha := g.branchTip(w.branch); sha != "" {
		return sha
	}
	return g.commit(w.commit)
}

// planTree looks at git and changes nothing.
func (l *ledger) planTree(plan *treePlan, base string) (err error) {
	t, g, dir := plan.task, l.git(l.root, nil), l.treeDir(plan.task.ID)
	if g.path == "" {
		return ledgerFail("GIT_ERROR", "git is not installed")
	}
	plan.tree.Branch = taskBranch(plan.machine, t.ID)
	if t.Tree != nil {
		plan.tree, plan.base = *t.Tree, t.Base
	}
	plan.tip, plan.intact = g.branchTip(plan.tree.Branch), t.hasTree() && l.treeRepo(dir) != nil
	if entries, err := os.ReadDir(dir); !plan.intact && exists(dir) && (err != nil || len(entries) > 0 || !t.hasTree()) {
		return ledgerFail("WORKTREE_EXISTS", "%s exists, and is not a worktree that this ledger made for %v", dir, t.ID).advise("move it out of the way")
	}
	switch {
	case plan.intact:
		plan.tip = cmp.Or(plan.tip, l.git(dir, nil).commit("HEAD"))
	case plan.tip != "" && t.Tree == nil:
		return ledgerFail("BRANCH_EXISTS", "the branch %s exists, and this ledger did not make it", plan.tree.Branch).
			advise(`rename it with "git branch -m"`)
	case plan.tip != "" && t.Tree.Created != 0:
		plan.tree.Removed, plan.tree.Created = false, 0
	default:
		plan.newBranch = plan.tree.Branch
		plan.tree = taskTree{Branch: plan.newBranch}
		plan.base, plan.tip, err = g.resolveBase(base)
	}
	return err
}

// resolveBase gives the name under which a base is remembered, and its tip.
func (g treeGit) resolveBase(base string) (name, tip string, err error) {
	base = cmp.Or(base, "HEAD")
	if tip = g.baseTip(base); tip == "" {
		switch some, err := g.do("rev-list", "-n1", "--all"); {
		case err != nil:
			return "", "", err
		case some == "" || base == "HEAD":
			return "", "", ledgerFail("REPO_EMPTY", "there is no commit to start a branch from").advise("make a first commit")
		}
		return "", "", ledgerFail("BASE_REF_NOT_FOUND", "the base %q is not a commit in this repository", base).
			advise("check --base, and base_ref in .solo/config.json")
	}
	if g.branchTip(base) != "" {
		return base, tip, nil
	}
	// HEAD, HEAD~2 and the like mean something else tomorrow.
	full, _ := g.do("rev-parse", "--symbolic-full-name", base)
	if branch, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		return branch, tip, nil
	}
	if strings.HasPrefix(full, "refs/") {
		return base, tip, nil
	}
	return tip, tip, nil
}

// noteUncommittedBase says what a new worktree lacks that a person sees in the main checkout.
func (l *ledger) noteUncommittedBase(base string) {
	entries, _ := l.git(l.root, nil).list("status", "--porcelain", "-z", "--branch", "--untracked-files=no", "--no-renames")
	if len(entries) > 1 && strings.HasPrefix(entries[0]+"...", "## "+base+"...") {
		l.warn("BASE_UNCOMMITTED", "the worktree lacks the main checkout's uncommitted changes to %s", someOf(mapped(entries[1:], func(entry string) string { return entry[3:] })))
	}
}

// makeTree carries out a plan whose intent has been recorded.
func (l *ledger) makeTree(plan *treePlan, lock *os.File) error {
	dir := l.treeDir(plan.task.ID)
	args := []string{dir, plan.tree.Branch}
	if plan.newBranch != "" {
		create := "-b"
		if plan.task.Tree != nil { // a start that was cut short may have left the branch
			create = "-B"
		}
		args = []string{"--no-track", create, plan.newBranch, dir, plan.tip}
	}
	g, err := l.addTree(dir, lock, args...)
	if err != nil || plan.newBranch == "" {
		return err
	}
	for _, dep := range plan.deps {
		tip := dep.tip(g)
		if tip == "" || g.contains("HEAD", tip) {
			continue
		}
		conflicts, err := g.merge(tip, fmt.Sprintf("Merge %v, which %v depends on", dep.task, plan.task.ID), "--no-verify", "--no-gpg-sign", "--allow-unrelated-histories")
		if conflicts != nil {
			plan.tree.LeftOut = append(plan.tree.LeftOut, cmp.Or(dep.branch, tip))
			_, err = g.do("merge", "--abort")
		}
		if err != nil {
			return err
		}
	}
	plan.tip, err = g.do("rev-parse", "HEAD")
	return err
}

// addTree makes a worktree. Git trips over another that is half registered, so
// that part is done one at a time; the slow part, the checkout, is not.
func (l *ledger) addTree(dir string, lock *os.File, args ...string) (treeGit, error) {
	if landing, err := tryLock(l.landingLock()); err == nil { // what is there is a killed landing's
		l.dropTree(l.landingDir())
		landing.Close()
	}
	err := l.alone(func() error {
		if err := cmp.Or(l.hideTrees(), l.unregister(dir)); err != nil {
			return err
		}
		_, err := l.git(l.root, lock).do(append([]string{"worktree", "add", "-q", "--no-checkout"}, args...)...)
		return err
	})
	g := l.git(dir, lock)
	if err == nil {
		_, err = g.do("checkout", "-q", "-f", "--no-recurse-submodules")
	}
	return g, err
}

func (l *ledger) hideTrees() error { return l.repo.exclude("/.solo/worktrees/") }

func (l *ledger) alone(fn func() error) error {
	lock, err := l.lock("worktrees", time.Now().Add(l.patience))
	if err != nil {
		return err
	}
	defer lock.Close()
	return fn()
}

// unregister makes git forget a worktree at dir that is gone or was never
// finished. "git worktree prune" would forget the user's unmounted ones too.
func (l *ledger) unregister(dir string) error {
	all := filepath.Join(l.repo.common, "worktrees")
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		path := pathIn(filepath.Join(all, entry.Name(), "gitdir"), "")
		unfinished := entry.Name() == filepath.Base(dir) && filepath.Base(path) != ".git"
		if unfinished || isTreeLink(path, dir) && !exists(path) || filepath.Base(filepath.Dir(path)) == filepath.Base(dir) && realPath(filepath.Dir(path)) == realPath(dir) {
			if err := os.RemoveAll(filepath.Join(all, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropTree removes a worktree, whatever is in it.
func (l *ledger) dropTree(dir string) error {
	return cmp.Or(os.RemoveAll(dir), l.alone(func() error { return l.unregister(dir) }))
}

// dropBranch reports whether the branch is gone. Its task's lock is held, so a
// lock file on it can only be that of a git that was killed.
func (l *ledger) dropBranch(branch string, lock *os.File) bool {
	g := l.git(l.root, lock)
	os.Remove(filepath.Join(l.repo.common, "refs", "heads", branch+".lock"))
	l.alone(func() error {
		_, err := g.do("branch", "-D", branch)
		return err
	})
	return g.branchTip(branch) == ""
}
