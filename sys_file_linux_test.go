package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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
	readOnly := func(w *world) {
		w.chmod("~/*/*", 0o400)
		w.chmod("~/*", 0o500)
		w.chmod("~/", 0o500)
	}
	stops := func(w *world, args ...string) {
		w.t.Helper()
		wantContains(w.t, w.asUser(args...).String(), "exit 1", "would now go to", "permission denied", "start solo with --endpoint")
	}
	t.Run("read-only", func(t *testing.T) {
		w := pinned(t)
		readOnly(w)
		r := w.asUser("go")
		wantEqual(t, r.stdout, "from the pinned server\n")
		wantEqual(t, containsAny(r.stderr, "cannot save"), false)
	})
	t.Run("a fork cannot take its pins along", func(t *testing.T) {
		w := pinned(t)
		readOnly(w)
		wantEqual(t, w.asUser("--fork", "go").stdout, "from the pinned server\n")
		stops(w, "--continue", "go")
	})
	t.Run("a deleted session's pin cannot be removed", func(t *testing.T) {
		w := pinned(t)
		w.check(os.Remove(w.path(sessionName)))
		readOnly(w)
		wantEqual(t, w.asUser("go").stdout, "from the other\n")
		stops(w, "go")
	})
	t.Run("no pin, and another server", func(t *testing.T) {
		for _, way := range [][]string{{"--new"}, {"--endpoint"}} {
			w := newWorld(t)
			w.serve(says("first"))
			w.ok("go")
			readOnly(w)
			w.serve(says("second"), says("third"))
			for _, args := range []string{"go", "config", "doctor"} {
				stops(w, args)
			}
			if way[0] == "--endpoint" {
				way = append(way, environ(w.env).get("SOLO_ENDPOINT"))
			}
			wantContains(t, w.asUser(append([]string{"config"}, way...)...).String(), "exit 0")
			wantEqual(t, w.asUser(append(way, "go")...).stdout, "second\n")
			wantEqual(t, w.asUser("go").stdout, "third\n")
		}
	})
	t.Run("the disk is full", func(t *testing.T) {
		w := pinned(t)
		w.ok("go")
		w.check(os.RemoveAll(w.path("~/pins")))
		full := exec.Command("sh", "-c", `ulimit -f 0; exec "$0" go`, soloBinary())
		full.Dir, full.Env = w.dir, w.env
		wantContains(t, w.start(full)().String(), "exit 1", "would now go to")
	})
	t.Run("a folder cannot be entered", func(t *testing.T) {
		w := pinned(t)
		w.chmod("~/pins", 0)
		for _, args := range []string{"go", "logout"} {
			wantContains(t, w.asUser(args).String(), "exit 1", "cannot read this session's settings", "its folder", "--no-session")
		}
		wantEqual(t, w.asUser("--no-session", "go").stdout, "from the other\n")
		w.chmod("~/", 0)
		wantContains(t, w.asUser("--no-session", "go").String(), "exit 2", "permission denied", "SOLO_HOME")
	})
	t.Run("a pin cannot be changed", func(t *testing.T) {
		w := pinned(t)
		w.chmod("~/pins", 0o500)
		r := w.asUser("/timeout", "30")
		wantContains(t, r.String(), "exit 1", "only until solo exits", "give it as a flag")
		wantEqual(t, strings.Count(r.stderr, "permission denied"), 1)
		wantEqual(t, w.asUser("go").stdout, "from the pinned server\n")
		wantContains(t, w.asUser("/endpoint", "null").String(), "exit 1", "only until solo exits")
		stops(w, "go")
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
