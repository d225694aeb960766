package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A smallModel has a context of a given size, and runs commands until it has run enough.
type smallModel struct {
	context, rounds int
	command         string // with %d for the round
	coy             bool   // its overflow error gives no size

	ran, overflows, summaries int
}

func (m *smallModel) respond(r *seenRequest) answer {
	if tokens := len(r.body) / 4; tokens > m.context {
		if m.overflows++; m.coy {
			return fails(400, "Please reduce the length of the messages or completion")
		}
		return fails(400, fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens", m.context, tokens))
	}
	if !r.hasTools() {
		m.summaries++
		return says(fmt.Sprintf("SUMMARY %d ", m.summaries) + strings.Repeat("and so on ", 3000))
	}
	if m.ran++; m.ran > m.rounds {
		return says("finished")
	}
	a := calls(fmt.Sprintf(m.command, m.ran))
	a.reasoning = "hm"
	return a
}

func TestCompactionCarriesATaskThrough(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	const small, large = "seq %d 400", "seq %d 30000"
	for name, test := range map[string]struct {
		model    smallModel
		args     []string
		listing  string
		overflow bool
	}{
		"from --context":          {model: smallModel{context: 4096, rounds: 30, command: small}, args: []string{"--context", "4096"}},
		"from discovery":          {model: smallModel{context: 4096, rounds: 30, command: small}, args: []string{"--max-cost", "9"}, listing: `{"data":[{"id":"m","context_length":4096,"pricing":{"input":0,"output":0}}]}`},
		"from an overflow":        {model: smallModel{context: 4096, rounds: 30, command: small}, overflow: true},
		"from one with no size":   {model: smallModel{context: 4096, rounds: 30, command: small, coy: true}, overflow: true},
		"with a wrong --context":  {model: smallModel{context: 4096, rounds: 30, command: small, coy: true}, args: []string{"--context", "100000"}, overflow: true},
		"one result is too long":  {model: smallModel{context: 4096, rounds: 6, command: large}, overflow: true},
		"the same, and no size":   {model: smallModel{context: 4096, rounds: 6, command: large, coy: true}, overflow: true},
		"in Anthropic's dialect":  {model: smallModel{context: 8000, rounds: 50, command: small}, args: []string{"--api", "anthropic"}, overflow: true},
		"one command is too long": {model: smallModel{context: 4096, rounds: 4, command: "echo %d # " + strings.Repeat("x", 20000)}, overflow: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			e := w.serveWith(test.model.respond)
			e.change(func() { e.listing = test.listing })
			e.then(says("noted"))
			w.ok(append(test.args, "never touch vendor/")...)
			r := w.ok(append(test.args, "--json", "do the long job")...)
			wantContains(t, r.stdout, `"type":"compaction"`, `"text":"finished"`)
			last := e.request(-1)
			wantEqual(t, last.messages[0].Content, e.request(1).messages[0].Content)
			wantEqual(t, last.messages[1].Content+"; "+last.messages[2].Content, "never touch vendor/; do the long job")
			wantContains(t, last.messages[3].Content, fmt.Sprint("SUMMARY ", test.model.summaries))
			wantContains(t, w.read(regexp.MustCompile(`grep (\S+)\]`).FindStringSubmatch(last.messages[3].Content)[1]), "[exit 0]")
			if m := test.model; m.summaries < 2 || m.summaries > 3*m.rounds/2+2 || (m.overflows > 0) != test.overflow {
				t.Errorf("%d summaries and %d overflows", m.summaries, m.overflows)
			}
			wantContains(t, r.stdout, fmt.Sprintf(`"total":{"requests":%d,`, len(e.requests())-test.model.overflows))
		})
	}
}

