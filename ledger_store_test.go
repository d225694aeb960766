// The journal and what is derived from it. These need no git, so they run everywhere.

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// newLedgerWorld has a ledger in what only looks like a repository.
func newLedgerWorld(t testing.TB) *world {
	w := newWorld(t)
	w.write(".git/HEAD", "ref: refs/heads/main\n")
	w.ask("", "init")
	return w
}

// tryLedger runs a ledger command in this process, and returns its error code, or "", and its answer.
func (w *world) tryLedger(args ...string) (string, any) {
	p := w.proc()
	runLedger(p, args[0], append(args[1:len(args):len(args)], "--bare"))
	var answer any
	if out := p.stdout.(*bytes.Buffer).Bytes(); json.Unmarshal(out, &answer) != nil {
		w.t.Errorf("solo %q printed %q", args, out)
	}
	if code := ledgerValue(answer, ".error.code"); code != "absent" {
		return code.(string), answer
	}
	return "", answer
}

// ask requires that a ledger command succeeds, and returns a part of its answer as JSON.
func (w *world) ask(path string, args ...string) string {
	w.t.Helper()
	code, answer := w.tryLedger(args...)
	if code != "" {
		w.t.Fatalf("solo %q: %s", args, toJSON(answer))
	}
	return string(toJSON(ledgerValue(answer, path)))
}

func (w *world) wantLedgerFailure(code, message string, args ...string) {
	w.t.Helper()
	got, answer := w.tryLedger(args...)
	wantEqual(w.t, got, code)
	wantContains(w.t, string(toJSON(answer)), message)
}

func (w *world) addTasks(n int) {
	for i := range n {
		w.ask("", "task", "create", "--title", fmt.Sprint("task number ", i+1), "--labels", fmt.Sprint("l", i%3))
	}
}

const testJournal = ".git/solo/journal"

func TestJournalDropsATornLastLine(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	w.addTasks(2)
	whole := w.read(testJournal)
	last := strings.LastIndexByte(whole[:len(whole)-1], '\n') + 1
	torn := []string{whole[:last+20] + strings.Repeat("\x00", 4000) + whole[last+100:], whole[:len(whole)-2]}
	for end := last; end < len(whole); end += 37 {
		torn = append(torn, whole[:end])
	}
	for _, text := range torn {
		w.write(testJournal, text)
		wantEqual(t, w.ask(".id", "task", "create", "--title", "x"), `"T-2"`)
		wantEqual(t, w.ask(".tasks.*.title", "task", "list"), `["x","task number 1"]`)
		wantEqual(t, strings.Count(w.read(testJournal), "\n"), 4)
	}
}

func TestJournalDamageIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	w.addTasks(30) // so that the index hides the damage
	whole := w.read(testJournal)
	lines := strings.SplitAfter(whole, "\n")
	for i, c := range []struct{ text, message string }{
		{strings.Replace(whole, "number 2", "number 7", 1), "line 4 of"},
		{strings.Replace(whole, "number 30", "number 31", 1), "line 32 of"},
		{strings.Replace(whole, lines[5], "", 1), "line 6 of"},
		{strings.Replace(whole, lines[5], lines[5]+lines[5], 1), "line 7 of"},
		{"", "line 1 of"},
		{journalHeader, "line 2 of"},
		{strings.Replace(whole, `"solo_ledger":1`, `"solo_ledger":2`, 1), "upgrade solo"},
	} {
		w.write(testJournal, c.text)
		w.check(os.Chtimes(w.path(testJournal), time.Time{}, time.Now().Add(time.Duration(i+1)*time.Minute))) // the file system's clock is coarse
		w.wantLedgerFailure("INTERNAL_ERROR", c.message, "task", "create", "--title", "x")
		wantEqual(t, w.read(testJournal), c.text)
	}
	w.write(testJournal, whole)
	wantEqual(t, w.ask(".total", "task", "list"), "30")

	// Damage that leaves the size and time alone is found by health, and by reading that line.
	info, err := os.Stat(w.path(testJournal))
	w.check(err)
	w.write(testJournal, strings.Replace(whole, "number 2", "number 7", 1))
	w.check(os.Chtimes(w.path(testJournal), time.Time{}, info.ModTime()))
	wantContains(t, w.ask(".database.integrity", "health"), "line 4 of")
	w.wantLedgerFailure("INTERNAL_ERROR", "line 4 of", "task", "show", "T-2")
}

