// Solo is a terminal coding agent. It gives a model one tool, bash; everything
// else that it can do is a subcommand of the same binary.
package main

import (
	"errors"
	"fmt"
	"os"
)

func subcommands() []subcommand {
	return ledgerSubcommands()
}

func main() {
	dir, err := os.Getwd()
	p := &proc{os.Stdin, os.Stdout, os.Stderr, os.Environ(), dir, os.Args[0]}
	if err == nil {
		err = run(p, os.Args[1:])
	}
	p.report(err)
	os.Exit(exitStatusOf(err))
}

func run(p *proc, args []string) error {
	if len(args) > 0 && args[0] == "--version" {
		fmt.Fprintln(p.stdout, "solo", version())
		return nil
	}
	for _, sub := range subcommands() {
		if len(args) > 0 && args[0] == sub.name {
			return sub.run(p, args[1:])
		}
	}
	return errors.New("no such subcommand")
}
