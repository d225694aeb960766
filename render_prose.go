// Sentences are broken between words. Anything that might be copied and run is
// not: a span of code stays whole, and a line that begins neither as a sentence
// does nor with Markdown's marks is left for the terminal to wrap, which copying undoes.

package main

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	codeSpace    = "\x00" // stands for a space inside a span of code
	maxProseWord = 200    // bytes; a longer one ends the wrapping of its line
)

type proseLine struct {
	decided, leftAlone bool
	unmarked           bool // its styles do not come from marks
	column, indent     int
	word               []byte // held, with the space before it
	size               int    // of the word, without styles and spaces
	before, style      string // the style in force before and after the word
}

// wrap takes styled text without line breaks, and writes its finished words.
func (l *proseLine) wrap(out *strings.Builder, text string, width int, ended bool) {
	for text != "" && !l.leftAlone {
		n := styleLength(text)
		switch {
		case n > 0:
			l.style = strings.TrimPrefix(text[:n], styleEnd)
		case text[0] == '\t' || l.size == maxProseWord || len(l.word) > 100*maxProseWord:
			l.leftAlone = true
			continue
		case text[0] != ' ':
			l.size++
		case l.size > 0:
			l.place(out, width)
		}
		n = max(n, 1)
		l.word, text = append(l.word, text[:n]...), text[n:]
	}
	if ended || l.leftAlone {
		l.place(out, width)
		out.WriteString(strings.ReplaceAll(text, codeSpace, " "))
	}
	if ended {
		*l = proseLine{}
	}
}

func (l *proseLine) held() string { return strings.ReplaceAll(string(l.word), codeSpace, " ") }

func (l *proseLine) place(out *strings.Builder, width int) {
	if len(l.word) == 0 {
		return
	}
	word := l.held()
	cells := cellWidth(word)
	switch {
	case l.leftAlone || l.size == 0:
	case !l.decided:
		if first := strings.TrimSpace(plain(word)); first == "•" || first == "│" || strings.TrimLeft(first, "0123456789") == "." {
			l.indent = l.column + cells + 1
		} else {
			l.decided, l.leftAlone = true, l.indent == 0 && !beginsSentence(first) && (l.unmarked || !strings.Contains(word, "\x1b"))
		}
	case l.column+cells > width && l.indent+cells <= width:
		if l.before != "" {
			out.WriteString(styleEnd)
		}
		out.WriteString("\n" + strings.Repeat(" ", l.indent) + l.before)
		word, l.column = strings.Replace(word, " ", "", 1), l.indent-1
	}
	out.WriteString(word)
	l.column = (l.column+cells-1)%width + 1
	l.word, l.size, l.before = l.word[:0], 0, l.style
}

// beginsSentence is true of "The" and "I'll", and not of "git", "SELECT", "Get-Item" or "Run:".
func beginsSentence(word string) bool {
	first, n := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && !strings.ContainsFunc(strings.TrimRight(word[n:], ",.!"), func(r rune) bool {
		return !unicode.IsLower(r) && r != '\'' && r != '’'
	})
}
