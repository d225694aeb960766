// Plays the scenarios in testdata/ledger/*.txt against the real binary, each in
// a new repository with one commit. A line is one of:
//
//	solo ARGS        must succeed; its envelope and shape are always checked
//	CODE solo ARGS   must fail with that code, and change nothing
//	.PATH JSON       a value in the last answer; * maps over a list, # is its length
//	.PATH ~ REGEXP   the same value, as text
//	set NAME .PATH   for later use as $NAME; $ROOT is the main checkout
//	$ COMMAND        a shell command that must succeed
//	cd DIR, env NAME=VALUE
//	age ID SECONDS   moves the task's reservation and handoff into the past

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestLedgerScenarios(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	files, _ := filepath.Glob("testdata/ledger/*.txt")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			text, err := readText(file)
			s := &ledgerScript{world: newWorld(t), shapes: ledgerShapes(t)}
			s.check(err)
			s.write("README", "hello\n")
			s.initRepo()
			s.root, s.vars = s.dir, []string{"$ROOT", s.dir}
			s.setenv("PATH=" + filepath.Dir(soloBinary()) + ":" + s.env.get("PATH"))
			for n, line := range strings.Split(string(text), "\n") {
				if problem := s.play(strings.NewReplacer(s.vars...).Replace(strings.TrimSpace(line))); problem != "" {
					t.Fatalf("%s:%d: %s\n%s\nlast answer: %s", file, n+1, line, problem, clip(string(toJSON(s.last)), 3000))
				}
			}
		})
	}
}

type ledgerScript struct {
	*world
	root   string
	shapes map[string][]string
	vars   []string
	last   any
}

// play returns what is wrong, or "".
func (s *ledgerScript) play(line string) string {
	word, rest, _ := strings.Cut(line, " ")
	args := mapped(regexp.MustCompile(`'[^']*'|\S+`).FindAllString(rest, -1), func(arg string) string {
		return strings.NewReplacer(`\e`, "\x1b", `\n`, "\n").Replace(strings.Trim(arg, "'"))
	})
	switch {
	case word == "" || word == "#":
	case word == "$":
		cmd := exec.Command("sh", "-ec", rest)
		cmd.Dir, cmd.Env = s.dir, s.env
		if r := s.start(cmd)(); r.status != 0 {
			return r.String()
		}
	case word == "cd":
		s.dir = s.path(rest)
	case word == "env":
		s.setenv(rest)
	case word == "set":
		s.vars = append(s.vars, "$"+args[0], fmt.Sprint(ledgerValue(s.last, args[1])))
	case word == "age":
		seconds, _ := strconv.Atoi(args[1])
		s.ageTask(taskID(ledgerNumber("T-", args[0])), seconds)
	case word[0] == '.':
		got := string(toJSON(ledgerValue(s.last, word)))
		if pattern, ok := strings.CutPrefix(rest, "~ "); got != rest && !(ok && regexp.MustCompile(pattern).MatchString(got)) {
			return "got " + got
		}
	case word == "solo":
		return s.succeeds(args)
	default:
		return s.fails(word, args[1:])
	}
	return ""
}

func (s *ledgerScript) answer(args []string) (ran, map[string]any) {
	r := s.solo(args...)
	var answer map[string]any
	if json.Unmarshal([]byte(r.stdout), &answer) != nil || strings.Index(r.stdout, "\n") != len(r.stdout)-1 || r.stderr != "" {
		s.t.Fatalf("solo %q gave more or less than one line of JSON: %v", args, r)
	}
	s.last = answer
	return r, answer
}

func (s *ledgerScript) succeeds(args []string) string {
	r, answer := s.answer(args)
	if r.status != 0 {
		return r.String()
	}
	if !slices.Contains(args, "--bare") {
		ok, data := answer["ok"], answer["data"]
		delete(answer, "ok")
		delete(answer, "data")
		if ok != true || string(toJSON(data)) != string(toJSON(answer)) {
			return "the keys under data are not those beside it: " + r.stdout
		}
	}
	name := args[0]
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		name = "help"
	} else if s.shapes[name] == nil {
		name += "-" + args[slices.IndexFunc(args[1:], func(arg string) bool { return arg[0] != '-' })+1]
	}
	return ledgerMisshapen(s.shapes, answer, name)
}

