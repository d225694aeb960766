package main

import "context"

type extensions struct{}

// openExtensions runs once, after the session has opened and before the link does.
func (a *agent) openExtensions() {}

func (a *agent) closeExtensions() {}

// extensionPrompt returns the lines that end the built-in system prompt.
func (a *agent) extensionPrompt() string { return "" }

// extensionBanner returns the banner's lines about what was loaded.
func (a *agent) extensionBanner() []string { return nil }

// turnContext returns the messages to put before and after a turn's request.
func (a *agent) turnContext(ctx context.Context, request *message) (before, after []*message) {
	return nil, nil
}

// beforeCommand returns the command to run, or why none may. The guards see it next.
func (a *agent) beforeCommand(ctx context.Context, command string) (rewritten, refusal string) {
	return command, ""
}

// afterCommand returns text to add to a command's result.
func (a *agent) afterCommand(ctx context.Context, command, output string, status int) string {
	return ""
}

// afterTurn returns what sends the model back to work, or "".
func (a *agent) afterTurn(ctx context.Context, answer string) (objection string) { return "" }
