// What a subcommand is. The table of them is in main.go.

package main

import "runtime/debug"

type subcommand struct {
	name  string
	args  string // what follows the name, as help shows it
	help  string // one line
	run   func(p *proc, args []string) error
	verbs []string  // the words that may come next, for completion
	flags []setting // its own flags, for help and completion
	// selfHelp says that run answers --help and words its own usage errors.
	selfHelp bool
}

// release is set by the linker; a plain go build or go install leaves it empty.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
