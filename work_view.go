// What "solo work" shows. One worker's events are shown as any one-shot run's
// are; several get a live line each on a terminal, and a plain log elsewhere.
// Stdout holds the summary, or with --json every event.

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// The events that a worker adds to its agent's.
const (
	evTaskStart = "task_start" // Text, the title; Path, the worktree
	evLanding   = "landing"    // Text, the base
	evTaskEnd   = "task_end"
)

// A workLine is a line of --json.
type workLine struct {
	event
	Task    taskID       `json:"task_id"`
	Outcome *workOutcome `json:"outcome,omitempty"`
}

type workView struct {
	p           *proc
	json, quiet bool
	plain       *oneShotView // for a single worker
	live        bool

	mu      sync.Mutex
	workers []*workerLine
	drawn   int    // live lines on the screen
	waiting string // the last thing said about having nothing to do
}

type workerLine struct {
	task         taskID
	title, doing string
	since        time.Time
	spent        usage
}

func newWorkView(c *crew, several bool) *workView {
	v := &workView{p: c.p, json: c.cfg.json, quiet: c.cfg.quiet}
	if !several && !v.json {
		v.plain = newOneShotView(c.p, c.cfg)
	}
	v.live = several && !v.json && !v.quiet && c.p.env.get("TERM") != "dumb" && isTerminal(c.p.stderr) && enableEscapes(c.p.stderr.(*os.File))
	return v
}

func (v *workView) listener(id taskID) listener {
	return func(e event) {
		v.mu.Lock()
		defer v.mu.Unlock()
		switch {
		case v.json:
			fmt.Fprintf(v.p.stdout, "%s\n", toJSON(workLine{e, id, nil}))
		case e.Type == evTaskStart:
			if v.waiting, v.workers = "", append(v.workers, &workerLine{task: id, title: e.Text, doing: "starting", since: time.Now()}); v.live {
				v.say("")
			} else {
				v.say(fmt.Sprintf("%v started: %s", id, e.Text))
			}
		case v.plain != nil:
			v.plain.listen(e)
		case e.Type == evNotice:
			v.say(fmt.Sprintf("%v: %s", id, oneLine(e.Text, 300)))
		default:
			for _, w := range v.workers {
				if w.task == id && w.follow(e) {
					v.say("")
				}
			}
		}
	}
}

// follow reports whether e changes the line.
func (w *workerLine) follow(e event) bool {
	switch e.Type {
	case evRequest:
		w.doing = "thinking"
	case evRetry:
		w.doing = "retrying: " + e.Text
	case evCommandStart:
		w.doing = "$ " + e.Command
	case evLanding:
		w.doing = "landing on " + e.Text
	case evUsage:
		w.spent = *e.Total
	default:
		return false
	}
	return true
}

// say adds a line to the log, if there is one, and draws the live lines below it.
func (v *workView) say(text string) {
	switch {
	case v.quiet || v.json:
	case v.plain != nil && text != "":
		v.plain.line("1", text)
	case !v.live:
		io.WriteString(v.p.stderr, endLine(plain(text)))
	default:
		var out strings.Builder
		if v.drawn > 0 {
			fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", v.drawn)
		}
		width, height := terminalSize(v.p.stderr)
		shown := pageOf(v.workers, 0, height-1)
		table := columns(mapped(shown, func(w *workerLine) []string {
			return []string{w.task.String(), roughSeconds(int(time.Since(w.since).Seconds())), workCost(w.spent), oneLine(plain(w.title), 28), oneLine(plain(w.doing), 200)}
		}))
		out.WriteString(endLine(plain(text)))
		for line := range strings.Lines(table) { // no character is wider than it is long in bytes, so none wraps
			out.WriteString(endLine(head(line, width-1)))
		}
		v.drawn = len(shown)
		io.WriteString(v.p.stderr, out.String())
	}
}

func (v *workView) tick() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.say("")
}

func (v *workView) idle(awaited []taskID) {
	text := "waiting for new tasks"
	if awaited != nil {
		text = "waiting for other workers to finish " + commaList(slices.Sorted(slices.Values(awaited)))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sayWaiting(text)
}

func (v *workView) sayWaiting(text string) {
	if text != v.waiting {
		v.waiting = text
		v.say(text)
	}
}

func (v *workView) ended(o workOutcome) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.workers = slices.DeleteFunc(v.workers, func(w *workerLine) bool { return w.task == o.Task })
	switch {
	case v.json:
		fmt.Fprintf(v.p.stdout, "%s\n", toJSON(workLine{event{Type: evTaskEnd}, o.Task, &o}))
	case o.Result == workUnclaimed:
		v.sayWaiting(o.Error)
	default:
		v.say(fmt.Sprintf("%v %s: %s", o.Task, o.said(), cmp.Or(oneLine(o.Error, 300), o.Title)))
	}
}

func (o workOutcome) said() string { return strings.ReplaceAll(o.Result, "_", " ") }

func workCost(u usage) string {
	if u.Cost != nil {
		return dollars(*u.Cost)
	}
	return fmt.Sprint(u.Input+u.Output, " tokens")
}

func (v *workView) summary(outcomes []workOutcome, err error) {
	var total usage
	done, tasks := 0, []taskID(nil)
	rows := [][]string{{"TASK", "RESULT", "TIME", "COST", "TITLE"}}
	for _, o := range outcomes {
		if total, tasks = total.plus(o.Usage), append(tasks, o.Task); o.done() {
			done++
		}
		rows = append(rows, []string{o.Task.String(), o.said(), roughSeconds(int(o.Seconds + 0.5)), workCost(o.Usage), o.Title})
	}
	text := fmt.Sprintf("%d of %s done; tokens: %v", done, count(len(appendMissing(nil, tasks...)), "task"), total)
	switch {
	case v.json:
		result{Text: text, Usage: total}.write(v.p.stdout, err)
	case len(outcomes) > 0:
		fmt.Fprintln(v.p.stdout, plain(columns(rows))+text)
	case err == nil:
		fmt.Fprintln(v.p.stdout, "no task was available")
	}
}
