// Markdown, styled as it streams. Text is let out as soon as nothing that may
// follow can change it, and how it was split never changes the result. Code is
// never broken or given a margin, so what is copied from the screen is whole.

package main

import (
	"slices"
	"strings"
)

// A mark that is not closed within maxSpan bytes is only text. That bounds
// both the wait for it and the work.
const (
	maxSpan      = 2000
	maxTableRows = 500
)

type markdown struct {
	theme *theme
	width int

	held  []byte // of the unfinished line
	begun bool   // the line's kind is known, and its start is out
	style textStyle
	prev  byte // before held
	prose proseLine

	fence string // that opened the code block we are in
	diff  bool
	table []string
}

// feed takes text without control characters, and returns what is settled.
func (m *markdown) feed(text string) string {
	var out strings.Builder
	for piece := range strings.Lines(text) {
		piece, ended := strings.CutSuffix(piece, "\n")
		m.held = append(m.held, piece...)
		m.advance(&out, ended)
	}
	return out.String()
}

// feedPlain is feed for text that has one style, and no marks.
func (m *markdown) feedPlain(text string, style textStyle) string {
	var out strings.Builder
	for piece := range strings.Lines(text) {
		piece, ended := strings.CutSuffix(piece, "\n")
		m.prose.unmarked = true
		if m.prose.wrap(&out, style.paint(piece), m.width, ended); ended {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// finish returns all that is held back.
func (m *markdown) finish() string {
	var out strings.Builder
	if m.prose.wrap(&out, "", m.width, !m.begun); m.begun || len(m.held) > 0 {
		m.advance(&out, true)
	}
	m.endTable(&out)
	return out.String()
}

// waiting is the text that is held back, as it was written.
func (m *markdown) waiting() string {
	return m.prose.held() + tail(strings.Join(append(slices.Clone(m.table), string(m.held)), "\n"), liveBytes)
}

func (m *markdown) advance(out *strings.Builder, ended bool) {
	var styled strings.Builder
	line := string(m.held)
	if !m.begun {
		if !ended && len(line) <= maxSpan && undecidedLine(line) {
			return
		}
		if len(line) <= maxSpan && ended && m.wholeLine(out, line) {
			m.held = m.held[:0]
			return
		}
		m.endTable(out)
		line, m.begun, m.prev = m.begin(&styled, line), true, ' '
	}
	used := len(line)
	if m.fence != "" {
		out.WriteString(m.style.paint(line))
	} else if used = m.inline(&styled, line, m.prev, m.style, ended); used > 0 {
		m.prev = line[used-1]
	}
	m.prose.wrap(out, styled.String(), m.width, ended)
	if m.held = append(m.held[:0], line[used:]...); ended {
		out.WriteByte('\n')
		m.begun = false
	}
}

// undecidedLine reports whether more of a line is needed to tell its kind.
func undecidedLine(line string) bool {
	body := strings.TrimLeft(line, " \t")
	return strings.Trim(body, "#>-+*_`~ \t") == "" || body[0] == '|' || strings.HasPrefix(body, "```") || strings.HasPrefix(body, "~~~")
}

// wholeLine deals with fences, rules and the rows of tables.
func (m *markdown) wholeLine(out *strings.Builder, line string) bool {
	body := strings.TrimSpace(line)
	if body == "" {
		return false
	}
	info := strings.TrimLeft(body, body[:1])
	run := body[:len(body)-len(info)]
	switch {
	case m.fence != "":
		if info != "" || !strings.HasPrefix(run, m.fence) {
			return false
		}
		m.fence = ""
	case strings.HasPrefix(strings.TrimLeft(line, " \t"), "|"):
		if m.table = append(m.table, line); len(m.table) == maxTableRows {
			m.endTable(out)
		}
		return true
	case !undecidedLine(line):
		return false
	case strings.HasPrefix(run, "~~~"), strings.HasPrefix(run, "```") && !strings.Contains(info, "`"):
		m.fence, m.diff = run, slices.Contains([]string{"diff", "patch"}, strings.ToLower(strings.TrimSpace(info)))
	case len(run) >= 3 && info == "" && strings.Contains("-*_", run[:1]):
		line = strings.Repeat("─", min(m.width, 40))
	default:
		return false
	}
	m.endTable(out)
	out.WriteString(m.theme.muted.paint(line) + "\n")
	return true
}

// begin writes the marks that open a line, sets its style and returns the rest.
func (m *markdown) begin(out *strings.Builder, line string) string {
	m.style = ""
	if m.fence != "" {
		if m.diff {
			m.style = m.theme.diffStyle(line)
		}
		return line
	}
	body := strings.TrimLeft(head(line, maxSpan), " \t")
	indent := line[:len(head(line, maxSpan))-len(body)]
	switch mark, _, spaced := strings.Cut(body, " "); {
	case !spaced:
	case mark == "-" || mark == "*" || mark == "+":
		out.WriteString(indent + m.theme.muted.paint("•"))
		return line[len(indent)+1:]
	case mark == ">":
		out.WriteString(indent + m.theme.muted.paint("│"))
		return line[len(indent)+1:]
	case indent == "" && len(mark) <= 6 && strings.Trim(mark, "#") == "":
		m.style = m.theme.heading
		return line[len(mark)+1:]
	}
	return line
}

func (t *theme) diffStyle(line string) textStyle {
	switch head(line, 1) {
	case "+":
		return t.added
	case "-":
		return t.removed
	case "@":
		return t.code
	}
	return ""
}

// inline styles the spans in s, which follows the byte prev, and returns how
// much it has used: all of it if the line has ended.
func (m *markdown) inline(out *strings.Builder, s string, prev byte, style textStyle, ended bool) int {
	done := 0
	for i := 0; ; {
		next := strings.IndexAny(s[i:], "`*_~[")
		if next < 0 {
			out.WriteString(style.paint(s[done:]))
			return len(s)
		}
		if i += next; i > 0 {
			prev = s[i-1]
		}
		window := s[i:min(i+maxSpan, len(s))]
		marks, inner, size, sure := findSpan(window, prev)
		if !sure && !ended && len(window) < maxSpan {
			out.WriteString(style.paint(s[done:i]))
			return i
		}
		if size == 0 {
			i += marks
			continue
		}
		out.WriteString(style.paint(s[done:i]))
		switch s[i] {
		case '`':
			out.WriteString(style.with(m.theme.code).paint(strings.ReplaceAll(inner, " ", codeSpace)))
		case '[':
			m.inline(out, inner, ' ', style.with(m.theme.link), true)
			out.WriteString(" " + m.theme.muted.paint(window[len(inner)+2:size]))
		case '~':
			m.inline(out, inner, ' ', style.with("9"), true)
		default:
			m.inline(out, inner, ' ', style.with([]textStyle{"3", "1", "1;3"}[marks-1]), true)
		}
		i += size
		done = i
	}
}

// findSpan looks for the span that the marks at the start of s open. Its size is
// 0 if there is none; sure is false if more text could change that. Emphasis
// must stand apart from words and paths, so a*b, *.go and __init__.py survive.
func findSpan(s string, prev byte) (marks int, inner string, size int, sure bool) {
	mark := s[:1]
	if mark == "[" {
		label, rest, closed := strings.Cut(s[1:], "]")
		if isWordByte(prev) || prev == ']' || rest != "" && rest[0] != '(' || strings.Contains(label, "[") {
			return 1, "", 0, true
		}
		address, _, ends := strings.Cut(rest, ")")
		if !closed || !ends || !containsAny(address, "/", ".") {
			return 1, "", 0, ends
		}
		return 1, label, len(label) + len(address) + 3, true
	}
	runAt := func(i int) int { return len(s[i:]) - len(strings.TrimLeft(s[i:], mark)) }
	marks = runAt(0)
	if marks == len(s) {
		return marks, "", 0, false
	}
	code := mark == "`"
	if !code && (marks > 3 || mark == "~" && marks != 2 || mark == "_" && marks != 1 || isWordByte(prev) ||
		strings.IndexByte(`\/.`, prev) >= 0 || strings.IndexByte(" \t./,)", s[marks]) >= 0) {
		return marks, "", 0, true
	}
	for i := marks; ; {
		next := strings.Index(s[i:], mark)
		if next < 0 {
			return marks, "", 0, false
		}
		i += next
		end := i + runAt(i)
		if end-i == marks && (code || s[i-1] != ' ' && s[i-1] != '/' && (end == len(s) || !isWordByte(s[end])) && strings.Count(s[:i], "`")%2 == 0) {
			return marks, s[marks:i], end, end < len(s)
		}
		i = end
	}
}

// endTable aligns the rows that are held. If they do not fit, each becomes a
// list of "heading: value", which reads at any width.
func (m *markdown) endTable(out *strings.Builder) {
	lines := m.table
	m.table = nil
	if len(lines) < 3 || strings.Trim(lines[1], "|:- \t") != "" {
		for _, line := range lines {
			out.WriteString(line + "\n")
		}
		return
	}
	rules := tableCells(lines[1])
	var rows [][]string
	var widths []int
	for n, line := range slices.Delete(lines, 1, 2) {
		cells := tableCells(line)
		for i, cell := range cells {
			var styled strings.Builder
			m.inline(&styled, cell, ' ', []textStyle{"1", ""}[min(n, 1)], true)
			if cells[i] = strings.ReplaceAll(styled.String(), codeSpace, " "); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cellWidth(cells[i]))
		}
		rows = append(rows, cells)
	}
	var bars []string
	for _, width := range widths {
		bars = append(bars, strings.Repeat("─", width))
	}
	rule := strings.Join(bars, "  ")
	if cellWidth(rule) > m.width {
		listTable(out, rows)
		return
	}
	for n, row := range rows {
		for i, cell := range row {
			if gap := strings.Repeat(" ", widths[i]-cellWidth(cell)); i < len(rules) && strings.HasSuffix(rules[i], ":") && rules[i][0] != ':' {
				row[i] = gap + cell
			} else {
				row[i] = cell + gap
			}
		}
		if out.WriteString(strings.TrimRight(strings.Join(row, "  "), " ") + "\n"); n == 0 {
			out.WriteString(m.theme.muted.paint(rule) + "\n")
		}
	}
}

func listTable(out *strings.Builder, rows [][]string) {
	for n, row := range rows[1:] {
		if n > 0 {
			out.WriteByte('\n')
		}
		for i, cell := range row {
			if i < len(rows[0]) && rows[0][i] != "" {
				cell = rows[0][i] + ": " + cell
			}
			out.WriteString(cell + "\n")
		}
	}
}

func tableCells(line string) []string {
	line = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(line), "\t", " "), `\|`, "\x00")
	cells := strings.Split(strings.TrimSuffix(line[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}
