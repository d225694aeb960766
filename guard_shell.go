// Splitting shell text into its commands, without running any of it. This reads
// enough of the grammar of sh and bash to find each command and each heredoc.
// Where it is lost it says so, and nothing is refused on a guess.

package main

import "strings"

const maxShellDepth = 64

// A shellCommand is one simple command.
type shellCommand struct {
	text  string   // its words and redirections as written, one space apart
	words []string // unquoted, without redirections
	input []string // its heredocs and here-strings
}

// A shellScript is what was found in a text.
type shellScript struct {
	commands []*shellCommand
	lost     bool   // the text is not understood, so commands may be missing
	unended  string // the delimiter of a heredoc that runs to the end of the text
	stray    string // a delimiter that stands as a command, as its heredoc ended early
}

type shellHeredoc struct {
	of           *shellCommand
	delimiter    string
	quoted, tabs bool
}

type shellParser struct {
	*shellScript
	rest       string
	depth      int
	pending    []shellHeredoc // their bodies begin at the next line
	delimiters map[string]bool
}

func splitShell(text string) *shellScript {
	p := &shellParser{shellScript: new(shellScript), rest: text, delimiters: map[string]bool{}}
	p.list("")
	p.heredocs()
	if p.lost {
		p.unended = ""
	}
	return p.shellScript
}

// eat skips the first of tokens that comes next, and returns it.
func (p *shellParser) eat(tokens ...string) string {
	for _, token := range tokens {
		if rest, ok := strings.CutPrefix(p.rest, token); ok {
			p.rest = rest
			return token
		}
	}
	return ""
}

func (p *shellParser) next() (c string) {
	c, p.rest = p.rest[:min(len(p.rest), 1)], p.rest[min(len(p.rest), 1):]
	return c
}

// since returns what has been read since rest was start.
func (p *shellParser) since(start string) string { return start[:len(start)-len(p.rest)] }

func (p *shellParser) giveUp() { p.lost, p.rest = true, "" }

// enter counts one level of nesting, until its result is called.
func (p *shellParser) enter() (leave func()) {
	if p.depth++; p.depth > maxShellDepth {
		p.giveUp()
	}
	return func() { p.depth-- }
}

// blanks skips spaces and a comment.
func (p *shellParser) blanks() {
	for p.eat(" ", "\t", "\\\n") != "" {
	}
	if strings.HasPrefix(p.rest, "#") {
		comment, _, _ := strings.Cut(p.rest, "\n")
		p.rest = p.rest[len(comment):]
	}
}

// lines skips blanks and line breaks, and the heredocs that follow those.
func (p *shellParser) lines() {
	for p.blanks(); p.eat("\n") != ""; p.blanks() {
		p.heredocs()
	}
}

// keyword skips the first of words that comes next as a whole word, and returns it.
func (p *shellParser) keyword(words ...string) string {
	for _, word := range words {
		if rest, ok := strings.CutPrefix(p.rest, word); ok && (rest == "" || strings.Contains(" \t\n;&|()<>", rest[:1])) {
			return p.eat(word)
		}
	}
	return ""
}

