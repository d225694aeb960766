// Each stated limit, just under, just over and ten times over, with solo's
// memory capped: what fits must be done, and what does not must be refused
// before it is read. It moves gigabytes, so only "make soak" runs it.

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// capped runs solo with at most mib of memory; the runtime's own share is about 100.
func (w *world) capped(mib int, stdin io.Reader, args ...string) ran {
	cmd := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d; exec "$0" "$@"`, mib<<10), soloBinary()}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.dir, w.env, stdin
	return w.start(cmd)()
}

// fill writes a file of size bytes: start, then line as often as fits, spaces, and end.
func (w *world) fill(name string, size int, start, line, end string) {
	w.write(name, "")
	f, err := os.Create(w.path(name))
	w.check(err)
	out, room := bufio.NewWriter(f), size-len(start)-len(end)
	out.WriteString(start)
	io.CopyN(out, &repeater{text: line}, int64(room/len(line)*len(line)))
	out.WriteString(strings.Repeat(" ", room%len(line)) + end)
	w.check(errors.Join(out.Flush(), f.Close()))
}

func TestSoakLimits(t *testing.T) {
	if os.Getenv("SOLO_SOAK") == "" {
		t.Skip("SOLO_SOAK is not set")
	}
	words := strings.Repeat("word ", 200)
	text := func(name, start string, args ...string) func(*world, int, int) ran {
		return func(w *world, size, mib int) ran {
			w.fill(name, size, start, words, "\n")
			return w.capped(mib, nil, args...)
		}
	}
	for _, limit := range []struct {
		name      string
		size, mib int
		slack     int // how far the input is from what is counted
		try       func(w *world, size, mib int) ran
	}{
		{"config", maxTextFile, 160, 0, text("~/config.json", "{} //", "go")},
		{"AGENTS.md", maxTextFile, 160, 0, text("AGENTS.md", "", "go")},
		{"skill", maxTextFile, 160, 0, text("~/skills/s/SKILL.md", "---\nname: s\ndescription: d\n---\n", "/skill:s")},
		{"template", maxTextFile, 160, 0, text("~/prompts/t.md", "", "/t")},
		{"ledger field", maxLedgerText, 160, 1, func(w *world, size, mib int) ran {
			w.initRepo()
			w.ok("init")
			return text("d", "", "task", "create", "--title", "t", "--description-file", "d")(w, size, mib)
		}},
		{"piped input", maxMessage, 600, 0, func(w *world, size, mib int) ran {
			return w.capped(mib, io.LimitReader(&repeater{text: words}, int64(size)), "-")
		}},
		{"reply", maxMessage, 600, 1000, func(w *world, size, mib int) ran {
			s := serveFunc(w.t, func(rw http.ResponseWriter, _ *http.Request) {
				piece := sse(`{"choices":[{"delta":{"content":"` + words + `"}}]}`)
				io.CopyN(rw, &repeater{text: piece}, int64(size/len(words)*len(piece)))
				io.WriteString(rw, sse("[DONE]"))
			})
			return w.capped(mib, nil, "--endpoint", s.URL, "--offline", "go")
		}},
		{"MCP message", maxMessage, 700, 1000, func(w *world, size, mib int) ran {
			s := serveFunc(w.t, func(rw http.ResponseWriter, r *http.Request) {
				var call struct {
					ID     json.RawMessage
					Method string
				}
				json.NewDecoder(r.Body).Decode(&call)
				rw.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(rw, `{"jsonrpc":"2.0","id":%s,"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"tools":[{"name":"t"}],"content":[{"type":"text","text":"`, call.ID)
				if call.Method == "tools/call" {
					io.CopyN(rw, &repeater{text: words}, int64(size))
				}
				io.WriteString(rw, `"}]}}`)
			})
			w.write("~/mcp.json", `{"mcpServers":{"s":{"url":"`+s.URL+`"}}}`)
			return w.capped(mib, nil, "mcp", "call", "s", "t")
		}},
		{"session", maxSessionFile, 2600, 1 << 20, func(w *world, size, mib int) ran {
			w.fill(sessionName, min(size, maxSessionFile), `{"solo":{"format":1},"messages":[`, `{"role":"user","content":"`+strings.Repeat(words, 60)+"\"},\n", `{"role":"user","content":"last"}]}`)
			if size > maxSessionFile {
				w.check(os.Truncate(w.path(sessionName), int64(size)))
			}
			return w.capped(mib, nil, "--offline", "go")
		}},
	} {
		for _, size := range []int64{int64(limit.size - limit.slack), int64(limit.size + limit.slack + 1), 10 * int64(limit.size)} {
			t.Run(fmt.Sprint(limit.name, " ", size), func(t *testing.T) {
				w := newWorld(t)
				serveAnything(w)
				r := limit.try(w, int(min(size, math.MaxInt)), limit.mib)
				refused := strings.Contains(r.stderr+head(r.stdout, 1000), byteSize(int64(limit.size)))
				if over := size > int64(limit.size); refused != over || !over && r.status != 0 || strings.Contains(r.stderr, "goroutine ") {
					t.Errorf("exit %d: %s%s", r.status, head(r.stderr, 500), head(r.stdout, 500))
				}
			})
		}
	}
}

// serveAnything is an endpoint that does not keep what it is sent.
func serveAnything(w *world) {
	s := serveFunc(w.t, func(rw http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		io.WriteString(rw, sse(writeChatAnswer(says("ok"), true)...))
	})
	w.setenv("SOLO_ENDPOINT=" + s.URL)
}
