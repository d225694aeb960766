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
	if s.excluded || s.path == "" || isStored(s.path) {
		return
	}
	r := findRepo(filepath.Dir(s.path))
	if s.excluded = r != nil; r == nil {
		return
	}
	pattern := sessionName // in any folder
	if filepath.Base(s.path) != sessionName {
		rel, _ := filepath.Rel(r.root, s.path)
		pattern = "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(filepath.ToSlash(rel))
	}
	r.exclude(pattern)
	r.exclude(pattern + ".*.tmp")
}

// gitInitEnv is for a command that may run "git init && git add -A" before solo
// can exclude the session file: it gives git a template that does. A template of
// the user's own is left alone.
func (s *session) gitInitEnv(ctx context.Context, p *proc, cfg *config, command string) []string {
	if s.excluded || filepath.Base(s.path) != sessionName || !strings.Contains(command, "git") || !strings.Contains(command, " init") {
		return nil
	}
	own, _ := p.git(p.dir).run(ctx, "config", "init.templateDir")
	dir := cfg.programDirs(p, "git-template")[0]
	if own+p.env.get("GIT_TEMPLATE_DIR") != "" || os.MkdirAll(filepath.Join(dir, "hooks"), 0o755) != nil ||
		writeFile(filepath.Join(dir, "info", "exclude"), 0o644, []byte(sessionName+"\n")) != nil {
		return nil
	}
	return []string{"GIT_TEMPLATE_DIR=" + dir}
}
