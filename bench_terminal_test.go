//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A bareTerminal is a pseudo-terminal with nothing behind it, so only solo is timed.
type bareTerminal struct {
	*os.File
	w   *world
	cmd *exec.Cmd
}

func (w *world) bareTerminal() *bareTerminal {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	w.check(err)
	w.check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	w.check(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	w.check(err)
	defer tty.Close()
	t := &bareTerminal{master, w, w.command("--no-session")}
	t.cmd.Stdin, t.cmd.Stdout, t.cmd.Stderr, t.cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	w.check(t.cmd.Start())
	t.time("", "/help")
	return t
}

// time measures from typing input until want is shown.
func (t *bareTerminal) time(input, want string) time.Duration {
	defer time.AfterFunc(patience, func() { t.cmd.Process.Kill() }).Stop()
	start := time.Now()
	go t.WriteString(input)
	for seen, buf := []byte(nil), make([]byte, 64<<10); !bytes.Contains(seen, []byte(want)); {
		n, err := t.Read(buf)
		t.w.check(err)
		seen = append(seen[max(len(seen)-len(want), 0):], buf[:n]...)
	}
	return time.Since(start)
}

func (t *bareTerminal) end() {
	t.cmd.Process.Kill()
	t.cmd.Wait()
	t.Close()
}

// cpu is the time that all of solo's threads have run for.
func (t *bareTerminal) cpu() (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", t.cmd.Process.Pid))
	if len(files) == 0 {
		t.w.t.Fatal("cannot read CPU time from /proc")
	}
	for _, file := range files {
		ns, err := strconv.ParseInt(strings.Fields(t.w.read(file))[0], 10, 64)
		t.w.check(err)
		total += time.Duration(ns)
	}
	return total
}

func BenchmarkTerminalIdle(b *testing.B) {
	t := newWorld(b).bareTerminal()
	defer t.end()
	time.Sleep(time.Second) // the runtime's own threads park
	before := t.cpu()
	time.Sleep(3 * time.Second)
	target(b, "idle prompt: CPU in 3 s", float64(t.cpu()-before)/1e6, 0, "ms", "")
	target(b, "idle prompt: peak RSS", peakMiB(b, t.cmd.Process.Pid), 8, "MiB", "")
}

func BenchmarkTerminalScales(b *testing.B) {
	w := newWorld(b)
	e := w.serve()
	paste := func(start, end string) func(string) time.Duration {
		return func(text string) time.Duration {
			t := w.bareTerminal()
			defer t.end()
			return t.time(start+strings.ReplaceAll(text, "\n", "\r")+"\rTHE END"+end, "THE END")
		}
	}
	reply := func(text string) time.Duration {
		e.then(says(text + "\nTHE END"))
		t := w.bareTerminal()
		defer t.end()
		return t.time("go\r", "THE END")
	}
	const page = "## Heading\nSome **bold** text with `code` and 日本語.\n- an item\n\n```go\n\treturn nil\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n"
	for _, c := range []struct {
		what, unit string
		measure    func(string) time.Duration
	}{
		{"pasting", page, paste(pasteStart, pasteEnd)},
		{"pasting without marks", page, paste("", "")},
		{"rendering a reply", page, reply},
		{"rendering a reply of one line", "words, **bold** and an *open mark ", reply},
	} {
		sized := func(size int) func() time.Duration {
			return func() time.Duration { return c.measure(strings.Repeat(c.unit, size/len(c.unit))) }
		}
		times := medians(7, sized(1e6), sized(1e5))
		ratioTarget(b, c.what+": 1 MB against 100 KB", times[0], times[1], 12)
	}
}
