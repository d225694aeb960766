package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// extFirstRequest returns a measure of the time from solo's start to its first request.
func extFirstRequest(w *world) (*endpoint, func() time.Duration) {
	e := w.serveWith(func(*seenRequest) answer { return says("ok") })
	return e, func() time.Duration {
		soloBinary()
		start := time.Now()
		w.ok("--no-session", "go")
		return e.request(-1).at.Sub(start)
	}
}

func BenchmarkExtServers(b *testing.B) {
	w := newWorld(b)
	e, measure := extFirstRequest(w)
	measure()
	var entries []string
	for _, name := range strings.Fields("github playwright filesystem postgres sentry linear context7 chrome-devtools notion slack") {
		entries = append(entries, fmt.Sprintf(`%q: {"command": "npx", "args": ["-y", "%[1]s-mcp"]}`, name))
	}
	w.write("~/mcp.json", `{"mcpServers": {`+strings.Join(entries, ",")+"}}")
	measure()
	with, without := e.request(2).body, e.request(1).body
	wantContains(b, string(with), "chrome-devtools")
	target(b, "bytes that ten MCP servers add to the first request", float64(len(with)-len(without)), 400, "bytes", fmt.Sprintf("%d - %d", len(with), len(without)))
}

func BenchmarkExtSkills(b *testing.B) {
	bare, skilled := newWorld(b), newWorld(b)
	for i := range 50 { // the project's cost more than the user's: their links are checked
		skilled.write(fmt.Sprintf(".agents/skills/skill-%d/SKILL.md", i), fmt.Sprintf("---\nname: skill-%d\ndescription: >\n%s---\n%s", i,
			strings.Repeat("  Use this when the task is of one particular kind.\n", 4), strings.Repeat("One step of the work, with its reasons.\n", 150)))
	}
	_, without := extFirstRequest(bare)
	e, with := extFirstRequest(skilled)
	times := medians(101, with, without)
	wantEqual(b, strings.Count(e.request(-1).messages[0].Content, "/SKILL.md"), 50)
	ratioTarget(b, "time to the first request with 50 skills, against none", times[0], times[1], 1.5)
}
