//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestTerminalApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serveWith(func(r *seenRequest) answer {
		if r.last().Content != "go" {
			return calls("touch second")
		}
		eventually(t, "keys are typed ahead", func() bool { return exists(w.path("go")) })
		return calls("touch first")
	})
	p := w.tmuxREPL(80, 40, "--confirm")
	p.enter("go")
	p.await(" waiting ")
	p.enter("y")
	p.await("queued: y")
	p.keys("y")
	w.write("go", "")
	p.await("touch first\n")
	p.await("why not\n\nqueued: y\n?\n")
	p.enter("not that")
	p.until("another question", func(text string) bool { return strings.Count(text, "why not\n") == 2 })
	p.keys("Escape")
	p.idle("interrupted\n\n> y\n")
	wantContains(t, e.request(2).results()[0], "not that")
	wantEqual(t, exists(w.path("first")) || exists(w.path("second")), false)
}
