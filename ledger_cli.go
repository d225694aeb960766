// The ledger's command line: the table of commands, and what they share. Each
// prints one JSON object, or text for a person, and never asks a question.

package main

import (
	"fmt"
	"slices"
	"strings"
)

type ledgerCommand struct {
	name  string // one word or two
	word  string // what it takes besides flags; in brackets if optional
	flags string // a "!" marks those that are required
	run   func(*ledgerCall) (ledgerResult, error)
	help  string
}

// A ledgerResult is encoded as JSON, or prints itself.
type ledgerResult interface{ print(*ledgerPage) }

func ledgerCommands() []ledgerCommand {
	type c = ledgerCall
	const fields = " description description-file type priority acceptance-criteria definition-of-done parent labels affected-files deps"
	const owner = " token worker"
	return []ledgerCommand{
		{"init", "", "machine-id install-skill skill-scope agent", (*c).init, "make a task ledger in this repository"},
		{"task create", "", "title!" + fields + " draft", (*c).taskCreate, "add a task"},
		{"task list", "", "available status label priority worker limit offset", (*c).taskList, "list tasks"},
		{"task show", "ID", "", (*c).taskShow, "show a task"},
		{"task update", "ID", "title" + fields + " status version" + owner, (*c).taskUpdate, "change a task; an empty value clears a field"},
		{"task ready", "ID", "version", (*c).taskReady, "make a task ready"},
		{"task deps", "ID", "", (*c).taskDeps, "show all that a task depends on"},
		{"task tree", "ID", "", (*c).taskTree, "show a task and its descendants"},
		{"task context", "ID", "max-tokens", (*c).taskContext, "give all that a worker needs to take a task on"},
		{"task recover", "ID", "version", (*c).taskRecover, "take a task back from its holder"},
		{"search", "QUERY", "status limit", (*c).search, "search the ledger's tasks"},
		{"session start", "[ID]", "worker! next ttl pid base ignore-deps takeover", (*c).sessionStart, "claim a task and get its worktree"},
		{"session end", "ID", "result! notes commits files status" + owner, (*c).sessionEnd, "end the session on a task"},
		{"session list", "", "task worker active status", (*c).sessionList, "list work sessions"},
		{"reservation renew", "ID", "ttl" + owner, (*c).renew, "keep a claimed task for longer"},
		{"handoff create", "ID", "summary! remaining-work to files recommendations" + owner, (*c).handoffCreate, "end a session and leave the task to another worker"},
		{"handoff list", "", "task status", (*c).handoffList, "list handoffs"},
		{"handoff show", "HID", "", (*c).handoffShow, "show a handoff"},
		{"worktree list", "", "status", (*c).worktreeList, "list the tasks' worktrees"},
		{"worktree inspect", "ID", "", (*c).worktreeInspect, "show the state of a task's worktree"},
		{"worktree cleanup", "[ID]", "force all", (*c).worktreeCleanup, "remove the worktrees that nobody holds"},
		{"land", "ID", "check", (*c).land, "merge a completed task into its base branch"},
		{"audit list", "", "task limit offset", (*c).auditList, "list events"},
		{"audit show", "N", "", (*c).auditShow, "show an event"},
		{"recover", "", "all", (*c).recover, "take tasks back from workers that died or ran out of time"},
		{"health", "", "", (*c).health, "check the ledger and count what it holds"},
		{"dashboard", "", "addr", (*c).dashboard, "serve a read-only page of the ledger, and its metrics"},
	}
}

// ledgerFamily returns the commands that begin with word.
func ledgerFamily(word string) []ledgerCommand {
	return slices.DeleteFunc(ledgerCommands(), func(cmd ledgerCommand) bool { return !strings.HasPrefix(cmd.name+" ", word+" ") })
}

