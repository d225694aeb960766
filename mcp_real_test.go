// Against the real servers and the official conformance suite. .ci/mcp.sh
// installs them, and names their folder in SOLO_TEST_MCP.

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// mcpRealWorld returns a world, and the path of a file in the installed folder.
func mcpRealWorld(t *testing.T) (*world, func(string) mcpValue) {
	dir := os.Getenv("SOLO_TEST_MCP")
	if dir == "" {
		t.Skip("needs the real servers; run .ci/mcp.sh")
	}
	t.Parallel()
	return newWorld(t), func(name string) mcpValue { return mcpValue(filepath.Join(dir, name)) }
}

// mcpRealHTTP starts a server that prints its port, and makes it the world's.
func (w *world) mcpRealHTTP(args ...string) {
	cmd := exec.CommandContext(w.t.Context(), "node", args...)
	cmd.Env = w.env
	out, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	w.t.Cleanup(func() { cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			w.mcpConfigure(mcpEntry{URL: "http://127.0.0.1:" + port + "/mcp"})
			return
		}
	}
	w.t.Fatalf("node %q did not listen", args)
}

// mcpPlay has the model run commands, each followed by what its result must hold.
func (w *world) mcpPlay(steps ...string) *endpoint {
	e := w.serve()
	for i := 0; i < len(steps); i += 2 {
		e.then(calls(steps[i]))
	}
	e.then(says("ok"))
	w.ok("go")
	for i, result := range e.request(-1).results() {
		wantContains(w.t, result, steps[2*i+1])
	}
	return e
}

func TestMCPRealEverything(t *testing.T) {
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			w, path := mcpRealWorld(t)
			program := path("node_modules/.bin/mcp-server-everything")
			if w.mcpConfigure(mcpEntry{Command: string(program)}); transport == "http" {
				w.mcpRealHTTP("--import", string(path("loopback.mjs")), string(program), "streamableHttp")
			}
			e := w.mcpPlay(
				"solo mcp list s", "get-sum(a, b)",
				"solo mcp show s echo", `"inputSchema":{`,
				`echo '{"a":2,"b":40}' | solo mcp call s get-sum -`, "42.\n[exit 0]",
				"solo mcp call s get-sum", "[exit 1]",
				"solo mcp call s toggle-simulated-logging", "Started",
				"solo mcp call s toggle-simulated-logging | cat", "Stopped",
				"solo mcp call s get-tiny-image", "[image/png, attached below]",
				"solo mcp resources s", "demo://resource/dynamic/text/{resourceId}",
				"solo mcp read s demo://resource/dynamic/text/1", "Resource 1",
				"solo mcp read s demo://resource/dynamic/blob/1", "saved as")
			wantContains(t, string(e.request(-1).body), "data:image/png;base64,")
			e.then(says("ok"))
			w.ok("/mcp__s__args-prompt Oslo")
			wantContains(t, e.request(-1).task(), "Oslo")
			wantContains(t, w.ok("mcp", "call", "s", "echo", `{"message":"héllo"}`).stdout, "héllo")
		})
	}
}

func TestMCPRealFilesystem(t *testing.T) {
	w, path := mcpRealWorld(t)
	w.ok("mcp", "add", "s", "--", string(path("node_modules/.bin/mcp-server-filesystem")), ".")
	w.mcpPlay(
		`solo mcp call s write_file '{"path":"a.txt","content":"one\ntwo\n"}'`, "[exit 0]",
		`solo mcp call s read_text_file '{"path":"a.txt"}' | grep -c .`, "2\n[exit 0]",
		`solo mcp call s read_text_file '{"path":"missing.txt"}'`, "[exit 1]")
	wantEqual(t, w.read("a.txt"), "one\ntwo\n")
}

func TestMCPRealNewEra(t *testing.T) {
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			w, path := mcpRealWorld(t)
			if w.mcpConfigure(mcpEntry{Command: "node", Args: []mcpValue{path("modern.mjs")}}); transport == "http" {
				w.mcpRealHTTP("--import", string(path("loopback.mjs")), string(path("modern.mjs")), "http")
			}
			e := w.mcpPlay(
				`solo mcp call s add '{"n":2}'`, "2\n[exit 0]",
				`solo mcp call s add '{"n":40}'`, "42\n[exit 0]",
				"solo mcp show s where", "x-mcp-header",
				`solo mcp call s where '{"region":"Zürich"}'`, "in Zürich\n[exit 0]",
				"solo mcp read s note://first", "a note\n[exit 0]",
				"solo mcp list", mcpNewVersion)
			e.then(says("ok"))
			w.ok("/mcp__s__greet the world")
			wantEqual(t, e.request(-1).task(), "Greet the world")
		})
	}
}

func TestMCPRealConformance(t *testing.T) {
	for scenario, use := range map[string]string{"initialize": "list s", "tools_call": `call s add_numbers '{"a":1,"b":2}'`, "sse-retry": "call s test_reconnection"} {
		t.Run(scenario, func(t *testing.T) {
			w, path := mcpRealWorld(t)
			w.write("client.sh", `"$SOLO" mcp add s "$1" && "$SOLO" mcp `+use)
			cmd := exec.CommandContext(t.Context(), string(path("node_modules/.bin/conformance")), "client", "--command", "sh client.sh", "--scenario", scenario)
			cmd.Dir, cmd.Env = w.dir, w.env.with("SOLO="+soloBinary())
			r := w.start(cmd)()
			if output := r.stdout + r.stderr; r.status != 0 || !strings.Contains(output, "OVERALL: PASSED") || strings.Contains(output, "Passed: 0/") {
				t.Error(r)
			}
		})
	}
}
