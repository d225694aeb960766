// A worker as a process: "solo work --json ID", whose input is a pipe from the
// crew. When that closes, because the crew was stopped or killed, it hands off.

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

const workerVariable = "SOLO_CREW"

// delegate is attempt, in another process.
func (c *crew) delegate(ctx context.Context, id taskID) workOutcome {
	outcome, begun := workOutcome{Task: id}, time.Now()
	var stderr strings.Builder
	cmd := exec.Command(c.p.executable(), slices.Concat([]string{"work"}, c.args, []string{"--wait=false", "--json", id.String()})...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.p.dir, c.p.env.with(workerVariable+"=1"), &stderr
	leash, err := cmd.StdinPipe()
	stdout, pipeErr := cmd.StdoutPipe()
	if err = cmp.Or(err, pipeErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return outcome.because(workFatal, err)
	}
	defer context.AfterFunc(ctx, func() { leash.Close() })()
	for lines := bufio.NewReader(stdout); err == nil; {
		var text []byte
		var line workLine
		if text, err = lines.ReadBytes('\n'); json.Unmarshal(text, &line) != nil || line.Task != id {
			continue
		}
		switch {
		case line.Outcome != nil:
			outcome = *line.Outcome
			continue
		case line.Type == evTaskStart:
			outcome.Title = line.Text
		case line.Total != nil:
			outcome.Usage = *line.Total
		}
		c.view.listener(id)(line.event)
	}
	if err = cmd.Wait(); outcome.Result != "" {
		return outcome
	}
	outcome.Seconds = time.Since(begun).Seconds()
	return outcome.because(workDied, fmt.Errorf("its process ended (%v) %s", err, oneLine(stderr.String(), 300)))
}

// obeyCrew returns a context that also ends when the crew lets go.
func obeyCrew(ctx context.Context, p *proc) context.Context {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // with the crew gone, a write must fail rather than kill
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		io.Copy(io.Discard, p.stdin)
		cancel(errInterrupted)
	}()
	return ctx
}
