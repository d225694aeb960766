// From events to styled text, for every display and for one-shot runs. The text
// only ever grows, and its only escape sequences are the theme's.

package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

const (
	foldedLines = 6  // of a long output
	echoedLines = 20 // of a long entry
	liveBytes   = 8 << 10
)

type renderer struct {
	theme theme
	width int
	roomy bool // set blocks apart with blank lines
	folds bool // hold a command's output until it ends; live shows it meanwhile

	out      []byte
	whole    int // how much of out is whole lines
	newlines int // at the end of all that was written
	started  bool

	kind    string // of the event that is being continued
	strip   stripper
	md      markdown
	output  []byte // of the last command, if it folds
	path    string // where all of that is
	running bool
}

func (r *renderer) event(e event) {
	switch e.Type {
	case evReasoning, evText:
		text := r.piece(e)
		if r.md.theme, r.md.width = &r.theme, r.width; r.theme.name == "" { // with no styles, the marks must stay
			r.write(text)
		} else if e.Type == evText {
			r.write(r.md.feed(text))
		} else {
			r.write(r.md.feedPlain(text, r.theme.reasoning))
		}
	case evRequest, evUsage:
		r.end()
	case evRetry:
		r.line(r.theme.warning, fmt.Sprintf("solo: %s; trying again in %.1f s", e.Text, e.Seconds))
	case evCommandStart:
		r.gap()
		r.line(r.theme.command, "$ "+visible(e.Command))
		r.output, r.path, r.running = nil, "", true
	case evCommandOutput:
		if text := r.piece(e); r.folds {
			r.output = append(r.output, text...)
		} else {
			r.write(text)
		}
	case evCommandEnd:
		r.path, r.running = e.Path, false
		r.end()
		r.write(r.folded())
		if *e.Exit != 0 {
			r.line(r.theme.error, fmt.Sprintf("[exit %d]", *e.Exit))
		}
	case evUser:
		r.entry(typedPart(e.Text))
	case evNotice, evCompaction:
		r.line(r.theme.warning, "solo: "+e.Text)
	case evChanges:
		r.gap()
		r.line(r.theme.muted, e.Text)
	case evInfo:
		r.end()
		r.write(r.colourDiff(endLine(plain(e.Text)), 0))
	case evTurnEnd:
		if r.end(); e.Usage.Requests > 0 {
			r.gap()
			r.line(r.theme.muted, "tokens: "+e.Usage.String())
		}
	}
}

// piece returns the text of an event that may continue the one before it.
func (r *renderer) piece(e event) string {
	if e.Type != r.kind {
		if r.end(); e.Type != evCommandOutput {
			if r.gap(); r.roomy {
				if e.Text = strings.TrimLeft(e.Text, "\n"); e.Text == "" {
					return ""
				}
			}
		}
		r.kind = e.Type
	}
	return r.strip.strip(e.Text)
}

func (r *renderer) write(text string) {
	if text == "" {
		return
	}
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		r.whole = len(r.out) + i + 1
	}
	body := strings.TrimRight(text, "\n")
	if body != "" {
		r.newlines = 0
	}
	r.out, r.started, r.newlines = append(r.out, text...), true, r.newlines+len(text)-len(body)
}

// end finishes what is being continued, and its line.
func (r *renderer) end() {
	if r.write(r.md.finish()); r.started && r.newlines == 0 {
		r.write("\n")
	}
	r.kind, r.strip, r.md = "", stripper{}, markdown{}
}

func (r *renderer) gap() {
	if r.end(); r.roomy && r.newlines == 1 {
		r.write("\n")
	}
}

func (r *renderer) line(style textStyle, text string) {
	r.end()
	r.write(style.paint(endLine(plain(text))))
}

// entry shows what the user entered.
func (r *renderer) entry(text string) {
	r.gap()
	text = strings.TrimRight(draft{text: text}.concealed().text, "\n")
	lines := strings.SplitN(text, "\n", echoedLines+1)
	if len(lines) > echoedLines {
		lines[echoedLines] = "… " + count(strings.Count(lines[echoedLines], "\n")+1, "more line")
	}
	r.write(r.theme.prompt.paint("> ") + r.theme.command.paint(visible(clip(strings.Join(lines, "\n"), liveBytes))) + "\n")
}

// typedPart is a user's message without the files that were attached to it.
func typedPart(content string) string {
	typed, _, _ := strings.Cut(content, "\n\n<file path=\"")
	return typed
}

// report shows how an entry failed.
func (r *renderer) report(err error) {
	if status, ok := errors.AsType[exitStatus](err); ok {
		r.line(r.theme.error, fmt.Sprintf("[exit %d]", int(status)))
	} else if errors.Is(err, errInterrupted) {
		r.line(r.theme.warning, "interrupted")
	} else if err != nil {
		if r.line(r.theme.error, "solo: "+err.Error()); hintOf(err) != "" {
			r.line(r.theme.muted, "solo: hint: "+hintOf(err))
		}
	}
}

// folded is the end of the last command's output, under a count of the rest.
func (r *renderer) folded() string {
	text := endLine(string(r.output))
	start := len(text)
	for n := 0; n < foldedLines && start > 0; n++ {
		start = strings.LastIndexByte(text[:start-1], '\n') + 1
	}
	hidden := strings.Count(text[:start], "\n")
	if hidden == 1 { // the count would take its place
		start = 0
	}
	what := count(hidden, "earlier line")
	if most := 2 * foldedLines * r.width; len(text)-start > most {
		start = len(text) - len(tail(text, most))
		what = byteSize(int64(start)) + " earlier"
	}
	if start == 0 {
		return r.colourDiff(text, 0)
	}
	return r.theme.muted.paint("… "+what+"; Ctrl-O shows all\n") + r.colourDiff(text, start)
}

// unfold writes the last command's output whole, and reports whether there is any.
func (r *renderer) unfold() bool {
	if len(r.output) == 0 {
		return false
	}
	if r.kind == evText { // in mid-reply, whose open code block must survive
		fence, diff := r.md.fence, r.md.diff
		defer func() { r.kind, r.md.fence, r.md.diff = evText, fence, diff }()
	}
	r.gap()
	if r.write(r.colourDiff(endLine(string(r.output)), 0)); r.path != "" {
		r.line(r.theme.muted, "saved in "+r.path)
	}
	return true
}

// colourDiff returns text from start on, in colour if the whole is a diff.
func (r *renderer) colourDiff(text string, start int) string {
	if !strings.Contains(text, "\n@@ ") && !strings.HasPrefix(text, "@@ ") {
		return text[start:]
	}
	var out strings.Builder
	for line := range strings.Lines(text[start:]) {
		out.WriteString(r.theme.diffStyle(line).paint(line))
	}
	return out.String()
}

// take returns the text that has not been taken, or only its whole lines.
func (r *renderer) take(wholeLines bool) string {
	n := len(r.out)
	if wholeLines {
		n = r.whole
	}
	text := string(r.out[:n])
	if r.out, r.whole = r.out[n:], 0; len(r.out) == 0 {
		r.out = nil
	}
	return text
}

// live returns the lines that are still changing, or the end of them.
func (r *renderer) live() []string {
	open := r.out[r.whole:]
	if over := len(open) - liveBytes; over > 0 { // cut in steps, so that the rows hold still
		open = open[over/1024*1024:]
		open = open[bytes.IndexAny(open[:1024], " m")+1:] // and not inside a style
	}
	text := strings.ToValidUTF8(string(open), "") + r.md.waiting()
	if r.running {
		text += r.folded()
	}
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
