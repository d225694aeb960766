// The three displays. Each turns finished lines and a scene into bytes for the
// terminal. Beside styles, these are the only sequences that solo writes:
//
//	CSI n A, CSI n B, CSI C   up, down, right     CSI ?2004 h, l   mark pastes
//	CSI K, CSI J              erase to the end    CSI ?2026 h, l   show a frame at once
//	CSI H                     the top left        CSI ?1049 h, l   the alternate screen (fullscreen only)
//	CSI ?7 l, h               stop and start wrapping, within one frame

package main

import (
	"fmt"
	"slices"
	"strings"
)

// A scene is what is shown below the finished lines.
type scene struct {
	width, height int
	live          []string // lines that are still changing
	prompt        string
	draft         draft
	notes         []string // rows that answer the last key
	footer        []string // the status line and the like
	busy          bool
}

func (s scene) picture() picture {
	var above, below []string
	room := max(s.height-1, 1)
	p := s.draft.paint(s.prompt, s.width, max(room/2, 1))
	for _, line := range slices.Concat(s.notes, s.footer) {
		below = append(below, wrapCells(line, s.width-1)[0])
	}
	below = lastOf(below, room-len(p.rows))
	for _, line := range s.live {
		above = append(above, wrapCells(line, s.width)...)
	}
	above = lastOf(above, room-len(p.rows)-len(below))
	p.rows, p.caretRow = slices.Concat(above, p.rows, below), p.caretRow+len(above)
	return p
}

type display interface {
	enter(width int) string
	draw(finished string, s scene) string
	leave(width int) string // the cursor is left below the finished lines
}

const (
	pasteMarksOn  = "\x1b[?2004h"
	pasteMarksOff = "\x1b[?2004l"
	frameStart    = "\x1b[?2026h"
	frameEnd      = "\x1b[?2026l"
	// From the first column of the top row, tmux takes CSI J for "clear the
	// screen" and copies it to the scrollback; so that is done from the second.
	eraseDown = "\r\x1b[C\x1b[J\r\x1b[K"
)

func moveRows(n int) string {
	switch {
	case n < 0:
		return fmt.Sprintf("\x1b[%dA", -n)
	case n > 0:
		return fmt.Sprintf("\x1b[%dB", n)
	}
	return ""
}

// endFrame writes rows, which end with the picture's last, and goes to the caret.
// The terminal's widths may not be ours, or it may have narrowed without saying
// so yet: so rows are kept from wrapping, and the caret is reached by writing
// the text before it again.
func (p picture) endFrame(rows []string) string {
	return "\x1b[?7l" + strings.Join(rows, "\n") + moveRows(p.caretRow-len(p.rows)+1) + "\r" + p.beforeCaret + "\x1b[?7h" + frameEnd
}

// An inlineDisplay leaves finished lines to the terminal, and repaints only the
// rows below them.
type inlineDisplay struct {
	shown picture
	width int
}

// enter starts a new row only if the cursor is in mid-row: then the spaces wrap.
func (d *inlineDisplay) enter(width int) string {
	return strings.Repeat(" ", width) + "\r\x1b[K" + pasteMarksOn
}

func (d *inlineDisplay) draw(finished string, s scene) string {
	p, same := s.picture(), 0
	if finished == "" && s.width == d.width {
		if slices.Equal(p.rows, d.shown.rows) && p.caretRow == d.shown.caretRow && p.beforeCaret == d.shown.beforeCaret {
			return ""
		}
		for same < min(len(p.rows), len(d.shown.rows))-1 && p.rows[same] == d.shown.rows[same] {
			same++
		}
	}
	out := frameStart + moveRows(same-d.caretRow(s.width)) + eraseDown + finished + p.endFrame(p.rows[same:])
	d.shown, d.width = p, s.width
	return out
}

// caretRow is how far down the caret is now that the terminal has this width:
// one that has narrowed has wrapped the rows again.
func (d *inlineDisplay) caretRow(width int) (n int) {
	if width >= d.width || d.shown.rows == nil {
		return d.shown.caretRow
	}
	for _, row := range d.shown.rows[:d.shown.caretRow] {
		n += len(wrapCells(row, width))
	}
	before := d.shown.beforeCaret
	if before != d.shown.rows[d.shown.caretRow] {
		before += " " // the cursor goes with the character under it
	}
	return n + len(wrapCells(before, width)) - 1
}

