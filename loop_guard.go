// Whether a command may run. A subagent's command is judged by each agent above
// it too, so no flag of its own loosens a guard; only the root asks a person.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type guards struct {
	rules   guardRules
	sandbox *sandbox
	asking  chan struct{} // full while a question is open
}

// A guardCase is a command on its way up to the root.
type guardCase struct {
	Command  string `json:"command"`
	Dir      string `json:"dir"`
	POSIX    bool   `json:"posix"`
	Ask      bool   `json:"ask"` // an agent below wants a person's word
	subagent bool
}

type guardRuling struct {
	Refusal string `json:"refusal,omitempty"`
	Nobody  bool   `json:"nobody,omitempty"` // there was a question, and nobody to answer it
}

// openGuards checks the patterns and sets up the sandbox. It runs once, before the session opens.
func (a *agent) openGuards() (err error) {
	g := &a.guards
	if g.rules, err = newGuardRules(a.cfg); err != nil {
		return err
	}
	g.asking = make(chan struct{}, 1)
	handleLink(a.link, "approve", func(ctx context.Context, c guardCase) (guardRuling, error) {
		c.subagent = true
		return a.ruleOn(ctx, c), nil
	})
	if !a.cfg.sandbox {
		return nil
	}
	if g.sandbox, err = openSandbox(a.p, a.cfg); err != nil {
		return err
	}
	a.runner.confine = g.sandbox.confine
	if slices.Contains(g.sandbox.partial, realPath(a.p.abs(a.p.tempDir()))) {
		a.p.env = a.p.env.with("TMPDIR=" + a.cfg.scratchDir(a.p))
	}
	return nil
}

// admit returns why command may not run, as a sentence for the model, or "".
func (a *agent) admit(ctx context.Context, command string) (refusal string) {
	posix := a.runner.shell.isPOSIX()
	if posix {
		refusal = heredocFault(command)
	}
	if refusal == "" {
		refusal = a.ruleOn(ctx, guardCase{Command: command, Dir: a.p.dir, POSIX: posix}).Refusal
	}
	return a.mask(refusal)
}

// ruleOn may be called from any goroutine.
func (a *agent) ruleOn(ctx context.Context, c guardCase) (ruling guardRuling) {
	refusal, ask := a.guards.rules.judge(c.Command, c.POSIX)
	if refusal != "" {
		return guardRuling{Refusal: refusal}
	}
	c.Ask = c.Ask || ask
	err := errNoLink
	if a.family.isChild() {
		ruling, err = callLink[guardRuling](ctx, a.p, "approve", c)
	}
	if err == errNoLink {
		if !c.Ask {
			return guardRuling{}
		}
		ruling, err = a.askApproval(ctx, c)
	}
	if err != nil {
		ruling.Refusal = "it was not approved: " + err.Error() + "."
	}
	if ask && (ruling.Nobody || err != nil && ctx.Err() == nil) {
		a.task.Load().stop(cmp.Or(err, withHint(errors.New("a command needs approval, and there is nobody to ask"),
			"run solo in a terminal, or name the commands that may run with --allow")))
	}
	return ruling
}

// askApproval asks the user, unless they have answered "always" to the very same.
func (a *agent) askApproval(ctx context.Context, c guardCase) (guardRuling, error) {
	select {
	case a.guards.asking <- struct{}{}:
		defer func() { <-a.guards.asking }()
	case <-ctx.Done():
		return guardRuling{}, context.Cause(ctx)
	}
	saved := a.p.approvalPath(a.given.project, c.Dir, c.Command)
	if exists(saved) {
		return guardRuling{}, nil
	}
	if a.approve == nil || a.family.isChild() {
		return guardRuling{Refusal: "it needs the user's approval, and there is nobody to ask.", Nobody: true}, nil
	}
	q := question{Command: a.mask(c.Command), Subagent: c.subagent}
	if saved != "" {
		q.Rule = fmt.Sprintf("exactly `%s`, in %s", oneLine(visible(q.Command), 100), c.Dir)
	}
	v, err := a.approve(ctx, q)
	switch reason := strings.TrimSpace(v.Reason); {
	case err != nil:
		return guardRuling{}, err
	case !v.Run && reason != "":
		return guardRuling{Refusal: "the user said no: " + a.mask(reason)}, nil
	case !v.Run:
		return guardRuling{Refusal: "the user said no."}, nil
	case v.Always:
		if err := writeFile(saved, 0o600, []byte(c.Dir+"\n"+endLine(q.Command))); err != nil {
			a.emit.notice("cannot save the rule, so it holds for this once: %v", err)
		}
	}
	return guardRuling{}, nil
}

// denialHint returns a line to add to a result if the sandbox seems to have
// caused a failure. The status is no guide: a later command may have succeeded.
func (a *agent) denialHint(output string) string {
	s := a.guards.sandbox
	if s == nil {
		return ""
	}
	output = strings.ToLower(output)
	hint := "writes outside the working directory and $SOLO_TMPDIR"
	denied := containsAny(output, "permission denied", "eacces", "invalid cross-device link", "no new privileges")
	if s.noNet {
		hint += ", and all TCP"
		denied = denied || containsAny(output, "failed to connect", "couldn't connect", "could not connect")
	}
	if !denied {
		return ""
	}
	return "[A sandbox blocks " + hint + ". If that is the cause, do not work around it: tell the user, who can pass --allow-write PATH.]"
}

// guardBanner returns the banner's lines about the guards in force.
func (a *agent) guardBanner() (lines []string) {
	var parts []string
	g := a.guards
	if g.rules.deny != nil {
		parts = append(parts, "deny "+oneLine(guardList(g.rules.deny, " "), 100))
	}
	if g.rules.allow != nil {
		parts = append(parts, "allow "+oneLine(guardList(g.rules.allow, " "), 100))
	}
	if g.rules.confirm {
		parts = append(parts, "confirm")
	}
	if parts != nil {
		lines = append(lines, "guards: "+strings.Join(parts, " · "))
	}
	if g.sandbox == nil {
		return lines
	}
	places := append([]string{"this directory", "git", "temp", "cache"}, a.cfg.allowWrite...)
	network := "the network is open"
	if g.sandbox.noNet {
		network = "TCP is blocked"
	}
	lines = append(lines, "sandbox: commands write only to "+strings.Join(places, ", ")+"; "+network)
	for _, dir := range g.sandbox.partial {
		lines = append(lines, "sandbox: "+dir+" holds solo's own files, so nothing can be made or removed directly in it")
	}
	return lines
}