func TestLedgerAnswersDoNotDependOnDerivedFiles(t *testing.T) {
	t.Parallel()
	w, other := newLedgerWorld(t), newLedgerWorld(t)
	other.addTasks(60)
	other.ask("", "search", "task")
	w.addTasks(25)
	w.ask("", "search", "task")
	foreign := map[string][]string{}
	for _, name := range []string{".git/solo/index", ".git/solo/words"} {
		foreign[name] = []string{"", other.read(name), w.read(name)}
	}
	w.addTasks(15)
	w.ask("", "task", "update", "T-3", "--title", "renamed", "--deps", "T-2")
	answers := func() string {
		return w.ask("", "task", "show", "T-3") + w.ask("", "task", "list", "--available", "--label", "l2") +
			w.ask("", "search", "3 OR renamed OR 12") + w.ask("", "audit", "list", "--task", "T-3")
	}
	want, random := answers(), rand.New(rand.NewPCG(1, 1))
	for name, versions := range foreign {
		good := w.read(name)
		for range 40 {
			at, flipped := random.IntN(len(good)), []byte(good)
			flipped[at] ^= 1 << random.IntN(8)
			versions = append(versions, good[:at], string(flipped))
		}
		for _, text := range versions {
			w.write(name, text)
			wantEqual(t, answers(), want)
		}
	}
}

func TestLedgerOpensItsFirstFormat(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	sample, err := os.ReadFile("testdata/ledger/journal-1")
	w.check(err)
	w.write(testJournal, string(sample))
	wantEqual(t, w.ask(".tasks.*.status", "task", "list"), `["ready","completed"]`)
	wantEqual(t, w.ask(".dependencies.*.title", "task", "show", "T-2"), `["First"]`)
	wantEqual(t, w.ask(".handoff.commits_json.*.message", "handoff", "show", "H-001"), `["Begin"]`)
	wantEqual(t, w.ask(".sessions.*.result", "session", "list"), `["interrupted","completed","handoff"]`)
}

func TestLedgerTextLimit(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	most := strings.Repeat("é ", maxLedgerText/3) + "x"
	wantEqual(t, len(most), maxLedgerText)
	wantEqual(t, w.ask(".description", "task", "create", "--title", most, "--description", most), `"`+most+`"`)
	w.wantLedgerFailure("INVALID_ARGUMENT", "over the limit of 1 MiB", "task", "update", "T-1", "--acceptance-criteria", most+"x")
	wantEqual(t, w.pipe(most, "task", "create", "--title", "x", "--description-file", "-").status, 0)
	wantContains(t, w.pipe(most+"x", "task", "create", "--title", "x", "--description-file", "-").stdout, "over the limit of 1 MiB")
	wantEqual(t, w.ask(".total", "search", "é x"), "2")
	wantEqual(t, w.ask(".meta.tokens_used", "task", "context", "T-2"), "8000")
	w.wantLedgerFailure("INVALID_ARGUMENT", "over the limit of 4 KiB", "search", strings.Repeat("x", maxSearchQuery+1))
}

func TestLedgerNamesAFullDisk(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	f, err := os.OpenFile("/dev/full", os.O_RDWR, 0)
	if err != nil {
		t.Skip("needs /dev/full")
	}
	defer f.Close()
	wantEqual(t, ledgerCode((&journal{File: f}).append([]byte("x\n"))), "DISK_FULL")
}

// A terminal gets text, in which nothing that a task says is an escape sequence.
func TestLedgerPrintsForPeople(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	w.ask("", "task", "create", "--title", "Root \x1b[2Jtask")
	w.ask("", "task", "create", "--title", "Two\nlines", "--parent", "T-1", "--priority", "critical")
	w.ask("", "task", "create", "--title", "Leaf", "--parent", "T-2", "--deps", "T-2")
	w.ask("", "task", "create", "--title", "Last", "--parent", "T-1", "--deps", "T-2,T-3")
	for command, want := range map[string]string{
		"tree T-1": "T-1        ready  Root task\n├─ T-2     ready  Two lines\n│  └─ T-3  ready  Leaf\n└─ T-4     ready  Last\n",
		"deps T-4": "T-4        ready  Last\n├─ T-2     ready  Two lines\n└─ T-3     ready  Leaf\n   └─ T-2  ready  Two lines\n",
		"list --limit 2 --offset 1": "ID   STATUS  PRIORITY  TYPE  WORKER  WAITS  TITLE\nT-3  ready   medium    task          T-2    Leaf\n" +
			"T-2  ready   critical  task                 Two lines\n1 more; add --offset 3\n",
	} {
		c := &ledgerCall{p: w.proc(), given: map[string][]string{}}
		result, err := c.run("task", strings.Fields(command))
		w.check(err)
		w.check(printLedgerResult(c.p, result))
		wantEqual(t, fmt.Sprint(c.p.stdout), want)
	}
}

