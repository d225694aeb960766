// Events as plain lines, for one-shot runs. The answer is shown once: as it
// streams if both outputs are the terminal, else on stdout at the end.

package main

import (
	"fmt"
	"io"
	"strings"
)

type oneShotView struct {
	p         *proc
	out       io.Writer // for all but the answer
	streaming bool
	colour    bool

	strip   stripper
	kind    string // of the event that last wrote
	midLine bool
	pending strings.Builder // text that may turn out to be the answer
}

func newOneShotView(p *proc, cfg *config) *oneShotView {
	v := &oneShotView{p: p, out: p.stderr, colour: p.colours(p.stderr), streaming: !cfg.quiet && isTerminal(p.stdout) && isTerminal(p.stderr)}
	if cfg.quiet {
		v.out = io.Discard
	}
	return v
}

func (v *oneShotView) listen(e event) {
	switch e.Type {
	case evRequest:
		v.flush()
	case evReasoning:
		v.write(e.Type, "2;3", e.Text)
	case evText:
		if v.streaming {
			v.write(e.Type, "", e.Text)
		} else {
			v.pending.WriteString(e.Text)
		}
	case evRetry:
		v.pending.Reset()
		v.line("33", fmt.Sprintf("solo: %s; trying again in %.1f s", e.Text, e.Seconds))
	case evCommandStart:
		if !strings.HasPrefix(e.ID, "check-") {
			v.flush()
		}
		v.line("1", "$ "+visible(e.Command))
	case evCommandOutput:
		v.write(e.Type, "", e.Text)
	case evCommandEnd:
		if *e.Exit != 0 {
			v.line("31", fmt.Sprintf("[exit %d]", *e.Exit))
		}
	case evNotice, evCompaction:
		v.line("33", "solo: "+e.Text)
	case evChanges:
		v.line("2", e.Text)
	case evInfo:
		io.WriteString(v.p.stdout, plain(e.Text))
	case evTurnEnd:
		v.pending.Reset()
		if v.write("", "", ""); e.Usage.Requests > 0 {
			v.line("2", "tokens: "+e.Usage.String())
		}
	}
}

// flush shows text that more work has followed, so that it was no answer.
func (v *oneShotView) flush() {
	v.write(evText, "", v.pending.String())
	v.write("", "", "")
	v.pending.Reset()
}

func (v *oneShotView) line(style, text string) {
	v.write("", "", "")
	v.write("line", style, endLine(text))
}

// write continues the last piece if it is of the same kind, and else starts a line.
func (v *oneShotView) write(kind, style, text string) {
	if kind != v.kind {
		if v.midLine {
			io.WriteString(v.out, "\n")
		}
		v.kind, v.strip, v.midLine = kind, stripper{}, false
	}
	if text = v.strip.strip(text); text == "" {
		return
	}
	v.midLine = !strings.HasSuffix(text, "\n")
	if v.colour && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	io.WriteString(v.out, text)
}

func (v *oneShotView) banner(text string) { v.line("2", text) }

func (v *oneShotView) answer(text string) error {
	if v.streaming {
		return nil
	}
	_, err := io.WriteString(v.p.stdout, endLine(plain(text)))
	return err
}
