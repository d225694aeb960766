// What an entry means: "!" runs a command, "/" names a slash command or a model
// parameter, and everything else is a task.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// A slash is one row of the table of slash commands.
type slash struct {
	name, args, help string
	run              func(ctx context.Context, arg string) error
	complete         func() []string // the values that its argument may take
}

var errQuit = errors.New("quit")

// slashes returns the table. Of two rows with one name, the first wins.
func (r *repl) slashes() []slash {
	return slices.Concat(r.coreSlashes(), r.undoSlashes(), r.displaySlashes(), r.extensionSlashes())
}

// submit acts on one entry.
func (r *repl) submit(ctx context.Context, entry string) error {
	line := strings.TrimSpace(entry)
	if command, ok := strings.CutPrefix(line, "!"); ok {
		return r.bang(ctx, command)
	}
	if run := r.slashFor(line); run != nil {
		return run(ctx)
	}
	return r.start(ctx, entry)
}

// start runs text as a task.
func (r *repl) start(ctx context.Context, text string) error {
	m, err := compose(r.p, text)
	if err != nil {
		return err
	}
	if r.piped != "" {
		m.Content, m.Solo.Given, r.piped = strings.TrimLeft(m.Content+"\n\n", "\n")+r.piped, true, ""
	}
	r.answer, err = r.turn(ctx, m)
	return err
}

// slashFor returns what line asks for if it is a slash command, or nil.
func (r *repl) slashFor(line string) func(context.Context) error {
	rest, ok := strings.CutPrefix(line, "/")
	if !ok {
		return nil
	}
	name, arg := rest, ""
	if i := strings.IndexFunc(rest, unicode.IsSpace); i >= 0 {
		name, arg = rest[:i], strings.TrimSpace(rest[i:])
	}
	for _, s := range r.slashes() {
		if !strings.EqualFold(s.name, name) && (s.name != "api_key" || !namesKey(name)) {
			continue
		}
		return func(ctx context.Context) error {
			if s.args == "" && arg != "" {
				return withHint(usageError("/%s takes no argument", s.name), "to send it as a task, begin with another word")
			}
			return s.run(ctx, arg)
		}
	}
	if run := r.lateSlash(name, arg); run != nil {
		return run
	}
	isName := name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-'
	})
	quoted := len(arg) > 1 && arg[0] == '\'' && strings.Count(arg, "'") == 2 && strings.HasSuffix(arg, "'")
	if !isName || strings.ContainsFunc(arg, unicode.IsSpace) && !quoted && !json.Valid([]byte(arg)) {
		return nil // "/tmp is full", "/usr/bin/x crashes"
	}
	return func(context.Context) error { return r.parameter(strings.ReplaceAll(name, "-", "_"), arg) }
}

// parameter shows or sets a model parameter.
func (r *repl) parameter(name, text string) error {
	if reservedParam(name) {
		return usageError("%s is solo's own part of the request, and cannot be set", name)
	}
	known := append(slices.Collect(maps.Keys(r.cfg.params)), "max_tokens", "top_p", "top_k", "seed", "stop")
	if text != "" {
		if err := r.pinParam(name, paramValue(text)); err != nil {
			return err
		}
	}
	line := name + ": unset"
	if p, ok := r.client.parameters()[name]; ok {
		line = name + ": " + string(p.value)
	}
	if !slices.Contains(known, name) {
		for _, s := range r.slashes() {
			known = append(known, s.name)
		}
		if near := nearest(name, known); near != "" {
			line += fmt.Sprintf(" (did you mean /%s?)", near)
		}
	}
	r.say("%s", line)
	return nil
}

// say prints a slash command's output.
func (r *repl) say(format string, args ...any) {
	r.emit(event{Type: evInfo, Text: endLine(r.mask(fmt.Sprintf(format, args...)))})
}

// banner says whom solo will talk to, and with what.
func (r *repl) banner() string {
	c := r.client
	effort := "unset"
	if p, ok := c.parameters()["reasoning_effort"]; ok {
		effort = jsonText(p.value)
	}
	lines := []string{fmt.Sprintf("solo %s · %s · %s · effort %s", version(), c.Endpoint, cmp.Or(c.Model, "no model"), effort)}
	if r.cfg.usesDefault() {
		lines = append(lines, `this free default sends the conversation to a third party; "solo setup" chooses another`)
	}
	if n := len(r.sess.messages); n > 1 {
		lines = append(lines, "resumed "+count(n-1, "message")+"; --new or /new starts afresh")
	}
	return r.mask(strings.Join(slices.Concat(lines, r.guardBanner(), r.extensionBanner()), "\n"))
}
