package main

func ledgerSubcommands() []subcommand { return nil }
