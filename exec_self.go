// Inside a command, "solo" and "apply_patch" are the running binary, wherever it
// is and whatever it is called.

package main

import (
	"path/filepath"
)

// provideSelf puts the two names first on PATH. Where nothing can be written,
// they become functions of the shell, which is second best: xargs cannot call one.
func (r *runner) provideSelf(script string, env environ) (string, environ) {
	sh := r.shell
	dir := sh.cfg.ownScratch(sh.p, "bin", digest(r.self)[:12])
	path := env.get("PATH")
	if path == "" {
		path = defaultPath
	}
	if linkSelf(dir, r.self) == nil {
		path = dir + string(filepath.ListSeparator) + path
	} else if sh.isPOSIX() {
		script = "solo() { " + shellQuote(filepath.ToSlash(r.self)) + ` "$@"; }; apply_patch() { solo patch "$@"; }; ` + script
	}
	return script, env.with("PATH=" + path)
}
