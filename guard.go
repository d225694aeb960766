// Patterns that refuse or allow commands. They read the text of a command, so
// they catch accidents; they are no sandbox.

package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	maxGuardWrapped = 12 // words after sudo and its kin at which the real command may begin
	maxGuardReread  = 8  // times a text's own size that is read again as scripts within it
)

type guardRules struct {
	deny, allow []*regexp.Regexp
	confirm     bool
}

func newGuardRules(cfg *config) (rules guardRules, err error) {
	rules.confirm = cfg.confirm
	if rules.deny, err = guardPatterns("deny", cfg.deny); err == nil {
		rules.allow, err = guardPatterns("allow", cfg.allow)
	}
	return rules, err
}

func guardPatterns(flag string, texts []string) (patterns []*regexp.Regexp, _ error) {
	for _, text := range texts {
		pattern, err := regexp.Compile(text)
		if text == "" { // an unset variable, most likely
			return nil, withHint(usageError("--%s: the pattern is empty", flag), `to match every command, write "."`)
		}
		if err != nil {
			return nil, withHint(usageError("--%s: %v", flag, err), `patterns are regular expressions in RE2 syntax; put \ before a ( [ * or + that stands for itself`)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// judge returns why text may not run, or else whether a person must be asked.
func (g guardRules) judge(text string, posix bool) (refusal string, ask bool) {
	if g.deny == nil && g.allow == nil {
		return "", g.confirm
	}
	commands, sure := guardCommands(text, posix)
	denied := func(form string) bool {
		i := slices.IndexFunc(g.deny, func(deny *regexp.Regexp) bool { return deny.MatchString(form) })
		if i >= 0 {
			refusal = fmt.Sprintf("the user has denied commands that match `%s`. Do not work around that.", g.deny[i])
		}
		return i >= 0
	}
	if g.deny != nil && (denied(text) || slices.ContainsFunc(commands, func(c *shellCommand) bool { return slices.ContainsFunc(c.forms(), denied) })) {
		return refusal, false
	}
	stranger := slices.IndexFunc(commands, func(c *shellCommand) bool {
		return !c.isInert() && !slices.ContainsFunc(g.allow, func(allow *regexp.Regexp) bool { return allow.MatchString(c.text) })
	})
	switch {
	case g.allow == nil:
		return "", g.confirm
	case stranger < 0 && sure:
		return "", false
	case g.confirm:
		return "", true
	case !sure:
		return "the user allows only some commands, and these could not be told apart. Check the quoting, or write it more simply.", false
	}
	return fmt.Sprintf("the user allows only commands that match %s, and `%s` does not.", guardList(g.allow, " or "), oneLine(commands[stranger].text, 100)), false
}

func guardList(patterns []*regexp.Regexp, separator string) string {
	return strings.Join(mapped(patterns, func(p *regexp.Regexp) string { return "`" + p.String() + "`" }), separator)
}

// guardCommands returns every command in text, also those in the scripts that
// it gives to a shell, and whether it is sure to have found them all.
func guardCommands(text string, posix bool) (commands []*shellCommand, sure bool) {
	if !posix {
		return guardPieces(text), true
	}
	sure = true
	budget := maxGuardReread*len(text) + 4096
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		script := splitShell(queue[0])
		if commands = append(commands, script.commands...); script.lost {
			commands, sure = append(commands, guardPieces(queue[0])...), false
		}
		for _, c := range script.commands {
			for _, inner := range c.scripts() {
				if budget -= len(inner); budget < 0 {
					return append(commands, guardPieces(text)...), false
				}
				queue = append(queue, inner)
			}
		}
	}
	return commands, sure
}

// guardPieces cuts text at whatever could part two commands, in quotes or not.
// It serves for cmd.exe and PowerShell, and for text that is not understood.
func guardPieces(text string) (commands []*shellCommand) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\r\n;&|(){}`", r) }) {
		words := strings.Fields(piece)
		if n := len(commands); n > 0 && strings.HasSuffix(commands[n-1].text, ">") && (piece[0] == '1' || piece[0] == '2') {
			commands[n-1].text += "&" + strings.Join(words, " ") // 2>&1
		} else if len(words) > 0 {
			commands = append(commands, &shellCommand{text: strings.Join(words, " "), words: words})
		}
	}
	return commands
}

// isInert reports redirections that write no file and have no command, as after "done" or ")".
func (c *shellCommand) isInert() bool {
	return c.words == nil && !strings.HasPrefix(c.text, "((") && !slices.ContainsFunc(strings.Split(c.text, ">")[1:], func(rest string) bool {
		target, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		return target != "&1" && target != "&2" && target != "/dev/null"
	})
}

// programs returns the command's words from each place where the name of a
// program may stand: first, after assignments, and after sudo and its kin.
func (c *shellCommand) programs() (found [][]string) {
	words := c.words
	for len(words) > 0 {
		if name, _, assigns := strings.Cut(words[0], "="); !assigns || !isShellName(name) {
			break
		}
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	wrappers := []string{"sudo", "doas", "env", "command", "builtin", "exec", "nohup", "setsid", "nice", "ionice", "stdbuf", "time", "timeout", "xargs", "watch", "flock", "busybox"}
	name, runsPhrase := path.Base(words[0]), false
	wraps := slices.Contains(wrappers, name) && !(name == "command" && len(words) > 1 && strings.EqualFold(words[1], "-v"))
	for i, word := range words {
		// A phrase is only an argument, as in xargs grep 'git push', unless something runs it.
		runsPhrase = runsPhrase || slices.Contains([]string{"watch", "flock", "-S"}, path.Base(word))
		wrapped := wraps && !strings.HasPrefix(word, "-") && (runsPhrase || !strings.Contains(path.Base(word), " "))
		executed := i > 0 && name == "find" && (strings.HasPrefix(words[i-1], "-exec") || strings.HasPrefix(words[i-1], "-ok"))
		if len(found) <= maxGuardWrapped && (i == 0 || executed || wrapped) {
			found = append(found, words[i:])
		}
	}
	return found
}

// forms returns the spellings of a command that deny patterns are tried on.
func (c *shellCommand) forms() []string {
	forms := []string{c.text}
	for _, words := range c.programs() {
		line := strings.Join(words, " ")
		forms = append(forms, line, line[strings.LastIndexByte(words[0], '/')+1:])
	}
	return slices.Compact(forms)
}

// scripts returns the texts that a command gives to a shell to run.
func (c *shellCommand) scripts() (texts []string) {
	for _, words := range c.programs() {
		switch args := words[1:]; {
		case words[0] == "eval":
			texts = append(texts, strings.Join(args, " "))
		case words[0] == "trap" && len(args) > 1 && !strings.HasPrefix(args[0], "-"):
			texts = append(texts, args[0])
		case kindOfShell(words[0]) == nativePOSIX:
			flag := slices.IndexFunc(args, func(arg string) bool {
				return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
			})
			if flag < 0 {
				texts = append(texts, c.input...)
			} else if i := slices.IndexFunc(args[flag:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
				texts = append(texts, args[flag+i])
			}
		}
	}
	return texts
}

// heredocFault returns what to tell the model about a heredoc that would write the wrong text.
func heredocFault(text string) string {
	if !strings.Contains(text, "<<") {
		return ""
	}
	switch script := splitShell(text); {
	case script.stray != "":
		return fmt.Sprintf("a line %s in the heredoc ends it early, and the rest would run as commands. Use a delimiter that is not in the text.", script.stray)
	case script.unended != "":
		return fmt.Sprintf("the heredoc never ends, so it may be cut short. End it with a line that is exactly %s, not indented.", oneLine(script.unended, 80))
	}
	return ""
}
