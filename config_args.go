// The command line. A word is a flag or it is text; solo never guesses which.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A flagValue is a flag as it was given, not yet applied.
type flagValue struct {
	setting
	text string
}

// A commandLine is the arguments, sorted into flags and words.
type commandLine struct {
	flags     []flagValue
	words     []string
	waitStdin bool     // a task's "-"
	asText    []string // known flags that stood among a task's loose words
}

// splitArgs sorts args. A subcommand takes flags anywhere. A task takes them
// before its words, or after a quoted one (an argument that holds a space).
func splitArgs(table []setting, args []string, task bool) (line commandLine, err error) {
	loose := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, text, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		s, known := findFlag(table, name)
		isFlag := len(arg) > 1 && arg[0] == '-' && name != "" && !strings.ContainsAny(name, " \t\n")
		switch {
		case arg == "--" && !loose:
			line.words = append(line.words, args[i+1:]...)
			return line, nil
		case arg == "-" && task && (!loose || i == len(args)-1):
			line.waitStdin = true
		case !isFlag || loose:
			if isFlag && known {
				line.asText = append(line.asText, arg)
			}
			line.words = append(line.words, arg)
			loose = task && strings.TrimSpace(arg) != "" && !strings.ContainsAny(arg, " \t\n")
		case !known:
			return line, unknownFlag(table, arg, name)
		case hasValue:
			line.flags = append(line.flags, flagValue{s, text})
		case s.arg == "":
			line.flags = append(line.flags, flagValue{s, "true"})
		case i+1 == len(args):
			return line, usageError("%s needs a value: %s", arg, s.arg)
		default:
			i++
			line.flags = append(line.flags, flagValue{s, args[i]})
		}
	}
	return line, nil
}

// task joins the words. A slash command's arguments get back the quotes that the shell took.
func (line commandLine) task() string {
	words := slices.Clone(line.words)
	for i, word := range words {
		if i > 0 && strings.HasPrefix(words[0], "/") && !strings.ContainsAny(words[0][1:], " /") && strings.Contains(word, " ") && !strings.Contains(word, `"`) {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

func findFlag(table []setting, name string) (setting, bool) {
	i := slices.IndexFunc(table, func(s setting) bool {
		return s.traits&fileOnly == 0 && (s.name == name || s.alias == name && name != "")
	})
	if i < 0 {
		return setting{}, false
	}
	return table[i], true
}

func unknownFlag(table []setting, arg, name string) error {
	var names []string
	for _, s := range table {
		if s.traits&fileOnly == 0 {
			names = append(names, s.name)
		}
	}
	flag, _, _ := strings.Cut(arg, "=") // the value may be a key
	err := usageError("unknown flag %s", flag)
	if near := nearest(name, names); near != "" {
		return withHint(err, "did you mean --%s?", near)
	}
	return withHint(err, "see solo --help; to send it as part of a task, quote the task or put -- before it")
}

func (f flagValue) apply() error {
	if err := f.set(f.text, fromFlag); err != nil {
		return usageError("--%s: %v", f.name, err)
	}
	return nil
}

// parseFlags applies a subcommand's own flags and returns its other words, of
// which there must be from least to most. A subcommand that reads the settings
// calls loadConfig instead.
func parseFlags(args []string, least, most int, table ...setting) ([]string, error) {
	line, err := splitArgs(table, args, false)
	for i := 0; err == nil && i < len(line.flags); i++ {
		err = line.flags[i].apply()
	}
	return line.words, cmp.Or(err, wantWords(line.words, least, most))
}

// flagForm writes s as help shows it: "-m, --model ID".
func (s setting) flagForm() string {
	form := strings.TrimSpace("--" + s.name + " " + s.arg)
	switch len(s.alias) {
	case 0:
		return form
	case 1:
		return fmt.Sprintf("-%s, %s", s.alias, form)
	}
	return fmt.Sprintf("%s, --%s", form, s.alias)
}

// wantWords checks how many words a subcommand was given.
func wantWords(words []string, least, most int) error {
	switch {
	case len(words) < least:
		return badWords("an argument is missing")
	case len(words) > most:
		return badWords("unexpected argument %q", words[most])
	}
	return nil
}

// badWords reports arguments that a subcommand cannot take. They may have been
// meant as a task, and the hint that main adds says how to send one.
func badWords(format string, args ...any) error {
	return usageError("%w", wordsError(fmt.Sprintf(format, args...)))
}

type wordsError string

func (e wordsError) Error() string { return string(e) }
