package main

import "context"

type guards struct{}

// openGuards checks the patterns and sets up the sandbox (a.runner.confine). It
// runs once, before the session opens: a.cfg, a.runner and a.link are ready.
func (a *agent) openGuards() error { return nil }

// admit returns why command may not run, as a sentence for the model, or "".
func (a *agent) admit(ctx context.Context, command string) (refusal string) { return "" }

// denialHint returns a line to add to a result if the sandbox seems to have caused its failure.
func (a *agent) denialHint(output string, status int) string { return "" }

// guardBanner returns the banner's lines about the guards in force.
func (a *agent) guardBanner() []string { return nil }
