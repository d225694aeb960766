// The "*** Begin Patch" format that OpenAI's models write. A hunk is placed by
// its context, and one that could go in two places is refused, not guessed.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const patchForm = `the form is "*** Begin Patch", then for each file "*** Add File: PATH" (lines begin with +), "*** Delete File: PATH" ` +
	`or "*** Update File: PATH" (hunks begin with @@, lines with a space, - or +), then "*** End Patch"`

// A patchFile is one file's part of a patch.
type patchFile struct {
	verb, name, moveTo string
	hunks              []*patchHunk
}

type patchHunk struct {
	editBlock
	anchors  []string // lines above it, outermost first
	atEnd    bool
	numbered bool // as in a unified diff; the numbers are too often wrong to be used
	blanks   int  // empty lines at its end, which may be context or only spacing
}

// patchHeader returns the two parts of a line such as "*** Add File: x".
func patchHeader(line string) (verb, name string) {
	rest, ok := strings.CutPrefix(line, "***")
	if !ok {
		return "", ""
	}
	verb, name, _ = strings.Cut(rest, ":")
	return strings.ToLower(strings.Trim(verb, "* \t")), strings.TrimSpace(name)
}

func parsePatch(input string) (files []*patchFile, err error) {
	begun, ended := false, false
	for i, line := range editLines(input) {
		inside := begun && !ended
		verb, name := patchHeader(line)
		if !inside {
			line = strings.TrimSpace(line)
			verb, _ = patchHeader(line)
		}
		switch {
		case verb == "begin patch" && !inside:
			begun, ended = true, false
		case verb == "end patch" && begun:
			ended = true
		case inside && name != "" && (verb == "add file" || verb == "delete file" || verb == "update file"):
			files = append(files, &patchFile{verb: strings.Fields(verb)[0], name: name})
		case inside && files != nil && files[len(files)-1].take(line, verb, name):
		case strings.TrimSpace(line) != "" && (inside || !strings.HasPrefix(line, "```")):
			return nil, withHint(fmt.Errorf("line %d of the patch is not understood: %s", i+1, oneLine(line, 80)), patchForm)
		}
	}
	if files == nil {
		return nil, withHint(errors.New("the patch names no file"), patchForm)
	}
	if !ended {
		return nil, withHint(errors.New(`the patch has no line "*** End Patch", so it may be cut short`), patchForm)
	}
	return files, nil
}

// take adds a line to the file's part, and reports whether it belongs there.
func (f *patchFile) take(line, verb, name string) bool {
	update, opens := f.verb == "update", strings.HasPrefix(line, "@@")
	if n := len(f.hunks); n == 0 || opens && !f.hunks[n-1].isEmpty() {
		f.hunks = append(f.hunks, new(patchHunk))
	}
	h := f.hunks[len(f.hunks)-1]
	switch {
	case update && verb == "move to" && name != "":
		f.moveTo = name
	case verb == "end of file":
		h.atEnd = true
	case update && opens:
		anchor := strings.TrimSpace(line[2:])
		if _, rest, numbered := strings.Cut(anchor, "@@"); numbered && strings.HasPrefix(anchor, "-") {
			anchor, h.numbered = rest, true
		}
		if anchor = strings.TrimSpace(strings.TrimSuffix(anchor, "@@")); anchor != "" {
			h.anchors = append(h.anchors, anchor)
		}
	case line == "":
		h.blanks++
	case line[0] == '+' && f.verb != "delete", update && (line[0] == '-' || line[0] == ' '):
		for ; h.blanks > 0; h.blanks-- {
			if !h.isEmpty() {
				h.search, h.replace = append(h.search, ""), append(h.replace, "")
			}
		}
		if line[0] != '+' {
			h.search = append(h.search, line[1:])
		}
		if line[0] != '-' {
			h.replace = append(h.replace, line[1:])
		}
	default:
		return line == `\ No newline at end of file`
	}
	return true
}

func (h *patchHunk) isEmpty() bool { return h.search == nil && h.replace == nil }

// applyPatch carries out one file's part, in memory.
func (plan *editPlan) applyPatch(part *patchFile) error {
	f, err := plan.open(part.name)
	hunks := slices.DeleteFunc(part.hunks, (*patchHunk).isEmpty)
	switch {
	case err != nil:
		return err
	case part.verb == "add" && f.exists:
		return withHint(errors.New("it exists already"), "use *** Update File, or *** Delete File first")
	case part.verb == "add":
		f.exists, f.text = true, new(editText)
		for _, h := range hunks {
			f.text.replace(editBlock{replace: h.replace}, 0)
		}
		return nil
	case !f.exists:
		return errors.New("there is no such file")
	case part.verb == "delete":
		return plan.remove(part.name, f)
	case len(hunks) == 0 && part.moveTo == "":
		return withHint(errors.New("the update has no hunk"), patchForm)
	}
	from := 0
	for i, h := range hunks {
		at, err := h.place(f.text, from)
		if err != nil {
			return fmt.Errorf("hunk %d: %w", i+1, err)
		}
		f.text.replace(h.editBlock, at)
		from = at + len(h.replace)
	}
	if part.moveTo != "" {
		return plan.move(part.name, f, part.moveTo)
	}
	return nil
}

// place returns the line at which h applies. Hunks come in order, so the search
// begins at from. Below an anchor that occurs once, the first match is the one meant.
func (h *patchHunk) place(t *editText, from int) (int, error) {
	anchored, lost, below := false, false, false
	for _, anchor := range h.anchors {
		found := t.findBy([]string{anchor}, from, strings.TrimSpace)
		if found == nil { // models often give only the start of the line
			found = t.findBy([]string{anchor}, from, func(line string) string { return head(strings.TrimSpace(line), len(anchor)) })
		}
		if lost = lost || found == nil; found != nil {
			from, below, anchored = found[0], true, anchored || len(found) == 1
		}
	}
	if anchored = anchored && !lost; h.search == nil {
		switch {
		case h.atEnd, len(t.lines) == 0, h.anchors == nil && !h.numbered:
			return len(t.lines), nil
		case h.numbered:
			return 0, withHint(errors.New("line numbers do not place a hunk"), "add lines of context, each beginning with a space")
		case anchored:
			return from + 1, nil
		}
		return 0, withHint(errors.New("the line after @@ does not match once"), "add lines of context, each beginning with a space")
	}
	places := t.find(h.search, from)
	if places == nil && !below { // the hunks may be out of order
		places = t.find(h.search, 0)
	}
	switch last := len(t.lines) - len(h.search); {
	case places == nil && t.find(h.search, 0) != nil:
		return 0, withHint(fmt.Errorf("the old lines are not below line %d, where @@ puts them", t.styleAt(from).number), "correct the line after @@, or leave it out")
	case places == nil:
		return 0, t.missing(h.editBlock)
	case h.atEnd && t.find(h.search, last) != nil:
		return last, nil
	case len(places) > 1 && !anchored:
		return 0, withHint(t.ambiguous(places), "add lines of context, or name the enclosing function after @@")
	}
	return places[0], nil
}
