// What solo says of itself: the banner, /help, /tools and /theme.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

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

func (r *repl) help(context.Context, string) error {
	var rows [][]string
	for _, s := range r.slashes() {
		if !slices.ContainsFunc(rows, func(row []string) bool { return strings.Fields(row[0])[0] == "/"+s.name }) {
			rows = append(rows, []string{"/" + s.name + " " + s.args, oneLine(s.help, 100)})
		}
	}
	rows = append(rows,
		[]string{"/NAME [VALUE]", "show or set a model parameter; null removes it"},
		[]string{"!COMMAND", "run a command yourself; the model does not see it"},
		[]string{"@PATH", "in a task, attach a file or an image"})
	r.say("%s%s", columns(rows), r.keyHelp())
	return nil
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
