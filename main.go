// Solo is a terminal coding agent. It gives a model one tool, bash; everything
// else that it can do is a subcommand of the same binary.
package main

import (
	"io"
	"os"
	"slices"
	"strings"
)

func subcommands() []subcommand {
	return slices.Concat(
		setupSubcommands(),
		[]subcommand{
			{name: "models", args: "[FILTER]", help: "list the endpoint's models, with context size and price", run: runModels},
			{name: "config", help: "print each setting's value and where it came from", run: runConfig},
			{name: "sessions", args: "[show [ID]]", help: "list this directory's conversations, or print one", run: runSessions, verbs: []string{"list", "show"}},
			{name: "view", args: "FILE...", help: "in a command, show the model an image", run: runView},
		},
		editSubcommands(),
		mcpSubcommands(),
		ledgerSubcommands(),
		[]subcommand{workSubcommand()},
		installSubcommands(subcommands),
		[]subcommand{
			{name: "help", args: "[SUBCOMMAND]", help: "print the help", run: func(p *proc, args []string) error { return runHelp(p, args, subcommands()) }},
			{name: "version", help: "print the version", run: runVersion},
		},
	)
}

func main() {
	dir, err := os.Getwd()
	p := &proc{os.Stdin, os.Stdout, os.Stderr, os.Environ(), dir, os.Args[0]}
	if err == nil {
		err = run(p, os.Args[1:])
	} else {
		err = withHint(err, "the working directory is gone; cd to one that exists")
	}
	p.report(err)
	os.Exit(exitStatusOf(err))
}

func run(p *proc, args []string) error {
	if shellName(p.name) == "apply_patch" {
		args = append([]string{"patch"}, args...)
	}
	if len(args) == 0 {
		return runAgent(p, args)
	}
	switch args[0] {
	case "--version":
		return runVersion(p, args[1:])
	case "--help", "-h":
		return runHelp(p, args[1:], subcommands())
	case drainFlag:
		_, err := io.Copy(io.Discard, p.stdin)
		return err
	}
	args = ledgerWordFirst(args)
	for _, sub := range subcommands() {
		if args[0] == sub.name {
			return sub.call(p, args[1:])
		}
	}
	return runAgent(p, args)
}

// runAgent runs one task, or the REPL if there is none.
func runAgent(p *proc, args []string) error {
	growStack(0)
	cfg := newConfig()
	line, err := splitArgs(cfg.settings(), args, true)
	if err == nil {
		err = cfg.load(p, line.flags)
	}
	task := strings.TrimSpace(cfg.prompt + " " + line.task())
	switch {
	case err != nil:
		return failEarly(p, cfg.json || slices.Contains(args, "--json"), err)
	case cfg.help:
		return runHelp(p, nil, subcommands())
	case cfg.version:
		return runVersion(p, nil)
	case cfg.listModels:
		return printModels(p, cfg, strings.Join(line.words, " "))
	}
	for _, flag := range line.asText {
		cfg.notices = append(cfg.notices, flag+" is part of the task here; put flags before it, or quote the task")
	}
	if task != "" || line.waitStdin || cfg.caller.Depth > 0 || cfg.json {
		return runOneShot(p, cfg, task, line.waitStdin || task == "" && cfg.caller.Depth == 0 && !isTerminal(p.stdin))
	}
	if offered, err := offerSetup(p, cfg); err != nil {
		return err
	} else if offered {
		return runAgent(p, args)
	}
	return runREPL(p, cfg)
}
