// One task, then exit. Stdout holds the final answer and nothing else, or with
// --json only events; everything else goes to stderr.

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
)

// stdinPatience is how long a silent pipe is waited for. One that never closes
// looks just like a slow producer, so there is one rule, and "-" to override it.
const stdinPatience = 3 * time.Second

func runOneShot(p *proc, cfg *config, task string, waitStdin bool) error {
	ctx, stop := untilStopped()
	defer stop()
	cfg.quiet = cfg.quiet || cfg.caller.Depth > 0
	r := &repl{}
	var err error
	if !strings.HasPrefix(task, "!") { // such a command reads stdin itself
		if r.piped, err = readPiped(ctx, p, cfg, waitStdin); err == nil && task == "" && r.piped == "" {
			err = withHint(usageError("there is no task"), "give one as an argument, or on stdin with -")
		}
	}
	if err != nil {
		return failEarly(p, cfg.json, err)
	}

	view := newOneShotView(p, cfg)
	listen := view.listen
	if cfg.json {
		listen = jsonListener(p.stdout)
	}
	if r.agent, err = newAgent(ctx, p, cfg, listen); err != nil {
		return failEarly(p, cfg.json, err)
	}
	r.approve = askOnTerminal(p, view)
	if !cfg.json && !strings.HasPrefix(task, "!") && r.slashFor(task) == nil {
		view.banner(r.banner())
	}
	if err = r.submit(ctx, task); errors.Is(err, errQuit) {
		err = nil
	}
	if cfg.json {
		r.finishJSON(err)
	} else {
		err = cmp.Or(err, view.answer(r.answer))
	}
	r.close(context.Cause(ctx))
	return err
}

// readPiped returns what is piped or redirected to solo, to go with the task.
func readPiped(ctx context.Context, p *proc, cfg *config, wait bool) (string, error) {
	info, err := p.stdin.Stat()
	if !wait && (cfg.noStdin || cfg.caller.Depth > 0 || err != nil || info.Mode()&os.ModeCharDevice != 0) {
		return "", nil
	}
	var data []byte
	started, done := make(chan struct{}), make(chan error, 1)
	go func() {
		in := bufio.NewReader(p.stdin)
		in.Peek(1)
		close(started)
		var err error
		data, err = readAll(in, maxMessage, "the piped input")
		done <- err
	}()
	var silent <-chan time.Time
	if !wait {
		silent = time.After(stdinPatience)
	}
	slow := time.After(2 * stdinPatience)
	for {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-started:
			started, silent = nil, nil
		case <-silent:
			cfg.notices = append(cfg.notices, "nothing came on stdin for 3 s, so it is left out; give - to wait for it, or --no-stdin")
			return "", nil
		case <-slow:
			if !wait {
				p.warn("waiting for stdin to end; --no-stdin leaves it unread")
			}
		case err := <-done:
			if err != nil {
				return "", withHint(err, "save it in a file, and name the file in the task")
			}
			if isBinary(string(data[:min(len(data), 8<<10)])) {
				return "", withHint(errors.New("the piped input is binary or UTF-16, not UTF-8 text"), "save it in a file, and name the file in the task")
			}
			return strings.TrimRight(strings.TrimPrefix(string(data), bom), " \t\r\n"), nil
		}
	}
}

func jsonListener(w io.Writer) listener {
	return func(e event) { w.Write(append(toJSON(e), '\n')) }
}

// A result is the last line of --json, however the run went.
type result struct {
	Type    string   `json:"type"`
	OK      bool     `json:"ok"`
	Text    string   `json:"text"`
	Usage   usage    `json:"usage"`
	Cost    *float64 `json:"cost"`
	Session string   `json:"session"`
	Exit    int      `json:"exit"`
	Error   string   `json:"error,omitempty"`
	Hint    string   `json:"hint,omitempty"`
}

func (r result) write(w io.Writer, err error) {
	r.Type, r.OK, r.Exit, r.Cost = "result", err == nil, exitStatusOf(err), r.Usage.Cost
	if err != nil {
		r.Error, r.Hint = err.Error(), hintOf(err)
	}
	w.Write(append(toJSON(r), '\n'))
}

// finishJSON writes the result, after which no event is written.
func (r *repl) finishJSON(err error) {
	r.silence()
	result{Text: r.answer, Usage: r.task.Load().usage(), Session: r.sess.path}.write(r.p.stdout, err)
}

// failEarly is for an error before there is an agent: --json still gets its result.
func failEarly(p *proc, asJSON bool, err error) error {
	if asJSON {
		result{}.write(p.stdout, err)
	}
	return err
}
