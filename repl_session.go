// The slash commands that end a conversation, or go to another.

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxListedSessions = 20

func (r *repl) clear(context.Context, string) error {
	if len(r.sess.messages) > 1 {
		if _, err := r.sess.archive(); err != nil {
			return err
		}
		r.sess.replace(slices.DeleteFunc(slices.Clone(r.sess.messages), func(m *message) bool { return m.Role != roleSystem }))
	}
	r.meter = meter{}
	r.say("cleared")
	return nil
}

func (r *repl) renew(context.Context, string) error {
	if err := r.sess.restart(); err != nil {
		return err
	}
	if err := r.adopt(r.sess); err != nil {
		return err
	}
	r.say("started a new conversation")
	return nil
}

func (r *repl) compactNow(ctx context.Context, focus string) error {
	if err := r.chooseModel(ctx); err != nil {
		return err
	}
	if len(r.sess.messages) <= 3 {
		r.say("there is nothing to compact yet")
		return nil
	}
	if focus != "" {
		focus = "Give most room to: " + focus
	}
	return r.compact(ctx, focus)
}

func (r *repl) sessionIDs() []string {
	return mapped(r.sess.store.list(), func(s storedSession) string { return s.id })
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

// resumeSession leaves this session for another, named as --session names it.
func (r *repl) resumeSession(name string) error {
	if path, err := r.sess.store.find(r.p, name); err != nil || path == r.sess.path {
		return err
	}
	choice := r.given.clone()
	choice.session, choice.newSession, choice.noSession, choice.fork = name, false, false, false
	return r.open(choice, nil)
}