// The reference names every command with all its flags.
func TestLedgerReferenceIsComplete(t *testing.T) {
	t.Parallel()
	text, err := readText("docs/ledger-reference.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range ledgerCommands() {
		_, row, _ := strings.Cut(string(text), "\n| `"+strings.TrimSpace(cmd.name+" "+cmd.word)+"` |")
		row, _, _ = strings.Cut(row, "\n")
		wantContains(t, row, "|")
		for _, flag := range strings.Fields(strings.ReplaceAll(cmd.flags, "!", "")) {
			if cmd.name != "task update" || !strings.Contains(ledgerCommands()[1].flags, flag) {
				wantContains(t, row, "`--"+flag)
			}
		}
	}
}

func TestLedgerGivesUpWaiting(t *testing.T) {
	t.Parallel()
	l := newLedgerWorld(t).ledger()
	lock, err := l.lock("lock", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	l.patience = time.Millisecond
	e := asLedgerError(l.transact(func(*ledgerTx) error { return nil }), "")
	wantEqual(t, fmt.Sprint(e.Code, " ", e.Retryable), "SQLITE_BUSY true")
	lock.Close()
	l.patience = patience // the wait that was given up must not keep the lock
	wantEqual(t, l.transact(func(*ledgerTx) error { return nil }), nil)
}

// The shortcut that skips descriptions must not change which tasks come first.
func TestSearchLimitIsAPrefix(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	w.fillLedger(200)
	for _, query := range []string{"retry", "retry timeout", "cache OR leak NOT the", "description:re*"} {
		all := w.ask(".results.*.id", "search", query, "--limit", "200")
		few := w.ask(".results.*.id", "search", query, "--limit", "5")
		if strings.Count(few, "T-") != 5 || !strings.HasPrefix(all, strings.TrimSuffix(few, "]")) {
			t.Errorf("%s: %s does not begin %s", query, few, all)
		}
	}
}

// FuzzJournal gives each line a right checksum, so that what is behind it gets tried too.
func FuzzJournal(f *testing.F) {
	sample, _ := os.ReadFile("testdata/ledger/journal-1")
	var bodies []byte
	for line := range bytes.Lines(sample) {
		if body, ok := journalBody(line); ok {
			bodies = append(append(bodies, body...), '\n')
		}
	}
	f.Add(bodies, []byte(`{"crc":`))
	f.Add([]byte(`{"seq":1,"tasks":[null]}`), []byte("\n"))
	f.Add([]byte(`{"seq":1,"ledger":{},"tasks":[{"id":"T-1","status":"ready","parent":"T-1","deps":["T-1","T-9"],"hold":{},"session":4}]}`), []byte{})
	w := newLedgerWorld(f)
	f.Fuzz(func(t *testing.T, bodies, rest []byte) {
		w.t = t
		text := []byte(journalHeader)
		for body := range bytes.Lines(bodies) {
			text = append(text, journalLine(bytes.TrimSuffix(body, []byte("\n")))...)
		}
		w.write(testJournal, string(text)+string(rest))
		removeDerived(w.path(".git/solo"))
		for _, command := range []string{"task list --available", "task deps T-1", "task tree T-1", "search first", "audit list", "session list", "handoff list", "worktree list", "health"} {
			if code, answer := w.tryLedger(strings.Fields(command)...); code != "" && code != "INTERNAL_ERROR" && code != "TASK_NOT_FOUND" {
				t.Errorf("%s: %s", command, toJSON(answer))
			}
		}
	})
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{`title:"a b`, `a OR NOT b AND`, `"" * pre* title: `, "it's back-off 日本", "\xff\u0301"} {
		f.Add(seed, "Some text, a b "+seed)
	}
	f.Fuzz(func(t *testing.T, query, text string) {
		task := &taskText{ID: 1, Title: text, Description: text}
		fields := splitSearchLine(task.searchLine(), nil)
		q := parseSearch(query)
		if q.snippet(task); q.score(fields) > q.ceiling(fields) {
			t.Errorf("%q scores over its ceiling", query)
		}
		// Any text with a word in it is found by quoting it.
		phrase := parseSearch(`"` + strings.ReplaceAll(plain(text), `"`, " ") + `"`)
		if len(phrase[0]) > 0 && phrase.score(fields) == 0 {
			t.Errorf("%q does not find itself", text)
		}
	})
}
