package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// asUser runs solo bound by file modes. Root is so as another user in a namespace of its own.
func (w *world) asUser(args ...string) ran {
	w.t.Helper()
	bind := func(cmd *exec.Cmd) *exec.Cmd {
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{ContainerID: 1, Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{ContainerID: 1, HostID: os.Getegid(), Size: 1}}}
		}
		return cmd
	}
	if err := bind(w.command("--version")).Run(); err != nil {
		w.t.Skip("root cannot give up its rights here: ", err)
	}
	return w.start(bind(w.command(args...)))()
}

// chmod sets the mode of what pattern matches, until the test ends.
func (w *world) chmod(pattern string, mode os.FileMode) {
	paths, _ := filepath.Glob(w.path(pattern))
	wantEqual(w.t, len(paths) > 0, true)
	for _, path := range paths {
		w.check(os.Chmod(path, mode))
		w.t.Cleanup(func() { os.Chmod(path, 0o700) })
	}
}

func TestPinsHoldWhateverTheModesOfTheHome(t *testing.T) {
	t.Parallel()
	pinned := func(t *testing.T) *world {
		w := newWorld(t)
		w.serve(says("from the pinned server"))
		w.ok("/endpoint", environ(w.env).get("SOLO_ENDPOINT"))
		w.serve(says("from the other"))
		return w
	}
	t.Run("read-only", func(t *testing.T) {
		w := pinned(t)
		w.chmod("~/*/*", 0o400)
		w.chmod("~/*", 0o500)
		w.chmod("~/", 0o500)
		r := w.asUser("go")
		wantEqual(t, r.stdout, "from the pinned server\n")
		wantEqual(t, containsAny(r.stderr, "cannot save"), false)
	})
	t.Run("the pins' folder cannot be entered", func(t *testing.T) {
		w := pinned(t)
		w.chmod("~/pins", 0)
		wantContains(t, w.asUser("go").String(), "exit 1", "cannot read this session's settings")
	})
	t.Run("a pin cannot be changed", func(t *testing.T) {
		w := pinned(t)
		w.chmod("~/pins", 0o500)
		for _, value := range []string{"http://127.0.0.1:1/v1", "null"} {
			wantContains(t, w.asUser("/endpoint", value).String(), "exit 1", "only until solo exits", "permission denied")
		}
		wantEqual(t, w.asUser("go").stdout, "from the pinned server\n")
		wantContains(t, w.asUser("--new", "/endpoint").String(), "exit 0", "the archive is without its pins")
	})
}

func TestLogoutClaimsOnlyWhatItSaved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.ok("/api_key", "sk-0123456789abcdef")
	w.chmod("~/", 0o500)
	for _, lockMode := range []os.FileMode{0o600, 0o400} {
		w.chmod("~/auth.lock", lockMode)
		r := w.asUser("logout")
		wantEqual(t, r.stdout, "")
		wantContains(t, r.String(), "exit 1", "its folder can be written")
	}
}
