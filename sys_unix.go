//go:build unix

package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// defaultPath serves where PATH is unset, as in a rescue shell.
const defaultPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

func (p *proc) home() string { return p.env.get("HOME") }

func (p *proc) folder(kind userFolder) string {
	variable := [...]string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}[kind]
	if dir := p.env.get(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "solo")
	}
	if p.home() == "" {
		return ""
	}
	return filepath.Join(p.home(), [...]string{".config", ".local/state", ".cache"}[kind], "solo")
}

func (p *proc) tempDir() string { return cmp.Or(p.env.get("TMPDIR"), "/tmp") }

func sameVariable(a, b string) bool { return a == b }

func runnable(path string) string {
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return ""
	}
	return path
}

func ownedByUser(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

func lockOpenFile(f *os.File, wait bool) error {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for {
		if err := unix.Flock(int(f.Fd()), how); err == unix.EWOULDBLOCK {
			return errLocked
		} else if err != unix.EINTR {
			return err
		}
	}
}

// whenFree has nothing to wait for: here an open file can be replaced.
func whenFree(_ time.Duration, do func() error) error { return do() }

// enableEscapes reports whether the terminal f understands escape sequences.
func enableEscapes(*os.File) bool { return true }

// linkAddress is where the link listens. Linux's abstract sockets need no
// file; elsewhere a path could be too long or unwritable, and loopback is not.
func linkAddress() (network, address string) {
	if runtime.GOOS == "linux" {
		return "unix", "@solo-" + randomID(16)
	}
	return "tcp", "127.0.0.1:0"
}

func (p *proc) browser(url string) *exec.Cmd {
	if runtime.GOOS == "darwin" {
		return exec.Command(p.lookPath("open"), url)
	}
	return exec.Command(p.lookPath("xdg-open"), url)
}

func sameMode(info fs.FileInfo, perm fs.FileMode) bool { return info.Mode().Perm() == perm }
