package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
)

// A repl is an agent and the person who drives it. A one-shot run is one entry.
type repl struct {
	*agent
	answer string // of the last task
	piped  string // input that goes with the next task
}

func runREPL(p *proc, cfg *config) (err error) {
	ctx, stop := untilSignal(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	view := newOneShotView(p, cfg)
	r := &repl{}
	if r.agent, err = newAgent(ctx, p, cfg, view.listen); err != nil {
		return err
	}
	defer func() { r.close(context.Cause(ctx)) }()
	view.banner(r.banner())
	for in := bufio.NewReader(p.stdin); ctx.Err() == nil; {
		line, end := in.ReadString('\n')
		if line = strings.TrimSpace(line); line != "" {
			entry, done := untilSignal(ctx, os.Interrupt)
			r.answer = ""
			err := r.submit(entry, line)
			done()
			if errors.Is(err, errQuit) {
				return nil
			}
			view.answer(r.answer)
			p.report(err)
		}
		if end != nil {
			return nil
		}
	}
	return context.Cause(ctx)
}

// bang runs the user's own command, without the model.
func (r *repl) bang(ctx context.Context, command string) error {
	if r.cfg.json {
		var out strings.Builder
		err := r.runner.shell.runHere(ctx, command, r.p.stdin, &out, &out)
		r.answer = r.mask(out.String())
		return err
	}
	return cmp.Or(r.runner.shell.runHere(ctx, command, io.Reader(r.p.stdin), r.p.stdout, r.p.stderr))
}

// askOnTerminal returns how a one-shot run asks for approval, or nil if there is nobody to ask.
func askOnTerminal(p *proc, view *oneShotView) func(context.Context, question) (verdict, error) {
	return nil
}

func (r *repl) displaySlashes() []slash { return nil }

// keyHelp ends /help.
func (r *repl) keyHelp() string { return "" }
