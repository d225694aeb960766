// Which lines two texts share, by Myers's algorithm, and a short way to show
// the rest.

package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxDiffSteps = 1000 // lines added and removed; past it the diff is right, but not the shortest
	maxDiffShown = 40   // lines
	maxDiffWidth = 200  // bytes of a line
)

// A diffHunk says that old[oldAt:oldEnd] became new[newAt:newEnd].
type diffHunk struct{ oldAt, oldEnd, newAt, newEnd int }

// diffLines returns, in order, the places where old and new differ.
func diffLines(old, new []string) []diffHunk {
	same := 0
	for same < min(len(old), len(new)) && old[same] == new[same] {
		same++
	}
	for min(len(old), len(new)) > same && old[len(old)-1] == new[len(new)-1] {
		old, new = old[:len(old)-1], new[:len(new)-1]
	}
	// reach[d][i] is how far into old a path gets that adds d-i lines and removes i.
	var reach [][]int
	for d := range maxDiffSteps {
		reach = append(reach, make([]int, d+1))
		for i := range d + 1 {
			x := same
			if d > 0 {
				x, _ = diffStep(reach[d-1], i)
			}
			y := x + d - 2*i
			for x < len(old) && y < len(new) && old[x] == new[y] {
				x, y = x+1, y+1
			}
			if reach[d][i] = x; x == len(old) && y == len(new) {
				return diffPath(reach[:d], i)
			}
		}
	}
	return []diffHunk{{same, len(old), same, len(new)}}
}

// diffStep extends the better of the two paths that lead to i removals.
func diffStep(last []int, i int) (x int, removes bool) {
	if i == len(last) || i > 0 && last[i-1] >= last[i] {
		return last[i-1] + 1, true
	}
	return last[i], false
}

// diffPath walks back from the end, joining steps that touch.
func diffPath(reach [][]int, i int) (hunks []diffHunk) {
	for d, last := range slices.Backward(reach) {
		x, removes := diffStep(last, i)
		y := x + d + 1 - 2*i
		step := diffHunk{x, x, y - 1, y}
		if removes {
			step, i = diffHunk{x - 1, x, y, y}, i-1
		}
		if n := len(hunks) - 1; n >= 0 && hunks[n].oldAt == x {
			hunks[n].oldAt, hunks[n].newAt = step.oldAt, step.newAt
		} else {
			hunks = append(hunks, step)
		}
	}
	slices.Reverse(hunks)
	return hunks
}

// shortDiff counts the changed lines and shows the first of them, without context.
func shortDiff(old, new []string) (added, removed int, text string) {
	var out strings.Builder
	lines := 0
	show := func(mark string, texts ...string) {
		for _, text := range texts {
			if lines++; lines <= maxDiffShown {
				out.WriteString(mark + diffClip(text) + "\n")
			}
		}
	}
	for _, h := range diffLines(old, new) {
		added, removed = added+h.newEnd-h.newAt, removed+h.oldEnd-h.oldAt
		show("@@ ", fmt.Sprint("line ", h.newAt+1))
		show("-", old[h.oldAt:h.oldEnd]...)
		show("+", new[h.newAt:h.newEnd]...)
	}
	if lines > maxDiffShown {
		fmt.Fprintf(&out, "[%s not shown]\n", count(lines-maxDiffShown, "more line"))
	}
	return added, removed, out.String()
}

func diffClip(line string) string {
	if len(line) > maxDiffWidth {
		return head(line, maxDiffWidth) + "…"
	}
	return line
}
