//go:build unix

package main

import (
	"os"
	"syscall"
	"testing"
)

// A server and a hook that heed neither the end of their input nor each other's
// end hold a pipe open, so its end of file shows that all have gone.
func TestMCPServersAndHooksEndWithSolo(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.check(syscall.Mkfifo(w.path("held"), 0o600))
			held, err := os.OpenFile(w.path("held"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
			w.check(err)
			defer held.Close()
			w.write("stay", `exec 3>held; sleep 600 & touch "$1"; wait`)
			w.mcpConfigure(mcpEntry{Command: "sh", Args: []mcpValue{"stay", "server"}})
			w.write("~/config.json", `{"hooks": {"after_turn": {"command": "sh stay hook", "timeout": 600}}}`)
			w.serve(calls("solo mcp list s >/dev/null 2>&1 & until [ -e server ]; do sleep 0.05; done"), says("ok"))
			cmd := w.command("go")
			wait := w.start(cmd)
			eventually(t, "the hook runs", func() bool { return exists(w.path("hook")) })
			w.check(cmd.Process.Signal(sig))
			if r := wait(); sig != syscall.SIGKILL {
				wantEqual(t, r.status, 128+int(sig))
			}
			eventually(t, "all have gone", func() bool {
				n, err := syscall.Read(int(held.Fd()), make([]byte, 1))
				return n == 0 && err == nil
			})
		})
	}
}
