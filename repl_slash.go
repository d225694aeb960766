// What an entry means: "!" runs a command, "/" names a slash command or a model
// parameter, and everything else is a task.

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	quit := func(context.Context, string) error { return errQuit }
	return append([]slash{
		{name: "help", help: "list the commands and keys", run: r.help},
		{name: "quit", help: "leave; so does Ctrl-D", run: quit},
		{name: "exit", help: "the same", run: quit},
		{name: "clear", help: "forget the conversation; keep prompt and parameters", run: r.clear},
		{name: "new", help: "start afresh: conversation, prompt and parameters", run: r.renew},
		{name: "compact", args: "[FOCUS]", help: "summarise the older part of the conversation", run: r.compactNow},
		{name: "cost", help: "tokens and money for the turn and the session", run: r.cost},
		{name: "model", args: "[[PROVIDER] ID]", help: "show or switch the model, or the provider too", run: r.switchModel, complete: r.modelIDs},
		{name: "models", args: "[FILTER]", help: "list the endpoint's models", run: r.listModels},
		{name: "provider", args: "[NAME]", help: "show or switch the provider", run: r.switchProvider, complete: r.providerNames},
		{name: "endpoint", args: "[URL]", help: "show or switch the endpoint", run: r.switchEndpoint},
		{name: "api_key", args: "[KEY]", help: "show or store this endpoint's key; none clears it", run: r.apiKey},
		{name: "timeout", args: "[SECONDS]", help: "show or set the time limit of a command", run: r.timeout},
		{name: "undo", help: "take back the last turn: the conversation and the files", run: r.moves(undoHistory.undo)},
		{name: "redo", help: "bring back what /undo took", run: r.moves(undoHistory.redo)},
		{name: "diff", help: "show what the last turn did to the files", run: r.showDiff},
		{name: "retry", help: "ask the last task again", run: r.retry},
		{name: "output", help: "print the last command's output whole; so does Ctrl-O", run: r.showOutput},
		{name: "sessions", args: "[NUMBER|ID]", help: "pick a conversation to resume", run: r.pickSession, complete: r.sessionIDs},
		{name: "tools", help: "show what the model can use", run: r.showTools},
		{name: "theme", args: "[NAME]", help: "show or switch the colours", run: r.switchTheme, complete: func() []string { return themeNames(r.p) }},
		{name: "mcp", args: "[SERVER]", help: "show the MCP servers, or connect to one now", run: r.showMCP, complete: func() []string { return mcpNames(r.ext.mcp.states()) }},
	}, r.extensionSlashes()...)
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
	quoted := len(arg) > 1 && arg[0] == '\'' && strings.Count(arg, "'") == 2 && strings.HasSuffix(arg, "'")
	if !madeOf(name, "_-") || strings.ContainsFunc(arg, unicode.IsSpace) && !quoted && !json.Valid([]byte(arg)) {
		return nil // "/tmp is full", "/usr/bin/x crashes"
	}
	return func(context.Context) error { return r.parameter(strings.ReplaceAll(name, "-", "_"), arg) }
}

// say prints a slash command's output.
func (r *repl) say(format string, args ...any) {
	r.emit(event{Type: evInfo, Text: endLine(r.mask(fmt.Sprintf(format, args...)))})
}
