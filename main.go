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
	servers, shells := append(providerNames(presets()), chatGPT), []string{"bash", "zsh", "fish", "powershell"}
	withTable := func(run func(*proc, []string, []subcommand) error) func(*proc, []string) error {
		return func(p *proc, args []string) error { return run(p, args, subcommands()) }
	}
	return slices.Concat([]subcommand{
		{name: "setup", args: "[PROVIDER|URL]", help: "choose a provider, a key and a model", more: setupHelp, run: runSetup, verbs: servers, flags: new(setup).flags(), settings: true},
		{name: "login", args: "[PROVIDER|URL]", help: "the same as setup", more: setupHelp, run: runSetup, verbs: servers, flags: new(setup).flags(), settings: true},
		{name: "logout", args: "[PROVIDER|URL]", help: "forget the stored key and sign-in", run: runLogout, verbs: servers, flags: logoutFlags(nil), settings: true},
		{name: "models", args: "[FILTER]", help: "list the endpoint's models, with context size and price", run: runModels, settings: true},
		{name: "config", help: "print each setting's value and where it came from", run: runConfig, settings: true},
		{name: "sessions", args: "[show [ID]]", help: "list this directory's conversations, or print one", run: runSessions, verbs: []string{"list", "show"}, settings: true},
		{name: "view", args: "FILE...", help: "in a command, show the model an image", run: runView},
		{name: "edit", args: "[--all] FILE", help: "replace exact lines of a file, given as blocks on stdin", more: editHelp, run: runEdit, flags: editFlags(nil)},
		{name: "patch", args: "[PATCH]", help: `apply a "*** Begin Patch" patch, given on stdin or as the argument`, more: patchHelp, run: runPatch},
		{name: "undo", help: "take back the last turn: the conversation and the files", more: undoHelp, run: runUndo(undoHistory.undo), settings: true},
		{name: "redo", help: "bring back what undo took", more: undoHelp, run: runUndo(undoHistory.redo), settings: true},
		{name: "diff", help: "show what the last turn did to the files", more: undoHelp, run: runDiff, settings: true},
		{name: "trust", args: "[--revoke]", help: "let this project's .solo/config.json and .mcp.json take full effect", more: trustHelp, run: runTrust, flags: trustFlags(nil)},
		{name: "mcp", args: "VERB [ARGS]", help: "list and call the tools of MCP servers, or add one", more: mcpHelp(), run: runMCP, verbs: mcpVerbNames(), flags: new(mcpCommand).flags()},
	}, ledgerSubcommands(), []subcommand{
		{name: "work", args: "[ID]", help: "set the agent on one of the ledger's tasks, or on all that are available", more: workHelp, run: runWork, flags: new(workOptions).flags(), settings: true},
		{name: "doctor", help: "check that solo can work here, and name each fix", more: doctorHelp, run: runDoctor, settings: true},
		{name: "completion", args: strings.Join(shells, "|"), help: "print the script that completes solo's command line", more: completionHelp, run: withTable(runCompletion), verbs: shells},
		{name: "man", help: "print the manual page, in roff", more: manHelp, run: withTable(runMan)},
		{name: "help", args: "[SUBCOMMAND]", help: "print the help", run: withTable(runHelp)},
		{name: "version", help: "print the version", run: runVersion},
	})
}

func main() {
	growStack(0)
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
		args = append([]string{"help"}, args[1:]...)
	case drainFlag:
		_, err := io.Copy(io.Discard, p.stdin)
		return err
	}
	args = ledgerWordFirst(args)
	if sub, ok := findSubcommand(args[0]); ok {
		return sub.call(p, args[1:])
	}
	return runAgent(p, args)
}

func findSubcommand(word string) (subcommand, bool) {
	if madeOf(word, "") { // a flag or a quoted task need not pay for the table
		for _, sub := range subcommands() {
			if sub.name == word {
				return sub, true
			}
		}
	}
	return subcommand{}, false
}

// runAgent runs one task, or the REPL if there is none.
func runAgent(p *proc, args []string) error {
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
		return run(p, []string{"help"})
	case cfg.version:
		return runVersion(p, nil)
	case cfg.listModels:
		return printModels(p, cfg, strings.Join(line.words, " "))
	}
	for _, flag := range line.asText {
		cfg.notices = append(cfg.notices, flag+" is part of the task here; put flags before it, or quote the task")
	}
	if n := len(line.words); n > 0 && n <= 2 && !slices.Contains(args, "--") {
		if sub, ok := findSubcommand(line.words[0]); ok {
			cfg.notices = append(cfg.notices, "after a flag, "+sub.name+" is a task; for the subcommand, write solo "+sub.name+" FLAGS")
		}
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
