// solo beside pi and codex, where those are on PATH. They run in a network
// namespace that has only loopback, with whatever calls their makers turned off.

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const contestRounds = 20

// A contestant is an agent, and what was measured of it.
type contestant struct {
	name string
	argv []string
	call func(command string) toolCall

	starts, gaps []time.Duration
	size         int
	peak         float64
}

func BenchmarkRivals(b *testing.B) {
	w := newWorld(b)
	pi, codex := w.proc().lookPath("pi"), w.proc().lookPath("codex")
	if pi == "" && codex == "" {
		fmt.Println("     pi and codex are not on PATH, so they are not compared")
		return
	}
	if !isolated(b) {
		return
	}
	// The npm package's codex is a script that starts this binary; leaving it out favours codex.
	if native, _ := filepath.Glob(filepath.Join(realPath(codex), "../../../codex-*/vendor/*/bin/codex")); len(native) == 1 {
		codex = native[0]
	}
	race := &contest{w: w}
	url := serveFunc(b, race.serve).URL + "/v1"
	w.setenv("SOLO_ENDPOINT="+url, "PI_CODING_AGENT_DIR="+w.path("~/pi"), "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0", "CODEX_HOME="+w.path("~/codex"), "SHELL=/bin/bash")
	w.write("~/pi/models.json", `{"providers":{"local":{"baseUrl":"`+url+`","api":"openai-completions","apiKey":"none","models":[{"id":"m"}]}}}`)
	w.write("~/codex/config.toml", `model = "m"
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false}
model_providers.local = {name = "local", base_url = "`+url+`", wire_api = "responses"}
`)
	bash := func(command string) toolCall { return calls(command).calls[0] }
	all := []*contestant{{name: "solo", argv: []string{soloBinary(), "hi"}, call: bash}}
	if pi != "" {
		all = append(all, &contestant{name: "pi", argv: []string{pi, "--provider", "local", "--model", "m", "-p", "hi"}, call: bash})
	}
	if codex != "" { // with no sandbox and no login shell, like the other two
		all = append(all, &contestant{name: "codex", argv: []string{codex, "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "hi"},
			call: func(command string) toolCall {
				return rawCall("exec_command", `{"cmd":`+string(toJSON(command))+`,"login":false}`)
			}})
	}
	var bare []time.Duration
	for range 7 {
		bare = append(bare, medians(contestRounds, w.timed(w.proc().lookPath("bash"), "-c", "true"))...)
		for _, c := range all {
			os.Remove(w.path(sessionName)) // each begins a conversation
			race.run(c)
		}
	}
	figures := func(c *contestant) [4]float64 {
		return [4]float64{median(c.starts).Seconds() * 1000, (median(c.gaps) - median(bare)).Seconds() * 1000, c.peak, float64(c.size)}
	}
	best := figures(all[1])
	for _, c := range all {
		f := figures(c)
		fmt.Printf("     %-6s first request %7.1f ms, a round's overhead %6.2f ms, peak RSS %5.1f MiB, first body %6.0f bytes\n", c.name, f[0], f[1], f[2], f[3])
		for i := 0; i < len(f) && c != all[0]; i++ {
			best[i] = min(best[i], f[i])
		}
	}
	for i, what := range []string{"time to the first request", "overhead a round", "peak RSS", "first request's body"} {
		target(b, what+" / the better rival's", figures(all[0])[i]/best[i], []float64{0.1, 0.333, 0.2, 0.5}[i], "x", "")
	}
}

// isolated reports whether this process has no network but loopback. If it has
// more, it first runs the benchmark again in one that does not.
func isolated(b *testing.B) bool {
	if os.Getenv("SOLO_ISOLATED") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^"+b.Name()+"$", "-test.benchtime=1x")
		cmd.Env = append(os.Environ(), "SOLO_ISOLATED=1", "SOLO_TEST_BINARY="+soloBinary())
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			b.Error(err)
		}
		return false
	}
	socket, _ := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	defer unix.Close(socket)
	lo, _ := unix.NewIfreq("lo")
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo); err != nil {
		b.Fatal(err)
	}
	return true
}

// A contest is the endpoint, which has one contestant at a time run commands.
type contest struct {
	w *world

	mu    sync.Mutex
	c     *contestant
	pid   int
	round int
	since time.Time // the start, or the last reply
}

func (r *contest) run(c *contestant) {
	cmd := exec.CommandContext(r.w.t.Context(), c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env = r.w.dir, r.w.env
	r.mu.Lock()
	r.c, r.round, r.since = c, 0, time.Now()
	wait := r.w.start(cmd)
	r.pid = cmd.Process.Pid
	r.mu.Unlock()
	if ended := wait(); ended.status != 0 || r.round != contestRounds+1 {
		r.w.t.Fatalf("%s, after %d requests: %v", c.name, r.round, ended)
	}
}

func (r *contest) serve(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	now := time.Now()
	if req.Method != http.MethodPost {
		http.NotFound(w, req)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c, a := r.c, says("done")
	if r.round++; r.round == 1 {
		c.starts, c.size = append(c.starts, now.Sub(r.since)), len(body)
	} else if c.gaps = append(c.gaps, now.Sub(r.since)); !strings.Contains(string(body), fmt.Sprint("ran-", 1000+r.round-1)) {
		r.w.t.Errorf("%s did not run its command: %s", c.name, tail(string(body), 300))
	}
	if r.round <= contestRounds {
		a = answer{calls: []toolCall{withID(fmt.Sprint("call_", r.round), c.call(fmt.Sprintf("echo ran-$((1000+%d))", r.round)))}}
	} else {
		c.peak = peakMiB(r.w.t, r.pid)
	}
	events := scriptedDialectAt(req.URL.Path).write(a, true)
	w.Header().Set("Content-Type", "text/event-stream")
	r.since = time.Now()
	io.WriteString(w, sse(events...))
}