func TestCompactionNeverLoops(t *testing.T) {
	t.Parallel()
	for name, respond := range map[string]func(*seenRequest) answer{
		"everything overflows": func(*seenRequest) answer { return fails(400, "prompt is too long") },
		"only summaries fit": func(r *seenRequest) answer {
			if r.hasTools() {
				return fails(400, "prompt is too long: 9001 tokens > 9000 maximum")
			}
			return says("summary")
		},
		"usage stays over the threshold": func(r *seenRequest) answer {
			a := calls("echo " + randomID(8))
			if a.input = 8900; !r.hasTools() {
				return says("summary")
			}
			return a
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			e := w.serveWith(respond)
			e.then(says(strings.Repeat("a long answer ", 1000)))
			w.ok("first")
			r := w.solo("--context", "9000", "second")
			wantContains(t, r.String(), "exit 1", "hint:")
			if n := len(e.requests()); n > 20 {
				t.Errorf("%d requests", n)
			}
			wantContains(t, w.read(sessionName), `"first"`, `"second"`)
		})
	}
}

func TestCompactOnRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	long := says(strings.Repeat("a long answer ", 500))
	e := w.serve(long, long, says("short"), fails(400, "no"), says("THE GIST"), says("ok"))
	wantContains(t, w.ok("/compact").stdout, "nothing to compact")
	w.ok("one")
	w.ok("two")
	w.ok("three")
	before := w.read(sessionName)
	wantEqual(t, w.solo("/compact").status, 1)
	wantEqual(t, w.read(sessionName), before)
	wantContains(t, w.ok("/compact the parser").stderr, "compacted the conversation")
	wantContains(t, e.request(5).task(), "a long answer", "the parser")
	w.ok("four")
	var said []string
	for _, m := range e.request(6).messages[1:] {
		said = append(said, tail(m.Content, 8))
	}
	wantEqual(t, strings.Join(said, ","), "one,two,THE GIST,three,short,four")
}

func TestCompactionKeepsALongTaskWhole(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	w := newWorld(t)
	m := &smallModel{context: 32000, rounds: 12, command: "seq %d 4000"}
	e := w.serveWith(m.respond)
	task := strings.TrimSpace(strings.Repeat("one more rule. ", 2200))
	wantContains(t, w.pipe(task, "--context", "32000", "-").String(), "exit 0", "compacted")
	wantEqual(t, e.request(-1).messages[1].Content, task)
	w.ok("/compact")
	w.ok("go on")
	wantEqual(t, e.request(-1).messages[1].Content, task)

	// One that cannot fit is refused, not cut; the session is still of use.
	wantContains(t, w.pipe(strings.Repeat(task, 5), "-q", "-").String(), "exit 1", "too long for the model's context", "save it in a file")
	wantContains(t, w.ok("something short").stderr, "no longer all fit")
}

func TestCompactionKeepsInstructionsBeforeLogs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	m := &smallModel{context: 8000}
	e := w.serveWith(m.respond)
	run := func(task string) string { return w.ok("--context", "8000", task).stderr }
	w.write("AGENTS.md", "OLDRULE")
	run("never touch vendor")
	for i := range 3 {
		run(strings.Repeat(fmt.Sprint("log ", i, "\n"), 450))
	}
	w.write("AGENTS.md", "NEWRULE "+strings.Repeat("rule ", 2600))
	for i := range 3 {
		run(fmt.Sprint("short task ", i))
		wantContains(t, string(e.request(-1).body), "NEWRULE", "never touch vendor")
	}
	wantEqual(t, m.summaries, 1)

	// What can never fit is left out, and costs no summary.
	w.write("AGENTS.md", strings.Repeat("rule ", 6000))
	for i := range 2 {
		wantContains(t, run(fmt.Sprint("later task ", i)), "shorten AGENTS.md")
	}
	wantEqual(t, m.summaries, 1)
}

func TestCompactionWarnsOnlyOfWhatItDrops(t *testing.T) {
	t.Parallel()
	long := noteMessage(kindInstructions, strings.Repeat("rule ", 1200))
	for room, want := range map[int]bool{10_000: true, 7000: false} {
		said, whole := usersWords([]*message{userMessage("short"), long}, room)
		wantEqual(t, len(said) == 2, want)
		wantEqual(t, whole, want)
	}
}
