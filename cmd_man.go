// solo man: the manual page, made from the tables that --help prints.

package main

import (
	"fmt"
	"io"
	"strings"
)

const manHelp = "To read it: solo man >solo.1 && man ./solo.1"

const manIntro = `.SH NAME
solo \- a terminal coding agent that gives a model one tool: your shell
.SH SYNOPSIS
.nf
\fBsolo\fR
\fBsolo\fR [\fIFLAGS\fR] \fITASK\fR...
\fBsolo\fR \fISUBCOMMAND\fR [\fIARGS\fR]
.fi
.SH DESCRIPTION
With no task, solo opens a conversation, in which /help lists the slash commands.
With one, it does that task and exits: piped input is added to the task, the
answer goes to standard output, and all else to standard error.
The conversation is kept in the working directory and resumed by default.
.PP
Flags come before the task, or after a quoted one.
A task that starts with a subcommand's name needs quotes, or \-\- before it.
.SH OPTIONS
A flag beats a value pinned by a slash command, then the variable, the project's
config, the user's config and the default.
A config key is the flag's name with underscores, as in max_tools.
`

func runMan(p *proc, args []string, subs []subcommand) error {
	if err := wantWords(args, 0, 0); err != nil {
		return err
	}
	_, err := io.WriteString(p.stdout, manText(subs))
	return err
}

type manPage struct{ strings.Builder }

func manText(subs []subcommand) string {
	var m manPage
	fmt.Fprintf(&m, ".TH SOLO 1 \"\" \"solo %s\" \"User Commands\"\n.nh\n.ad l\n%s", roff(version()), manIntro)
	settings := newConfig().settings()
	for _, s := range settings {
		if s.traits&flagOnly != 0 {
			m.item(s.flagForm(), s.describe())
		} else if s.traits&fileOnly == 0 {
			m.item(s.flagForm(), s.describe()+" ["+strings.TrimSuffix(s.variable()+", "+s.alsoAs, ", ")+"]")
		}
	}
	m.WriteString(".SS Only in a config file\n")
	for _, s := range settings {
		if s.traits&fileOnly != 0 {
			m.item(s.key()+" "+s.arg, s.describe())
		}
	}
	m.WriteString(".SH SUBCOMMANDS\nEach takes \\-\\-help.\n")
	for _, sub := range subs {
		m.subcommand(sub)
	}
	m.WriteString(".SH ENVIRONMENT\nEach flag's variable stands beside it above. The others are:\n")
	m.item("SOLO_HOME", "one folder for all of the user's files, in place of the XDG folders")
	m.item("HTTPS_PROXY, HTTP_PROXY, NO_PROXY", "the proxy, and the hosts that need none")
	m.item("SSL_CERT_FILE", "a file of root certificates")
	m.item("NO_COLOR", "turns colour off")
	m.WriteString(".SH FILES\n")
	m.item(sessionName, "the working directory's conversation")
	m.item(".solo/config.json", "the project's settings")
	m.item("~/.config/solo/", "config.json, auth.json, mcp.json, AGENTS.md, skills, prompts and themes")
	m.item("~/.local/state/solo/", "archived and forked conversations")
	m.item("~/.cache/solo/", "model listings")
	m.WriteString(".SH EXIT STATUS\n")
	m.item("0", "done")
	m.item(fmt.Sprint(statusFailed), "failed, unreachable, or a limit was reached")
	m.item(fmt.Sprint(statusUsage), "a mistake in the command line or the settings")
	m.item("128 + N", "stopped by signal N, so 130 after Ctrl-C")
	m.WriteString(".PP\nA task of the form !COMMAND exits as the command did.\n")
	return m.String()
}

func (m *manPage) item(term, text string) {
	fmt.Fprintf(m, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(text))
}

func (m *manPage) subcommand(sub subcommand) {
	m.item(strings.TrimSpace("solo "+sub.name+" "+sub.args), sub.help)
	if sub.ledger && len(sub.verbs) > 0 {
		m.ledgerVerbs(sub.name)
	} else if len(sub.verbs) > 0 && !strings.Contains(sub.args, sub.verbs[len(sub.verbs)-1]) {
		fmt.Fprintf(m, "(%s)\n", roff(strings.Join(sub.verbs, ", ")))
	}
	if sub.more != "" {
		fmt.Fprintf(m, ".IP\n.nf\n%s\n.fi\n", roff(strings.TrimSpace(sub.more)))
	}
	if flags := sub.ownFlags(); len(flags) > 0 {
		m.WriteString(".RS\n")
		for _, s := range flags {
			if s.name != "help" {
				m.item(s.flagForm(), s.describe())
			}
		}
		m.WriteString(".RE\n")
	}
}

// ledgerVerbs says which of a ledger subcommand's flags each verb takes.
func (m *manPage) ledgerVerbs(name string) {
	m.WriteString(".RS\n")
	for _, cmd := range ledgerCommands() {
		if verb, ok := strings.CutPrefix(cmd.name, name+" "); ok {
			flags := mapped(strings.Fields(cmd.flags), func(flag string) string {
				if flag, required := strings.CutSuffix(flag, "!"); required {
					return "--" + flag
				}
				return "[--" + flag + "]"
			})
			m.item(strings.TrimSpace(verb+" "+cmd.word), strings.TrimSuffix(cmd.help+": "+strings.Join(flags, " "), ": "))
		}
	}
	m.WriteString(".RE\n")
}

// roff keeps text from being read as a request, and its quotes and dashes fit to be pasted.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`, "\n.", "\n\\&.").Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
