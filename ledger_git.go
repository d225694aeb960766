// Running git for the ledger, and reading the state of a task's worktree. Git
// never runs under the journal's lock.

package main

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A treeGit runs git for the ledger. No signal stops it halfway.
type treeGit struct{ git }

func (l *ledger) git(dir string, lock *os.File) treeGit {
	g := l.p.git(dir)
	g.lock = lock
	return treeGit{g}
}

func (g treeGit) do(args ...string) (string, error) { return g.run(context.Background(), args...) }

// list runs a command whose output is ended by NULs.
func (g treeGit) list(args ...string) ([]string, error) {
	out, err := g.pipe(context.Background(), nil, args...)
	return splitNUL(out), err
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
	_, err = g.signed().do(slices.Concat([]string{"merge", "-q", "--ff", "--no-rerere-autoupdate", "--no-edit", "-m", message}, flags, []string{commit})...)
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
	r := findRepo(dir)
	if r != nil && r.root == dir && realPath(r.common) == realPath(l.repo.common) {
		return r
	}
	if l.watch || !exists(dir) {
		return nil
	}
	// The repository may have been moved or copied. In a copy, "git worktree
	// repair" would also take the original's worktrees away from it.
	link := filepath.Join(dir, ".git")
	gitDir := filepath.Join(l.repo.common, "worktrees", filepath.Base(cmp.Or(pathIn(link, "gitdir:"), dir)))
	point := func(file, prefix, path string) bool {
		return writeFile(file, 0o644, []byte(prefix+filepath.ToSlash(path)+"\n")) == nil
	}
	if back := filepath.Join(gitDir, "gitdir"); isTreeLink(pathIn(back, ""), dir) && point(back, "", link) && point(link, "gitdir: ", gitDir) {
		return &repo{dir, gitDir, l.repo.common}
	}
	return nil
}

// isTreeLink reports whether link is the ".git" of the worktree at dir, wherever the repository was then.
func isTreeLink(link, dir string) bool {
	return strings.HasSuffix(link, filepath.Join(".solo", "worktrees", filepath.Base(dir), ".git"))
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
	if err != nil {
		return treeState{"missing", []string{}}, err
	}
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
	return treeState{[]string{"clean", "dirty_unstaged", "dirty_staged", "conflicts"}[worst], appendMissing([]string{}, files...)}, nil
}

// noteLeftBehind warns of work in a task's worktree that its branch lacks, and so will not land.
func (l *ledger) noteLeftBehind(id taskID, branch string, state treeState) {
	if len(state.files) > 0 {
		l.warn("UNCOMMITTED_CHANGES", "not committed in %s: %s", treePath(id), someOf(state.files))
	}
	if state.status != "missing" && !l.git(l.treeDir(id), nil).contains("refs/heads/"+branch, "HEAD") {
		l.warn("OFF_BRANCH", "%s is on commits that %s lacks; merge them into that branch", treePath(id), branch)
	}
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
