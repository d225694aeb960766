// Text from a model, a command or a file never controls the terminal: it
// passes through a stripper, or through visible where every byte matters.

package main

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A stripper removes escape sequences and control characters, but for tab and
// line feed, from text that may arrive in pieces. A lone carriage return, as
// progress bars use, becomes a line feed.
type stripper struct {
	state    stripState
	partial  string // the start of a character whose end has not come
	midLine  bool
	returned bool // a CR has come since the last text
}

type stripState int

const (
	inText     stripState = iota
	inEscape              // after ESC
	inSequence            // after ESC [, until a final byte
	inString              // after ESC ] and its kin, until BEL, ESC or the line's end
)

func (s *stripper) strip(text string) string {
	text, s.partial = s.partial+text, ""
	var out strings.Builder
	out.Grow(len(text))
	for i, r := range text {
		if r == utf8.RuneError && !utf8.FullRuneInString(text[i:]) {
			s.partial = text[i:]
			break
		}
		if !s.shows(r) {
			continue
		}
		if s.returned && r != '\n' && s.midLine {
			out.WriteByte('\n')
		}
		out.WriteRune(r)
		s.state, s.midLine, s.returned = inText, r != '\n', false
	}
	return out.String()
}

// shows advances past r and reports whether it is text.
func (s *stripper) shows(r rune) bool {
	switch {
	case r == '\n':
		return true
	case r == 0x1b:
		s.state = inEscape
	case s.state == inEscape && r == '[':
		s.state = inSequence
	case s.state == inEscape && strings.ContainsRune("]PX^_", r):
		s.state = inString
	case s.state == inEscape && r >= '0', s.state == inSequence && r >= '@', s.state == inString && r == '\a':
		s.state = inText
	case s.state != inText: // inside a sequence
	case r == '\r':
		s.returned = true
	default:
		return r == '\t' || !unicode.IsControl(r)
	}
	return false
}

// plain strips a whole text.
func plain(text string) string { return new(stripper).strip(validText(text)) }

// visible spells out the characters that could hide part of a command.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
