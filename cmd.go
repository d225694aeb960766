// What a subcommand is. The table of them is in main.go.

package main

import (
	"errors"
	"io"
	"slices"
	"strings"
)

type subcommand struct {
	name  string
	args  string // what follows the name, as help shows it
	help  string // one line
	more  string // further paragraphs, for its own --help
	run   func(p *proc, args []string) error
	verbs []string  // the words that may come next, for completion
	flags []setting // for help and completion; see ownFlags

	settings bool // it takes solo's own flags too
	ledger   bool // it is the ledger's: run answers --help and words its own usage errors
}

// call runs the subcommand. Words that it cannot take may have been meant as a
// task, so the error says how to send one.
func (s subcommand) call(p *proc, args []string) error {
	if s.ledger {
		return s.run(p, args)
	}
	flags := args[:slices.Index(append(slices.Clip(args), "--"), "--")]
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		_, err := io.WriteString(p.stdout, s.usage())
		return err
	}
	err := s.run(p, args)
	if _, ok := errors.AsType[wordsError](err); ok {
		task := oneLine(s.name+" "+strings.Join(args, " "), 60)
		return withHint(err, "the form is solo %s; to send this as a task, quote it or put -- first: solo %s", strings.TrimSpace(s.name+" "+s.args), shellQuote(task))
	}
	return err
}