// list reads commands up to closer: ")", "esac", or "" for the end of the text.
func (p *shellParser) list(closer string) {
	defer p.enter()()
	for p.lines(); p.rest != ""; p.lines() {
		switch {
		case closer == ")" && p.eat(")") != "", closer == "esac" && p.keyword("esac") != "":
			return
		case closer == "esac" && p.eat(";;&", ";;", ";&") != "":
			p.casePattern()
		case p.eat(")") != "":
			p.giveUp()
		case !strings.HasPrefix(p.rest, "&>") && p.eat(";", "&", "|") != "":
		case p.keyword("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "{", "}", "!", "time -p", "time", "coproc") != "":
		case p.keyword("function") != "":
			p.blanks()
			p.word()
		case p.keyword("for", "select") != "":
			p.loopHead()
		case p.keyword("case") != "":
			p.blanks()
			p.word()
			p.lines()
			p.keyword("in")
			p.casePattern()
			p.list("esac")
		case p.isArithmetic():
			start := p.rest
			p.enclosed(p.next(), ")")
			p.commands = append(p.commands, &shellCommand{text: p.since(start)})
		case p.eat("(") != "":
			p.list(")")
		default:
			p.command()
		}
	}
	p.lost = p.lost || closer != ""
}

func (p *shellParser) loopHead() {
	if p.blanks(); p.eat("(") != "" {
		p.enclosed("(", ")")
		return
	}
	p.word()
	if p.lines(); p.keyword("in") != "" {
		p.words()
	}
}

// words reads words that are no command, for the substitutions in them.
func (p *shellParser) words() {
	for raw := "more"; raw != ""; raw, _ = p.word() {
		p.blanks()
	}
}

func (p *shellParser) casePattern() {
	p.lines()
	if ahead := *p; ahead.keyword("esac") != "" {
		return
	}
	p.eat("(")
	for p.words(); p.eat("|") != ""; p.words() {
	}
	if p.eat(")") == "" {
		p.giveUp()
	}
}

// isArithmetic tells "((1<<2))" from "((a); b)", which is two subshells.
func (p *shellParser) isArithmetic() bool {
	if !strings.HasPrefix(p.rest, "((") {
		return false
	}
	for i, open := 2, 1; i < len(p.rest); i++ {
		if p.rest[i] == '(' {
			open++
		} else if p.rest[i] == ')' {
			if open--; open == 0 {
				return strings.HasPrefix(p.rest[i:], "))")
			}
		}
	}
	return true
}

// command reads a simple command, or the name of a function that is being defined.
func (p *shellParser) command() {
	c, start := new(shellCommand), p.rest
	var written []string
	for test := false; ; p.blanks() {
		at := p.rest
		if test && p.eat("&&", "||", "(", ")", "|", "<", ">", "\n") != "" || p.redirection(c) {
			written = append(written, p.since(at))
			continue
		}
		raw, value := p.word()
		if raw == "" {
			break
		}
		test = test && raw != "]]" || raw == "[[" && written == nil
		written, c.words = append(written, raw), append(c.words, value)
	}
	if p.rest == start {
		p.giveUp()
	}
	if p.eat("(") != "" {
		if p.blanks(); p.eat(")") == "" {
			p.giveUp()
		} else if len(written) == 1 {
			return
		}
	}
	if c.text = strings.Join(written, " "); p.delimiters[c.text] {
		p.stray = c.text
	}
	p.commands = append(p.commands, c)
}

func (p *shellParser) redirection(c *shellCommand) bool {
	start := p.rest
	p.rest = strings.TrimLeft(p.rest, "0123456789")
	op := p.eat("<(", ">(", "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", ">", "<")
	if op == "" || strings.HasSuffix(op, "(") {
		p.rest = start
		return false
	}
	p.blanks()
	switch raw, value := p.word(); {
	case raw == "":
		p.giveUp()
	case op == "<<<":
		c.input = append(c.input, value)
	case op == "<<" || op == "<<-":
		p.pending = append(p.pending, shellHeredoc{c, strings.TrimSuffix(value, "\r"), strings.ContainsAny(raw, `'"\`), op == "<<-"})
	}
	return true
}

// heredocs reads the bodies of those that the last line began.
func (p *shellParser) heredocs() {
	pending := p.pending
	p.pending = nil
	for _, h := range pending {
		body := p.heredocBody(h)
		if h.of.input = append(h.of.input, body); !h.quoted {
			p.inner(body, func(inner *shellParser) { inner.quoted("") })
		}
		// Only a name such as EOF is surely no program's.
		p.delimiters[h.delimiter] = len(h.delimiter) >= 3 && h.delimiter == strings.ToUpper(h.delimiter) && h.delimiter != strings.ToLower(h.delimiter)
	}
}

func (p *shellParser) heredocBody(h shellHeredoc) string {
	start := p.rest
	for p.rest != "" {
		body := p.since(start)
		if h.tabs {
			p.rest = strings.TrimLeft(p.rest, "\t")
		}
		if p.depth > 1 && strings.HasPrefix(p.rest, h.delimiter+")") { // bash lets "EOF)" end a substitution
			p.eat(h.delimiter)
			return body
		}
		var line string
		if line, p.rest, _ = strings.Cut(p.rest, "\n"); strings.TrimSuffix(line, "\r") == h.delimiter {
			return body
		}
	}
	if h.delimiter != "" {
		p.unended = h.delimiter
	}
	return start
}

// inner finds the commands in a text that the shell reads apart from the rest.
func (p *shellParser) inner(text string, read func(*shellParser)) {
	inner := &shellParser{shellScript: new(shellScript), rest: text, depth: p.depth + 1, delimiters: map[string]bool{}}
	read(inner)
	p.commands, p.lost = append(p.commands, inner.commands...), p.lost || inner.lost
}