func (d *inlineDisplay) leave(width int) string {
	defer func() { d.shown = picture{} }()
	return moveRows(-d.caretRow(width)) + eraseDown + pasteMarksOff
}

// A scrollbackDisplay only appends. It echoes typing as a terminal driver does.
type scrollbackDisplay struct {
	echoed string // the prompt and the text, as last written
	open   bool   // nothing has been written since
	notes  []string
}

func (d *scrollbackDisplay) enter(int) string { return "" }

func (d *scrollbackDisplay) draw(finished string, s scene) (out string) {
	if !slices.Equal(s.notes, d.notes) {
		d.notes, finished = s.notes, finished+endLine(strings.Join(s.notes, "\n"))
	}
	if finished != "" {
		out = d.endLine() + finished
	}
	want := plain(s.prompt) + glyphs(s.draft.text)
	if s.busy && !d.open && (want == d.echoed || s.draft.text == "") {
		return out
	}
	gone, shorter := strings.CutPrefix(d.echoed, want)
	switch more, longer := strings.CutPrefix(want, d.echoed); {
	case d.open && longer:
		out += more
	case d.open && shorter && !strings.Contains(gone, "\n") && cellWidth(gone) > 0 && cellWidth(d.echoed[strings.LastIndexByte(d.echoed, '\n')+1:]) < s.width:
		out += strings.Repeat("\b \b", cellWidth(gone))
	default:
		out += d.endLine() + want
	}
	d.echoed, d.open = want, true
	return out
}

func (d *scrollbackDisplay) endLine() (out string) {
	if d.open {
		d.open, out = false, "\n"
	}
	return out
}

func (d *scrollbackDisplay) leave(int) string {
	d.echoed = ""
	return d.endLine()
}

// maxFullscreenLines is how far back the fullscreen display scrolls.
const maxFullscreenLines = 20_000

// A fullscreenDisplay keeps the finished lines and shows a page of them. On
// leaving, it writes them to the ordinary screen.
type fullscreenDisplay struct {
	lines   []string
	written int // how many of them the ordinary screen has
	back    int // rows that the page is scrolled up by
	shown   string
}

func (d *fullscreenDisplay) enter(int) string {
	d.shown = ""
	return "\x1b[?1049h" + pasteMarksOn
}

func (d *fullscreenDisplay) draw(finished string, s scene) string {
	for line := range strings.Lines(finished) {
		if d.lines = append(d.lines, line[:len(line)-1]); d.back > 0 {
			d.back += len(wrapCells(line[:len(line)-1], s.width)) // the page holds still
		}
	}
	if over := len(d.lines) - maxFullscreenLines; over > 0 {
		d.lines, d.written = d.lines[over:], max(d.written-over, 0)
	}
	if d.back > 0 {
		s.live = []string{"↓ PageDown shows what follows"}
	}
	p := s.picture()
	room := s.height - len(p.rows)
	var page []string // from the bottom up
	for i := len(d.lines) - 1; i >= 0 && len(page) < room+d.back; i-- {
		rows := wrapCells(d.lines[i], s.width)
		slices.Reverse(rows)
		page = append(page, rows...)
	}
	d.back = max(min(d.back, len(page)-room), 0)
	page = page[d.back:min(d.back+room, len(page))]
	slices.Reverse(page)
	frame := p.endFrame(append(page, p.rows...))
	if key := fmt.Sprint(s.width, s.height, frame); key != d.shown {
		d.shown = key
		return frameStart + "\x1b[H" + eraseDown + frame
	}
	return ""
}

func (d *fullscreenDisplay) leave(int) string {
	out := pasteMarksOff + "\x1b[?1049l"
	if fresh := d.lines[d.written:]; len(fresh) > 0 {
		out += strings.Join(fresh, "\n") + "\n"
	}
	d.written = len(d.lines)
	return out
}
