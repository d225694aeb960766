// Hooks are the user's programs, each given one JSON event on stdin. Each has a
// time limit and dies with solo. Whatever goes wrong with a before_command hook,
// even in its config, refuses the command: a broken guard must not be an open one.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	hookBeforeCommand = "before_command"
	hookAfterCommand  = "after_command"
	hookBeforeTurn    = "before_turn"
	hookAfterTurn     = "after_turn"

	hookTimeLimit = 30 * time.Second
	maxHookOutput = 1 << 20
	maxHookRounds = 5 // how often after_turn may send the model back in one turn

	// hookVariable is set for a hook. A solo that one starts runs none, or it would never end.
	hookVariable = "SOLO_HOOK"
)

type hook struct {
	event, command, dir string
	limit               time.Duration
	err                 error // in its config
}

// A hookEvent is what a hook reads. Its JSON form is a stable interface.
type hookEvent struct {
	Event    string  `json:"event"`
	Dir      string  `json:"dir"`
	Session  string  `json:"session"`
	Subagent bool    `json:"subagent"`
	Command  string  `json:"command,omitempty"`
	Output   *string `json:"output,omitempty"`
	Exit     *int    `json:"exit,omitempty"`
	Task     string  `json:"task,omitempty"`
	Answer   *string `json:"answer,omitempty"`
	Round    int     `json:"round,omitempty"`
}

// A hookOutcome is what all the hooks of an event made of it.
type hookOutcome struct {
	Command string `json:"command"` // to run
	Text    string `json:"text"`    // for the model: a refusal, more context or more work
}

// loadHooks returns the user's hooks, then the trusted project's, which run in its folder.
func loadHooks(p *proc, cfg *config, warn func(error)) (hooks []hook) {
	if p.env.get(hookVariable) != "" {
		return nil
	}
	events := []string{hookBeforeCommand, hookAfterCommand, hookBeforeTurn, hookAfterTurn}
	for _, group := range cfg.hooks {
		dir := cfg.project
		if group.file.path == p.configPath("config.json") {
			dir = p.dir
		}
		for key, field := range group.fields() {
			event := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
			if !slices.Contains(events, event) {
				warn(field.errorf("ignoring the unknown hook %q; the hooks are %s", key, strings.Join(events, ", ")))
				continue
			}
			var entries []json.RawMessage
			if json.Unmarshal(field.raw, &entries) != nil {
				entries = []json.RawMessage{field.raw}
			}
			for _, entry := range entries {
				h := hook{event: event, dir: dir, limit: hookTimeLimit}
				if !h.decode(entry) {
					h.err = field.errorf(`a hook is a command in quotes, or {"command": "...", "timeout": SECONDS}`)
				}
				hooks = append(hooks, h)
			}
		}
	}
	return hooks
}

func (h *hook) decode(raw json.RawMessage) (ok bool) {
	var entry struct {
		Command string
		Timeout json.RawMessage
	}
	if json.Unmarshal(raw, &entry.Command) != nil && decodeStrictly(raw, &entry) != nil {
		return false
	}
	if present(entry.Timeout) {
		h.limit, _ = parseSeconds(strings.TrimSpace(jsonText(entry.Timeout)))
	}
	h.command = strings.TrimSpace(entry.Command)
	return h.command != "" && h.limit > 0
}

