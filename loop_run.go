// From a call to its result. Every call gets exactly one, whether it ran or not.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// maxModelTimeout is the most time that a model can ask for.
const maxModelTimeout = time.Hour

func (a *agent) run(ctx context.Context, reply *message, call toolCall) *message {
	t := a.task.Load()
	t.strays = 0
	args, refusal := parseCall(reply, call)
	if err := a.mayRun(ctx); err != nil {
		return resultMessage(call, "[Not run: "+err.Error()+".]")
	}
	if t.stopped {
		return resultMessage(call, "[Not run: the command before it timed out.]")
	}
	if refusal == "" {
		args.Command, refusal = a.beforeCommand(ctx, args.Command)
	}
	if refusal == "" {
		refusal = a.admit(ctx, args.Command)
	}
	text := "[Not run: " + refusal + "]"
	if refusal != "" {
		a.emit.notice("not run (%s): %s", a.mask(refusal), a.mask(oneLine(call.command(), 200)))
	} else {
		a.awaitSnapshot(ctx)
		a.family.spend(ctx, spend{Tools: 1})
		output, status := a.execute(ctx, call.ID, args.Command, a.timeLimit(args.Timeout))
		text = output + a.mask(a.denialHint(output)+a.afterCommand(ctx, args.Command, output, status))
		text = fmt.Sprintf("%s[exit %d]", endLine(text), status)
	}
	result := resultMessage(call, a.noteRepeat(call, text))
	result.Solo.Usage = a.family.takeSpent()
	return result
}

// parseCall returns a call's arguments, or what to tell the model instead.
func parseCall(reply *message, call toolCall) (args bashArguments, refusal string) {
	err := json.Unmarshal([]byte(call.Function.Arguments), &args)
	switch {
	case reply.cut:
		refusal = "your reply was cut off at the output limit. Write it again in smaller parts."
	case call.Function.Name != toolName:
		refusal = fmt.Sprintf("there is no tool %q. The only tool is %s.", head(call.Function.Name, 80), toolName)
	case call.garbled:
		refusal = `the call was cut off or its arguments were not valid JSON. Send {"command": "..."} again, in smaller parts if it is long.`
	case err != nil || strings.TrimSpace(args.Command) == "":
		refusal = `the arguments must be {"command": "..."}, with "timeout" in seconds if you need it.`
	case strings.Contains(args.Command, "\x00"):
		refusal = `a command cannot hold a NUL byte. Write one with printf '\0'.`
	case strings.Contains(args.Command, keyMask):
		refusal = keyMask + " only stands for a key that you cannot see, and writing it would destroy the real one. Leave that line as it is."
	}
	return args, refusal
}

// A commandLimit is how long a command may run; 0 is for ever.
type commandLimit struct {
	time.Duration
	pauses bool // while a subagent of the command runs
}

// timeLimit lets the model raise the built-in limit, but not the user's.
func (a *agent) timeLimit(asked json.Number) commandLimit {
	limit := a.cfg.timeout
	if limit < time.Second {
		limit = 0
	}
	want, _ := parseSeconds(asked.String())
	if want == 0 || limit > 0 && want >= limit && a.cfg.from["timeout"] != fromDefault {
		return commandLimit{limit, true}
	}
	return commandLimit{Duration: min(want, max(limit, maxModelTimeout))}
}

// execute runs a command, showing it and its output, and returns that output.
func (a *agent) execute(ctx context.Context, id, command string, limit commandLimit) (output string, status int) {
	a.emit(event{Type: evCommandStart, ID: id, Command: a.mask(command)})
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := a.family.watch(limit, func() { cancel(timedOut(fmt.Sprintf("timed out after %v", limit.Duration))) })
	env := a.commandEnv().with(a.sess.gitInitEnv(ctx, a.p, a.cfg, command)...)
	kept := &capture{limit: a.cfg.maxOutput, dir: a.scratchPath("output"), show: func(text string) {
		a.emit(event{Type: evCommandOutput, ID: id, Text: text})
	}}
	masked := &maskWriter{w: kept, keys: a.secrets()}
	start := time.Now()
	status = a.runner.run(ctx, command, env, masked)
	done()
	masked.flush()
	output, path := kept.close()
	a.emit(event{Type: evCommandEnd, ID: id, Exit: &status, Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Path: path})

	if err := context.Cause(ctx); err != nil && (status == statusTimedOut || status == exitStatusOf(errInterrupted)) {
		output = endLine(output) + "[" + err.Error() + "]"
		a.task.Load().stopped = true
	} else if status != 0 && containsAny(tail(output, 1000), "terminal is required", "/dev/tty", "terminal prompts disabled", "no tty present", "Host key verification failed") {
		a.emit.notice("that command wanted a terminal, for a password perhaps; run it yourself with !%s", a.mask(oneLine(command, 200)))
	}
	return endLine(output), status
}

// commandEnv opens the link and the scratch folder, at the first command.
func (a *agent) commandEnv() environ {
	if a.env == nil {
		c := a.client
		from := a.cfg.caller
		from.Depth, from.Dir = from.Depth+1, cmp.Or(from.Dir, a.p.dir)
		from.Provider, from.Endpoint, from.API, from.Model = c.name, c.Endpoint, c.API, c.Model
		if key := strings.TrimSpace(a.p.env.get("SOLO_API_KEY")); key != "" && digest(key) != from.EnvKey {
			from.EnvKey, from.KeyOrigin = digest(key), c.origin()
		}
		a.env = a.cfg.export(a.p, from).with(linkVariable + "=" + a.link.open())
		c.keys.conceal(a.link.token)
	}
	os.MkdirAll(a.cfg.scratchDir(a.p), 0o700) // a command may have removed it
	return a.env
}
