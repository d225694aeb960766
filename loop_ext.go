// Where the loop meets instructions, skills, MCP servers and hooks. The first
// three are read afresh for each turn and compared with what the conversation
// itself says the model was told. So a change is appended once and the cached
// prefix holds, whatever restarts, /clear or compaction came between.

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

type extensions struct {
	hooks  []hook
	mcp    *mcpPool
	warned sync.Map

	prompted  bool // the system prompt was made for this turn, so it is up to date
	rewritten bool // the running command is not the one that the model wrote
}

// openExtensions runs once, after the session has opened and before the link does.
func (a *agent) openExtensions() {
	a.ext.hooks = loadHooks(a.p, a.given, a.warnOnce)
	a.ext.mcp = &mcpPool{p: a.p, cfg: a.given, trees: a.runner.trees, warn: a.warnOnce, lasting: true,
		conceal: func(keys ...string) { a.shared.Load().client.keys.conceal(keys...) }}
	a.ext.mcp.reload() // its keys must be known before anything is masked
	handleLink(a.link, "mcp", a.ext.mcp.ask)
	handleLink(a.link, "hook", func(ctx context.Context, e hookEvent) (hookOutcome, error) {
		if e.Event != hookBeforeCommand && e.Event != hookAfterCommand {
			return hookOutcome{}, errors.New("a subagent has only the hooks around commands")
		}
		return a.callHooks(ctx, e), nil
	})
}

// warnOnce reports a bad file. A subagent leaves that to the agent that the user sees.
func (a *agent) warnOnce(err error) {
	if _, again := a.ext.warned.LoadOrStore(err.Error(), true); !again && !a.family.isChild() {
		a.emit.notice("%s", a.mask(err.Error()))
	}
}

// A promptPart is a piece of the system prompt that may change later.
type promptPart struct{ tag, kind, text string }

func (a *agent) promptParts() []promptPart {
	servers, _ := a.ext.mcp.ask(context.Background(), mcpRequest{})
	return []promptPart{
		{"mcp", kindNote, mcpPrompt(servers.Servers)},
		{"skills", kindNote, skillsPrompt(loadSkills(a.p, a.warnOnce))},
		{"instructions", kindInstructions, instructionsPrompt(loadInstructions(a.p, a.warnOnce))},
	}
}

func (p promptPart) opening() string { return "\n<" + p.tag + ">\n" }
func (p promptPart) String() string  { return p.opening() + p.text + "</" + p.tag + ">" }

// extensionPrompt returns the lines that end the built-in system prompt.
func (a *agent) extensionPrompt() (text string) {
	a.ext.prompted = true
	for _, part := range a.promptParts() {
		if part.text != "" {
			text += part.String()
		}
	}
	return endLine(text)
}

// builtInPrompt reports whether the conversation has, or will get, solo's own system prompt.
func (a *agent) builtInPrompt() bool {
	messages := a.sess.messages
	return a.cfg.sysprompt == "" && (len(messages) == 0 || strings.HasPrefix(messages[0].Content, "You are solo, "))
}

// promptChanges returns a note for each part that is not as the model last saw it.
func (a *agent) promptChanges() (notes []*message) {
	const changed = "[An update, which replaces any earlier one:]"
	if a.ext.prompted || !a.builtInPrompt() {
		a.ext.prompted = false
		return nil
	}
	for _, part := range a.promptParts() {
		told := a.sess.messages[0].Content
		for _, m := range a.sess.messages {
			if m.Solo.Kind == part.kind && strings.HasPrefix(m.Content, changed+part.opening()) {
				told = m.Content
			}
		}
		text := validText(a.mask(part.String()))
		if !strings.Contains(told, text) && (part.text != "" || strings.Contains(told, part.opening())) {
			notes = append(notes, noteMessage(part.kind, changed+text))
		}
	}
	return notes
}

