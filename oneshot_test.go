package main

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func TestASilentPipeIsSkippedUnlessAskedFor(t *testing.T) {
	t.Parallel()
	for _, dash := range []bool{false, true} {
		t.Run(map[bool]string{false: "skipped", true: "awaited"}[dash], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			e := w.serve(says("ok"))
			in, producer, err := os.Pipe()
			w.check(err)
			defer in.Close()
			defer producer.Close()
			cmd := w.command("go")
			if cmd.Stdin = in; !dash {
				wantContains(t, w.start(cmd)().stderr, "nothing came on stdin")
				wantEqual(t, e.request(1).task(), "go")
				return
			}
			cmd.Args = append(cmd.Args, "-")
			wait := w.start(cmd)
			time.Sleep(stdinPatience + time.Second)
			io.WriteString(producer, "late")
			producer.Close()
			wait()
			wantEqual(t, e.request(1).task(), "go\n\nlate")
		})
	}
}

func TestPipedInputLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 32 MiB")
	}
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("ok"))
	cmd := w.command("go")
	cmd.Stdin = &repeater{text: strings.Repeat("endless\n", 4096)}
	wantContains(t, w.start(cmd)().String(), "exit 1", "over the limit of 32 MiB", "save it in a file")
	w.pipe(strings.Repeat("x", maxMessage), "--no-session", "-")
	wantEqual(t, len(e.request(1).task()), maxMessage)
}

func TestFirstRequestIsSmall(t *testing.T) {
	w := newWorld(t)
	e := w.serve(says("ok"))
	w.ok("hi")
	if size := len(e.request(1).body); size > 2700 {
		t.Errorf("it is %d bytes", size)
	}
}
