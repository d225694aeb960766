// Compaction puts a summary in place of the older part of a conversation. The
// system prompt, the user's own words and the latest exchanges stay. Each try
// aims lower than the last and there are few, so it cannot loop.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxCompactions = 3   // in a row
	minRoom        = 600 // bytes beyond the system prompt, below which no work fits
	maxKept        = 80_000
)

var errTaskTooLong = errors.New("is too long for the model's context")

const summaryPrompt = "You summarise a coding agent's work so that it can go on without the transcript. " +
	"State the goal, the user's rules, what was done and learned (exact paths, names, errors), and what remains. Write only the summary."

// compactAt leaves room for a reply.
func compactAt(contextSize int) int { return contextSize - min(contextSize/5, 40_000) }

// room is how many bytes may follow the system prompt.
func (a *agent) room() int {
	if size := a.contextSize(); size > 0 {
		return int(float64(compactAt(size))*a.meter.bytesPerToken()) - a.sess.messages[0].size() - toolsSize
	}
	return 4 * maxKept
}

// instructionsShare is how much of the room instructions that came as messages may take.
func instructionsShare(room int) int { return room * 3 / 4 }

// crowdsOut reports, and warns of, instructions that the next compaction would only drop.
func (a *agent) crowdsOut(note *message) bool {
	if note.Solo.Kind != kindInstructions || a.contextSize() == 0 || note.size() <= instructionsShare(a.room()) {
		return false
	}
	a.emit.notice("the new instructions (%s) do not fit the model's context, so it goes on with the old; shorten AGENTS.md or --append-sysprompt", byteSize(int64(note.size())))
	return true
}

// makeRoom compacts if the next request may not fit.
func (a *agent) makeRoom(ctx context.Context) error {
	use, m := a.contextUse(), &a.meter
	if !m.overflow && (use.Size == 0 || use.Used < compactAt(use.Size) || len(a.sess.messages) <= 2) {
		return nil
	}
	if m.compactions++; m.compactions > maxCompactions {
		*m = meter{}
		return withHint(fmt.Errorf("the conversation is still too long for the model after %d compactions", maxCompactions),
			"use a model with a larger context, shorten the system prompt, or start again with --new")
	}
	return a.compact(ctx, "")
}

// overflowed reports that a request did not fit, and learns the size from that.
func (a *agent) overflowed(ctx context.Context, reply *message, err error) bool {
	m, sent := &a.meter, sizeOf(a.sess.messages)
	if e, ok := errors.AsType[*apiError](err); ok && e.overflow() {
		if limit := number(a.cfg.params["max_tokens"].value); limit != nil && e.contextSize() > 0 && int(*limit) > e.contextSize()/2 {
			return false // the room asked for the reply is what does not fit
		}
		a.emit.notice("the conversation does not fit the model's context: %s", e.message)
		m.limit = cmp.Or(e.contextSize(), m.estimate(sent)*3/4+1)
		m.note(sent, max(m.estimate(sent), e.contextSize())) // it was at least this long
		m.overflow = true
	} else if err == nil && reply.cut { // a local server stops in mid-reply when its context is full
		u := reply.Solo.Usage
		a.catalog.await(ctx, listingTimeout)
		if size := a.contextSize(); size > 0 && u.Input+u.Output >= size-size/50 && u.Input > size/2 {
			a.sess.charge(a.account(ctx, u))
			a.emit(event{Type: evRetry, Text: "the model's context filled up in mid-reply", Attempt: m.compactions + 1})
			m.note(sent, u.Input)
			m.overflow = true
		}
	}
	return m.overflow
}

// compact does it now. If it fails, the conversation is as it was.
func (a *agent) compact(ctx context.Context, focus string) error {
	m, messages := &a.meter, a.sess.messages
	m.overflow = false
	if len(messages) < 2 {
		return errors.New("there is nothing to compact")
	}
	system, rest := messages[0], messages[1:]
	fits := a.room()
	if last := rest[len(rest)-1]; last.byUser() && last.size() > max(fits, minRoom) {
		return withHint(fmt.Errorf("the task (%s) %w", byteSize(int64(last.size())), errTaskTooLong), "save it in a file, and name the file in the task")
	}
	if fits < minRoom {
		return withHint(fmt.Errorf("the system prompt alone nearly fills the model's context of %d tokens", a.contextSize()),
			"raise the server's context size, or shorten AGENTS.md or --sysprompt")
	}
	// The user's words come first. Of the rest, a fifth goes to the summary and
	// a fifth to the latest exchanges; the work to come needs what is left.
	fits >>= max(m.compactions-1, 0)
	words, _ := usersWords(rest, fits)
	share := min(max(fits-sizeOf(words), 0)/5, maxKept)
	older, recent := splitRecent(rest, min(share, sizeOf(rest)/5), share)
	said, whole := usersWords(older, fits)
	if !whole {
		a.emit.notice("your own messages and instructions no longer all fit the model's context; the longest are cut or summarised")
	}
	var summary string
	if !whole || len(said) < len(older) { // else all of it is kept as it is
		var err error
		if summary, err = a.summarise(ctx, older, focus, share); err != nil {
			return err
		}
	}
	archive := a.sess.archiveOrOwe()
	intro := "[Earlier work was summarised to save room."
	if archive != "" {
		intro += " To find any detail, grep " + filepath.ToSlash(archive)
	}
	before := a.contextUse().Used
	a.sess.replace(slices.Concat([]*message{system}, said, []*message{noteMessage(kindSummary, intro+"]\n"+summary)}, recent))
	m.tokens = 0
	a.emit(event{Type: evCompaction, Path: archive, Context: new(a.contextUse()),
		Text: fmt.Sprintf("compacted the conversation from about %d tokens to %d", before, a.contextUse().Used)})
	return nil
}

