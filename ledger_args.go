// The ledger's flags, and how their values are read. The first bad value sticks
// to the call, and keeps it from opening the ledger.

package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxLedgerName limits a worker's or machine's name.
const maxLedgerName = 200

func ledgerFlags() []setting {
	return []setting{
		{name: "title", arg: "TEXT", help: "what is to be done, in a line"},
		{name: "description", arg: "TEXT", help: "what a worker needs to know"},
		{name: "description-file", arg: "FILE", help: "read the description from a file; - for stdin"},
		{name: "type", arg: "task|bug|feature|chore|spike", help: "the kind of work (default: task)"},
		{name: "priority", arg: "LEVEL", help: "low, medium, high or critical"},
		{name: "acceptance-criteria", arg: "TEXT", help: "how to tell that it works"},
		{name: "definition-of-done", arg: "TEXT", help: "what else must be true at the end"},
		{name: "parent", arg: "ID", help: "the task that this is a part of"},
		{name: "labels", arg: "LIST", alias: "tags", help: "labels, between commas"},
		{name: "affected-files", arg: "LIST", help: "the files that it will touch"},
		{name: "deps", arg: "IDS", help: "the tasks that must be completed first"},
		{name: "draft", help: "do not make it ready yet"},
		{name: "available", help: "only those that can be started, most urgent first"},
		{name: "status", arg: "STATUS", help: "the status to set, or to filter by"},
		{name: "label", arg: "LABEL", help: "only those with this label"},
		{name: "task", arg: "ID", help: "only those of this task"},
		{name: "active", help: "only open sessions"},
		{name: "limit", arg: "N", help: "how many to give"},
		{name: "offset", arg: "N", help: "how many to skip"},
		{name: "version", arg: "N", help: "fail unless the task is still at this version"},
		{name: "max-tokens", arg: "N", help: "the bundle's budget (default: 8000)"},
		{name: "worker", arg: "NAME", help: "the agent or person at work"},
		{name: "token", arg: "TOKEN", help: "fail unless the session is this one (default: $SOLO_TOKEN)"},
		{name: "next", help: "in place of ID, the first available task"},
		{name: "ttl", arg: "SEC", help: "how long the reservation lasts"},
		{name: "pid", arg: "N", help: "take the task back when this process dies"},
		{name: "base", arg: "REF", help: "what a new branch starts from"},
		{name: "ignore-deps", help: "start although dependencies are unfinished"},
		{name: "takeover", help: "start although it was handed off to another worker"},
		{name: "result", arg: "completed|failed|interrupted|abandoned|handoff", help: "how it went"},
		{name: "summary", arg: "TEXT", help: "what has been done"},
		{name: "notes", arg: "TEXT", alias: "summary", help: "what has been done, or went wrong"},
		{name: "commits", arg: "SHAS", help: "commits to record, besides those on the task's branch"},
		{name: "files", arg: "LIST", help: "files to record, besides those that git shows"},
		{name: "remaining-work", arg: "TEXT", help: "what is left to do"},
		{name: "recommendations", arg: "TEXT", help: "advice for the next worker"},
		{name: "to", arg: "WORKER", help: "keep the task for this worker, for 24 hours"},
		{name: "force", help: "remove dirty worktrees too, saving their files under refs/solo/rescue/"},
		{name: "all", help: "all of them (the default)"},
		{name: "check", arg: "CMD", help: "land only if this passes on the merged result"},
		{name: "addr", arg: "HOST:PORT", help: "where to listen (default: 127.0.0.1:8081)"},
		{name: "machine-id", arg: "NAME", help: "goes into branch names (default: the host's name)"},
		{name: "install-skill", help: "write a skill that teaches any agent the workflow"},
		{name: "skill-scope", arg: "environment|env|agent", help: "whether the skill is for every agent, or one"},
		{name: "agent", arg: "NAME", help: "that one agent"},
		{name: "json", help: "print JSON, as is the default off a terminal"},
		{name: "bare", help: "print JSON without the envelope: half the size"},
		{name: "verbose", help: "give more detail"},
		{name: "db", arg: "PATH", help: "ignored"},
		{name: "help", alias: "h", help: "print this help"},
	}
}

