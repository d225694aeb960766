// The ledger's first words, as rows of the table of subcommands.

package main

import (
	"cmp"
	"slices"
	"strings"
)

func ledgerSubcommands() []subcommand {
	about := map[string]string{
		"task":        "create, list and change the ledger's tasks",
		"session":     "claim a task, or end the work on it",
		"reservation": "keep a claimed task for longer",
		"handoff":     "pass a task on to another worker",
		"worktree":    "list, inspect and remove the tasks' worktrees",
		"audit":       "read the ledger's history",
	}
	var subs []subcommand
	for _, cmd := range ledgerCommands() {
		name, verb, _ := strings.Cut(cmd.name, " ")
		if len(subs) == 0 || subs[len(subs)-1].name != name {
			run := func(p *proc, args []string) error { return runLedger(p, name, args) }
			subs = append(subs, subcommand{name: name, args: cmd.word, help: cmp.Or(about[name], cmd.help), run: run, ledger: true})
		}
		if sub := &subs[len(subs)-1]; verb != "" {
			sub.verbs, sub.args = append(sub.verbs, verb), "COMMAND"
		}
	}
	return subs
}

// ownFlags returns the flags that are particular to s. The ledger's are gathered
// only here, as doing it for the whole table would slow every subcommand.
func (s subcommand) ownFlags() (flags []setting) {
	if !s.ledger {
		return s.flags
	}
	table := ledgerFlags()
	for _, cmd := range ledgerFamily(s.name) {
		for _, flag := range cmd.settings(table) {
			if _, listed := findFlag(flags, flag.name); !listed {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}

// ledgerWordFirst turns "--json task list" into "task --json list". The ledger's
// global flags may come before its word, and that must never reach a model.
func ledgerWordFirst(args []string) []string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--db":
			i++
		case arg == "--json" || arg == "--bare" || arg == "--verbose" || strings.HasPrefix(arg, "--db="):
		case i == len(args)-1 && (arg == "help" || arg == "--help" || arg == "-h"):
			return append([]string{"help"}, args[:i]...)
		case i == len(args)-1 && (arg == "version" || arg == "--version"):
			return append([]string{"version"}, args[:i]...)
		case i > 0 && slices.ContainsFunc(ledgerSubcommands(), func(s subcommand) bool { return s.name == arg }):
			return slices.Concat([]string{arg}, args[:i], args[i+1:])
		default:
			return args
		}
	}
	return args
}
