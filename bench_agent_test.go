package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// A quickModel is an endpoint that spends as little as it can and keeps track of
// that little, so that what is left is solo's.
type quickModel struct {
	w     *world
	reply func(round int, hasTools bool) answer

	mu       sync.Mutex
	pid      int
	round    int
	first    time.Time // when the first request had arrived whole
	size     int
	answered time.Time
	gaps     []time.Duration // from each reply to the next request
	peak     float64         // MiB, at the last request
}

func (w *world) quickModel(reply func(round int, hasTools bool) answer) (*quickModel, *httptest.Server) {
	m := &quickModel{w: w, reply: reply}
	s := serveFunc(w.t, m.ServeHTTP)
	w.setenv("SOLO_ENDPOINT=" + s.URL + "/v1")
	return m, s
}

func (m *quickModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		io.WriteString(w, `{"data":[{"id":"m"}]}`)
		return
	}
	start := make([]byte, 200)
	n, _ := io.ReadFull(r.Body, start)
	rest, _ := io.Copy(io.Discard, r.Body)
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.round++; m.round == 1 {
		m.first, m.size = now, n+int(rest)
	} else {
		m.gaps = append(m.gaps, now.Sub(m.answered))
	}
	hasTools := strings.Contains(string(start), `"tools"`)
	a := m.reply(m.round, hasTools)
	for i := range a.calls {
		a.calls[i].ID = fmt.Sprint("call_", m.round)
	}
	if a.input = int(rest) / 4; len(a.calls) == 0 && hasTools {
		m.peak = peakMiB(m.w.t, m.pid)
	}
	body := sse(writeChatAnswer(a, true)...)
	m.answered = time.Now()
	io.WriteString(w, body)
}

// run runs solo to its end, and returns the time from exec to the first request.
func (m *quickModel) run(args ...string) time.Duration {
	cmd := exec.Command(soloBinary(), args...)
	cmd.Dir, cmd.Env = m.w.dir, m.w.env
	m.mu.Lock()
	m.round, m.gaps = 0, nil
	start := time.Now()
	m.w.check(cmd.Start())
	m.pid = cmd.Process.Pid
	m.mu.Unlock()
	m.w.check(cmd.Wait())
	return m.first.Sub(start)
}

// rounds runs command n times, each a little different so that it is no repetition.
func rounds(n int, command string) func(int, bool) answer {
	return func(round int, hasTools bool) answer {
		if round > n || !hasTools {
			return says("done")
		}
		return calls(fmt.Sprint(command, " #", round))
	}
}

func BenchmarkStart(b *testing.B) {
	w := newWorld(b)
	w.env = w.env.without("SOLO_MODEL")
	w.write(w.tmp+"/empty.go", "package main\n\nfunc main() {}\n")
	m, _ := w.quickModel(rounds(0, ""))
	times := medians(300, w.timed(buildProgram("empty", w.tmp+"/empty.go")), w.timed(soloBinary(), "--version"), func() time.Duration {
		os.Remove(w.path(sessionName))
		return m.run("hi")
	})
	ratioTarget(b, "solo --version / an empty Go program", times[1], times[0], 1.75)
	ratioTarget(b, "exec to first request / solo --version", times[2], times[1], 3)
	target(b, "first request's body", float64(m.size), 2700, "bytes", "")
	target(b, "peak RSS, one-shot", m.peak, 10, "MiB", "")
}

func BenchmarkRound(b *testing.B) {
	w := newWorld(b)
	m, _ := w.quickModel(rounds(30, "true"))
	bash := w.timed(w.proc().lookPath("bash"), "-c", "true")
	times := medians(20, func() time.Duration { return medians(30, bash)[0] }, func() time.Duration {
		m.run("--new", "go")
		return median(m.gaps)
	})
	ratioTarget(b, "one tool round / bash -c true", times[1], times[0], 2)
}

const fourKB = "printf %04096d 0"

func BenchmarkMemory(b *testing.B) {
	w := newWorld(b)
	m, _ := w.quickModel(rounds(200, fourKB))
	m.run("--new", "go")
	target(b, "peak RSS, 200 rounds of 4 KB", m.peak, 20, "MiB", "")
	m.reply = rounds(1, "yes | head -c 1000000000")
	m.run("--new", "go")
	target(b, "peak RSS, a command printing 1 GB", m.peak, 20, "MiB", "")

	m.reply = rounds(0, "")
	m.run("--new", "hi")
	plain := m.peak
	secure := httptest.NewTLSServer(m)
	defer secure.Close()
	w.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	m.run("--new", "--endpoint", secure.URL, "--ca-file", "ca.pem", "hi")
	target(b, "peak RSS that TLS adds", m.peak-plain, 6, "MiB", "")
}

func BenchmarkLongRun(b *testing.B) {
	w := newWorld(b)
	var summaries int
	m, _ := w.quickModel(func(round int, hasTools bool) answer {
		if !hasTools {
			summaries++
		}
		return rounds(2000, fourKB)(round-summaries, hasTools)
	})
	m.run("--context", "128000", "go")
	target(b, "peak RSS, 2,000 rounds with compaction", m.peak, 25, "MiB", count(summaries, "compaction"))
	ratioTarget(b, "the last 200 rounds / the first 200", median(m.gaps[len(m.gaps)-200:]), median(m.gaps[:200]), 1.3)
}

func BenchmarkResume(b *testing.B) {
	w := newWorld(b)
	m, _ := w.quickModel(rounds(2400, "seq 1000 1679"))
	m.run("go")
	m.reply = rounds(0, "")
	data := []byte(w.read(sessionName))
	times := medians(15, func() time.Duration {
		var whole struct{ Messages []message }
		start := time.Now()
		w.check(json.Unmarshal(data, &whole))
		return time.Since(start)
	}, func() time.Duration { return m.run("go on") })
	ratioTarget(b, fmt.Sprintf("resuming %.0f MB, to its request's end / json.Unmarshal", float64(len(data))/1e6), times[1], times[0], 2)
}
