// The slash commands for looking back, and for how things look.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxListedSessions = 20

func (r *repl) displaySlashes() []slash {
	return []slash{
		{name: "retry", help: "ask the last task again", run: r.retry},
		{name: "output", help: "print the last command's output whole; so does Ctrl-O", run: r.showOutput},
		{name: "sessions", args: "[NUMBER|ID]", help: "pick a conversation to resume", run: r.pickSession, complete: r.sessionIDs},
		{name: "tools", help: "show what the model can use", run: r.showTools},
		{name: "theme", args: "[NAME]", help: "show or switch the colours", run: r.switchTheme, complete: func() []string { return themeNames(r.p) }},
	}
}

// keyHelp ends /help.
func (r *repl) keyHelp() string {
	if r.console == nil {
		return ""
	}
	return "\n" + columns([][]string{
		{"Enter", "send, or queue it if the agent is working"},
		{`Alt-Enter Ctrl-J \ Enter`, "add a line"},
		{"Esc Ctrl-C", "interrupt; Ctrl-C also clears the text"},
		{"Tab", "complete commands, and paths after @ or !"},
		{"Up Down Ctrl-R", "move in the text, then the history; search it"},
		{"Ctrl-A Ctrl-E Alt-B Alt-F", "move by line and by word"},
		{"Ctrl-K Ctrl-U Ctrl-W Alt-D", "cut; Ctrl-Y pastes, and Ctrl-_ undoes"},
		{"Ctrl-G", "edit the text in $VISUAL or $EDITOR"},
		{"Ctrl-O", "print the last command's output whole"},
		{"Ctrl-L Ctrl-Z Ctrl-D", "clear the screen; suspend; leave"},
		{"PageUp PageDown", "scroll, with --tui-mode fullscreen"},
	})
}

// lastTask returns the messages from the start of the last turn on.
func (r *repl) lastTask() []*message {
	for _, began := range []func(*message) bool{func(m *message) bool { return m.Solo.Task != "" }, (*message).byUser} {
		for i, m := range slices.Backward(r.sess.messages) {
			if began(m) {
				return r.sess.messages[i:]
			}
		}
	}
	return nil
}

func (r *repl) retry(ctx context.Context, _ string) error {
	turn := r.lastTask()
	if turn == nil {
		return withHint(errors.New("there is no task to ask again"), "type one first")
	}
	if old := turn[0]; old.Solo.Given {
		return r.startWritten(ctx, &message{Role: roleUser, Content: old.Content, Solo: annex{Images: old.Solo.Images}}, "")
	}
	return r.start(ctx, typedPart(turn[0].Content))
}

// showLastExchange reminds the user of where a resumed conversation stands.
func (r *repl) showLastExchange() {
	turn := r.lastTask()
	if turn == nil || r.console == nil {
		return
	}
	commands, reply := 0, ""
	for _, m := range turn {
		if commands += len(m.Calls); m.Role == roleAssistant && m.Content != "" {
			reply = m.Content
		}
	}
	r.console.with(func(view *renderer) {
		if view.entry(r.mask(typedPart(turn[0].Content))); commands > 0 {
			view.line(view.theme.muted, "… "+count(commands, "command"))
		}
		view.event(event{Type: evText, Text: clip(r.mask(reply), liveBytes)})
		view.end()
	})
}

func (r *repl) showOutput(context.Context, string) error {
	shown := false
	if r.console != nil {
		r.console.with(func(view *renderer) { shown = view.unfold() })
	}
	for _, m := range slices.Backward(r.sess.messages) {
		if !shown && m.Role == roleTool {
			r.say("%s", m.Content)
			shown = true
		}
	}
	if !shown {
		r.say("no command has run yet")
	}
	return nil
}

func (r *repl) sessionIDs() (ids []string) {
	for _, stored := range r.sess.store.list() {
		ids = append(ids, stored.id)
	}
	return ids
}

func (r *repl) pickSession(ctx context.Context, choice string) (err error) {
	stored := r.sess.store.list()
	if choice == "" {
		if r.listSessions(stored); r.console == nil || len(stored) == 0 {
			return nil
		}
		if choice, err = r.console.ask(ctx, "Resume which? Give its number, or Enter to stay."); choice == "" {
			return err
		}
	}
	if n, err := strconv.Atoi(choice); err == nil {
		if n < 1 || n > len(stored) {
			return withHint(fmt.Errorf("there is no session %d", n), "/sessions lists them")
		}
		choice = stored[n-1].id
	} else if !slices.Contains(r.sessionIDs(), choice) && !exists(r.p.abs(choice)) && strings.ContainsAny(choice, `./\`) {
		return withHint(fmt.Errorf("there is no session %q", choice), "/sessions lists them") // --session would start one
	}
	if err := r.resumeSession(choice); err != nil {
		return err
	}
	if r.console != nil {
		r.console.with(func(view *renderer) { view.output = nil })
	}
	r.say("resumed %s: %s", choice, count(max(len(r.sess.messages)-1, 0), "message"))
	r.showLastExchange()
	return nil
}

func (r *repl) listSessions(stored []storedSession) {
	if len(stored) == 0 {
		r.say("this directory has no sessions")
		return
	}
	rows := [][]string{{"", "ID", "CHANGED", "MESSAGES", "FIRST TASK"}}
	for i, s := range stored[:min(len(stored), maxListedSessions)] {
		number := strconv.Itoa(i + 1)
		if s.path == r.sess.path {
			number += "*"
		}
		rows = append(rows, append([]string{number}, s.row()...))
	}
	if r.say("%s", columns(rows)); len(stored) > maxListedSessions {
		r.say(`and %d older; "solo sessions" lists them all`, len(stored)-maxListedSessions)
	}
}

func (r *repl) showTools(context.Context, string) error {
	r.say("%s(command, timeout?): %s\nIt runs in %s. From there the model can call solo's subcommands, which \"solo help\" lists.\n%s",
		toolName, toolDescription, cmp.Or(r.runner.shell.path, "no shell"), strings.Join(slices.Concat(r.guardBanner(), r.extensionBanner()), "\n"))
	return nil
}

func (r *repl) switchTheme(_ context.Context, name string) error {
	t, err := loadTheme(r.p, cmp.Or(strings.Trim(name, `"'`), r.given.theme))
	if err != nil {
		return err
	}
	use := func(view *renderer) {
		if view.theme.name != "" { // else colour is off
			view.theme = t
		}
	}
	if r.given.theme = t.name; r.console != nil {
		r.console.with(use)
	} else if r.lines != nil {
		r.lines.with(use)
	}
	if name == "" {
		r.say("theme: %s (of %s)", t.name, strings.Join(themeNames(r.p), ", "))
	} else {
		r.say(`theme: %s, for this run; "theme" in config.json keeps it`, t.name)
	}
	return nil
}
