// The engine of solo edit and solo patch: finding whole lines and replacing
// them. A text is bytes, never decoded, and no byte outside a match changes.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxEditFile    = 16 << 20
	maxEditListed  = 10 // line numbers in a message
	maxEditNearest = 20 // lines in a message
)

// An editText is a file's content, as lines.
type editText struct {
	bom   string
	lines []editLine
}

type editLine struct {
	text, ending string
	number       int // in the file on disk, which is what a failure leaves
}

func newEditText(data string) *editText {
	rest := strings.TrimPrefix(data, bom)
	t := &editText{data[:len(data)-len(rest)], make([]editLine, 0, strings.Count(rest, "\n")+1)}
	for line := range strings.Lines(rest) {
		text, ended := strings.CutSuffix(line, "\n")
		if ended {
			text = strings.TrimSuffix(text, "\r")
		}
		t.lines = append(t.lines, editLine{text, line[len(text):], len(t.lines) + 1})
	}
	return t
}

func (t *editText) String() string {
	var out strings.Builder
	out.WriteString(t.bom)
	for _, line := range t.lines {
		out.WriteString(line.text)
		out.WriteString(line.ending)
	}
	return out.String()
}

// editLines returns the lines of data, without a BOM or their endings.
func editLines(data string) (texts []string) {
	for _, line := range newEditText(data).lines {
		texts = append(texts, line.text)
	}
	return texts
}

func editExact(s string) string   { return s }
func editTrimmed(s string) string { return strings.TrimRight(s, " \t\r") }

// find returns where search begins, at or after the line from: exactly, or if
// there is no such place then ignoring trailing white space.
func (t *editText) find(search []string, from int) []int {
	if found := t.findBy(search, from, editExact); found != nil {
		return found
	}
	return t.findBy(search, from, editTrimmed)
}

// findBy is Knuth, Morris and Pratt's search, so a file of like lines is no
// slower than another. Matches may overlap.
func (t *editText) findBy(search []string, from int, key func(string) string) (found []int) {
	if len(search) == 0 {
		return nil
	}
	border := make([]int, len(search)+1)
	advance := func(n int, line string) int {
		for line = key(line); n == len(search) || key(search[n]) != line; n = border[n] {
			if n == 0 {
				return 0
			}
		}
		return n + 1
	}
	for i := 1; i < len(search); i++ {
		border[i+1] = advance(border[i], search[i])
	}
	for i, n := from, 0; i < len(t.lines); i++ {
		if n = advance(n, t.lines[i].text); n == len(search) {
			found = append(found, i+1-n)
		}
	}
	return found
}

// An editBlock is old lines, and the new ones to put in their place.
type editBlock struct{ search, replace []string }

// replace applies b at each of places that does not overlap the one before. A
// line that is on both sides of b keeps its own bytes.
func (t *editText) replace(b editBlock, places ...int) {
	hunks := diffLines(b.search, b.replace)
	lines := make([]editLine, 0, len(t.lines)+len(b.replace))
	copied, free := 0, 0
	for _, at := range places {
		if at < free {
			continue
		}
		for _, h := range hunks {
			lines = append(lines, t.lines[copied:at+h.oldAt]...)
			like := t.styleAt(at + h.oldAt)
			for _, like.text = range b.replace[h.newAt:h.newEnd] {
				lines = append(lines, like)
			}
			copied = at + h.oldEnd
		}
		free = at + len(b.search)
	}
	lines = append(lines, t.lines[copied:]...)

	// A file with no final line break keeps it so, unless its end was only cut off.
	if n := len(t.lines); n > 0 && t.lines[n-1].ending == "" && free == n && len(b.replace) > 0 {
		for i := range lines {
			lines[i].ending = cmp.Or(lines[i].ending, t.styleAt(n).ending)
		}
		lines[len(lines)-1].ending = ""
	}
	t.lines = lines
}

