// Where a sandboxed command may write. The kernel can grant a folder but cannot
// except a part of one, so a folder that holds solo's own settings or state is
// granted entry by entry, around them.

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

type sandbox struct {
	writable []string // real paths; all that is below them too
	partial  []string // folders that were asked for and hold solo's own files
	noNet    bool
	confine  func(start func() error) error // calls start with the sandbox in force
}

func newSandbox(p *proc, cfg *config) (*sandbox, error) {
	roots := []string{p.dir, cfg.scratchDir(p), p.abs(p.tempDir())}
	if cache := p.folder(cacheFolder); cache != "" {
		roots = append(roots, filepath.Dir(cache))
	}
	for _, root := range roots {
		os.MkdirAll(root, 0o700) // only what exists can be granted
	}
	if r := findRepo(p.dir); r != nil {
		// A command can write the files that point at these, so what they name must be git's.
		roots = append(roots, r.gitDir)
		if r.common == filepath.Dir(filepath.Dir(r.gitDir)) && exists(filepath.Join(r.common, "objects")) {
			roots = append(roots, r.common)
		}
	}
	if cfg.caller.Depth > 0 {
		roots = append(roots, cfg.caller.Dir)
	}
	for _, path := range cfg.allowWrite {
		if _, err := os.Stat(p.abs(path)); path == "" || err != nil && cfg.caller.Depth == 0 {
			return nil, withHint(usageError("--allow-write: there is no %q", path), "make it first: only what exists can be granted")
		}
		roots = append(roots, p.abs(path))
	}
	roots = append(roots, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm")

	var own []string
	for _, path := range []string{p.statePath(), p.configPath(), p.configPath("config.json"), p.configPath("auth.json"), p.configPath("mcp.json")} {
		if path != "" { // both a symlink and what it leads to
			own = append(own, realPath(path), filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	s := &sandbox{noNet: cfg.sandboxNoNet}
	for _, root := range roots {
		if root = realPath(root); !s.grant(root, own) && !slices.Contains(s.partial, root) {
			s.partial = append(s.partial, root)
		}
	}
	return s, nil
}

// openSandbox is newSandbox, made ready for use.
func openSandbox(p *proc, cfg *config) (*sandbox, error) {
	s, err := newSandbox(p, cfg)
	if err != nil {
		return nil, err
	}
	if s.confine, err = s.confiner(); err != nil {
		return nil, withHint(fmt.Errorf("cannot use the sandbox: %w", err), "run solo in a container or a virtual machine instead, or use --confirm")
	}
	return s, nil
}

// grant makes path writable but for own, and reports whether that is all of it.
func (s *sandbox) grant(path string, own []string) (whole bool) {
	if !slices.ContainsFunc(own, func(kept string) bool { return within(path, kept) }) {
		s.writable = append(s.writable, path)
		return true
	}
	if slices.Contains(own, path) {
		return false
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			s.grant(filepath.Join(path, entry.Name()), own)
		}
	}
	return false
}
