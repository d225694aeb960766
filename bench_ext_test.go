package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// extFirstRequest returns a measure of the time from a fresh start to the first request.
func extFirstRequest(w *world) (*quickModel, func() time.Duration) {
	m, _ := w.quickModel(rounds(0, ""))
	return m, func() time.Duration {
		os.Remove(w.path(sessionName))
		return m.run("hi")
	}
}

func BenchmarkExtServers(b *testing.B) {
	w := newWorld(b)
	m, measure := extFirstRequest(w)
	measure()
	without := m.size
	var entries []string
	for _, name := range strings.Fields("github playwright filesystem postgres sentry linear context7 chrome-devtools notion slack") {
		entries = append(entries, fmt.Sprintf(`%q: {"command": "%[1]s-mcp"}`, name))
	}
	w.write("~/mcp.json", `{"mcpServers": {`+strings.Join(entries, ",")+"}}")
	measure()
	wantContains(b, w.read(sessionName), "chrome-devtools")
	target(b, "bytes that ten MCP servers add to the first request", float64(m.size-without), 400, "bytes", fmt.Sprintf("%d - %d", m.size, without))
}

func BenchmarkExtSkills(b *testing.B) {
	bare, skilled := newWorld(b), newWorld(b)
	for i := range 50 {
		skilled.write(fmt.Sprintf(".agents/skills/skill-%d/SKILL.md", i), fmt.Sprintf("---\nname: skill-%d\ndescription: >\n%s---\n%s", i,
			strings.Repeat("  Use this when the task is of one particular kind.\n", 4), strings.Repeat("One step of the work, with its reasons.\n", 150)))
	}
	_, without := extFirstRequest(bare)
	_, with := extFirstRequest(skilled)
	times := medians(300, with, without)
	wantEqual(b, strings.Count(skilled.read(sessionName), "/SKILL.md"), 50)
	ratioTarget(b, "exec to first request: 50 skills / none", times[0], times[1], 1.5)
}
