// Inside a command, "solo" and "apply_patch" are the running binary, wherever it
// is and whatever it is called.

package main

import (
	"cmp"
	"path/filepath"
)

// provideSelf puts the two names first on PATH. Where nothing can be written,
// they become functions of the shell, which is second best: xargs cannot call one.
func (r *runner) provideSelf(script string, env environ) (string, environ) {
	sh := r.shell
	path := cmp.Or(env.get("PATH"), defaultPath)
	for _, dir := range sh.cfg.programDirs(sh.p, "bin") {
		if dir = filepath.Join(dir, digest(r.self)[:12]); linkSelf(dir, r.self) == nil {
			return script, env.with("PATH=" + dir + string(filepath.ListSeparator) + path)
		}
	}
	if sh.isPOSIX() {
		script = "solo() { " + shellQuote(filepath.ToSlash(r.self)) + ` "$@"; }; apply_patch() { solo patch "$@"; }; ` + script
	}
	return script, env.with("PATH=" + path)
}