// settings returns the rows of table that cmd takes.
func (cmd ledgerCommand) settings(table []setting) []setting {
	names := strings.Fields(cmd.flags + " json bare verbose db help")
	return mapped(names, func(name string) setting {
		s, _ := findFlag(table, strings.TrimSuffix(name, "!"))
		return s
	})
}

func (cmd ledgerCommand) requires(flag string) bool {
	return strings.Contains(" "+cmd.flags, " "+flag+"!")
}

// A ledgerCall is one run of a command.
type ledgerCall struct {
	p     *proc
	l     *ledger // once opened
	table []setting
	words []string
	given map[string][]string
	err   error
}

func (c *ledgerCall) parse(cmd ledgerCommand, args []string) error {
	line, err := splitArgs(cmd.settings(c.table), args, false)
	c.words = mapped(line.words, validText)
	for _, f := range line.flags {
		c.given[f.name] = append(c.given[f.name], validText(f.text))
	}
	if err == nil {
		return nil
	}
	e := asLedgerError(err, "")
	if !strings.HasPrefix(e.Hint, "did you mean") {
		e.advise("see solo %s --help", cmd.name)
	}
	return e
}

// check does what needs no knowledge of the command but its row.
func (c *ledgerCall) check(cmd ledgerCommand) error {
	word, _, _ := strings.Cut(cmd.name, " ")
	switch most := min(len(cmd.word), 1); {
	case len(c.words) > most && word == "search":
		return ledgerInvalid("search takes one query").advise(`quote the query (solo search "two words"); %s`, sendAsTask(word))
	case len(c.words) > most:
		return ledgerInvalid("unexpected argument %q", oneLine(c.words[most], 40)).advise("%s", sendAsTask(word))
	case len(c.words) < most && cmd.word[0] != '[', len(c.words) == 1 && strings.TrimSpace(c.words[0]) == "":
		return ledgerInvalid("solo %s needs %s", cmd.name, strings.Trim(cmd.word, "[]")).advise("see solo %s --help", cmd.name)
	}
	for _, s := range cmd.settings(c.table) {
		size := 0
		for _, text := range c.given[s.name] {
			size += len(text)
		}
		switch {
		case cmd.requires(s.name) && strings.TrimSpace(c.text(s.name)) == "":
			return ledgerInvalid("solo %s needs --%s %s", cmd.name, s.name, s.arg).advise("see solo %s --help", cmd.name)
		case size > maxLedgerText:
			return ledgerTooLong(s.name)
		case s.arg == "":
			c.on(s.name)
		}
	}
	return c.err
}

func ledgerTooLong(flag string) error {
	return ledgerInvalid("--%s is over the limit of %s", flag, byteSize(maxLedgerText)).advise("commit it as a file, and name that file")
}

func (c *ledgerCall) refuse(err error) { c.err = cmp.Or(c.err, err) }

func (c *ledgerCall) has(flag string) bool { return c.given[flag] != nil }

// text is a flag's last value, or "".
func (c *ledgerCall) text(flag string) string {
	if values := c.given[flag]; values != nil {
		return values[len(values)-1]
	}
	return ""
}

// read parses a flag as solo's settings are parsed.
func (c *ledgerCall) read(flag, arg string, value any) {
	if c.has(flag) {
		c.refuse(flagValue{setting{name: flag, arg: arg, value: value}, head(c.text(flag), 80)}.apply())
	}
}

func (c *ledgerCall) on(flag string) (value bool) {
	c.read(flag, "", &value)
	return value
}

func (c *ledgerCall) number(flag string) (value int) {
	c.read(flag, "", &value)
	return max(value, 0)
}

// choice reads a flag that takes one of the values in its row, or of others.
func (c *ledgerCall) choice(flag string, others ...string) (value string) {
	s, _ := findFlag(c.table, flag)
	c.read(flag, cmp.Or(strings.Join(others, "|"), s.arg), &value)
	return value
}

