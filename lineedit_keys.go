// From a terminal's bytes to keys. Bytes may be split anywhere, and a paste is
// text whether or not the terminal marks it: none of it acts as Enter.

package main

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A keypress has a name, such as "up", "ctrl-a" or "alt-b", or else is text.
type keypress struct{ name, text string }

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	burstGap    = 15 * time.Millisecond // no finger follows one key with another so soon
	escapeGap   = 50 * time.Millisecond // after this, ESC was the key itself
	pasteGap    = time.Second           // after this, a paste is over
	maxSequence = 64
	pasteBurst  = 512 // bytes at once that nobody has typed
)

type keyDecoder struct {
	lineFeedEnters bool // as in an editor's shell window, which sends whole lines

	held     []byte
	marked   bool // between the marks of a paste
	searched int  // how much of held is known to lack the end mark
	unmarked bool // in what can only be a paste, though it has no marks
	afterCR  bool // the pasted text so far ends with one
	spoke    time.Time
}

// patience is how long a silence must be to settle the held bytes; 0 if none will.
func (d *keyDecoder) patience() time.Duration {
	switch {
	case d.marked:
		return pasteGap
	case wholeRunes(d.held) == 0: // the rest of a character is sure to come
		return 0
	case d.unmarked || d.held[0] == '\r' || len(d.held) >= pasteBurst:
		return burstGap
	case len(d.held) == 1 && d.held[0] == 0x1b:
		return escapeGap
	}
	return pasteGap
}

// feed takes what was read at now. No data means that patience has run out.
func (d *keyDecoder) feed(data []byte, now time.Time) (keys []keypress) {
	silence := len(data) == 0
	if !silence {
		if now.Sub(d.spoke) > pasteGap {
			d.unmarked, d.afterCR = false, false
		}
		if d.lineFeedEnters && !bytes.Contains(data, []byte("\r")) && !d.afterCR && !bytes.HasSuffix(d.held, []byte("\r")) {
			data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r"))
		}
		d.held, d.spoke = append(d.held, data...), now
	}
	for len(d.held) > 0 || d.marked && silence {
		k, n := d.next(silence)
		if n < 0 {
			break
		}
		if d.held = d.held[n:]; k != (keypress{}) {
			keys = append(keys, k)
		}
	}
	if len(d.held) == 0 {
		d.held = nil
	}
	return keys
}

// next decodes the start of held. It returns the bytes used, or -1 to wait.
func (d *keyDecoder) next(silence bool) (keypress, int) {
	b := d.held
	if d.marked {
		if i := bytes.Index(b[d.searched:], []byte(pasteEnd)); i >= 0 {
			i, d.marked, d.searched = i+d.searched, false, 0
			return d.pasted(b[:i]), i + len(pasteEnd)
		}
		if d.searched = max(len(b)-len(pasteEnd), 0); !silence {
			return keypress{}, -1
		}
		// The end mark is late, or lost. Whenever more comes, it may be the rest.
		d.marked, d.searched, d.unmarked, d.spoke = false, 0, true, d.spoke.Add(time.Hour)
		return d.pasted(b), len(b)
	}
	if d.unmarked {
		n := wholeRunes(b)
		if !silence || n == 0 {
			return keypress{}, -1
		}
		before, _, starts := bytes.Cut(b, []byte(pasteStart))
		if i := bytes.Index(before, []byte(pasteEnd)); i >= 0 {
			d.unmarked = false
			return d.pasted(b[:i]), i + len(pasteEnd)
		} else if starts {
			d.unmarked = false
			return d.pasted(before), len(before)
		}
		if isPasteByte(b[0]) || b[0] == '\r' && len(b) > 1 {
			return d.pasted(b[:n]), n
		}
		d.unmarked = false // Enter on its own, or an editing key: a person is typing again
	}
	d.afterCR = false
	followed := len(b) > 1 && isPasteByte(b[1])
	switch c := b[0]; {
	case c == '\r' && (followed || len(b) > 1 && b[1] == '\r'):
		d.unmarked = true
		return keypress{}, -1
	case c == '\r' && len(b) == 1 && !silence:
		return keypress{}, -1
	case len(b) >= pasteBurst && isPasteByte(c): // one edit, not one for each read or line
		if !silence {
			return keypress{}, -1
		}
		n := 1
		for whole := wholeRunes(b); n < whole && isPasteByte(b[n]); {
			n++
		}
		return keypress{text: validText(string(b[:n]))}, n
	case c == '\t' && followed:
		return keypress{text: "\t"}, 1
	case c == 0x1b:
		return d.escape(b, silence)
	case c < ' ' || c == 0x7f:
		return codeKey(int(c), 0), 1
	}
	n := bytes.IndexFunc(b, func(r rune) bool { return r < ' ' || r == 0x7f })
	if n < 0 {
		if n = wholeRunes(b); n == 0 {
			return keypress{}, -1
		}
	}
	return keypress{text: validText(string(b[:n]))}, n
}

