// The status line, which follows the events.

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const spinnerStep = 100 * time.Millisecond

// A statusLine says what the agent is doing, and what it has used.
type statusLine struct {
	activity  string // "" when idle
	since     time.Time
	model     string
	context   contextUse
	cost      *float64
	subagents int
}

func (s *statusLine) note(e event) {
	if e.Context != nil {
		s.context = *e.Context
	}
	if e.Total != nil {
		s.cost = e.Total.Cost
	}
	switch e.Type {
	case evSubagents:
		s.subagents = *e.Running
	case evTurnStart:
		s.model = e.Model
	case evRequest:
		s.activity = "waiting"
	case evReasoning:
		s.activity = "thinking"
	case evText:
		s.activity = "writing"
	case evRetry:
		s.activity = "retrying"
	case evCommandStart:
		s.activity = "running"
	}
}

// text drops the parts that matter least until the rest fit in width.
func (s *statusLine) text(t *theme, width int, asking bool) string {
	var lead, subagents, used, cost string
	keys := "/help"
	if elapsed := time.Since(s.since); asking {
		lead, keys = t.warning.paint("waiting for you"), "Esc interrupts"
	} else if s.activity != "" {
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		lead = t.prompt.paint(string(spinner[int(elapsed/spinnerStep)%len(spinner)])) + fmt.Sprintf(" %s %v", s.activity, elapsed.Truncate(time.Second))
		keys = "Esc interrupts"
	}
	if s.subagents > 0 {
		subagents = count(s.subagents, "subagent")
	}
	if c := s.context; c.Size > 0 {
		used = fmt.Sprintf("%.0f%% of %s", 100*float64(c.Used)/float64(c.Size), shortCount(c.Size))
	} else if c.Used > 0 {
		used = shortCount(c.Used) + " tokens"
	}
	if s.cost != nil && *s.cost > 0 {
		cost = dollars(*s.cost)
	}
	var line string
	parts := []string{subagents, glyphs(oneLine(s.model, 60)), used, cost, keys}
	for _, least := range []int{4, 1, 3, 2, 0} {
		line = strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " · ")
		if lead != "" && line != "" {
			line = " · " + line
		}
		if line = lead + t.muted.paint(line); cellWidth(line) <= width {
			break
		}
		parts[least] = ""
	}
	return line
}

func shortCount(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.3gM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1000)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", float64(n)/1000)
	}
	return fmt.Sprint(n)
}
