//go:build unix

// The real binary on a pseudo-terminal, with tmux as the judge of what is on the screen.

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A tmuxPane holds an interactive sh, in which solo is on the PATH.
type tmuxPane struct {
	*world
	socket string
}

func (w *world) tmuxPane(width, height int) *tmuxPane {
	if _, err := exec.LookPath("tmux"); err != nil {
		w.t.Skip("tmux is not installed")
	}
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	w.check(err)
	p := &tmuxPane{w, filepath.Join(dir, "s")}
	w.check(os.Symlink(soloBinary(), filepath.Join(dir, "solo")))
	w.setenv("PS1=sh% ", "SHELL=/bin/sh", "PATH="+dir+":"+w.env.get("PATH"))
	p.tmux("set", "-g", "history-limit", "9000", ";", "set", "-g", "status", "off", ";", "new", "-d", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height), "sh", "-i")
	w.t.Cleanup(func() {
		pid, _ := os.ReadFile(w.path("~/pid"))
		p.tmux("kill-server")
		if n, err := strconv.Atoi(strings.TrimSpace(string(pid))); err == nil {
			eventually(w.t, "solo ends with its terminal", func() bool {
				stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", n))
				return syscall.Kill(n, 0) != nil || strings.Contains(string(stat), ") Z ")
			})
		}
		os.RemoveAll(dir)
	})
	p.tmux("pipe-pane", "cat >>"+shellQuote(w.path("~/bytes")))
	p.await("sh%")
	return p
}

// tmuxREPL starts solo, and waits for its prompt.
func (w *world) tmuxREPL(width, height int, flags string) *tmuxPane {
	p := w.tmuxPane(width, height)
	p.start("solo " + flags)
	p.await("\n>")
	return p
}

// start runs a program, then prints its status and whether it left the terminal as it was.
func (p *tmuxPane) start(command string) {
	p.write("~/program", "echo $$ >~/pid; exec "+command)
	p.write("~/run", `trap : INT; was=$(stty -g); sh ~/program; status=$?; [ "$was" = "$(stty -g)" ] && echo "restored, exit $status"`)
	p.enter("sh ~/run")
}

func (p *tmuxPane) tmux(args ...string) string {
	p.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", p.socket}, args...)...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

func (p *tmuxPane) keys(keys ...string) { p.tmux(append([]string{"send-keys"}, keys...)...) }
func (p *tmuxPane) enter(line string)   { p.keys(line, "Enter") }
func (p *tmuxPane) show(format string) string {
	return strings.TrimSpace(p.tmux("display", "-p", format))
}

// text is the scrollback and the screen, with wrapped lines joined as copying joins them.
func (p *tmuxPane) text() string {
	lines := strings.Split(p.tmux("capture-pane", "-p", "-J", "-S", "-"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"
}

func (p *tmuxPane) until(what string, done func(text string) bool) (text string) {
	p.t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if text = p.text(); done(text) {
			return text
		} else if time.Since(start) > patience {
			p.t.Fatalf("gave up waiting for %q in:\n%s", what, clip(text, 4000))
		}
	}
}

func (p *tmuxPane) await(part string) string {
	p.t.Helper()
	return p.until(part, func(text string) bool { return strings.Contains(text, part) })
}

// idle waits until part is shown and nothing runs.
func (p *tmuxPane) idle(part string) string {
	p.t.Helper()
	return p.until(part, func(text string) bool { return strings.Contains(text, part) && strings.HasSuffix(text, " /help\n") })
}

func (p *tmuxPane) signal(sig syscall.Signal) {
	pid, err := strconv.Atoi(strings.TrimSpace(p.read("~/pid")))
	p.check(err)
	p.check(syscall.Kill(pid, sig))
}

// ended waits for solo's end, checks that every mode is restored, and returns all that was written.
func (p *tmuxPane) ended(status int) (written string) {
	p.t.Helper()
	p.await(fmt.Sprintf("restored, exit %d\n", status))
	eventually(p.t, "tmux has logged it all", func() bool {
		written = p.read("~/bytes")
		return strings.Contains(written, "restored, exit")
	})
	if strings.LastIndex(written, pasteMarksOn) > strings.LastIndex(written, pasteMarksOff) || containsAny(written, "\x1b[?100", "\x1b[>", "\x1b[3J") {
		p.t.Errorf("a mode is left on, or was never to be used: %q", clip(written, 2000))
	}
	wantEqual(p.t, p.show("#{alternate_on}#{cursor_flag}"), "01")
	return written
}

// tmuxGate is a command that waits for the file "go".
const tmuxGate = "until [ -e go ]; do sleep 0.02; done"

func TestTerminalPaste(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{"marked": "-rp", "unmarked": "-r"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			e, text := w.serve(says("got it")), ""
			for i := range 500 {
				text += fmt.Sprintf("\tline %d\r\n", i+1)
			}
			w.write("paste", text)
			p := w.tmuxREPL(80, 24, "")
			p.tmux("load-buffer", "paste", ";", "paste-buffer", flags)
			wantContains(t, p.await("line 500\n"), "↑ ")
			p.keys("BSpace")
			p.keys("!")
			p.await("line 500!")
			wantEqual(t, len(e.requests()), 0)
			p.keys("Enter")
			p.idle("… 480 more lines\n\ngot it")
			wantEqual(t, e.request(1).task(), strings.TrimSuffix(strings.ReplaceAll(text, "\r", ""), "\n")+"!")
		})
	}
}

