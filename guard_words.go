// The words of shell text: quotations and expansions, and the commands that
// hide in them. Nothing is expanded; a value only loses its quotes.

package main

import (
	"slices"
	"strings"
)

// word reads one word, and returns it as written and without its quotes.
func (p *shellParser) word() (raw, value string) {
	start := p.rest
	var out strings.Builder
	for p.rest != "" {
		at, sofar := p.rest, p.since(start)
		switch {
		case p.eat("<(", ">(") != "":
			p.substitution()
		case at[0] == '(' && strings.HasSuffix(sofar, "="): // an array
			p.next()
			for p.words(); p.eat("\n") != ""; p.words() {
			}
			if p.eat(")") == "" {
				p.giveUp()
			}
		case at[0] == '(' && sofar != "" && strings.Contains("?*+@!", sofar[len(sofar)-1:]): // an extended glob
			p.enclosed(p.next(), ")")
		case at[0] == '[' && (sofar == "" || isShellName(sofar)) && isShellSubscript(at):
			p.enclosed(p.next(), "]")
		case strings.Contains(" \t\n;&|()<>", at[:1]):
			return sofar, out.String()
		default:
			out.WriteString(p.piece())
			continue
		}
		out.WriteString(p.since(at))
	}
	return start, out.String()
}

func isShellName(s string) bool { return len(s) < 256 && madeOf(s, "_") }

// isShellSubscript reports whether s begins as "[1<<2]=" does.
func isShellSubscript(s string) bool {
	inside, after, _ := strings.Cut(head(s, 256), "]")
	return !strings.ContainsAny(inside, "\n;") && (strings.HasPrefix(after, "=") || strings.HasPrefix(after, "+="))
}

// piece reads a quotation, an expansion or one character, and returns its value.
func (p *shellParser) piece() string {
	switch opener := p.eat("\\\n", `\`, "'", "$'", `"`, `$"`); opener {
	case "":
		return p.expansion()
	case "\\\n":
		return ""
	case `\`:
		return p.next()
	case "'":
		text, rest, closed := strings.Cut(p.rest, "'")
		p.rest, p.lost = rest, p.lost || !closed
		return text
	case "$'":
		return p.escaped("'", `\'`)
	}
	return p.quoted(`"`)
}

// escaped reads up to closer, and drops the backslash before each of special.
func (p *shellParser) escaped(closer, special string) string {
	var out strings.Builder
	for p.eat(closer) == "" {
		if p.rest == "" {
			p.giveUp()
			break
		}
		if len(p.rest) > 1 && p.rest[0] == '\\' && strings.Contains(special, p.rest[1:2]) {
			p.next()
		}
		out.WriteString(p.next())
	}
	return out.String()
}

// quoted reads text in which only expansions are special, up to closer if there is one.
func (p *shellParser) quoted(closer string) string {
	var out strings.Builder
	for p.rest != "" {
		if closer != "" && p.eat(closer) != "" {
			return out.String()
		}
		if escape := p.eat(`\\`, `\"`, `\$`, "\\`", "\\\n"); escape != "" {
			out.WriteString(strings.TrimSuffix(escape[1:], "\n"))
		} else {
			out.WriteString(p.expansion())
		}
	}
	p.lost = p.lost || closer != ""
	return out.String()
}

// expansion reads one, or else one character, and returns it as written.
func (p *shellParser) expansion() string {
	start := p.rest
	switch c := p.next(); {
	case c == "`":
		p.inner(p.escaped("`", "`$\\"), func(inner *shellParser) { inner.list("") })
	case c != "$" || p.eat("$") != "":
	case p.isArithmetic():
		p.enclosed(p.next(), ")")
	case p.eat("(") != "":
		p.substitution()
	case p.eat("[") != "":
		p.enclosed("[", "]")
	case p.eat("{") != "":
		// "${ cmd; }" runs cmd in ksh and in bash 5.3.
		p.lost = p.lost || slices.Contains([]string{" ", "\t", "\n", "|"}, head(p.rest, 1))
		p.enclosed("", "}")
	}
	return p.since(start)
}

// substitution reads the commands after "$(". Heredocs that were begun before it wait for its end.
func (p *shellParser) substitution() {
	outer := p.pending
	p.pending = nil
	p.list(")")
	p.pending = append(outer, p.pending...)
}

// enclosed reads up to the closer that matches an opener just read.
func (p *shellParser) enclosed(opener, closer string) {
	defer p.enter()()
	for open := 1; open > 0; {
		switch {
		case p.rest == "":
			p.giveUp()
			return
		case p.eat(closer) != "":
			open--
		case p.eat(opener) != "":
			open++
		default:
			p.piece()
		}
	}
}
