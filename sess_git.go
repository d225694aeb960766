// The session file is never committed, and no tracked file is edited for that.

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// keepOutOfGit is tried until it works: a command may yet run git init.
func (s *session) keepOutOfGit() {
	if !s.exposed() {
		return
	}
	if r := findRepo(filepath.Dir(s.path)); r != nil {
		s.excluded = true
		r.exclude(s.gitPattern(r.root))
		r.exclude(s.gitPattern(r.root) + ".*.tmp")
	}
}

func (s *session) exposed() bool { return !s.excluded && s.path != "" && !isStored(s.path) }

// gitPattern matches the file in a repository at root; the usual name, in any folder.
func (s *session) gitPattern(root string) string {
	if filepath.Base(s.path) == sessionName {
		return sessionName
	}
	rel, _ := filepath.Rel(root, s.path)
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(filepath.ToSlash(rel))
}

// gitInitEnv is for a command that may run "git init && git add -A" before solo
// can exclude the session file: it gives git a template that does. A template of
// the user's own is left alone.
func (s *session) gitInitEnv(ctx context.Context, p *proc, cfg *config, command string) []string {
	if !strings.Contains(command, "git") || !strings.Contains(command, " init") || !s.exposed() {
		return nil
	}
	own, _ := p.git(p.dir).run(ctx, "config", "init.templateDir")
	pattern := s.gitPattern(realPath(p.dir))
	dir := filepath.Join(cfg.programDirs(p, "git-template")[0], digest(pattern))
	if own+p.env.get("GIT_TEMPLATE_DIR") != "" || os.MkdirAll(filepath.Join(dir, "hooks"), 0o755) != nil ||
		writeFile(filepath.Join(dir, "info", "exclude"), 0o644, []byte(pattern+"\n")) != nil {
		return nil
	}
	return []string{"GIT_TEMPLATE_DIR=" + dir}
}
