package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func sessionSample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/formats/session-" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSessionFormat1OpensWhole(t *testing.T) {
	w, data := newWorld(t), sessionSample(t, "1")
	loaded := parseTranscript(data)
	s := &session{header: loaded.header}
	wantEqual(t, s.repair(loaded.messages, unknownOutcome), false)
	wantEqual(t, s.spent().String(), "1950 in (400 cached), 65 out, $1.00")
	w.check(s.writeTo(w.path("again")))
	_, want, _ := strings.Cut(string(data), `"messages"`)
	wantContains(t, w.read("again"), want, `"pinned":["model","top_p"]`, `"top_p": 0.9`)
}

func TestSessionDamagedIsSetAsideByteForByte(t *testing.T) {
	t.Parallel()
	w, whole := newWorld(t), string(sessionSample(t, "1"))
	torn := bom + strings.ReplaceAll(whole[:len(whole)-30], "\n", "\r\n")
	w.serve(says("ok"))
	w.write(sessionName, torn)
	_, aside, _ := strings.Cut(w.ok("go").stderr, "the original is ")
	aside, _, _ = strings.Cut(aside, "\n")
	wantEqual(t, w.read(aside), torn)
}

func TestSessionWithUnreadablePinsIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(says("ok"))
	w.ok("go")
	w.ok("/endpoint", "http://127.0.0.1:1/v1")
	files, _ := filepath.Glob(w.path("~/pins/*"))
	wantEqual(t, len(files), 1)
	refused := func() {
		for _, args := range []string{"go", "/model other", "undo", "config", "models", "doctor", "logout"} {
			wantContains(t, w.solo(args).String(), "exit 1", "cannot read this session's settings", "remove it to drop them")
		}
		w.ok("logout", "--all")
		wantEqual(t, exists(files[0]), true)
	}
	pins := w.read(files[0])
	w.write(files[0], bom+pins+"\r\n")
	wantContains(t, w.ok("/endpoint").stdout, "127.0.0.1:1/")
	w.write(files[0], pins[:len(pins)-2])
	refused()
	w.check(os.Remove(files[0]))
	w.check(os.Mkdir(files[0], 0o700)) // not even root can read that
	refused()
}

func TestSessionThatATaskRefusesIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.write(sessionName, `{"solo": {"format": 99}, "messages": []}`)
	for _, args := range []string{"go", "config", "doctor"} {
		wantContains(t, w.solo(args).String(), "format 99", "upgrade solo")
	}
	w.ok("logout")
	wantEqual(t, containsAny(w.solo("models").stderr, "format 99"), false)
}

func TestSessionIsExcludedWithoutSpoilingOtherPatterns(t *testing.T) {
	t.Parallel()
	for _, old := range []string{"\x00\nsecret.env", strings.Repeat("#\n", maxTextFile) + "secret.env", "a\r\nsecret.env"} {
		w := newWorld(t)
		w.write("info/exclude", old)
		for range 2 {
			w.check((&repo{common: w.dir}).exclude(sessionName))
		}
		wantEqual(t, strings.TrimPrefix(w.read("info/exclude"), old), "\n"+sessionName+"\n")
	}
}

func TestSessionIsExcludedThroughADanglingSymlink(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(os.Mkdir(w.path("info"), 0o700))
	if os.Symlink(w.path("shared"), w.path("info/exclude")) != nil || !exists(w.path("info/exclude")) {
		t.Skip("no symlinks here")
	}
	w.check((&repo{common: w.dir}).exclude(sessionName))
	wantEqual(t, w.read("shared"), sessionName+"\n")
}

func TestSessionFromSoloC(t *testing.T) {
	t.Parallel()
	clean := string(sessionSample(t, "solo-c"))
	for name, text := range map[string]string{"clean": clean, "from Windows": bom + strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e := w.serve(says("one"), says("two"))
			w.write(sessionName, text)
			if r := w.ok("go on"); strings.Contains(r.stderr, "damaged") {
				t.Error(r)
			}
			w.ok("again")
			r := e.request(2)
			wantContains(t, string(r.body), `"model":"older"`, `"stream":true`, `"max_tokens":4096`, `"temperature":0.2`, `"name":"bash"`, `"reasoning_content":"use ls"`)
			wantEqual(t, r.messages[0].Content+r.messages[1].Content, "You are Solo-C.list files")
			wantEqual(t, strings.Join(r.results(), "|"), "a.txt\n[exit 0]|"+unknownOutcome)
			wantEqual(t, r.fields["tool_choice"] == nil, true)
		})
	}
}

func TestSessionTornAnywhereKeepsEveryWholeMessage(t *testing.T) {
	data := sessionSample(t, "1")
	start := bytes.Index(data, []byte(`{"role":"system"`))
	for n := start; n < len(data)-1; n++ {
		whole := 0
		for line := range bytes.Lines(data[start:n]) {
			if json.Valid(bytes.TrimRight(line, ",\n")) {
				whole++
			}
		}
		if got := parseTranscript(data[:n]); len(got.messages) != whole || got.damage == nil || got.tidy {
			t.Fatalf("torn at %d: %d messages, want %d; damage %v", n, len(got.messages), whole, got.damage)
		}
	}
}

func FuzzSession(f *testing.F) {
	f.Add(sessionSample(f, "1"))
	f.Add(sessionSample(f, "solo-c"))
	f.Fuzz(func(t *testing.T, data []byte) {
		loaded := parseTranscript(data)
		s := &session{header: loaded.header}
		s.repair(loaded.messages, unknownOutcome)
		s.add(userMessage("next"))
		if err := checkHistory(s.messages); err != nil {
			t.Fatal(err)
		}
		again := parseTranscript(slices.Concat(s.header.encode(), joinJSON(s.messages), []byte(sessionClosing)))
		if again.damage != nil || len(again.messages) != len(s.messages) || new(session).repair(again.messages, "") {
			t.Fatalf("what was loaded does not load again: %v", again.damage)
		}
	})
}

func TestSessionAppendsInPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := sync.OnceValues(func() (os.FileInfo, error) { return statOpen(w.path(sessionName)) })
	w.serveWith(func(r *seenRequest) answer {
		info, err := statOpen(w.path(sessionName))
		data, _ := os.ReadFile(w.path(sessionName))
		original, _ := first()
		if err != nil || !os.SameFile(original, info) || !json.Valid(data) || len(parseTranscript(data).messages) != len(r.messages) {
			t.Errorf("the file was replaced, or is not whole: %v", err)
		}
		if r.last().Role == roleUser {
			return calls("echo hi")
		}
		return says(strings.Repeat("a line of several MB ", 20_000))
	})
	w.ok("--no-stream", "one")
	w.ok("--no-stream", "two")
}

func TestSessionForksForASecondSolo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("one"), answer{hang: true}, says("two"), says("three"), says("four"))
	w.ok("shared")
	first := w.command("holder")
	wait := w.start(first)
	eventually(t, "the first solo asks", func() bool { return len(e.requests()) == 2 })
	before := w.read(sessionName)
	w.check(os.Chtimes(w.path(sessionName), time.Time{}, time.Now().Add(-time.Hour)))

	wantContains(t, w.ok("forked").stderr, "goes on in a fork")
	wantContains(t, string(e.request(3).body), "shared")
	wantEqual(t, w.read(sessionName), before)
	first.Process.Kill()
	wait()

	w.ok("--resume", "newest")
	wantContains(t, string(e.request(4).body), `"forked"`)
	if r := w.ok("live again"); strings.Contains(r.stderr, "in a fork") || strings.Contains(string(e.request(5).body), `"forked"`) {
		t.Errorf("the dead solo's lock still holds: %v", r)
	}
}

func TestSessionsIdleForLongAreRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serveWith(func(*seenRequest) answer { return says("ok") })
	for range 3 {
		w.ok("--new", "go")
	}
	archives, _ := filepath.Glob(w.path("~/sessions/*/archive-*.json"))
	overflow := filepath.Join(w.tmp, "solo", ".solo-own", "output", "old.log")
	users := filepath.Join(w.tmp, "solo", "output", "paper.pdf")
	w.write(overflow, "")
	w.write(users, "")
	for path, days := range map[string]int{archives[0]: 31, archives[1]: 29, w.path(sessionName): 400, overflow: 8, users: 8} {
		w.check(os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	w.ok("--keep-days", "0", "/cost")
	wantEqual(t, [2]bool{exists(archives[0]), exists(overflow)}, [2]bool{true, false})
	w.ok("--session", archives[0], "/cost")
	wantEqual(t, [2]bool{exists(archives[0]), exists(users)}, [2]bool{true, true})
	w.ok("/cost")
	wantEqual(t, [3]bool{exists(archives[0]), exists(archives[1]), exists(w.path(sessionName))}, [3]bool{false, true, true})
}

func TestSessionOverTheLimitIsRefused(t *testing.T) {
	w := newWorld(t)
	w.write(sessionName, "")
	w.check(os.Truncate(w.path(sessionName), maxSessionFile+1))
	wantContains(t, w.solo("go").String(), "exit 1", "over the limit of 512 MiB", "move it away")
}

func TestSessionOfManyMegabytesLoadsInOrder(t *testing.T) {
	w, s := newWorld(t), new(session)
	for i := range 500 {
		s.add(userMessage(strings.Repeat(strconv.Itoa(i)+",\n", 2000)))
	}
	w.check(s.writeTo(w.path("long")))
	data := []byte(w.read("long"))
	loaded := parseTranscript(data)
	wantEqual(t, loaded.tidy && bytes.Equal(toJSON(loaded.messages), s.snapshot()), true)

	loaded = parseTranscript(bytes.Replace(data, []byte(`"content":"400,`), []byte("\x00"), 1))
	wantEqual(t, len(loaded.messages), 400)
	wantEqual(t, loaded.damage != nil, true)
}

func TestSessionPinsSampleOpens(t *testing.T) {
	w := newWorld(t)
	data, err := os.ReadFile("testdata/formats/pins-1.json")
	w.check(err)
	w.write(sessionName, "")
	w.write(newSessionStore(w.proc(), newConfig()).pinsPath(w.path(sessionName)), string(data))
	wantContains(t, w.pipe("/endpoint\n/timeout\n").stdout, "endpoint: https://llm.example.com/v1\ntimeout: 30 s")
}

func TestSessionIsNotWrittenOverWithoutAnArchive(t *testing.T) {
	w := newWorld(t)
	var notices string
	s, err := openSession(w.proc(), newConfig(), nil, func(e event) { notices += e.Text })
	w.check(err)
	defer s.close()
	s.begin(&message{Role: roleSystem, Content: "s"})
	s.add(userMessage("precious"))
	w.write("~/sessions", "in the way")
	s.rewrite(s.messages[:1:1])
	s.add(userMessage("later"))
	wantContains(t, w.read(sessionName)+notices, "precious", "goes on in memory")

	w.check(os.Remove(w.path("~/sessions")))
	s.add(userMessage("last"))
	archives, _ := filepath.Glob(w.path("~/sessions/*/archive-*.json"))
	wantContains(t, w.read(archives[0]), "precious")
	wantEqual(t, len(parseTranscript([]byte(w.read(sessionName))).messages), 3)
}
