// The REPL. On a terminal it is a console; on anything else it reads one entry
// a line. Ctrl-C never ends it; SIGTERM and SIGHUP end it at once.

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// A repl is an agent and the person who drives it. A one-shot run is one entry.
type repl struct {
	*agent
	answer string // of the last task
	piped  string // input that goes with the next task

	console *console     // nil off a terminal, and in one-shot runs
	lines   *oneShotView // of a REPL that has no console
}

func runREPL(p *proc, cfg *config) error {
	ctx, stop := untilSignal(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt)
	defer signal.Stop(signals)
	if out, ok := p.stdout.(*os.File); ok && isTerminal(p.stdin) && isTerminal(out) {
		return runOnConsole(ctx, p, cfg, out, signals)
	}
	return runOnLines(ctx, p, cfg)
}

// runOnLines keeps stdout for answers, as a one-shot run does. It fails if the last task did.
func runOnLines(ctx context.Context, p *proc, cfg *config) (err error) {
	r := &repl{lines: newOneShotView(p, cfg)}
	if r.agent, err = newAgent(ctx, p, cfg, r.lines.listen); err != nil {
		return err
	}
	defer func() { r.close(context.Cause(ctx)) }()
	r.approve = askOnTerminal(p, r.lines)
	r.lines.banner(r.banner())
	typed := isTerminal(p.stdin)
	if !typed {
		r.lines.banner(`stdin is not a terminal, so each line is an entry; "solo -" takes it all as one task`)
	}
	var outcome error
	for in := bufio.NewReader(p.stdin); ; {
		if typed {
			fmt.Fprint(p.stderr, "> ")
		}
		entry, err := unlessStopped(ctx, func() (string, error) { return readEntry(in) })
		if err == io.EOF || typed && leaves(entry) {
			return outcome
		} else if err != nil {
			return err
		} else if strings.TrimSpace(entry) == "" {
			continue
		}
		entryCtx, done := untilSignal(ctx, os.Interrupt)
		before, line := r.task.Load(), strings.TrimSpace(entry)
		isTask := line[0] != '!' && r.slashFor(line) == nil // it may fail before its turn begins
		r.answer = ""
		err = r.submit(entryCtx, entry)
		done()
		switch err = cmp.Or(err, r.lines.answer(r.answer)); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errQuit):
			return outcome
		case r.task.Load() == before && !isTask:
		case err == nil || errors.Is(err, errInterrupted):
			outcome = nil
		default:
			outcome = exitStatus(statusFailed)
		}
		if _, ok := errors.AsType[exitStatus](err); ok {
			r.lines.with(func(r *renderer) { r.report(err) })
		}
		p.report(err)
	}
}

// leaves reports whether someone typed what would end a shell.
func leaves(entry string) bool {
	word := strings.ToLower(strings.TrimSpace(entry))
	return word == "exit" || word == "quit"
}

// readEntry reads a line, and those that a trailing backslash joins to it.
func readEntry(in *bufio.Reader) (string, error) {
	var entry, line []byte
	for {
		part, more, err := in.ReadLine()
		if line = append(line, part...); len(entry)+len(line) > maxMessage {
			return "", withHint(overLimit("an entry", maxMessage), "save it in a file, and name the file in the task")
		}
		if more {
			continue
		}
		text, goesOn := strings.CutSuffix(strings.TrimRight(strings.TrimPrefix(string(line), bom), " \t\r"), `\`)
		if strings.Contains(text, "\x00") {
			return "", withHint(errors.New("the input is binary or UTF-16, not UTF-8 text"), "save it as UTF-8")
		}
		if entry, line = append(entry, text...), nil; goesOn {
			entry = append(entry, '\n')
		} else if len(entry) > 0 || err == nil {
			return validText(strings.TrimRight(string(entry), "\n")), nil
		} else {
			return "", err
		}
	}
}

// bang runs the user's own command, without the model.
func (r *repl) bang(ctx context.Context, command string) error {
	if strings.TrimSpace(command) == "" {
		return withHint(usageError("there is no command after the !"), "write one, as in !git status")
	}
	sh := r.runner.shell
	if path := userShell(r.p); path != "" && strings.EqualFold(cmp.Or(r.cfg.shell, "auto"), "auto") {
		sh.path, sh.kind = path, kindOfShell(path)
	}
	var stdin io.Reader = r.p.stdin
	typed := isTerminal(stdin)
	if r.lines != nil && !typed {
		stdin = nil // what follows there is entries
	}
	// A terminal sends Ctrl-C to the command too, which may have its own use for it.
	run, kill := context.WithCancelCause(context.Background())
	defer kill(nil)
	defer context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); cause != errInterrupted || !typed {
			kill(cause)
		}
	})()
	stdout, stderr := r.p.stdout, r.p.stderr
	if r.cfg.json {
		var out strings.Builder
		stdout, stderr = &out, &out
		defer func() { r.answer = r.mask(out.String()) }()
	}
	err := sh.runHere(run, command, stdin, stdout, stderr)
	return cmp.Or(context.Cause(run), err)
}
