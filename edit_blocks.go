// The SEARCH and REPLACE blocks that solo edit reads.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const editForm = "each block is these lines: <<<<<<< SEARCH, the old lines, =======, the new lines, >>>>>>> REPLACE"

// editMarker returns how many times line repeats sign before word, or 0 if it is no such marker.
func editMarker(line, sign, word string) int {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeft(line, sign)
	if n := len(line) - len(rest); n >= 7 && strings.EqualFold(strings.TrimSpace(rest), word) {
		return n
	}
	return 0
}

// parseEditBlocks reads blocks. The three markers of one are of one length, so
// that longer ones can enclose text that holds markers itself.
func parseEditBlocks(input string) (blocks []editBlock, err error) {
	lines := editLines(input)
	for i := 0; i < len(lines); i++ {
		if line := strings.TrimSpace(lines[i]); line == "" || strings.HasPrefix(line, "```") {
			continue
		}
		size := editMarker(lines[i], "<", "SEARCH")
		if size == 0 {
			return nil, withHint(fmt.Errorf("line %d of the input is outside any block: %s", i+1, oneLine(lines[i], 80)), editForm)
		}
		body := lines[i+1:]
		end := slices.IndexFunc(body, func(line string) bool {
			return editMarker(line, ">", "REPLACE") == size || editMarker(line, "<", "SEARCH") == size
		})
		if end < 0 || editMarker(body[end], ">", "REPLACE") == 0 {
			return nil, withHint(fmt.Errorf("block %d has no line %s REPLACE", len(blocks)+1, strings.Repeat(">", size)), editForm)
		}
		indent, _, _ := strings.Cut(lines[i], "<")
		divides := func(line string) bool {
			return editMarker(line, "=", "") == size && (line[0] == '=' || strings.HasPrefix(line, indent+"="))
		}
		switch middle := slices.IndexFunc(body[:end], divides); {
		case middle < 0:
			return nil, withHint(fmt.Errorf("block %d has no line %s", len(blocks)+1, strings.Repeat("=", size)), editForm)
		case slices.ContainsFunc(body[middle+1:end], divides):
			return nil, withHint(fmt.Errorf("block %d has more than one line %s", len(blocks)+1, strings.Repeat("=", size)),
				"if the text holds such a line, make the block's three markers longer: %d signs each", size+2)
		default:
			blocks = append(blocks, editBlock{body[:middle], body[middle+1 : end]})
		}
		i += end + 1
	}
	if blocks == nil {
		return nil, withHint(errors.New("there is no block on stdin"), editForm)
	}
	return blocks, nil
}

// applyBlock applies b at its one match, or with all at every match.
func (f *editFile) applyBlock(b editBlock, all bool) error {
	if len(b.search) == 0 || !f.exists && strings.TrimSpace(strings.Join(b.search, "")) == "" {
		if len(f.text.lines) > 0 {
			return withHint(errors.New("an empty search makes a new file, and this one exists"), "search for the lines to change")
		}
		f.exists = true
		f.text.replace(editBlock{replace: b.replace}, 0)
		return nil
	}
	switch places := f.text.find(b.search, 0); {
	case !f.exists:
		return withHint(errors.New("there is no such file"), "an empty search makes a new one")
	case len(places) == 0:
		return f.text.missing(b)
	case len(places) > 1 && !all:
		return withHint(f.text.ambiguous(places), "add lines around them until they match once, or pass --all")
	default:
		f.text.replace(b, places...)
		return nil
	}
}
