package main

// editSubcommands returns edit, patch, undo, redo, diff and trust.
func editSubcommands() []subcommand { return nil }