// splitRecent keeps the latest whole exchanges that fit in want bytes. The last
// is always kept, since the model has yet to act on it, and is cut to fit share.
func splitRecent(messages []*message, want, share int) (older, recent []*message) {
	at, size := len(messages), 0
	for i, m := range slices.Backward(messages) {
		if size += m.size(); size > want && at < len(messages) {
			break
		}
		if m.Role != roleTool {
			at = i
		}
	}
	recent = mapped(messages[at:], (*message).unsigned)
	if sizeOf(recent) <= share {
		return messages[:at], recent
	}
	each := max(2*share/len(recent), 100)
	for _, m := range recent {
		if m.byUser() {
			continue
		}
		if m.Content = clip(m.Content, each); m.size() > 2*each {
			dropImages(m)
		}
		for i, call := range m.Calls {
			if len(call.Function.Arguments) > each {
				m.Calls[i].Function.Arguments = string(toJSON(bashArguments{Command: clip(call.command(), each)}))
			}
		}
	}
	return messages[:at], recent
}

func dropImages(m *message) {
	if n := len(m.Solo.Images); n > 0 {
		m.Content, m.Solo.Images = endLine(m.Content)+"["+count(n, "image")+" removed to save room]", nil
	}
}

// usersWords returns the user's own messages, and the latest instructions, word
// for word as far as they fit in half the room. The current task always stays,
// cut if it must be. Instructions come next, and may take more. Then short
// messages go first: rules are short, and pasted logs are not.
func usersWords(messages []*message, room int) (said []*message, whole bool) {
	var task *message
	seen := map[string]bool{} // instructions replace earlier ones under the same heading
	for _, m := range slices.Backward(messages) {
		heading, _, _ := strings.Cut(m.Content, "\n")
		latest := m.Solo.Kind == kindInstructions && !seen[heading]
		if latest {
			seen[heading] = true
		}
		if m.byUser() || latest {
			bare := m.unsigned()
			dropImages(bare)
			said = append(said, bare)
			if task == nil && m.Solo.Task != "" {
				task = bare
			}
		}
	}
	used, total := 0, sizeOf(said)
	if task != nil {
		if total > room/2 {
			task.Content = clip(task.Content, room*2/5)
		}
		used = task.size()
	}
	keep := map[*message]bool{task: true}
	bySize := sortedBy(slices.Values(said), func(a, b *message) int { return a.size() - b.size() })
	take := func(instructions bool, upTo int) {
		for _, m := range bySize {
			if m != task && (m.Solo.Kind == kindInstructions) == instructions && used+m.size() <= upTo {
				keep[m], used = true, used+m.size()
			}
		}
	}
	take(true, min(used+instructionsShare(room), room*9/10))
	take(false, max(room/2, used+room/20)) // short rules stay even beside long instructions
	slices.Reverse(said)
	return slices.DeleteFunc(said, func(m *message) bool { return !keep[m] }), used == total
}

// summarise asks for a summary of at most share bytes. If the request itself
// overflows, it shrinks the transcript and asks again.
func (a *agent) summarise(ctx context.Context, older []*message, focus string, share int) (string, error) {
	ask := fmt.Sprintf("\nSummarise the transcript above in at most %d words. %s", min(max(share/8, 20), 1500), focus)
	budget := sizeOf(older)
	if size := a.contextSize(); size > 0 {
		budget = min(budget, int(float64(size)*a.meter.bytesPerToken())*2/3-len(summaryPrompt)-len(ask))
	}
	for ; ; budget /= 2 {
		a.emit(event{Type: evRequest})
		request := []*message{{Role: roleSystem, Content: summaryPrompt}, userMessage(transcriptText(older, budget) + ask)}
		reply, err := a.client.ask(ctx, request, false, func(e event) {
			if e.Type != evText && e.Type != evReasoning {
				a.emit(e)
			}
		})
		if e, ok := errors.AsType[*apiError](err); ok && e.overflow() && budget > minRoom {
			continue
		}
		if err != nil {
			return "", err
		}
		a.sess.charge(a.account(ctx, reply.Solo.Usage))
		if reply.Content == "" { // it only thought; the transcript's own ends beat nothing
			return transcriptText(older, share), nil
		}
		return clip(a.mask(reply.Content), max(share, minRoom/2)), nil
	}
}

// transcriptText writes messages out in about budget bytes. The longest give way
// first, and an earlier summary last.
func transcriptText(messages []*message, budget int) string {
	for each := max(budget, 200); ; each /= 2 {
		var text strings.Builder
		for _, m := range messages {
			most := each
			if m.Solo.Kind == kindSummary {
				most = max(each, budget/3)
			}
			if m.Content != "" {
				fmt.Fprintf(&text, "[%s] %s\n", m.Role, clip(m.Content, most))
			}
			for _, call := range m.Calls {
				fmt.Fprintf(&text, "$ %s\n", clip(call.command(), most))
			}
		}
		if text.Len() <= budget || each < 200 {
			return clip(text.String(), budget)
		}
	}
}
