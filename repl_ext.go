package main

import "context"

// extensionSlashes returns /mcp, and a row for each skill and template.
func (r *repl) extensionSlashes() []slash { return nil }

// lateSlash returns what runs a command that has no row, such as the prompt of
// a server that has not started, or nil.
func (r *repl) lateSlash(name, arg string) func(context.Context) error { return nil }
