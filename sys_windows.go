package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

const defaultPath = `C:\Windows\System32`

func (p *proc) home() string { return p.env.get("USERPROFILE") }

func (p *proc) folder(kind userFolder) string {
	dir := p.env.get([...]string{"APPDATA", "LOCALAPPDATA", "LOCALAPPDATA"}[kind])
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "solo", [...]string{"", "state", "cache"}[kind])
}

func (p *proc) tempDir() string {
	return cmp.Or(p.env.get("TMPDIR"), p.env.get("TMP"), p.env.get("TEMP"), os.TempDir())
}

func sameVariable(a, b string) bool { return strings.EqualFold(a, b) }

func runnable(path string) string {
	found, _ := exec.LookPath(path) // tries the extensions in PATHEXT
	return found
}

// ownedByUser is true because the temp folder is already the user's own.
func ownedByUser(fs.FileInfo) bool { return true }

func lockOpenFile(f *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if err == windows.ERROR_LOCK_VIOLATION {
		return errLocked
	}
	return err
}

// whenFree repeats do, for at most patience, while its file seems to be in use.
// Windows cannot replace or remove an open file, even if another solo or a virus
// scanner is only reading it. A lack of permission gives the same error.
func whenFree(patience time.Duration, do func() error) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		err := do()
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || time.Since(start) >= patience {
			return err
		}
	}
}

func enableEscapes(f *os.File) bool {
	var mode uint32
	h := windows.Handle(f.Fd())
	return windows.GetConsoleMode(h, &mode) == nil &&
		windows.SetConsoleMode(h, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func linkAddress() (network, address string) { return "tcp", "127.0.0.1:0" }

func (p *proc) browser(url string) *exec.Cmd {
	return exec.Command(p.lookPath("rundll32"), "url.dll,FileProtocolHandler", url)
}

// sameMode is true because files here have no such bits.
func sameMode(fs.FileInfo, fs.FileMode) bool { return true }
