// How many cells text fills. The unit is the cluster, which a reader takes for
// one character (Unicode's UAX #29): nothing here splits one.

package main

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// runeTraits are a class, which decides where clusters break, and two flags.
type runeTraits byte

const (
	runeOther runeTraits = iota
	runeControl
	runeExtend
	runeJoiner
	runeSpacingMark
	runePrepend
	runeFlagHalf
	runePicture
	runeLead // the parts of a Hangul syllable
	runeVowel
	runeTrail
	runeSyllable

	runeClass    runeTraits = 0x0f
	runeWide     runeTraits = 0x10
	runeUnspaced runeTraits = 0x20
)

func classifyRune(r rune) (class runeTraits, cells int) {
	i, _ := slices.BinarySearch(runeRuns[:], uint32(r)<<8|0xff)
	t := runeTraits(runeRuns[i-1])
	switch {
	case t&runeClass == runeSyllable && (r-0xac00)%28 != 0: // it has its trailing part
		return runeTrail, 2
	case t&runeUnspaced != 0:
		return t & runeClass, 0
	case t&runeWide != 0:
		return t & runeClass, 2
	}
	return t & runeClass, 1
}

// firstCluster returns the bytes and the cells of the cluster that s begins with.
func firstCluster(s string) (size, cells int) {
	if len(s) > 1 && s[0]|s[1] < utf8.RuneSelf {
		return 1, 1
	}
	var last runeTraits
	var picture, halfFlag bool
	for size < len(s) {
		r, n := utf8.DecodeRuneInString(s[size:])
		class, width := classifyRune(r)
		hangul := class
		if class == runeTrail && width == 2 {
			hangul = runeSyllable
		}
		switch {
		case size == 0, last == runePrepend && class != runeControl:
			cells += width
		case last == runeControl:
			return size, cells
		case picture && (r == '\ufe0f' || width == 2 && class == runeExtend), r == '\u20e3': // emoji style, skin tone, keycap
			cells = 2
		case class == runeExtend, class == runeJoiner, class == runeSpacingMark, class == runeFlagHalf && halfFlag:
			cells += width
		case class == runePicture && last == runeJoiner && picture:
		case last == runeLead && hangul >= runeLead && hangul != runeTrail,
			(last == runeVowel || last == runeSyllable) && hangul == runeVowel,
			last >= runeVowel && hangul == runeTrail:
			cells += width
		default:
			return size, cells
		}
		picture = class == runePicture || picture && last != runeJoiner && (class == runeExtend || class == runeJoiner)
		size, last, halfFlag = size+n, class, class == runeFlagHalf && !halfFlag
	}
	return size, cells
}

// clusterAround returns the bounds of the cluster that holds s[i].
func clusterAround(s string, i int) (start, end int) {
	for end = strings.LastIndexByte(s[:i], '\n') + 1; end <= i; {
		size, _ := firstCluster(s[end:])
		start, end = end, end+size
	}
	return start, end
}

// styleLength is the length of the style sequence that s begins with, or 0.
func styleLength(s string) int {
	if s[0] != 0x1b {
		return 0
	}
	return strings.IndexByte(s, 'm') + 1
}

// cellWidth measures a line that may hold styles, but no tabs.
func cellWidth(line string) (cells int) {
	for line != "" {
		size, width := styleLength(line), 0
		if size == 0 {
			size, width = firstCluster(line)
		}
		line, cells = line[size:], cells+width
	}
	return cells
}

// wrapCells cuts a line into rows as a terminal would. Each row sets and ends
// its own style, and has spaces for tabs.
func wrapCells(line string, width int) (rows []string) {
	var row strings.Builder
	style, used := "", 0
	for line != "" {
		if n := styleLength(line); n > 0 {
			row.WriteString(line[:n])
			if style, line = line[:n], line[n:]; style == styleEnd {
				style = ""
			}
			continue
		}
		size, cells := firstCluster(line)
		if used > 0 && used+cells > width {
			if style != "" {
				row.WriteString(styleEnd)
			}
			rows, used = append(rows, row.String()), 0
			row.Reset()
			row.WriteString(style)
		}
		text := line[:size]
		if text == "\t" {
			cells = min(8-used%8, width-used)
			text = strings.Repeat(" ", cells)
		}
		row.WriteString(text)
		line, used = line[size:], used+cells
	}
	return append(rows, row.String())
}

const styleEnd = "\x1b[0m"