func TestTerminalWideCharacters(t *testing.T) {
	t.Parallel()
	p := newWorld(t).tmuxREPL(20, 10, "")
	step := func(key, rows, column string) {
		t.Helper()
		p.keys(key)
		p.until(rows+" with the cursor in column "+column, func(text string) bool {
			return strings.Contains(text, rows+"\nm · ") && p.show("#{cursor_x}") == column
		})
	}
	const start = "> abcdefghijklmn"
	step("abcdefghijklmn日本語", start+"日\n  本語", "6")
	step("Left", start+"日\n  本語", "4")
	step("C-k", start+"日\n  本", "4")
	step("BSpace", start+"日", "18")
	step("e\u0301", start+"日e\u0301", "19")
	step("👨\u200d👩\u200d👧x", "x", "5")
	p.keys("BSpace")
	step("BSpace", start+"日e\u0301", "19")
	step("BSpace", start+"日", "18")
}

func TestTerminalNewLinesAndHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("**first**"), says("second"))
	p := w.tmuxREPL(80, 24, "")
	p.keys("a", "M-Enter", "b", "C-j", `c\`, "Enter")
	p.await("  c\n\n")
	p.keys("d\x1b[13;2ue", "Enter")
	p.idle("first")
	wantEqual(t, e.request(1).task(), "a\nb\nc\nd\ne")
	p.enter("/api_key sk-0123456789abcdef")
	p.idle("api_key: ****cdef")
	p.keys("half", "C-j", "done", "C-c", "C-c")
	p.await("Ctrl-D or /quit leaves")
	p.keys("C-d")
	if written := p.ended(0); strings.Contains(written+w.read("~/history.jsonl"), "0123456789") {
		t.Error("the key was shown or kept")
	}

	p.enter("clear; solo")
	p.idle("afresh\n\n> a\nb\nc\nd\ne\n\nfirst\n")
	p.keys("Up", "C-c", "Up", "Enter")
	p.idle("second")
	wantEqual(t, e.request(2).task(), "a\nb\nc\nd\ne")
}

func TestTerminalOnlyAppends(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	command, reply := "echo"+strings.Repeat(" word", 40), ""
	for i := range 200 {
		reply += fmt.Sprintf("<%d>\n", i)
	}
	w.serve(answer{text: reply, calls: calls("echo a line that is wider than twenty; " + tmuxGate).calls}, says("Run `"+command+"`\n```sh\n"+command+"\n```"))
	p := w.tmuxREPL(80, 24, "")
	p.enter("go")
	p.await("\na line that is wider")
	p.keys("a draft that is wider than twenty cells")
	p.await("twenty cells")
	p.tmux("resize-window", "-x", "20")
	p.await("> a draft that is w\n")
	p.tmux("resize-window", "-x", "200")
	p.await("> a draft that is wider than twenty cells\n")
	p.tmux("resize-window", "-x", "40")
	p.await("> a draft that is wider than twenty cel\n")
	w.write("go", "")
	text := p.idle("tokens:")
	wantContains(t, text, reply, "\nRun "+command+"\n```sh\n"+command+"\n```\n")
	for _, once := range []string{"> go\n", "<0>", "<199>", "\na line that", "a draft", "$ echo"} {
		if strings.Count(text, once) != 1 {
			t.Errorf("%q is not there once:\n%s", once, tail(text, 800))
		}
	}
	p.keys("C-c", "C-d")
	if written := p.ended(0); containsAny(written, "\x1b[?1049", "\x1b[2J", "\x1b[H") || strings.LastIndex(written, "<199>") > strings.Index(written, "$ echo") {
		t.Error("the screen was cleared, or history was printed again")
	}
}

func TestTerminalIsRestored(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"inline", "scrollback", "fullscreen"} {
		for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
			t.Run(mode+" "+sig.String(), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.serve(calls("echo sta''rted; " + tmuxGate))
				p := w.tmuxREPL(80, 24, "--tui-mode "+mode)
				p.signal(syscall.SIGINT)
				p.await("Ctrl-D or /quit leaves")
				if sig == syscall.SIGTERM {
					p.enter("go")
					p.await("started")
				}
				p.signal(sig)
				p.ended(128 + int(sig))
				if sig == syscall.SIGTERM {
					wantContains(t, w.read(sessionName), "[exit 130]")
				}
			})
		}
	}
}

func TestTerminalLeavesOnExit(t *testing.T) {
	t.Parallel()
	for _, redirection := range []string{"", ">answers"} {
		w := newWorld(t)
		w.serve()
		p := w.tmuxREPL(80, 24, redirection)
		p.enter("exit")
		p.ended(0)
	}
}

func TestTerminalSuspend(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.tmuxPane(80, 24)
	p.enter("stty -g >before; solo")
	p.idle(">")
	p.keys("draft", "C-z")
	p.await("Stopped")
	p.enter("stty -g >after; fg")
	p.idle("> draft")
	wantEqual(t, w.read("after"), w.read("before"))
	p.keys("C-a", "a ")
	p.await("> a draft")
	p.keys("C-l")
	p.until("the top", func(string) bool { return p.show("#{cursor_y}") == "1" })
}

// TestTerminalChild is run in a pane by the tests below, to do what no input makes solo do.
func TestTerminalChild(t *testing.T) {
	dir, _ := os.Getwd()
	p := &proc{os.Stdin, os.Stdout, os.Stderr, os.Environ(), dir, "solo"}
	switch os.Getenv("TERMINAL_CHILD") {
	case "panic":
		c, _ := newConsole(p, os.Stdin, os.Stdout, "fullscreen", "")
		c.enter()
		(&sitting{console: c, ctx: context.Background()}).launch("an entry, with no agent to take it")
		select {}
	case "ask":
		approve := askOnTerminal(p, newOneShotView(p, newConfig()))
		fmt.Println("ready")
		eventually(t, "keys are typed ahead", func() bool { return exists("go") })
		for i, rule := range []string{"", "ls *", "", ""} {
			v, err := approve(context.Background(), question{Command: "ls\r\x1b[2Krm", Rule: rule})
			fmt.Printf("verdict %d: %v %v\n", i, v, err)
		}
	default:
		t.Skip("only for other tests to run")
	}
}

func (p *tmuxPane) startChild(role, redirection string) {
	self, err := os.Executable()
	p.check(err)
	p.start("env TERMINAL_CHILD=" + role + " " + shellQuote(self) + " -test.run TestTerminalChild " + redirection)
}

func TestTerminalPanic(t *testing.T) {
	t.Parallel()
	p := newWorld(t).tmuxPane(80, 24)
	p.startChild("panic", "")
	p.ended(2)
	p.await("nil pointer")
}

func TestTerminalOneShotApproval(t *testing.T) {
	t.Parallel()
	p := newWorld(t).tmuxPane(80, 50)
	p.startChild("ask", "</dev/null")
	p.await("ready")
	p.enter("y")
	p.await("ready\ny\n")
	p.write("go", "")
	for i, answer := range []string{"a", "use make", "A", "Y", "\x03"} {
		p.until("a question", func(text string) bool { return strings.Count(text, "why not\n?") == i+1 })
		p.enter(answer)
	}
	p.ended(0)
	wantContains(t, p.text(), `ls\r\x1b[2Krm`, "a: always allow ls *\nRun it? [y/N/a]",
		"verdict 0: {false false use make} <nil>", "verdict 1: {true true } <nil>", "verdict 2: {true false } <nil>", "verdict 3: {false false } interrupted")
}

func TestTerminalDumb(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls("seq 20; "+tmuxGate), says("**done**"))
	p := w.tmuxPane(80, 24)
	p.start("env TERM=dumb solo")
	p.await("\n>")
	p.keys("gox")
	p.await("> gox")
	p.keys("BSpace", "Enter")
	p.await("\n20\n")
	p.enter("and this")
	p.await("> and this\n")
	eventually(t, "it is queued", func() bool { return strings.Contains(w.read("~/history.jsonl"), "and this") })
	w.write("go", "")
	p.await("**done**\n\ntokens:")
	p.keys("C-d")
	if written := p.ended(0); containsAny(written, "\x1b", "⠋") {
		t.Errorf("a dumb terminal got %q", written)
	}
	wantContains(t, p.text(), "> go\n\n$ seq 20", "\n1\n2\n")
	wantEqual(t, e.request(2).task(), "and this")
}

func TestTerminalStripsEscapes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(calls(`printf '\033]2;title\007\033[2J10%%\r99%%\n'`), says("\x1b]52;c;aGk=\x07\x1b[5Adone"))
	w.setenv("NO_COLOR=1")
	p := w.tmuxREPL(80, 24, "")
	p.enter("go")
	p.idle("10%\n99%\n\ndone\n")
	p.keys("C-d")
	if written := p.ended(0); containsAny(written, "\x1b]", "\x1b[2J", styleEnd) {
		t.Errorf("an escape or a colour got through: %q", written)
	}
}

func TestTerminalSteering(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls("seq 100; "+tmuxGate), says("steered"), calls("echo sec''ond; sleep 600"), answer{text: "half a rep", hang: true})
	p := w.tmuxREPL(80, 30, "")
	p.enter("go")
	wantContains(t, p.await("\n100\n"), "… 94 earlier lines; Ctrl-O shows all\n95\n", " running ")
	for _, entry := range []string{"/timeout", "use tabs"} {
		p.enter(entry)
		p.await("queued: " + entry)
	}
	w.write("go", "")
	wantContains(t, p.idle("timeout: 120 s"), "100\n\n> use tabs\n\nsteered\n")
	wantEqual(t, e.request(2).last().Content, "use tabs")
	p.keys("C-o")
	p.await("\n1\n2\n3\n")

	p.enter("again")
	p.await("second")
	for _, entry := range []string{"!ls", "unsent", "/key sk-1"} {
		p.enter(entry)
		p.await("queued: " + strings.Replace(entry, "sk-1", "****", 1))
	}
	p.keys("more", "Escape")
	wantContains(t, p.idle("[exit 130]\n\ntokens:"), "not run: !ls\nnot run: /key ****\n")
	p.idle("interrupted\n\n> unsent\n  more\n")
	p.keys("Enter")
	p.await("half a rep")
	p.keys("C-c")
	p.idle("half a rep\ninterrupted\n")
	wantEqual(t, strings.Count(string(e.request(4).body), "unsent"), 1)
}

func TestTerminalIsLent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("edit me", `echo "$(cat "$1") and more" >"$1"`)
	w.setenv("EDITOR=false", "VISUAL=sh 'edit me'")
	p := w.tmuxREPL(80, 24, "")
	p.enter(`!printf 'na''me? '; read n </dev/tty; printf "hi $n"; exit 3`)
	p.await("name?")
	p.enter("you")
	p.idle("name? you\nhi you\n[exit 3]\n")
	p.enter("!echo sle''eping; sleep 600")
	p.await("sleeping")
	p.keys("C-c")
	p.idle("[exit 130]")
	p.enter("!echo wai''ting; " + tmuxGate)
	p.await("waiting")
	p.enter("/timeout")
	p.await("waiting\n/timeout\n")
	w.write("go", "")
	p.idle("timeout: 120 s")
	p.keys("text", "C-g")
	p.idle("> text and more\n")
}

func TestTerminalCompletes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("read"))
	e.change(func() { e.listing = `{"data":[{"id":"maker/alpha"},{"id":"maker/beta"}]}` })
	w.write("my docs/a.txt", "apples")
	w.write("my docs/b (1).txt", "pears")
	w.ok("models")
	p := w.tmuxREPL(80, 24, "")
	for _, step := range [][2]string{{"/the", "> /theme\n  /theme [NAME]  show"}, {"l", "> /theme light\n"}, {"\x15/model bet", "> /model maker/beta\n"},
		{"\x15!cat my\\ docs/b", `> !cat my\ docs/b\ \(1\).txt`}, {"\x15see @m", `> see @my\ docs/`}, {"", "  a.txt  "}, {"a", `@my\ docs/a.txt`}} {
		p.keys(step[0], "Tab")
		p.await(step[1])
	}
	p.keys("Enter")
	p.idle("\nread\n")
	wantContains(t, e.request(1).task(), "apples")
}

func TestTerminalPicksASession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(says("red"), says("green"))
	w.ok("apples")
	w.ok("--new", "pears")
	p := w.tmuxREPL(80, 24, "")
	p.idle("> pears\n\ngreen\n")
	p.keys("/sessions", "Enter", "C-e", "1") // the 1 is typed ahead
	p.await("to stay.\n\n?\n")
	p.enter("2")
	p.idle("> apples\n\nred\n\n> 1\n")
}

func TestTerminalFullscreen(t *testing.T) {
	t.Parallel()
	w, reply := newWorld(t), ""
	for i := range 30 {
		reply += fmt.Sprintf("<%d>\n", i)
	}
	w.serve(says(reply))
	p := w.tmuxREPL(40, 12, "--tui-mode fullscreen")
	p.enter("go")
	p.idle("<29>")
	wantEqual(t, p.show("#{alternate_on}"), "1")
	p.keys("PPage", "PPage", "PPage", "PPage", "PPage")
	p.await("> go\n")
	p.enter("!echo out''side")
	p.await("outside\n\n[Enter goes back]")
	p.keys("Enter")
	p.idle("<29>")
	p.keys("C-d")
	p.ended(0)
	wantEqual(t, strings.Count(p.text(), reply), 1)
}

func TestTerminalShowsOldOutputAndNewQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(calls("seq 50"), says("done"))
	w.ok("go")
	p := w.tmuxREPL(80, 12, "--tui-mode fullscreen")
	p.keys("C-o")
	p.await("\n49\n50\n")
	p.keys("/sessions", "Enter", "PPage", "PPage", "PPage")
	p.await("Resume which?")
}

func TestTerminalOneShot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(says("# Title\n- **item**"))
	p := w.tmuxPane(80, 24)
	p.start("solo go")
	wantContains(t, p.ended(0), "\x1b[1mitem")
	wantEqual(t, strings.Count(p.text(), "Title\n• item\n"), 1)
}

func TestTerminalSignalWhileReadingAPipe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cmd := w.command()
	in, err := cmd.StdinPipe()
	w.check(err)
	wait := w.start(cmd)
	fmt.Fprintln(in, "!touch ready")
	eventually(t, "it has read a line", func() bool { return exists(w.path("ready")) })
	w.check(cmd.Process.Signal(syscall.SIGTERM))
	wantEqual(t, wait().status, 143)
}
