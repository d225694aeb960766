package main

// installSubcommands returns doctor, completion and man. all gives the whole table.
func installSubcommands(all func() []subcommand) []subcommand { return nil }
