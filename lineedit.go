// The line editor: a state machine from keys to a text, which knows no
// terminal. The text is always valid UTF-8, and the caret is between clusters.

package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// How many earlier drafts are kept for undo, and their total size.
const (
	maxDrafts     = 200
	maxDraftBytes = 16 << 20
)

// A draft is a text and the caret's place in it.
type draft struct {
	text string
	pos  int
}

type lineEditor struct {
	draft
	width    int                                               // of the terminal, for Up and Down
	history  func() []string                                   // oldest first; may be nil
	complete func(before string) (start int, choices []string) // may be nil
	choices  []string                                          // that the last Tab could not decide between

	last   editKind // what the last key did
	killed string
	undo   []draft
	column int            // that Up and Down aim for
	back   int            // how far into the history the text is from
	edits  map[int]string // the texts that Up and Down have left, by back
	search *historySearch
}

// An editKind marks keys whose effects join up when they follow each other.
type editKind int

const (
	editOther editKind = iota
	editTyping
	editKill
	editVertical
)

// press applies a key, and reports false if it is not the editor's to act on.
func (e *lineEditor) press(k keypress) bool {
	if e.search != nil && e.pressInSearch(k) {
		return true
	}
	last := e.last
	e.last, e.choices = editOther, nil
	if to, ok := e.motion(k.name); ok {
		e.pos = to
		return true
	}
	switch k.name {
	case "":
		e.typeText(k.text, last)
	case "newline":
		e.replace(e.pos, e.pos, "\n")
	case "enter":
		if e.pos != e.lineEnd() || !strings.HasSuffix(e.text[:e.pos], `\`) {
			return false
		}
		e.replace(e.pos-1, e.pos, "\n")
	case "backspace", "ctrl-h":
		e.replace(e.left(e.pos), e.pos, "")
	case "delete", "ctrl-d":
		if e.text == "" && k.name == "ctrl-d" {
			return false
		}
		e.replace(e.pos, e.right(e.pos), "")
	case "ctrl-k":
		e.kill(max(e.lineEnd(), e.right(e.pos)), last)
	case "ctrl-u":
		e.kill(min(e.lineStart(), e.left(e.pos)), last)
	case "ctrl-w":
		e.kill(e.wordLeft(func(r rune) bool { return !unicode.IsSpace(r) }), last)
	case "word-backspace":
		e.kill(e.wordLeft(isWordRune), last)
	case "alt-d", "word-delete":
		e.kill(e.wordRight(), last)
	case "ctrl-y":
		e.replace(e.pos, e.pos, e.killed)
	case "ctrl-t":
		e.transpose()
	case "ctrl-_", "ctrl-/":
		if n := len(e.undo) - 1; n >= 0 {
			e.draft, e.undo = e.undo[n], e.undo[:n]
		}
	case "up":
		e.vertical(-1, last)
	case "down":
		e.vertical(1, last)
	case "ctrl-p":
		e.recall(e.back + 1)
	case "ctrl-n":
		e.recall(e.back - 1)
	case "ctrl-r":
		e.search = &historySearch{before: e.draft}
	case "tab":
		e.tab()
	default:
		return false
	}
	return true
}

// motion returns where a key that only moves the caret takes it.
func (e *lineEditor) motion(name string) (to int, ok bool) {
	switch name {
	case "left", "ctrl-b":
		return e.left(e.pos), true
	case "right", "ctrl-f":
		return e.right(e.pos), true
	case "word-left", "alt-b":
		return e.wordLeft(isWordRune), true
	case "word-right", "alt-f":
		return e.wordRight(), true
	case "home", "ctrl-a":
		return e.lineStart(), true
	case "end", "ctrl-e":
		return e.lineEnd(), true
	case "alt-<":
		return 0, true
	case "alt->":
		return len(e.text), true
	}
	return 0, false
}

// take returns the text and starts another.
func (e *lineEditor) take() string {
	text := e.text
	*e = lineEditor{width: e.width, history: e.history, complete: e.complete, killed: e.killed}
	return text
}

// set replaces the whole text, in a way that can be undone.
func (e *lineEditor) set(text string) {
	e.search, e.last = nil, editOther
	e.replace(0, len(e.text), validText(text))
}

func (e *lineEditor) replace(from, to int, with string) {
	if from == to && with == "" {
		return
	}
	e.undo = append(e.undo, e.draft)
	size := 0
	for i, d := range slices.Backward(e.undo) {
		if size += len(d.text); len(e.undo)-i > maxDrafts || size > maxDraftBytes && i < len(e.undo)-1 {
			e.undo = slices.Delete(e.undo, 0, i+1)
			break
		}
	}
	e.text = e.text[:from] + with + e.text[to:]
	e.pos = e.settle(from + len(with))
}

// typeText inserts text. A typed word, and a paste, are each one step to undo.
func (e *lineEditor) typeText(text string, last editKind) {
	e.replace(e.pos, e.pos, text)
	if utf8.RuneCountInString(text) == 1 {
		if e.last = editTyping; last == editTyping && text != " " && len(e.undo) > 1 {
			e.undo = e.undo[:len(e.undo)-1]
		}
	}
}

// kill cuts from the caret to a place on either side of it.
func (e *lineEditor) kill(to int, last editKind) {
	if to == e.pos {
		e.last = last
		return
	}
	if e.last = editKill; last != editKill {
		e.killed = ""
	}
	if to < e.pos {
		e.killed = e.text[to:e.pos] + e.killed
	} else {
		e.killed += e.text[e.pos:to]
	}
	e.replace(min(to, e.pos), max(to, e.pos), "")
}

func (e *lineEditor) transpose() {
	mid := e.pos
	if mid == e.lineEnd() {
		mid = e.left(mid)
	}
	if mid > e.lineStart() {
		from, to := e.left(mid), e.right(mid)
		e.replace(from, to, e.text[mid:to]+e.text[from:mid])
	}
}

// vertical moves to the next row of the text, or past its edge into the history.
func (e *lineEditor) vertical(step int, last editKind) {
	rows := layOut(e.text, e.width)
	at := rowOf(rows, e.pos)
	if at+step < 0 || at+step == len(rows) {
		e.recall(e.back - step)
		return
	}
	if e.last = editVertical; last != editVertical {
		e.column = cellWidth(glyphs(e.text[rows[at].start:e.pos]))
	}
	row, used := rows[at+step], 0
	for e.pos = row.start; e.pos < row.end; {
		size, _, cells := glyph(e.text[e.pos:])
		if used += cells; used > e.column || rowOf(rows, e.pos+size) != at+step {
			break
		}
		e.pos += size
	}
}

// tab completes as far as the choices agree.
func (e *lineEditor) tab() {
	start := -1
	var choices []string
	if e.complete != nil {
		start, choices = e.complete(e.text[:e.pos])
	}
	if start < 0 {
		e.replace(e.pos, e.pos, "\t")
	}
	if len(choices) == 0 {
		return
	}
	common := choices[0]
	for _, choice := range choices {
		for !strings.HasPrefix(choice, common) {
			common = head(common, len(common)-1)
		}
	}
	if len(choices) > 1 {
		e.choices, common = choices, strings.TrimSuffix(common, `\`)
	}
	if typed := e.text[start:e.pos]; len(choices) == 1 || len(common) > len(typed) && strings.Contains(strings.ToLower(common), strings.ToLower(typed)) {
		e.replace(start, e.pos, common)
	}
}

func (d draft) lineStart() int { return strings.LastIndexByte(d.text[:d.pos], '\n') + 1 }

func (d draft) lineEnd() int {
	line, _, _ := strings.Cut(d.text[d.pos:], "\n")
	return d.pos + len(line)
}

func (d draft) left(pos int) int {
	if pos > 0 {
		pos, _ = clusterAround(d.text, pos-1)
	}
	return pos
}

func (d draft) right(pos int) int {
	size, _ := firstCluster(d.text[pos:])
	return pos + size
}

// settle moves a place inside a cluster to its end.
func (d draft) settle(pos int) int {
	if pos > 0 && pos < len(d.text) {
		_, pos = clusterAround(d.text, pos-1)
	}
	return pos
}

func isWordRune(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func (d draft) wordLeft(inWord func(rune) bool) int {
	before := strings.TrimRightFunc(d.text[:d.pos], func(r rune) bool { return !inWord(r) })
	return d.left(min(len(strings.TrimRightFunc(before, inWord))+1, d.pos))
}

func (d draft) wordRight() int {
	after := strings.TrimLeftFunc(d.text[d.pos:], func(r rune) bool { return !isWordRune(r) })
	return d.settle(len(d.text) - len(strings.TrimLeftFunc(after, isWordRune)))
}
