// Removing worktrees, and settling git work that was cut short. Nothing is
// removed that exists nowhere else: work is saved under a ref first, or kept.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A treeCleanup says what became of one worktree.
type treeCleanup struct {
	kept          string // why it is still there
	files         []string
	rescue        string
	branchDeleted bool
}

// trees lists the tasks that have a worktree, newest worktree first.
func (tx *ledgerTx) trees() (tasks []*ledgerTask) {
	for id, row := range tx.table(taskRecord).newestFirst() {
		if row.hasTree && tx.task(taskID(id)).hasTree() {
			tasks = append(tasks, tx.task(taskID(id)))
		}
	}
	sortBy(tasks, func(a, b *ledgerTask) int { return cmp.Compare(b.Tree.Created, a.Tree.Created) })
	return tasks
}

func (tx *ledgerTx) findTree(id taskID) (*ledgerTask, error) {
	t, err := tx.find(id)
	if err == nil && !t.hasTree() {
		return nil, ledgerFail("WORKTREE_NOT_FOUND", "%v has no worktree", id).advise(`"solo worktree list" shows those there are`)
	}
	return t, err
}

func (l *ledger) cleanup(id taskID, force bool) (done treeCleanup, err error) {
	var t *ledgerTask
	var lock *os.File
	defer func() { lock.Close() }()
	err = l.transact(func(tx *ledgerTx) (err error) {
		lock.Close()
		if t, err = tx.findTree(id); err == nil && t.Hold == nil {
			lock, err = l.lockTask(id)
		}
		return err
	})
	if err != nil {
		return done, err
	}
	state, err := l.treeState(id)
	if done.files = state.files; t.Hold != nil {
		done.kept = "active"
		return done, nil
	}
	if err == nil {
		done.rescue, err = l.secure(id, state, force, lock)
	}
	if err != nil {
		done.kept = err.Error()
		return done, nil
	}
	err = l.transact(func(tx *ledgerTx) error {
		t = tx.task(id)
		t.Intent = &taskIntent{Cleanup: true}
		tx.put(t)
		return nil
	})
	if err != nil {
		return done, err
	}
	// The worktree goes in one step: half of one would look like the worker's own deletions.
	dir := l.treeDir(id)
	os.RemoveAll(dir + trashSuffix)
	if err := os.Rename(dir, dir+trashSuffix); err != nil && exists(dir) {
		done.kept = err.Error()
	}
	done.branchDeleted, err = l.settle(t, lock)
	return done, err
}

const trashSuffix = ".removed"

// secure makes sure that a worktree holds nothing unique, or says why it must stay.
func (l *ledger) secure(id taskID, state treeState, force bool, lock *os.File) (rescue string, err error) {
	dir := l.treeDir(id)
	r, g := l.treeRepo(dir), l.git(dir, lock)
	if r == nil {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return "", errors.New("not a working tree of this repository")
		}
		return "", nil
	}
	loose, err := g.do("rev-list", "-n1", "HEAD", "--not", "--branches", "--remotes", "--tags", "--")
	dirty := len(state.files) > 0 || loose != ""
	switch {
	case err != nil:
		return "", err
	case dirty && !force:
		return "", errors.New("dirty")
	case exists(filepath.Join(r.gitDir, "locked")):
		return "", errors.New("cannot remove a locked working tree")
	case exists(filepath.Join(r.gitDir, "modules")), slices.ContainsFunc(state.files, func(name string) bool { return exists(filepath.Join(dir, name, ".git")) }):
		return "", errors.New("working trees containing submodules or other repositories cannot be removed")
	case dirty:
		return g.rescue(id, r)
	}
	return "", nil
}

// rescue commits everything that is not ignored, beside the branch and the index.
func (g treeGit) rescue(id taskID, r *repo) (ref string, err error) {
	index := filepath.Join(r.gitDir, "rescue-"+randomID(8))
	defer os.Remove(index)
	g = g.signed()
	do := func(args ...string) (out string) {
		if err == nil {
			out, err = g.do(args...)
		}
		return out
	}
	parent := "HEAD"
	staged, unmerged := g.do("write-tree")
	if unmerged == nil && staged != do("rev-parse", "HEAD^{tree}") { // what was staged and then edited again
		parent = do("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Staged work of "+id.String(), staged)
	}
	g.env = g.env.with("GIT_INDEX_FILE=" + index)
	do("read-tree", parent)
	do("add", "-A")
	commit := do("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Uncommitted work of "+id.String(), do("write-tree"))
	for n := 1; ref == "" || g.commit(ref) != ""; n++ {
		ref = fmt.Sprintf("refs/solo/rescue/%v/%d", id, n)
	}
	os.Remove(filepath.Join(r.common, ref+".lock")) // only a killed rescue can have left it
	do("update-ref", ref, commit, "")
	return ref, err
}

// settle ends the intent on t, whose lock is held. A worktree that was being
// made is undone; one that has been moved away for removal is finished off.
func (l *ledger) settle(t *ledgerTask, lock *os.File) (branchDeleted bool, err error) {
	dir, g, tree := l.treeDir(t.ID), l.git(l.root, lock), t.Tree
	cleaned := t.Intent.Cleanup && !exists(dir)
	if cleaned || !t.Intent.Cleanup {
		if err := cmp.Or(l.dropTree(dir), os.RemoveAll(dir+trashSuffix)); err != nil {
			l.warn("CLEANUP_INCOMPLETE", "%v", err)
		}
	}
	switch branch := t.Intent.NewBranch; {
	case cleaned:
		tip, base := g.branchTip(tree.Branch), g.baseTip(t.Base)
		tree.Removed = true
		if branchDeleted = tip == "" || g.contains(base, tip) && l.dropBranch(tree.Branch, lock); branchDeleted {
			tree = nil
		}
	case branch != "" && l.dropBranch(branch, lock):
		tree = nil
	case branch != "": // git will not let it go; owning it keeps the task startable
		tree, t.Base = &taskTree{Branch: branch, Removed: true}, t.Intent.Base
	case !t.Intent.Cleanup:
		os.Remove(filepath.Join(l.repo.common, "refs", "heads", tree.Branch+".lock"))
	}
	return branchDeleted, l.transact(func(tx *ledgerTx) error {
		now := tx.task(t.ID)
		now.Intent, now.Tree, now.Base = nil, tree, t.Base
		tx.put(now)
		if cleaned {
			tx.log(t.ID, "worktree.cleaned", l.actor(""), nil, eventValues{"path": treePath(t.ID), "branch_deleted": branchDeleted})
		}
		return nil
	})
}

// distance counts the commits that only the task's branch, or only its base, has.
func (l *ledger) distance(t *ledgerTask) (ahead, behind int) {
	g := l.git(l.root, nil)
	if tip, base := g.branchTip(t.branch()), g.baseTip(t.Base); tip != "" && base != "" { // git reads a blank side as HEAD
		out, _ := g.do("rev-list", "--left-right", "--count", tip+"..."+base, "--")
		fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind
}