func (s *ledgerScript) fails(code string, args []string) string {
	before := s.snapshot()
	r, answer := s.answer(args)
	retryable := slices.Contains([]string{"NO_AVAILABLE_TASK", "VERSION_CONFLICT", "GIT_INDEX_LOCKED", "SQLITE_BUSY"}, code)
	if r.status != 1 || answer["ok"] != false || len(answer) != 2 || ledgerValue(answer, ".error.code") != code || ledgerValue(answer, ".error.retryable") != retryable {
		return r.String()
	}
	if after := s.snapshot(); after != before {
		return fmt.Sprintf("a failure changed\n%s\ninto\n%s", before, after)
	}
	return ledgerMisshapen(s.shapes, answer["error"], "Error")
}

// snapshot describes every task, the number of other records, and git's refs and worktrees.
func (s *ledgerScript) snapshot() (text string) {
	p := s.proc()
	p.dir = s.root
	if l, err := openLedger(p, true); err == nil {
		s.check(l.transact(func(tx *ledgerTx) error {
			text = fmt.Sprint(tx.count(sessionRecord), tx.count(handoffRecord), tx.count(eventRecord))
			for id := range taskID(tx.count(taskRecord)) {
				text += fmt.Sprintf("\n%s%s", toJSON(tx.task(id+1)), toJSON(tx.text(id+1)))
			}
			return nil
		}))
	}
	trees, _ := filepath.Glob(filepath.Join(s.root, ".*", "worktrees", "*"))
	refs, _ := p.git(s.root).run(s.t.Context(), "show-ref")
	return fmt.Sprint(text, trees, refs)
}

func (w *world) ledger() *ledger {
	l, err := openLedger(w.proc(), false)
	w.check(err)
	return l
}

func (w *world) ageTask(id taskID, seconds int) {
	w.check(w.ledger().transact(func(tx *ledgerTx) error {
		if t := tx.task(id); t.Hold != nil {
			t.Hold.Expires = t.Hold.Expires.plus(-seconds)
			tx.put(t)
		} else if t.Handoff != 0 && tx.handoff(t.Handoff).Expires != 0 {
			h := tx.handoff(t.Handoff)
			h.Expires = h.Expires.plus(-seconds)
			tx.put(h)
		}
		return nil
	}))
}

// ledgerValue follows a path such as .tasks.*.id into decoded JSON.
func ledgerValue(v any, path string) any {
	if path == "" || path == "." {
		return v
	}
	step, _, _ := strings.Cut(path[1:], ".")
	rest := path[1+len(step):]
	list, _ := v.([]any)
	object, _ := v.(map[string]any)
	if field, ok := object[step]; ok {
		return ledgerValue(field, rest)
	}
	switch i, err := strconv.Atoi(step); {
	case list != nil && step == "#":
		return len(list)
	case list != nil && step == "*":
		return mapped(list, func(item any) any { return ledgerValue(item, rest) })
	case err == nil && i < len(list):
		return ledgerValue(list[i], rest)
	}
	return "absent"
}

// ledgerShapes reads the keys that each object must have.
func ledgerShapes(t testing.TB) map[string][]string {
	text, err := readText("testdata/ledger/shapes")
	if err != nil {
		t.Fatal(err)
	}
	shapes := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			shapes[words[0]] = append(shapes[words[0]], words[1:]...)
		}
	}
	return shapes
}

func ledgerMisshapen(shapes map[string][]string, v any, shape string) (problem string) {
	shape, nullable := strings.CutSuffix(shape, "?")
	item, isList := strings.CutSuffix(shape, "[]")
	if v == nil && nullable {
		return ""
	}
	fits := false
	switch v := v.(type) {
	case string:
		fits = shape == "" || shape == "time" && regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(v)
	case float64:
		fits = shape == "num" || shape == "int" && v == float64(int64(v))
	case bool:
		fits = shape == "bool"
	case []any:
		fits = isList
		for _, element := range v {
			problem += ledgerMisshapen(shapes, element, item)
		}
	case map[string]any:
		fits = shapes[shape] != nil || shape == "object"
		for _, field := range shapes[shape] {
			key, kind, _ := strings.Cut(field, ":")
			if value, present := v[key]; key == "" {
				problem += ledgerMisshapen(shapes, v, kind)
			} else if !present {
				problem += fmt.Sprintf("%s lacks %s\n", shape, key)
			} else if p := ledgerMisshapen(shapes, value, kind); p != "" {
				problem += key + ": " + p
			}
		}
	}
	if !fits {
		return fmt.Sprintf("%s is not a %q\n", toJSON(v), shape)
	}
	return problem
}
