// One turn: ask, record, run, record, repeat. The loop knows no terminal and no
// dialect. Each message is saved before anything acts on it, so a crash at any
// point leaves a session that resumes, and no command runs twice.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A task is the state of one turn.
type task struct {
	id      string
	checks  int  // runs of --check
	judged  int  // runs of the after_turn hooks
	strays  int  // replies in a row that were empty, or whose call was only text
	stopped bool // a command of this round was, so the rest do not start
	repeats repeats
	images  []string // shown by the commands of this round

	mu    sync.Mutex // guards images and the rest, which the link also changes
	spent usage
	tools int
	halt  error // ends the turn at the next boundary
}

// turn runs one task until the model answers without asking for a command.
func (a *agent) turn(ctx context.Context, request *message) (answer string, err error) {
	ctx, end, err := a.begin(ctx, request)
	defer end()
	for err == nil {
		var reply *message
		if reply, err = a.ask(ctx); err != nil {
			break
		}
		for _, call := range reply.Calls {
			a.sess.add(a.run(ctx, reply, call))
		}
		if a.deliver() || len(reply.Calls) > 0 {
			continue
		}
		var objection string
		if objection, err = a.review(ctx, reply); objection == "" {
			return reply.Content, err
		}
		a.sess.add(noteMessage(kindNote, objection))
	}
	return "", err
}

// begin records the request. Whatever it returns, end must be called.
func (a *agent) begin(ctx context.Context, request *message) (_ context.Context, end func(), err error) {
	t := &task{id: randomID(10)}
	a.task.Store(t)
	ctx, dismiss := a.family.obey(ctx)
	ctx, release := a.limitTime(ctx)
	end = func() {
		if ctx.Err() != nil || t.charge(a.given, spend{}) != nil { // interrupted, or at a limit
			a.family.stopAll()
		}
		release()
		dismiss()
		a.endUndo()
		a.sess.sync()
		a.emit(event{Type: evTurnEnd, Usage: new(t.usage()), Total: new(a.totalSpent())})
	}
	if err := a.chooseModel(ctx); err != nil {
		return ctx, end, err
	}
	a.emit(event{Type: evTurnStart, Model: a.client.Model})
	a.setSystemPrompt()
	request.Content = a.mask(request.Content)
	earlier := a.unanswered(request)
	t.id = cmp.Or(earlier, t.id)
	request.Solo.Task = t.id
	a.beginUndo(t.id)
	before, after := a.turnContext(ctx, request)
	if earlier == "" {
		before = append(before, request)
	}
	for _, m := range append(before, after...) {
		a.sess.add(m)
	}
	return ctx, end, nil
}

// unanswered returns the id of the last task if request repeats it and it got no
// reply. Trying again after a failure should not ask twice.
func (a *agent) unanswered(request *message) (id string) {
	for _, m := range slices.Backward(a.sess.messages) {
		if m.byUser() && m.Content == request.Content && slices.Equal(m.Solo.Images, request.Solo.Images) {
			return m.Solo.Task
		}
		if m.Solo.Kind != kindNote && m.Solo.Kind != kindInstructions {
			break
		}
	}
	return ""
}

// ask gets the model's next reply and records it, making room first if need be.
func (a *agent) ask(ctx context.Context) (*message, error) {
	for {
		if err := a.mayAsk(ctx); err != nil {
			return nil, err
		}
		if err := a.makeRoom(ctx); err != nil {
			return nil, err
		}
		a.emit(event{Type: evRequest})
		a.catalog.start()
		reply, err := a.client.ask(ctx, a.sess.messages, true, a.emit)
		if a.overflowed(ctx, reply, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		a.record(ctx, reply)
		return reply, nil
	}
}

func (a *agent) record(ctx context.Context, reply *message) {
	a.task.Load().stopped = false
	sent := sizeOf(a.sess.messages)
	used := a.account(ctx, reply.Solo.Usage)
	if reply.Content = a.mask(reply.Content); reply.isEmpty() {
		a.sess.charge(used)
	} else {
		a.sess.add(reply)
	}
	a.measure(sent, used)
	a.emit(event{Type: evUsage, Usage: &used, Total: new(a.totalSpent()), Context: new(a.contextUse())})
}

// deliver adds what has been waiting for a gap between commands: images, and
// what the user has typed meanwhile. It reports whether the user spoke.
func (a *agent) deliver() (spoke bool) {
	t := a.task.Load()
	t.mu.Lock()
	images, halted := t.images, t.halt != nil
	t.images = nil
	t.mu.Unlock()
	if images != nil {
		m := noteMessage(kindNote, "[The images that your command showed:]")
		m.Solo.Images = images
		a.sess.add(m)
	}
	if a.steer == nil || halted {
		return false
	}
	for _, m := range a.steer() {
		m.Content, spoke = a.mask(m.Content), true
		a.sess.add(m)
		a.emit(event{Type: evUser, Text: m.Content})
	}
	return spoke
}

const maxStrays = 3

// review decides whether a reply without calls ends the turn. If it does not,
// the objection goes to the model.
func (a *agent) review(ctx context.Context, reply *message) (objection string, err error) {
	t := a.task.Load()
	switch {
	case reply.cut:
		return "", withHint(errors.New("the reply was cut off at the model's output limit"), `raise --max-tokens, or say "go on"`)
	case strayCall(reply.Content):
		if t.strays++; t.strays > maxStrays {
			return "", withHint(fmt.Errorf("%s keeps writing its calls as text", a.client.Model), "try --tool-mode text, or turn on the server's tool-call parser")
		}
		return "[Nothing ran: your call came as plain text. Make it as your instructions say, or answer without one.]", nil
	case reply.isEmpty() && a.cfg.check == "":
		if t.strays++; t.strays > 1 {
			return "", withHint(errors.New("the model's reply was empty, twice"), `say "go on", or choose another model`)
		}
		a.emit.notice("the model's reply was empty; asking again")
		return "[Your reply was empty. Go on, or give your answer.]", nil
	}
	if objection, err = a.runCheck(ctx); objection != "" || err != nil {
		return objection, err
	}
	return a.afterTurn(ctx, reply.Content), context.Cause(ctx)
}
