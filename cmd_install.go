// The subcommands that fit solo into a machine.

package main

// installSubcommands returns doctor, completion and man. all gives the whole table.
func installSubcommands(all func() []subcommand) []subcommand {
	return []subcommand{
		{name: "doctor", help: "check that solo can work here, and name each fix", run: runDoctor,
			more: "It takes solo's own flags, and prints no secret. To try the key and the model it\nsends one short request; --offline sends none. It exits 1 if a check fails."},
		{name: "completion", args: "bash|zsh|fish|powershell", help: "print the script that completes solo's command line",
			run: func(p *proc, args []string) error { return runCompletion(p, args, all()) }, verbs: []string{"bash", "zsh", "fish", "powershell"},
			more: `Add one line to the shell's start-up file:
  bash        eval "$(solo completion bash)"
  zsh         eval "$(solo completion zsh)"      (after compinit)
  fish        solo completion fish | source
  powershell  solo completion powershell | Out-String | Invoke-Expression`},
		{name: "man", help: "print the manual page, in roff", run: func(p *proc, args []string) error { return runMan(p, args, all()) },
			more: "To read it: solo man >solo.1 && man ./solo.1"},
	}
}
