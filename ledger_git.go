// The git side of a task: its branch and worktree. None of this runs under the
// journal's lock, touches the main checkout, or removes what the ledger did not make.

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A treeGit runs git for the ledger.
type treeGit struct {
	git
	// lock, if set, becomes git's standard input. A git that outlives a killed
	// solo then keeps it, so nobody clears up around a git that is still at work.
	lock *os.File
}

func (l *ledger) git(dir string, lock *os.File) treeGit { return treeGit{l.p.git(dir), lock} }

func (g treeGit) do(args ...string) (string, error) {
	if g.lock == nil || g.path == "" {
		return g.run(context.Background(), args...)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(g.path, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, g.env, g.lock, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git: %s (%w)", strings.TrimSpace(cmp.Or(stderr.String(), stdout.String())), err)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// list runs a command whose output is ended by NULs.
func (g treeGit) list(args ...string) ([]string, error) {
	out, err := g.do(args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// commit resolves a revision, or returns "".
func (g treeGit) commit(revision string) string {
	if strings.HasPrefix(revision, "-") || revision == "" {
		return ""
	}
	sha, _ := g.do("rev-parse", "-q", "--verify", revision+"^{commit}")
	return sha
}

func (g treeGit) branchTip(branch string) string { return g.commit("refs/heads/" + branch) }

// baseTip prefers a branch to a tag of the same name, as git does not.
func (g treeGit) baseTip(base string) string {
	if sha := g.branchTip(base); sha != "" {
		return sha
	}
	return g.commit(base)
}

func (g treeGit) contains(tip, commit string) bool {
	_, err := g.do("merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// signed lets g commit where nobody has told git their name.
func (g treeGit) signed() treeGit {
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		if _, err := g.do("var", "GIT_"+role+"_IDENT"); err != nil {
			g.env = g.env.with("GIT_"+role+"_NAME=solo", "GIT_"+role+"_EMAIL=solo@localhost")
		}
	}
	return g
}

// merge returns the files in conflict, if any, and then leaves the merge open.
func (g treeGit) merge(commit, message string, flags ...string) (conflicts []string, err error) {
	_, err = g.signed().do(slices.Concat([]string{"merge", "-q", "--ff", "--no-edit", "-m", message}, flags, []string{commit})...)
	if err != nil {
		if conflicts, _ = g.list("diff", "--name-only", "-z", "--diff-filter=U"); len(conflicts) > 0 {
			return conflicts, nil
		}
	}
	return nil, err
}

// treePath is where a task's worktree is, from the main checkout.
func treePath(id taskID) string { return ".solo/worktrees/" + id.String() }

func (l *ledger) treeDir(id taskID) string { return filepath.Join(l.root, treePath(id)) }

// treeRepo returns the worktree at dir, or nil. Git must not run in a folder
// that is not one: it would find the main checkout above it.
func (l *ledger) treeRepo(dir string) *repo {
	if r := findRepo(dir); r != nil && r.root == dir && realPath(r.common) == realPath(l.repo.common) {
		return r
	}
	return nil
}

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
	if t.hasTree() && exists(dir) && findRepo(dir).root != dir {
		g.do("worktree", "repair", dir) // the repository may have been moved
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
	case plan.tip != "":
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
		switch any, err := g.do("rev-list", "-n1", "--all"); {
		case err != nil:
			return "", "", err
		case any == "" || base == "HEAD":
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

// makeTree carries out a plan whose intent has been recorded.
func (l *ledger) makeTree(plan *treePlan, lock *os.File) error {
	dir := l.treeDir(plan.task.ID)
	args := []string{dir, plan.tree.Branch}
	if plan.newBranch != "" {
		args = []string{"--no-track", "-b", plan.newBranch, dir, plan.tip}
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
		if unfinished || filepath.Base(filepath.Dir(path)) == filepath.Base(dir) && realPath(filepath.Dir(path)) == realPath(dir) {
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

// A treeState is what "git status" says.
type treeState struct {
	status string
	files  []string // not committed
}

func (l *ledger) treeState(id taskID) (treeState, error) {
	if l.treeRepo(l.treeDir(id)) == nil {
		return treeState{"missing", []string{}}, nil
	}
	entries, err := l.git(l.treeDir(id), nil).list("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
	worst, files := 0, []string{}
	for _, entry := range entries {
		switch code := entry[:2]; {
		case strings.Contains(code, "U") || code == "AA" || code == "DD":
			worst = 3
		case code[0] != ' ' && code[0] != '?':
			worst = max(worst, 2)
		default:
			worst = max(worst, 1)
		}
		files = append(files, entry[3:])
	}
	return treeState{[]string{"clean", "dirty_unstaged", "dirty_staged", "conflicts"}[worst], appendMissing([]string{}, files...)}, err
}

// sessionWork is what git shows of a session.
type sessionWork struct {
	tip     string
	commits []taskCommit
	files   []string // in those commits
	state   treeState
}

// evidence reads what was done on t's branch since start, and adds the commits that the worker named.
func (l *ledger) evidence(t *ledgerTask, start string, named []string) (work sessionWork, err error) {
	if work.state, err = l.treeState(t.ID); err != nil {
		return work, err
	}
	g := l.git(l.root, nil)
	if work.state.status != "missing" {
		g = l.git(l.treeDir(t.ID), nil)
	}
	log := func(args ...string) []string { // a start that git has since pruned leaves no evidence, and stops nothing
		out, _ := g.list(slices.Concat([]string{"log", "-z", "--no-show-signature", "--first-parent", "--reverse"}, args, []string{"--"})...)
		return out
	}
	var lines []string
	if work.tip = cmp.Or(g.branchTip(t.branch()), start); work.tip != start {
		lines = log("--format=%H %s", "-n", strconv.Itoa(maxLedgerEvidence), start+".."+work.tip)
		work.files = appendMissing(nil, log("--format=", "--name-only", "--no-renames", "--no-merges", start+".."+work.tip)...)
	}
	for _, name := range named {
		if sha := g.commit(name); sha != "" {
			lines = appendMissing(lines, log("--format=%H %s", "-n1", sha)...)
		} else {
			lines = appendMissing(lines, name)
		}
	}
	for _, line := range lines {
		sha, subject, _ := strings.Cut(line, " ")
		work.commits = append(work.commits, taskCommit{sha, head(subject, maxEventText)})
	}
	return work, nil
}

// treeMiB is the size of a worktree's files, rounded up.
func treeMiB(dir string) int {
	var total int64
	filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return int((total + 1<<20 - 1) >> 20)
}
