package main

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func BenchmarkUndo(b *testing.B) {
	const rounds = 40
	w := newWorld(b)
	for i := range 20_000 {
		w.write(fmt.Sprintf("p%d/d%d/f%d.go", i/1000, i/50, i), fmt.Sprintf("package p // %d\n", i))
		w.check(os.Chtimes(w.path(fmt.Sprintf("p%d/d%d/f%d.go", i/1000, i/50, i)), time.Time{}, time.Now().Add(-time.Hour)))
	}
	w.git("config", "--global", "gc.auto", "0")
	w.initRepo()
	p, edits := w.proc(), 0

	snapshots := func(edit bool) func() time.Duration {
		return func() time.Duration {
			if edits++; edit {
				w.write("p0/d0/f0.go", fmt.Sprint(edits))
				w.write(fmt.Sprint("new", edits), "new")
			}
			start := time.Now()
			c, err := openCamera(p, findRepo(w.dir))
			w.check(err)
			defer c.lock.Close()
			_, err = c.take(b.Context(), nil)
			w.check(err)
			return time.Since(start)
		}
	}
	cold := snapshots(false)()
	t := medians(31, w.timed(p.lookPath("git"), "status"), snapshots(false), snapshots(true))
	ratioTarget(b, "warm snapshot of 20,000 files, none changed / git status", t[1], t[0], 2)
	ratioTarget(b, "warm snapshot of 20,000 files, two changed / git status", t[2], t[0], 2)
	fmt.Printf("     the first snapshot took %v\n", cold.Round(time.Millisecond))

	// run returns the time to the first request, and that of a round after the first.
	e := w.serve()
	run := func(rounds int, flags ...string) (first, round time.Duration) {
		for i := range rounds {
			e.then(calls(fmt.Sprint(": ", i)))
		}
		e.then(says("done"))
		start := time.Now()
		w.ok(append(flags, "--no-session", "--offline", "go")...)
		if rounds > 1 {
			round = e.request(-1).at.Sub(e.request(-rounds).at) / time.Duration(rounds-1)
		}
		return e.request(-rounds - 1).at.Sub(start), round
	}
	first := func(flags ...string) func() time.Duration {
		return func() time.Duration { d, _ := run(0, flags...); return d }
	}
	round := func(flags ...string) func() time.Duration {
		return func() time.Duration { _, d := run(rounds, flags...); return d }
	}
	t = append(medians(401, first(), first("--no-undo")), medians(15, round(), round("--no-undo"))...)
	ratioTarget(b, "first request with snapshots / without", t[0], t[1], 1.1)
	ratioTarget(b, "a round with snapshots / without", t[2], t[3], 1.1)
}
