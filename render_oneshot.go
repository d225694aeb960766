// Events for one-shot runs, and for a REPL on pipes. The answer is shown once:
// as it streams if both outputs are the terminal, else on stdout at the end.

package main

import (
	"io"
	"strings"
	"sync"
)

type oneShotView struct {
	p         *proc
	out       io.Writer // for all but the answer
	streaming bool
	subagent  bool

	mu      sync.Mutex // a question holds it, so that nothing is written across one
	render  renderer
	pending strings.Builder // text that may turn out to be the answer
}

func newOneShotView(p *proc, cfg *config) *oneShotView {
	v := &oneShotView{p: p, out: p.stderr, subagent: cfg.caller.Depth > 0}
	if cfg.quiet {
		v.out = io.Discard
	} else if isTerminal(p.stderr) {
		v.streaming, v.render.roomy = isTerminal(p.stdout), true
		v.render.width, _ = terminalSize(p.stderr)
		v.render.start(p, p.stderr, cfg.theme)
	}
	return v
}

// start chooses the theme, if out is to have colour.
func (r *renderer) start(p *proc, out io.Writer, name string) {
	if p.colours(out) {
		var err error
		r.theme, err = loadTheme(p, name)
		r.report(err)
	}
}

func (v *oneShotView) listen(e event) {
	v.with(func(r *renderer) {
		switch {
		case e.Type == evInfo:
			io.WriteString(v.p.stdout, plain(e.Text))
			return
		case e.Type == evNotice && v.out == io.Discard && !v.subagent: // -q does not hide that something was lost
			v.p.warn("%s", e.Text)
			return
		case e.Type == evText && !v.streaming:
			v.pending.WriteString(e.Text)
			return
		case e.Type == evRetry, e.Type == evTurnEnd:
			v.pending.Reset()
		case e.Type == evRequest, e.Type == evCommandStart && !strings.HasPrefix(e.ID, "check-"):
			v.flush()
		}
		r.event(e)
	})
}

// with writes whatever f renders.
func (v *oneShotView) with(f func(*renderer)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f(&v.render)
	if text := v.render.take(false); text != "" {
		io.WriteString(v.out, text)
	}
}

// flush shows text that more work has followed, so that it was no answer.
func (v *oneShotView) flush() {
	if v.pending.Len() > 0 {
		v.render.event(event{Type: evText, Text: v.pending.String()})
		v.pending.Reset()
	}
	v.render.end()
}

// line writes text on a line of its own, in style if there is colour.
func (v *oneShotView) line(style textStyle, text string) {
	v.with(func(r *renderer) {
		if r.theme.name == "" {
			style = ""
		}
		r.line(style, text)
	})
}

func (v *oneShotView) banner(text string) { v.line(v.render.theme.muted, text) }

func (v *oneShotView) answer(text string) error {
	if v.streaming {
		return nil
	}
	_, err := io.WriteString(v.p.stdout, endLine(plain(text)))
	return err
}