// extensionBanner returns the banner's lines about what was loaded.
func (a *agent) extensionBanner() (lines []string) {
	var files, events []string
	if a.builtInPrompt() {
		for _, f := range loadInstructions(a.p, a.warnOnce) {
			files = append(files, f.path)
		}
	}
	if a.cfg.from["sysprompt"] == fromProject && a.cfg.sysprompt != "" {
		lines = append(lines, "the project's config replaces the system prompt, so your instructions and skills are left out")
	}
	for _, h := range a.ext.hooks {
		events = appendMissing(events, h.event)
	}
	for i, names := range [][]string{files, mcpNames(a.ext.mcp.states()), events} {
		if len(names) > 0 {
			lines = append(lines, []string{"instructions: ", "mcp: ", "hooks: "}[i]+strings.Join(names, ", "))
		}
	}
	return lines
}

// turnContext returns the messages to put before and after a turn's request.
func (a *agent) turnContext(ctx context.Context, request *message) (before, after []*message) {
	before = slices.DeleteFunc(append(a.promptChanges(), a.appendedLate()...), a.crowdsOut)
	if text := a.fireHooks(ctx, hookEvent{Event: hookBeforeTurn, Task: request.Content}).Text; text != "" {
		after = append(after, noteMessage(kindNote, "[Context from a hook:]\n"+text))
	}
	return before, after
}

// beforeCommand returns the command to run, or why none may. The guards see it next.
func (a *agent) beforeCommand(ctx context.Context, command string) (rewritten, refusal string) {
	outcome := a.fireHooks(ctx, hookEvent{Event: hookBeforeCommand, Command: command})
	a.ext.rewritten = outcome.Command != command
	return outcome.Command, outcome.Text
}

// afterCommand returns text to add to a command's result.
func (a *agent) afterCommand(ctx context.Context, command, output string, status int) (text string) {
	if a.ext.rewritten {
		text = fmt.Sprintf("[A hook changed the command to: %s]\n", oneLine(a.mask(command), 200))
	}
	return text + a.fireHooks(ctx, hookEvent{Event: hookAfterCommand, Command: command, Output: &output, Exit: &status}).Text
}

// afterTurn returns what sends the model back to work, or "".
func (a *agent) afterTurn(ctx context.Context, answer string) (objection string) {
	t := a.task.Load()
	t.judged++
	e := hookEvent{Event: hookAfterTurn, Answer: &answer, Round: t.judged}
	for _, m := range slices.Backward(a.sess.messages) {
		if m.Solo.Task == t.id {
			e.Task = m.Content
			break
		}
	}
	text := a.fireHooks(ctx, e).Text
	switch {
	case text == "":
		return ""
	case t.judged > maxHookRounds:
		a.emit.notice("an after_turn hook is still not content after %d rounds, so the turn ends: %s", maxHookRounds, oneLine(text, 200))
		return ""
	}
	a.emit.notice("a hook sends the model back to work: %s", oneLine(text, 200))
	return "[You are not done, says a hook:]\n" + text
}

// fireHooks runs the hooks for an event of this agent's own. A subagent's turn
// is a step of its caller's, so it fires none around it.
func (a *agent) fireHooks(ctx context.Context, e hookEvent) hookOutcome {
	e.Dir, e.Session, e.Subagent = a.p.dir, a.sess.path, a.family.isChild()
	if e.Subagent && e.Command == "" {
		return hookOutcome{}
	}
	outcome := a.callHooks(ctx, e)
	if outcome.Text = a.mask(outcome.Text); a.cfg.maxOutput > 0 {
		outcome.Text = clip(outcome.Text, a.cfg.maxOutput)
	}
	return outcome
}

// callHooks leaves a subagent's events to the root of the tree, so that it does
// not shed the project's hooks by starting in another directory.
func (a *agent) callHooks(ctx context.Context, e hookEvent) hookOutcome {
	if a.family.isChild() {
		outcome, err := callLink[hookOutcome](ctx, a.p, "hook", e)
		if err == nil {
			return outcome
		}
		if err != errNoLink {
			return hookOutcome{Text: err.Error()}
		}
	}
	return runHooks(ctx, a.runner, a.ext.hooks, e, func(err error) { a.emit.notice("%s", a.mask(err.Error())) })
}