// styleAt returns the ending and the number for a line that is put at i.
func (t *editText) styleAt(i int) editLine {
	if i = min(i, len(t.lines)-1); i < 0 {
		return editLine{ending: "\n", number: 1}
	}
	return editLine{ending: cmp.Or(t.lines[i].ending, t.lines[max(i-1, 0)].ending, "\n"), number: t.lines[i].number}
}

// ambiguous is the error for a search that matches at several places.
func (t *editText) ambiguous(places []int) error {
	var numbers []string
	for _, at := range places[:min(len(places), maxEditListed)] {
		numbers = append(numbers, strconv.Itoa(t.lines[at].number))
	}
	if len(places) > maxEditListed {
		numbers = append(numbers, "…")
	}
	return fmt.Errorf("the old lines match %d times, at lines %s", len(places), strings.Join(numbers, ", "))
}

// missing is the error for a search that matches nowhere. It gives what the next try needs.
func (t *editText) missing(b editBlock) error {
	if slices.ContainsFunc(t.lines, func(line editLine) bool { return strings.Contains(line.text, "\x00") }) {
		return errors.New("the old lines are not there; the file is binary or UTF-16")
	}
	problem := "the old lines are not there"
	if done := t.find(b.replace, 0); len(done) == 1 && strings.TrimSpace(strings.Join(b.replace, "")) != "" {
		problem += fmt.Sprintf(", but the new ones are, at line %d: the change may be made already", t.lines[done[0]].number)
	} else if t.findBy(b.search, 0, strings.TrimSpace) != nil {
		problem += ": the indentation differs"
	}
	at, ok := t.nearest(b.search)
	if !ok {
		return errors.New(problem + "; nothing in the file is like them")
	}
	near, skip := t.lines[at:min(at+len(b.search), len(t.lines))], 0
	for skip < len(near)-maxEditNearest && near[skip+2].text == b.search[skip+2] && near[skip].text == b.search[skip] {
		skip++ // to where they part
	}
	near = near[skip:min(skip+maxEditNearest, len(near))]
	if len(b.search) == 1 && strings.Contains(near[0].text, b.search[0]) {
		problem += "; give whole lines"
	}
	if slices.ContainsFunc(near, func(line editLine) bool { return !utf8.ValidString(line.text) }) {
		problem += "; a line there is not UTF-8, so leave it out of the search, or change it with sed"
	}
	problem += fmt.Sprintf("; the nearest text is at line %d:", near[0].number)
	for _, line := range near {
		problem += "\n" + diffClip(line.text)
	}
	return errors.New(problem)
}

// nearest returns where the lines most like search begin. Each line of the file
// that is in search votes for a place; failing any, the likest single line wins.
func (t *editText) nearest(search []string) (at int, ok bool) {
	offsets, longest := map[string]int{}, 0
	for i, line := range slices.Backward(search) {
		if offsets[strings.TrimSpace(line)] = i; len(strings.TrimSpace(line)) >= len(strings.TrimSpace(search[longest])) {
			longest = i
		}
	}
	want := strings.TrimSpace(search[longest])
	votes := make([]int, len(t.lines)+1)
	for i, line := range t.lines {
		text := strings.TrimSpace(line.text)
		if offset, ok := offsets[text]; ok {
			votes[max(i-offset, 0)] += len(text)
		}
		if shared := editLikeness(text, want); text != want && 3*shared > len(want) {
			votes[max(i-longest, 0)] += shared
		}
	}
	most := slices.Max(votes)
	return slices.Index(votes, most), most > 0
}

// editLikeness is how many bytes of want a line holds: all, or those at its two ends.
func editLikeness(line, want string) int {
	if strings.Contains(line, want) {
		return len(want)
	}
	most, start, end := min(len(line), len(want)), 0, 0
	for start < most && line[start] == want[start] {
		start++
	}
	for start+end < most && line[len(line)-1-end] == want[len(want)-1-end] {
		end++
	}
	return start + end
}