// name reads the name of a worker or machine.
func (c *ledgerCall) name(flag string) string {
	name, err := ledgerName(flag, c.text(flag))
	c.refuse(err)
	return name
}

func ledgerName(flag, text string) (string, error) {
	if text = strings.TrimSpace(text); len(text) > maxLedgerName || strings.ContainsFunc(text, unicode.IsControl) {
		return "", ledgerInvalid("--%s must be one line of at most %d bytes", flag, maxLedgerName)
	}
	return text, nil
}

// list joins the values of a flag that may be repeated.
func (c *ledgerCall) list(flag string) []string {
	items := mapped(strings.Split(strings.Join(c.given[flag], ","), ","), strings.TrimSpace)
	return appendMissing(nil, slices.DeleteFunc(items, func(item string) bool { return item == "" })...)
}

// id reads a task's id; blank is none.
func (c *ledgerCall) id(text string) taskID {
	if strings.TrimSpace(text) == "" {
		return 0
	}
	id, err := parseTaskID(text)
	c.refuse(err)
	return id
}

func (c *ledgerCall) status() (status taskStatus) {
	if c.has("status") {
		var err error
		status, err = parseTaskStatus(c.text("status"))
		c.refuse(err)
	}
	return status
}

// priority is 0 if none is given.
func (c *ledgerCall) priority() taskPriority {
	if strings.TrimSpace(c.text("priority")) == "" {
		return 0
	}
	priority, err := parseTaskPriority(c.text("priority"))
	c.refuse(err)
	return priority
}

func (c *ledgerCall) version() int {
	if !c.has("version") {
		return anyVersion
	}
	return c.number("version")
}

func (c *ledgerCall) owner() taskOwner {
	return taskOwner{strings.TrimSpace(cmp.Or(c.text("token"), c.p.env.get("SOLO_TOKEN"))), c.name("worker")}
}

// edit reads the flags that set a task's fields. An empty one clears its field.
func (c *ledgerCall) edit() taskEdit {
	kind := "task"
	if strings.TrimSpace(c.text("type")) != "" {
		kind = c.choice("type")
	}
	e := taskEdit{
		title:       ifGiven(c, "title", strings.TrimSpace(c.text("title"))),
		description: ifGiven(c, "description", c.text("description")),
		acceptance:  ifGiven(c, "acceptance-criteria", c.text("acceptance-criteria")),
		done:        ifGiven(c, "definition-of-done", c.text("definition-of-done")),
		kind:        ifGiven(c, "type", kind),
		priority:    ifGiven(c, "priority", cmp.Or(c.priority(), priorityMedium)),
		parent:      ifGiven(c, "parent", c.id(c.text("parent"))),
		deps:        ifGiven(c, "deps", mapped(c.list("deps"), c.id)),
		labels:      ifGiven(c, "labels", c.list("labels")),
		files:       ifGiven(c, "affected-files", c.list("affected-files")),
		status:      c.status(),
	}
	switch {
	case e.title != nil && *e.title == "":
		c.refuse(ledgerInvalid("a task's title cannot be blank"))
	case c.has("description-file") && c.has("description"):
		c.refuse(ledgerInvalid("give --description or --description-file, not both"))
	case c.has("description-file"):
		e.description = new(c.file("description-file"))
	}
	return e
}

func ifGiven[T any](c *ledgerCall, flag string, value T) *T {
	if !c.has(flag) {
		return nil
	}
	return &value
}

// file reads text that may be too long for an argument: Linux refuses one of 128 KiB.
func (c *ledgerCall) file(flag string) string {
	var data []byte
	var err error
	if c.text(flag) == "-" {
		data, err = readAll(c.p.stdin, maxLedgerText, "the input")
	} else {
		data, err = readText(c.p.abs(c.text(flag)))
	}
	if err != nil {
		c.refuse(ledgerInvalid("--%s: %v", flag, err))
	}
	return strings.TrimRight(plain(strings.TrimPrefix(string(data), bom)), " \t\n")
}
