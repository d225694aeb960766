// Small things to do with text. No cut made here falls inside a character.

package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// head returns at most the first n bytes of s.
func head(s string, n int) string {
	if n >= len(s) {
		return s
	}
	n = max(n, 0)
	for stop := max(n-utf8.UTFMax+1, 0); n > stop && !utf8.RuneStart(s[n]); {
		n--
	}
	return s[:n]
}

// tail returns at most the last n bytes of s.
func tail(s string, n int) string {
	if n >= len(s) {
		return s
	}
	i := len(s) - max(n, 0)
	for stop := min(i+utf8.UTFMax-1, len(s)); i < stop && !utf8.RuneStart(s[i]); {
		i++
	}
	return s[i:]
}

// clip keeps n bytes of s, from both ends, and says how much it left out.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start, end := head(s, n/2), tail(s, n/2)
	return fmt.Sprintf("%s\n[%d bytes cut]\n%s", start, len(s)-len(start)-len(end), end)
}

// oneLine squeezes s into a line of about n bytes.
func oneLine(s string, n int) string {
	s = strings.Join(strings.Fields(head(s, 8*n)), " ")
	if len(s) > n {
		return head(s, n) + "…"
	}
	return s
}

// endLine ends s with a line break, unless it is empty or has one.
func endLine(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

func validText(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

func containsAny(s string, subs ...string) bool {
	for _, sub := range subs {
		if strings.Contains(s, sub) {
			return true
		}
	}
	return false
}

// count writes "1 file" or "2 files".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func byteSize(n int64) string {
	size, units := float64(n), []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}

// shellQuote makes s one word for a POSIX shell.
func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// nearest returns the name that word most likely misspells, or "".
func nearest(word string, names []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, name := range names {
		if d := editDistance(head(word, 64), name); d < least {
			best, least = name, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// expandVariables replaces each ${NAME} and ${NAME:-default} in s.
func expandVariables(s string, get func(name string) string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(s, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + s
		}
		name, fallback, _ := strings.Cut(inside, ":-")
		out.WriteString(before + cmp.Or(get(name), fallback))
		s = after
	}
}

// columns aligns rows, two spaces apart.
func columns(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cellWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line string
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]+2-cellWidth(cell))
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// wholeRunes is the length of b without a last character whose end has not come.
func wholeRunes(b []byte) int {
	for i := max(len(b)-utf8.UTFMax+1, 0); i < len(b); i++ {
		if !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}

// madeOf reports whether s is one or more ASCII letters, digits and characters of extra.
func madeOf(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r >= utf8.RuneSelf || !isWordByte(byte(r)) && !strings.ContainsRune(extra, r)
	})
}

func isWordByte(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }
