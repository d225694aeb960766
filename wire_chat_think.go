// Reasoning that comes inside the text.

package main

import (
	"strings"
	"unicode"
)

// thinkTags splits a leading <think> block, from a server that has no reasoning
// parser, off the text. Either tag may arrive in pieces.
type thinkTags struct {
	state int
	held  string // not yet known to be text, reasoning or a tag
	space []byte // white space, which is dropped if a tag comes next
}

const (
	beforeThink = iota
	thinkStart
	inThink
	afterThink
	pastThink
)

func (t *thinkTags) write(r *reply, text string) {
	const open, end = "<think>", "</think>"
	text, t.held = t.held+text, ""
	for text != "" {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		switch {
		case t.state == pastThink:
			r.say(text)
			return
		case rest == "":
			t.space, r.size = append(t.space, text...), r.size+len(text)
			return
		case t.state == beforeThink && strings.HasPrefix(rest, open):
			t.state, text = thinkStart, rest[len(open):]
		case t.state == beforeThink && strings.HasPrefix(open, rest):
			t.held = text
			return
		case t.state == beforeThink:
			t.state, text = pastThink, string(t.space)+text
		case t.state == inThink:
			thought, after, ended := cutTag(text, end)
			words := strings.TrimRightFunc(thought, unicode.IsSpace)
			if words != "" {
				r.think(string(t.space) + words)
				t.space = nil
			}
			if t.space = append(t.space, thought[len(words):]...); !ended {
				t.held = after
				return
			}
			t.state, text = afterThink, after
		default: // the start of the block, or of the text after it
			t.state, t.space, text = t.state+1, nil, rest
		}
	}
}

func (t *thinkTags) flush(r *reply) {
	if t.state == inThink {
		r.think(t.held)
	} else {
		r.say(t.held)
	}
}
