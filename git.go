// Where the repository is, found without starting git, and the one way to
// start it.

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A repo is one checkout of a git repository.
type repo struct {
	root   string // the working tree
	gitDir string // this checkout's own files: HEAD, index
	common string // what all worktrees share: objects, refs, info
}

// findRepo returns the checkout that holds dir, or nil.
func findRepo(dir string) *repo {
	for ; ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		gitDir = cmp.Or(pathIn(gitDir, "gitdir:"), gitDir)
		if exists(filepath.Join(gitDir, "HEAD")) {
			return &repo{dir, gitDir, cmp.Or(pathIn(filepath.Join(gitDir, "commondir"), ""), gitDir)}
		}
		if filepath.Dir(dir) == dir {
			return nil
		}
	}
}

// pathIn reads one of the files in which git points at a folder.
func pathIn(file, prefix string) string {
	data, err := readText(file)
	path, ok := strings.CutPrefix(string(data), prefix)
	if err != nil || !ok {
		return ""
	}
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}

// exclude keeps files out of git without editing a tracked file.
func (r *repo) exclude(pattern string) error {
	path := filepath.Join(r.common, "info", "exclude")
	old, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) || slices.Contains(strings.Split(strings.ReplaceAll(string(old), "\r\n", "\n"), "\n"), pattern) {
		return err
	}
	f, err := openFile(path, os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(endLine(string(old))[len(old):] + pattern + "\n")
	return cmp.Or(err, f.Close())
}

// A git runs git in one folder.
type git struct {
	path, dir string
	env       environ
	// lock, if set, is git's standard input when it has no other. A git that outlives
	// a killed solo then keeps it, so nobody clears up around one that is still at work.
	lock *os.File
}

// git returns a runner for dir. Variables that point git elsewhere, as they do
// inside a hook, are dropped.
func (p *proc) git(dir string) git {
	env := p.env.without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
	return git{path: p.lookPath("git"), dir: dir, env: env.with("GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")}
}

// run returns git's output without its last line break.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.pipe(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// pipe gives git input and returns its exact output, also when it fails.
func (g git) pipe(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	if g.path == "" {
		return nil, errors.New("git is not installed")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, g.path, args...)
	cmd.Dir, cmd.Env = g.dir, g.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	if g.lock != nil && input == nil {
		cmd.Stdin = g.lock
	}
	if err := cmd.Run(); err != nil {
		return stdout.Bytes(), fmt.Errorf("git: %s (%w)", strings.TrimSpace(cmp.Or(stderr.String(), head(stdout.String(), 2000))), err)
	}
	return stdout.Bytes(), nil
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
