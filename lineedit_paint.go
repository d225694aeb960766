// How the editor's text lies on the screen. Every row has a margin for the
// prompt, and leaves the last column to the caret.

package main

import (
	"sort"
	"strconv"
	"strings"
)

const promptCells = 2

// An editorRow is a range of the text, without the line break that may end it.
type editorRow struct{ start, end int }

// glyph returns the size of the first cluster of s, and how it is shown.
func glyph(s string) (size int, shown string, cells int) {
	size, cells = firstCluster(s)
	switch shown = s[:size]; {
	case shown == "\t":
		return size, "    ", 4
	case cells == 0: // it would hide, or join whatever is shown before it
		shown = strings.Trim(strconv.QuoteToASCII(shown), `"`)
		return size, shown, len(shown)
	case size > 1 || s[0] < ' ' || s[0] == 0x7f:
		if spelled := visible(shown); spelled != shown {
			return size, spelled, len(spelled)
		}
	}
	return size, shown, cells
}

func glyphs(s string) string {
	var out strings.Builder
	for s != "" {
		size, shown, _ := glyph(s)
		out.WriteString(shown)
		s = s[size:]
	}
	return out.String()
}

func layOut(text string, width int) (rows []editorRow) {
	start, used := 0, 0
	for i := 0; i < len(text); {
		size, _, cells := glyph(text[i:])
		if text[i] == '\n' {
			rows, start, used = append(rows, editorRow{start, i}), i+1, 0
		} else if used += cells; used >= width-promptCells && i > start {
			rows, start, used = append(rows, editorRow{start, i}), i, cells
		}
		i += size
	}
	return append(rows, editorRow{start, len(text)})
}

func rowOf(rows []editorRow, pos int) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].start > pos }) - 1
}

// concealed is the draft as it may be shown: a key is not.
func (d draft) concealed() draft {
	if at := secretStart(d.text); at >= 0 {
		d.text = d.text[:at] + strings.Repeat("*", len(d.text)-at)
	}
	return d
}

// A picture is rows of the screen, and the caret's place among them.
type picture struct {
	rows        []string
	caretRow    int
	beforeCaret string // in its row
}

// paint shows at most height rows, around the caret. Arrows in the margin point to the rest.
func (d draft) paint(prompt string, width, height int) (p picture) {
	rows := layOut(d.text, width)
	at := rowOf(rows, d.pos)
	first := max(min(at-height/2, len(rows)-height), 0)
	end := min(first+height, len(rows))
	for i := first; i < end; i++ {
		margin := "  "
		switch {
		case i == 0:
			margin = prompt
		case i == first:
			margin = "↑ "
		case i == end-1 && end < len(rows):
			margin = "↓ "
		}
		fit := func(end int) string { return wrapCells(margin+glyphs(d.text[rows[i].start:end]), width-1)[0] }
		if p.rows = append(p.rows, fit(rows[i].end)); i == at {
			p.caretRow, p.beforeCaret = i-first, fit(d.pos)
		}
	}
	return p
}
