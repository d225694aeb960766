// solo sessions: this directory's conversations.

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

func runSessions(p *proc, args []string) error {
	cfg, words, err := loadConfig(p, args, 2)
	if err != nil {
		return err
	}
	store := newSessionStore(p, cfg)
	if len(words) > 0 && words[0] == "show" {
		return showSession(p, store, append(words, "live")[1])
	}
	if len(words) > 0 && words[0] == "list" {
		words = words[1:]
	}
	if err := wantWords(words, 0, 0); err != nil {
		return err
	}
	rows := [][]string{{"ID", "CHANGED", "MESSAGES", "FIRST TASK"}}
	for _, stored := range store.list() {
		rows = append(rows, stored.row())
	}
	if len(rows) == 1 {
		p.warn("this directory has no sessions")
		return nil
	}
	_, err = io.WriteString(p.stdout, plain(columns(rows)))
	return err
}

// row gives a session's id, last change, number of messages and first task.
func (s storedSession) row() []string {
	row := []string{s.id, s.changed.Format("2006-01-02 15:04"), "-", ""}
	t, err := readTranscript(s.path)
	if err != nil {
		row[3] = oneLine(err.Error(), 100)
		return row
	}
	said := slices.DeleteFunc(t.messages, func(m *message) bool { return m.Role == roleSystem })
	row[2] = strconv.Itoa(len(said))
	if i := slices.IndexFunc(said, (*message).byUser); i >= 0 {
		row[3] = oneLine(plain(head(said[i].Content, 500)), 60)
	}
	return row
}

func showSession(p *proc, store sessionStore, name string) error {
	path, err := store.find(p, name)
	if err != nil {
		return err
	}
	if !exists(path) {
		return withHint(fmt.Errorf("there is no session at %s", path), `"solo sessions" lists them`)
	}
	t, err := readTranscript(path)
	if err != nil {
		return err
	}
	for _, m := range t.messages {
		var text strings.Builder
		if m.Role != roleTool {
			fmt.Fprintf(&text, "\n## %s\n", cmp.Or(m.Solo.Kind, m.Role))
		}
		text.WriteString(endLine(m.Content) + strings.Repeat("[image]\n", len(m.Solo.Images)))
		for _, call := range m.Calls {
			text.WriteString("$ " + endLine(visible(call.command())))
		}
		io.WriteString(p.stdout, plain(text.String()))
	}
	if t.damage != nil {
		p.warn("the rest is damaged: %v", t.damage)
	}
	return nil
}
