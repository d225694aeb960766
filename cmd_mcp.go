package main

func mcpSubcommands() []subcommand { return nil }
