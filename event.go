// Events are the loop's only output. Plain text, the terminal displays and
// --json all listen to this one stream; its JSON form is a stable interface.

package main

import (
	"fmt"
	"strconv"
)

// The types of event, with the fields that each one sets.
const (
	evTurnStart     = "turn_start"     // Model
	evRequest       = "request"        // a request is on its way
	evReasoning     = "reasoning"      // Text, a piece
	evText          = "text"           // Text, a piece
	evRetry         = "retry"          // Text, Attempt, Seconds; the pieces since the request are void
	evUsage         = "usage"          // the reply is whole: Usage, Total, Context
	evCommandStart  = "command_start"  // ID, Command
	evCommandOutput = "command_output" // ID, Text, a piece
	evCommandEnd    = "command_end"    // ID, Exit, Seconds, and Path if the output was saved
	evUser          = "user"           // Text that was queued has reached the model
	evCompaction    = "compaction"     // Text, and Path of the archive
	evSubagents     = "subagents"      // Running
	evChanges       = "changes"        // Text: the files that the turn changed
	evNotice        = "notice"         // Text
	evInfo          = "info"           // Text: what a slash command prints
	evTurnEnd       = "turn_end"       // Usage of the turn, Total
)

type event struct {
	Type    string      `json:"type"`
	ID      string      `json:"id,omitempty"`
	Model   string      `json:"model,omitempty"`
	Command string      `json:"command,omitempty"`
	Text    string      `json:"text,omitempty"`
	Path    string      `json:"path,omitempty"`
	Exit    *int        `json:"exit,omitempty"`
	Running *int        `json:"running,omitempty"`
	Attempt int         `json:"attempt,omitempty"`
	Seconds float64     `json:"seconds,omitempty"`
	Usage   *usage      `json:"usage,omitempty"`
	Total   *usage      `json:"total,omitempty"` // of the whole session
	Context *contextUse `json:"context,omitempty"`
}

// A contextUse says how full the model's context is, in tokens.
type contextUse struct {
	Used int `json:"used"`
	Size int `json:"size,omitempty"` // 0 if unknown
}

// A listener is called from any goroutine, but with one event at a time. Text
// in events is masked, and may hold escape sequences.
type listener func(event)

func (l listener) notice(format string, args ...any) {
	l(event{Type: evNotice, Text: fmt.Sprintf(format, args...)})
}

func (u usage) String() string {
	text := fmt.Sprintf("%d in", u.Input)
	if u.Cached > 0 {
		text += fmt.Sprintf(" (%d cached)", u.Cached)
	}
	text += fmt.Sprintf(", %d out", u.Output)
	if u.Cost != nil {
		text += ", " + dollars(*u.Cost)
	}
	return text
}

func dollars(amount float64) string {
	digits := 2
	for limit := 1.0; amount > 0 && amount < limit && digits < 8; limit /= 1000 {
		digits += 2
	}
	return "$" + strconv.FormatFloat(amount, 'f', digits, 64)
}
