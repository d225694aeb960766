// Most tests run the real binary, as a user would, in a world of their own.

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var buildDir string

func TestMain(m *testing.M) {
	// Under nohup or "&" these are ignored, and solo would inherit that. Caught ones it does not.
	for _, sig := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	var err error
	if buildDir, err = os.MkdirTemp("", "solo-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// soloBinary is built once, as a release is. SOLO_TEST_BINARY names one built
// already, for another OS or CPU or with the race detector.
var soloBinary = sync.OnceValue(func() string {
	if path := os.Getenv("SOLO_TEST_BINARY"); path != "" {
		return path
	}
	return buildProgram("solo", ".")
})

func buildProgram(name, source string) string {
	path := filepath.Join(buildDir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building %s: %v\n%s", source, err, out))
	}
	return path
}

// A world is an empty directory, a home, a temp folder and an environment that
// reaches nothing but them. Its endpoint refuses connections until one is served.
type world struct {
	t              testing.TB
	dir, home, tmp string
	env            environ
}

func newWorld(t testing.TB) *world {
	root := realPath(t.TempDir())
	w := &world{t: t, dir: filepath.Join(root, "work"), home: filepath.Join(root, "home"), tmp: filepath.Join(root, "tmp")}
	for _, dir := range []string{w.dir, w.home, w.tmp} {
		w.check(os.Mkdir(dir, 0o700))
	}
	for _, name := range []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec", "ProgramFiles", "GORACE", "G_SLICE"} {
		if value := os.Getenv(name); value != "" {
			w.setenv(name + "=" + value)
		}
	}
	w.setenv("HOME="+w.home, "USERPROFILE="+w.home, "SOLO_HOME="+w.home, "TMPDIR="+w.tmp, "LANG=C.UTF-8",
		"SOLO_ENDPOINT=http://127.0.0.1:1/v1", "SOLO_MODEL=m", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) setenv(pairs ...string) { w.env = w.env.with(pairs...) }

// proc is the world as a part of solo sees it, for tests that call one directly.
func (w *world) proc() *proc {
	return &proc{stdout: new(bytes.Buffer), stderr: new(bytes.Buffer), env: w.env, dir: w.dir, name: "solo"}
}

// path resolves name against the directory, or after "~/" against the home.
func (w *world) path(name string) string { return w.proc().abs(name) }

func (w *world) write(name, text string) {
	w.t.Helper()
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.check(os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	w.check(err)
	return string(data)
}

// git runs git in the directory, or skips the test where there is none.
func (w *world) git(args ...string) string {
	w.t.Helper()
	g := w.proc().git(w.dir)
	if g.path == "" {
		w.t.Skip("git is not installed")
	}
	out, err := g.run(context.Background(), args...)
	w.check(err)
	return out
}

// initRepo makes the directory a repository with one commit, on main.
func (w *world) initRepo() {
	w.t.Helper()
	w.git("init", "-q", "-b", "main")
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "first")
}

// command prepares solo to run in the world; the test's end kills it.
func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), soloBinary(), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, 5*time.Second
	return cmd
}

// A ran is how one run of a program ended.
type ran struct {
	stdout, stderr string
	status         int
}

func (r ran) String() string {
	return fmt.Sprintf("exit %d\nstdout: %s\nstderr: %s", r.status, clip(r.stdout, 4000), clip(r.stderr, 4000))
}

// start starts cmd and returns a function that waits for its end.
func (w *world) start(cmd *exec.Cmd) (wait func() ran) {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	w.check(cmd.Start())
	return func() ran {
		hung := time.AfterFunc(patience, func() { cmd.Process.Kill() })
		cmd.Wait()
		if !hung.Stop() {
			w.t.Errorf("%q hung", cmd.Args)
		}
		return ran{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func (w *world) solo(args ...string) ran {
	w.t.Helper()
	return w.start(w.command(args...))()
}

// pipe runs solo with input on its stdin.
func (w *world) pipe(input string, args ...string) ran {
	w.t.Helper()
	cmd := w.command(args...)
	cmd.Stdin = strings.NewReader(input)
	return w.start(cmd)()
}

// ok runs solo and requires that it succeeds.
func (w *world) ok(args ...string) ran {
	w.t.Helper()
	r := w.solo(args...)
	if r.status != 0 {
		w.t.Fatalf("solo %q: %v", args, r)
	}
	return r
}

// patience only turns a hang into a failure; no test measures speed.
const patience = 2 * time.Minute

// eventually waits until done reports true.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, clip(text, 4000))
		}
	}
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", clip(fmt.Sprintf("%#v", got), 4000), clip(fmt.Sprintf("%#v", want), 4000))
	}
}

// needsPOSIX skips a test whose commands are written for sh.
func needsPOSIX(t testing.TB) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
}