func runLedger(p *proc, word string, args []string) error {
	c := &ledgerCall{p: p, given: map[string][]string{}}
	result, err := c.run(word, args)
	var warnings []ledgerWarning
	if _, hasThem := result.(*taskBundle); c.l != nil && !hasThem {
		warnings = c.l.warnings
	}
	// After a mistake in the arguments the flags may not have been read.
	asked := func(flag string) bool { return c.on(flag) || err != nil && slices.Contains(args, "--"+flag) }
	_, isHelp := result.(*ledgerHelp)
	asJSON := asked("json") || asked("bare") || !isHelp && !isTerminal(p.stdout)
	var out []byte
	switch {
	case err != nil && asJSON:
		fmt.Fprintf(p.stdout, "%s\n", ledgerFailureJSON(asLedgerError(err, "")))
		return exitStatus(statusFailed)
	case err != nil:
		e := asLedgerError(err, "")
		fmt.Fprint(p.stderr, endLine(plain(e.Output)))
		return &failure{e, e.Hint, statusFailed}
	case result == nil:
		return nil
	case !asJSON:
		err = printLedgerResult(p, result)
		for _, w := range warnings {
			p.warn("warning: %s", w.Message)
		}
		return err
	case c.on("bare"):
		out = withLedgerWarnings(toJSON(result), warnings)
	default:
		out = ledgerEnvelope(withLedgerWarnings(toJSON(result), warnings))
	}
	_, err = p.stdout.Write(append(out, '\n'))
	return err
}

func (c *ledgerCall) run(word string, args []string) (ledgerResult, error) {
	family := ledgerFamily(word)
	c.table = ledgerFlags()
	words := args // the verb may come after flags, which are the same kind in every command
	if line, err := splitArgs(c.table, args, false); err == nil {
		words = line.words
	}
	cmd, hasVerb := ledgerCommand{name: word}, family[0].name != word
	if i := slices.IndexFunc(family, func(cmd ledgerCommand) bool { return !hasVerb || len(words) > 0 && cmd.name == word+" "+words[0] }); i >= 0 {
		cmd = family[i]
	}
	err := c.parse(cmd, args)
	switch {
	case c.on("help") && cmd.run != nil:
		return helpForLedger(c.table, cmd), nil
	case c.on("help"), hasVerb && slices.Equal(words, []string{"help"}):
		return helpForLedger(c.table, family...), nil
	case cmd.run == nil && (err == nil || len(words) > 0 && !strings.HasPrefix(words[0], "-")):
		verbs := commaList(mapped(family, func(cmd ledgerCommand) string { return cmd.name[len(word)+1:] }))
		if len(words) == 0 {
			return nil, ledgerInvalid("solo %s needs one of: %s", word, verbs).advise("see solo %s --help", word)
		}
		return nil, ledgerInvalid("%q is not one of: %s", oneLine(words[0], 40), verbs).advise("%s", sendAsTask(word))
	case err != nil:
		return nil, err
	}
	if hasVerb {
		c.words = c.words[1:]
	}
	if err := c.check(cmd); err != nil {
		return nil, err
	}
	return cmd.run(c)
}

func sendAsTask(word string) string {
	return fmt.Sprintf(`to send this to the agent as a task, quote it (solo "%s ...") or put -- first (solo -- %[1]s ...)`, word)
}

// open gives the ledger, unless an argument was bad.
func (c *ledgerCall) open() (err error) {
	if c.err != nil || c.l != nil {
		return c.err
	}
	if c.l, err = openLedger(c.p, false); err == nil && c.has("db") {
		c.l.warn("IGNORED_FLAG", "--db has no effect: the ledger is in %s", c.l.dir)
	}
	return err
}

func (c *ledgerCall) transact(fn func(*ledgerTx) (ledgerResult, error)) (result ledgerResult, err error) {
	if err := c.open(); err != nil {
		return nil, err
	}
	err = c.l.transact(func(tx *ledgerTx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}

// onTask runs fn on the task that the command's word names.
func (c *ledgerCall) onTask(fn func(*ledgerTx, *ledgerTask) (ledgerResult, error)) (ledgerResult, error) {
	id := c.id(c.words[0])
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		t, err := tx.find(id)
		if err != nil {
			return nil, err
		}
		return fn(tx, t)
	})
}

type ledgerHelp struct {
	Commands []ledgerHelpLine `json:"commands"`
	flags    []setting
}

type ledgerHelpLine struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}

func helpForLedger(table []setting, commands ...ledgerCommand) *ledgerHelp {
	h := &ledgerHelp{flags: ledgerCommand{}.settings(table)}
	for _, cmd := range commands {
		form := strings.TrimSpace("solo " + cmd.name + " " + cmd.word)
		for _, flag := range cmd.settings(table) {
			if cmd.requires(flag.name) {
				form += " --" + flag.name + " " + flag.arg
			}
		}
		h.Commands = append(h.Commands, ledgerHelpLine{form, cmd.help})
	}
	if len(commands) == 1 {
		h.flags = commands[0].settings(table)
	}
	return h
}
