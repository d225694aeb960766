// The slash commands that templates, skills and MCP servers supply. The table is
// made at each use, so a new file works at once. Making it prints nothing and
// starts nothing: Tab asks for it too.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// extensionSlashes returns a row for each template, skill and server's prompt.
func (r *repl) extensionSlashes() (rows []slash) {
	for _, t := range loadTemplates(r.p, r.given) {
		if t.err != nil {
			t.description = "cannot run: " + t.err.Error()
		}
		rows = append(rows, slash{name: t.name, args: cmp.Or(plain(t.hint), "[ARGS]"), help: plain(t.description), run: func(ctx context.Context, arg string) error {
			text, err := expandTemplate(t.body, arg)
			if err = cmp.Or(t.err, err); err != nil {
				return fmt.Errorf("/%s cannot run: %w", t.name, err)
			}
			return r.startWritten(ctx, userMessage(text), arg)
		}})
	}
	for _, s := range loadSkills(r.p, func(error) {}) {
		rows = append(rows, slash{name: "skill:" + s.name, args: "[TEXT]", help: plain(s.description), run: func(ctx context.Context, arg string) error {
			text, err := s.task(arg)
			if err != nil {
				return err
			}
			return r.startWritten(ctx, userMessage(text), arg)
		}})
	}
	for _, server := range r.ext.mcp.states() {
		for _, prompt := range server.Prompts {
			rows = append(rows, slash{name: mcpSlash(server.Name, prompt.Name), args: cmp.Or(prompt.form(), "[TEXT]"), help: plain(prompt.Description),
				run: func(ctx context.Context, arg string) error { return r.runMCPPrompt(ctx, server.Name, prompt.Name, arg) }})
		}
	}
	return rows
}

// lateSlash returns what runs a command that has no row, such as the prompt of
// a server that has not started, or nil.
func (r *repl) lateSlash(name, arg string) func(context.Context) error {
	switch name = strings.ToLower(name); {
	case strings.HasPrefix(name, "skill:"):
		return func(context.Context) error {
			loadSkills(r.p, r.warnOnce) // it may be there, but broken
			return withHint(usageError("there is no /%s", name), "/help lists the skills")
		}
	case strings.HasPrefix(name, "mcp__"):
		return func(ctx context.Context) error {
			all, _ := r.ext.mcp.ask(ctx, mcpRequest{})
			for _, server := range slices.Backward(all.Servers) { // "a__b" before "a"
				if prompt, ok := strings.CutPrefix(name, strings.ToLower(mcpSlash(server.Name, ""))); ok {
					return r.runMCPPrompt(ctx, server.Name, prompt, arg)
				}
			}
			return withHint(usageError("/%s names no MCP server", name), "the form is /mcp__SERVER__PROMPT, and /mcp lists the servers")
		}
	}
	return nil
}

// startWritten runs a task that a file or a server wrote. Only the part that
// the user typed may attach files, or a checkout could say @~/.ssh/id_rsa.
func (r *repl) startWritten(ctx context.Context, m *message, typed string) error {
	attached, err := compose(r.p, typed)
	if err != nil {
		return err
	}
	m.Content = strings.TrimSuffix(m.Content+strings.TrimPrefix(attached.Content, typed)+"\n\n"+r.piped, "\n\n")
	m.Solo.Images, m.Solo.Given, r.piped = append(m.Solo.Images, attached.Solo.Images...), true, ""
	r.answer, err = r.turn(ctx, m)
	return err
}

func (r *repl) showMCP(ctx context.Context, server string) error {
	if server != "" {
		if _, err := r.ext.mcp.ask(ctx, mcpRequest{Server: server, Method: "prompts/list", Now: true}); err != nil {
			return err
		}
	}
	all, err := r.ext.mcp.ask(ctx, mcpRequest{})
	if err == nil {
		r.say("%s", mcpStatusText(all.Servers, true))
	}
	return err
}

func (r *repl) runMCPPrompt(ctx context.Context, server, name, arg string) error {
	m, err := r.ext.mcp.prompt(ctx, server, name, arg)
	if err != nil {
		return err
	}
	return r.startWritten(ctx, m, "")
}
