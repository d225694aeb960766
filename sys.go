// The process as solo sees it. Nothing reads the real streams, environment or
// directory after main has put them in a proc, so any part can be given others.

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/term"
)

type proc struct {
	stdin          *os.File
	stdout, stderr io.Writer
	env            environ
	dir            string // the working directory, absolute
	name           string // what solo was called as
}

// abs resolves a path that a person wrote against the working directory.
func (p *proc) abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && p.home() != "" {
		return filepath.Join(p.home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.dir, path)
}

// configPath, statePath and cachePath name a file in the user's folders. With
// no home they return "", which reads as a missing file and cannot be written.
func (p *proc) configPath(elem ...string) string { return p.userPath(configFolder, elem) }
func (p *proc) statePath(elem ...string) string  { return p.userPath(stateFolder, elem) }
func (p *proc) cachePath(elem ...string) string  { return p.userPath(cacheFolder, elem) }

type userFolder int

const (
	configFolder userFolder = iota
	stateFolder
	cacheFolder
)

func (p *proc) userPath(kind userFolder, elem []string) string {
	dir := cmp.Or(p.env.get("SOLO_HOME"), p.folder(kind))
	if dir == "" {
		return ""
	}
	return filepath.Join(p.abs(dir), filepath.Join(elem...))
}

// executable finds the running binary, also where there is no /proc to ask.
func (p *proc) executable() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return cmp.Or(p.lookPath(p.name), p.abs(p.name))
}

// lookPath finds a program by path or on PATH, or returns "". Relative PATH
// entries are skipped: a checkout must not supply solo's shell or git.
func (p *proc) lookPath(name string) string {
	if filepath.Base(name) != name {
		return runnable(p.abs(name))
	}
	for _, dir := range filepath.SplitList(cmp.Or(p.env.get("PATH"), defaultPath)) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path := runnable(filepath.Join(dir, name)); path != "" {
			return path
		}
	}
	return ""
}

// warn tells the user something on stderr, as text whatever it quotes.
func (p *proc) warn(format string, args ...any) {
	fmt.Fprintln(p.stderr, "solo: "+plain(fmt.Sprintf(format, args...)))
}

// colours reports whether w should be given colour.
func (p *proc) colours(w io.Writer) bool {
	return p.env.get("NO_COLOR") == "" && p.env.get("TERM") != "dumb" && isTerminal(w) && enableEscapes(w.(*os.File))
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// An environ is a list of NAME=value pairs in which the last of a name wins.
type environ []string

func (e environ) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if defines(pair, name) {
			return pair[len(name)+1:]
		}
	}
	return ""
}

func (e environ) with(pairs ...string) environ { return slices.Concat(e, pairs) }

func (e environ) without(names ...string) environ {
	return slices.DeleteFunc(slices.Clone(e), func(pair string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return defines(pair, name) })
	})
}

func defines(pair, name string) bool {
	return len(pair) > len(name) && pair[len(name)] == '=' && sameVariable(pair[:len(name)], name)
}

// release is set by the linker; a plain go build or go install leaves it empty.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// growStack(0) gives the calling goroutine the stack that it will come to need,
// without touching it. Each later growth would look up every frame in the
// binary's tables, and so page in about 300 KB of them.
//
//go:noinline
func growStack(i int) byte {
	if i == 0 {
		return 0
	}
	var room [40 << 10]byte
	room[i] = 1
	return room[i/2]
}