// runHooks runs an event's hooks in order. Each sees the command as the last left it.
func runHooks(ctx context.Context, r *runner, hooks []hook, e hookEvent, warn func(error)) hookOutcome {
	var texts []string
	for _, h := range hooks {
		if h.event != e.Event {
			continue
		}
		output, err := h.run(ctx, r, e)
		text := output
		switch e.Event {
		case hookBeforeCommand:
			var answer struct{ Command, Refuse string }
			if err = cmp.Or(err, h.answer(output, &answer)); err != nil {
				return hookOutcome{Text: err.Error()}
			}
			if answer.Refuse != "" {
				return hookOutcome{Text: "a hook refused it: " + answer.Refuse}
			}
			e.Command, text = cmp.Or(answer.Command, e.Command), ""
		case hookAfterTurn:
			var answer struct{ Continue string }
			if err == nil {
				err = h.answer(output, &answer)
			}
			text = answer.Continue
		}
		if err != nil && ctx.Err() == nil {
			warn(err)
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return hookOutcome{e.Command, strings.Join(texts, "\n")}
}

// answer decodes output that is JSON. Other output is only a program's chatter.
func (h hook) answer(output string, v any) error {
	for rest := output; rest != ""; _, rest, _ = strings.Cut(rest, "\n") {
		if rest = strings.TrimSpace(rest); !strings.HasPrefix(rest, "{") {
			continue
		}
		if err := decodeStrictly([]byte(rest), v); err != nil {
			return h.errorf("gave a bad answer: %v", err)
		}
		return nil
	}
	if containsAny(output, `{"refuse"`, `{"continue"`) { // as when cmd.exe echoes the quotes around it
		return h.errorf("gave an answer that does not start its line: %s", oneLine(output, 200))
	}
	return nil
}

func (h hook) errorf(format string, args ...any) error {
	return fmt.Errorf("the %s hook (%s) %s", h.event, oneLine(h.command, 60), fmt.Sprintf(format, args...))
}

// run returns what the hook printed, also when it fails.
func (h hook) run(ctx context.Context, r *runner, e hookEvent) (output string, err error) {
	if h.err != nil || ctx.Err() != nil {
		return "", cmp.Or(h.err, context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, h.limit, timedOut(fmt.Sprintf("timed out after %v", h.limit)))
	defer cancel()
	var streams [2]hookOutput
	status, err := h.execute(ctx, r, append(toJSON(e), '\n'), &streams)
	output = strings.TrimSpace(strings.TrimPrefix(validText(string(streams[0])), bom))
	switch {
	case err != nil:
		return "", h.errorf("failed: %v", err)
	case len(streams[0]) > maxHookOutput:
		return "", h.errorf("printed more than the limit of %s", byteSize(maxHookOutput))
	case status != 0:
		reason := clip(cmp.Or(strings.TrimSpace(string(streams[1])), output), 2000)
		return output, h.errorf("%s", strings.TrimSuffix(fmt.Sprintf("exited with %d: %s", status, reason), ": "))
	}
	return output, nil
}

// execute is over when the hook's shell exits, so "notify &" costs no wait.
func (h hook) execute(ctx context.Context, r *runner, input []byte, streams *[2]hookOutput) (status int, err error) {
	cmd, cleanup, err := r.shell.command(h.command)
	if err != nil {
		return 0, err
	}
	defer cleanup()
	cmd.Dir, cmd.Env = h.dir, r.shell.p.env.without(linkVariable).with(hookVariable+"="+h.event).with(platformEnv()...)
	child, err := startPiped(r.trees, cmd)
	if err != nil {
		return 0, err
	}
	defer child.tree.release()
	var busy sync.WaitGroup
	busy.Go(func() { r.trees.copyOutput(&streams[0], child.stdout, make([]byte, 32<<10), child.exited) })
	busy.Go(func() { r.trees.copyOutput(&streams[1], child.stderr, make([]byte, 32<<10), child.exited) })
	go func() {
		child.stdin.Write(input) // a hook need not read it
		child.stdin.Close()
	}()
	select {
	case <-child.exited:
	case <-ctx.Done():
		child.tree.stop()
		err = context.Cause(ctx)
	}
	<-child.exited
	busy.Wait()
	return statusOf(cmd.ProcessState), err
}

// A hookOutput keeps one byte more than the limit, to show that it was passed.
type hookOutput []byte

func (o *hookOutput) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxHookOutput+1-len(*o))]...)
	return len(p), nil
}
