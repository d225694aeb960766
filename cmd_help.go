// Help and the version, made from the tables.

package main

import (
	"fmt"
	"io"
	"strings"
)

const synopsis = `Usage:
  solo                       talk to the agent
  solo [FLAGS] TASK...       do one task and exit; piped input is added to it
  solo SUBCOMMAND [ARGS]
`

func helpText(subs []subcommand) string {
	var rows [][]string
	for _, sub := range subs {
		rows = append(rows, []string{"  " + sub.name, sub.help})
	}
	return "solo is a coding agent. It gives a model one tool: your shell.\n\n" + synopsis +
		"\nSubcommands (each takes --help):\n" + columns(rows) +
		"\nFlags (--max-tools is also SOLO_MAX_TOOLS, and \"max_tools\" in config.json):\n" + flagHelp(newConfig().settings())
}

func flagHelp(table []setting) string {
	var out strings.Builder
	for _, s := range table {
		if s.traits&fileOnly != 0 {
			continue
		}
		form := s.flagForm()
		if len(form) > 26 {
			form += "\n" + strings.Repeat(" ", 28)
		}
		fmt.Fprintf(&out, "  %-26s %s\n", form, s.describe())
	}
	return out.String()
}

func (s setting) describe() string {
	if s.def == "" {
		return s.help
	}
	return s.help + " (default: " + s.def + ")"
}

func (s subcommand) usage() string {
	text := fmt.Sprintf("Usage: solo %s\n\n%s%s.\n", strings.TrimSpace(s.name+" "+s.args), strings.ToUpper(s.help[:1]), s.help[1:])
	if s.more != "" {
		text += "\n" + endLine(s.more)
	}
	if len(s.flags) > 0 {
		text += "\nFlags:\n" + flagHelp(s.flags)
	}
	return text
}

// printAbout answers "solo help" and "solo version". In JSON they take the
// ledger's envelope, because scripts written for the ledger call them.
func printAbout(p *proc, args []string, text, key string, value any) error {
	var asJSON, bare bool
	_, err := parseFlags(args, 0, 0, setting{name: "json", value: &asJSON}, setting{name: "bare", value: &bare},
		setting{name: "verbose", value: new(bool)}, setting{name: "db", arg: "PATH", value: new(string)})
	if err != nil {
		return err
	}
	if field := fmt.Sprintf("%q:%s", key, toJSON(value)); bare {
		text = "{" + field + "}\n"
	} else if asJSON {
		text = `{"ok":true,"data":{` + field + "}," + field + "}\n"
	}
	_, err = io.WriteString(p.stdout, text)
	return err
}

func runVersion(p *proc, args []string) error {
	return printAbout(p, args, "solo "+version()+"\n", "version", version())
}

func runHelp(p *proc, args []string, subs []subcommand) error {
	var rows []ledgerHelpLine
	for _, sub := range subs {
		if len(args) == 1 && args[0] == sub.name {
			return sub.call(p, []string{"--help"})
		}
		rows = append(rows, ledgerHelpLine{sub.name, sub.help})
	}
	return printAbout(p, args, helpText(subs), "commands", rows)
}