func isPasteByte(c byte) bool { return c >= ' ' && c != 0x7f || c == '\n' || c == '\t' }

func (d *keyDecoder) pasted(b []byte) keypress {
	text := string(b)
	if d.afterCR {
		text = strings.TrimPrefix(text, "\n")
	}
	d.afterCR = strings.HasSuffix(text, "\r")
	return keypress{text: validText(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))}
}

// The modifiers, as terminals number them.
const (
	modShift = 1 << iota
	modAlt
	modCtrl
)

func (d *keyDecoder) escape(b []byte, silence bool) (keypress, int) {
	switch {
	case len(b) == 1 && !silence:
		return keypress{}, -1
	case len(b) == 1 || b[1] >= utf8.RuneSelf:
		return keypress{name: "esc"}, 1
	case b[1] == 0x1b && len(b) > 3 && b[2] == '[' && b[3] >= 'A' && b[3] <= 'D': // Alt and an arrow, in some terminals
		return sequenceKey("1;3", b[3]), 4
	case b[1] == 0x1b:
		return keypress{name: "esc"}, 1
	case b[1] != '[' && b[1] != 'O':
		return codeKey(int(b[1]), modAlt), 2
	}
	for i := 2; i < len(b); i++ {
		switch c := b[i]; {
		case c < ' ' || c > '~' || i > maxSequence:
			return keypress{}, i
		case c >= '@' && (c != '[' || i > 2): // the Linux console's F1 is ESC [ [ A
			d.marked = string(b[:i+1]) == pasteStart
			return sequenceKey(string(b[2:i]), c), i + 1
		}
	}
	if silence {
		return keypress{}, len(b)
	}
	return keypress{}, -1
}

// sequenceKey names the key of ESC [ params final, if solo has a use for it.
func sequenceKey(params string, final byte) keypress {
	var n [3]int
	for i, field := range strings.SplitN(params, ";", len(n)) {
		field, _, _ = strings.Cut(field, ":")
		var err error
		if n[i], err = strconv.Atoi(field); err != nil && field != "" {
			return keypress{}
		}
	}
	mods, name := max(n[1]-1, 0), ""
	switch i := strings.IndexByte("ABCDHF", final); {
	case final == 'u':
		return codeKey(n[0], mods)
	case final == '~' && n[0] == 27:
		return codeKey(n[2], mods)
	case final == 'M' && params == "": // the keypad's
		name = "enter"
	case final == '~' && n[0] > 0 && n[0] <= 8:
		name = [...]string{1: "home", 3: "delete", "end", "page-up", "page-down", "home", "end"}[n[0]]
	case i >= 0:
		name = [...]string{"up", "down", "right", "left", "home", "end"}[i]
	}
	if mods&(modAlt|modCtrl) != 0 && (name == "left" || name == "right" || name == "delete") {
		name = "word-" + name
	}
	return keypress{name: name}
}

// codeKey names a character that was typed with modifiers.
func codeKey(code, mods int) keypress {
	name := ""
	switch {
	case code == '\n', code == '\r' && mods&(modShift|modAlt|modCtrl) != 0:
		name = "newline"
	case code == '\r':
		name = "enter"
	case code == '\t':
		name = "tab"
	case code == 0x1b:
		name = "esc"
	case (code == 0x7f || code == '\b') && mods&(modAlt|modCtrl) != 0:
		name = "word-backspace"
	case code == 0x7f || code == '\b':
		name = "backspace"
	case code >= 0 && code < ' ':
		name = "ctrl-" + strings.ToLower(string(rune(code+'@')))
	case code < 0 || code > '~':
	case mods&modCtrl != 0:
		name = "ctrl-" + string(rune(code))
	case mods&modAlt != 0:
		name = "alt-" + string(rune(code))
	default:
		return keypress{text: string(rune(code))}
	}
	return keypress{name: name}
}
