// Scenarios are testdata/scenarios/*.txt, played against the real binary and a
// scripted endpoint. "=== name" starts a case; then one step a line:
//
//	needs posix|landlock              skip without it; before the first case, for the whole file
//	env NAME=VALUE...
//	write FILE TEXT                   "~/" is the home, which is SOLO_HOME too
//	repo                              git init, and commit what is there
//	sh SCRIPT                         run it in the directory; it must succeed
//	listing JSON                      the endpoint's GET /models
//	model PART...                     queue a reply, made of: says TEXT, thinks TEXT, calls COMMAND,
//	                                  raw NAME ARGUMENTS, id ID, input TOKENS, costs USD, cut, broken, hang,
//	                                  fails STATUS MESSAGE, sends STATUS BODY, header NAME VALUE
//	stdin TEXT                        for the next run
//	solo ARGS...                      it must exit 0, unless the next step is
//	exit STATUS
//	SUBJECT is|has|matches|lacks TEXT the last two take a regular expression; "is" ignores a final line break
//
// A subject is stdout, stderr, requests (their number), file NAME, request N (its
// body), header N NAME, system, task or result N (of the last request); N counts
// from 1, or back from -1. Words are split at spaces; '...' is literal and "..."
// is a Go string. ${URL}, ${DIR} and ${HOME} are replaced. Every queued reply must be used.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("testdata/scenarios/*.txt")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			t.Fatal(err)
		}
		cases := strings.Split("\n"+string(text), "\n=== ")
		for _, c := range cases[1:] {
			name, steps, _ := strings.Cut(c, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
				t.Parallel()
				playScenario(t, strings.Split(cases[0]+"\n"+steps, "\n"))
			})
		}
	}
}

type scenario struct {
	*world
	e         *endpoint
	stdin     *string
	ran       ran
	unchecked bool // the last run's status
}

func playScenario(t *testing.T, lines []string) {
	s := &scenario{world: newWorld(t)}
	s.e = s.serve()
	names := strings.NewReplacer("${URL}", s.e.url, "${DIR}", filepath.ToSlash(s.dir), "${HOME}", filepath.ToSlash(s.home))
	for _, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		words := scenarioWords(t, names.Replace(line))
		if words[0] != "exit" {
			s.wantStatus(0)
		}
		if s.step(words[0], words[1:]); t.Failed() {
			t.Fatalf("at the step: %s\nlast run: %v", line, s.ran)
		}
	}
	s.wantStatus(0)
	s.e.change(func() {
		if n := len(s.e.script); n > 0 {
			t.Errorf("%d replies were never asked for; last run: %v", n, s.ran)
		}
	})
}

func scenarioWords(t *testing.T, line string) (words []string) {
	for ; line != ""; line = strings.TrimLeft(line, " ") {
		var word string
		switch line[0] {
		case '\'':
			word, line, _ = strings.Cut(line[1:], "'")
		case '"':
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				t.Fatalf("bad string: %s", line)
			}
			word, _ = strconv.Unquote(quoted)
			line = line[len(quoted):]
		default:
			word, line, _ = strings.Cut(line, " ")
		}
		words = append(words, word)
	}
	return words
}

func (s *scenario) wantStatus(status int) {
	if s.unchecked && s.ran.status != status {
		s.t.Fatalf("want exit %d, got %v", status, s.ran)
	}
	s.unchecked = false
}

func (s *scenario) number(word string) int {
	n, err := strconv.Atoi(word)
	s.check(err)
	return n
}

func (s *scenario) step(verb string, args []string) {
	switch verb {
	case "needs":
		if needsPOSIX(s.t); args[0] == "landlock" {
			needsLandlock(s.t)
		}
	case "env":
		s.setenv(args...)
	case "write":
		s.write(args[0], args[1])
	case "repo":
		s.initRepo()
	case "sh":
		needsPOSIX(s.t)
		cmd := exec.Command("sh", "-ec", args[0])
		cmd.Dir, cmd.Env = s.dir, s.env.with("SOLO="+soloBinary())
		s.ran, s.unchecked = s.start(cmd)(), true
	case "listing":
		s.e.change(func() { s.e.listing = args[0] })
	case "model":
		s.e.then(s.reply(args))
	case "stdin":
		s.stdin = &args[0]
	case "solo":
		cmd := s.command(args...)
		if s.stdin != nil {
			cmd.Stdin, s.stdin = strings.NewReader(*s.stdin), nil
		}
		s.ran, s.unchecked = s.start(cmd)(), true
	case "exit":
		s.wantStatus(s.number(args[0]))
	default:
		s.expect(s.subject(verb, args[:len(args)-2]), args[len(args)-2], args[len(args)-1])
	}
}

func (s *scenario) reply(parts []string) (a answer) {
	next := func() (word string) {
		word, parts = parts[0], parts[1:]
		return word
	}
	for len(parts) > 0 {
		switch part := next(); part {
		case "says":
			a.text = next()
		case "thinks":
			a.reasoning = next()
		case "calls":
			a.calls = append(a.calls, calls(next()).calls...)
		case "raw":
			a.calls = append(a.calls, rawCall(next(), next()))
		case "id":
			a.calls[len(a.calls)-1].ID = next()
		case "input":
			a.input = s.number(next())
		case "costs":
			a.cost, _ = strconv.ParseFloat(next(), 64)
		case "cut", "broken", "hang":
			a.cut, a.broken, a.hang = part == "cut", part == "broken", part == "hang"
		case "fails":
			a = fails(s.number(next()), next())
		case "sends":
			a.status, a.body = s.number(next()), next()
		case "header":
			a.header = map[string]string{next(): next()}
		default:
			s.t.Fatalf("a reply has no part %q", part)
		}
	}
	return a
}

func (s *scenario) subject(name string, args []string) string {
	switch name {
	case "stdout":
		return s.ran.stdout
	case "stderr":
		return s.ran.stderr
	case "requests":
		return strconv.Itoa(len(s.e.requests()))
	case "file":
		data, err := os.ReadFile(s.path(args[0]))
		if os.IsNotExist(err) {
			return "(missing)"
		}
		return string(data)
	case "request":
		return string(s.e.request(s.number(args[0])).body)
	case "header":
		return s.e.request(s.number(args[0])).header.Get(args[1])
	case "system":
		return s.e.request(-1).messages[0].Content
	case "task":
		return s.e.request(-1).task()
	case "result":
		results, n := s.e.request(-1).results(), s.number(args[0])
		if n < 0 {
			n += len(results) + 1
		}
		if n < 1 || n > len(results) {
			s.t.Fatalf("there is no result %d of %d; last run: %v", n, len(results), s.ran)
		}
		return results[n-1]
	}
	s.t.Fatalf("there is no step %q", name)
	return ""
}

func (s *scenario) expect(got, verb, want string) {
	switch verb {
	case "is":
		wantEqual(s.t, strings.TrimSuffix(got, "\n"), strings.TrimSuffix(want, "\n"))
	case "has":
		wantContains(s.t, got, want)
	case "matches", "lacks":
		if regexp.MustCompile("(?s)"+want).MatchString(got) != (verb == "matches") {
			s.t.Errorf("it is not so that this %s %q:\n%s", verb, want, clip(got, 4000))
		}
	default:
		s.t.Fatalf("there is no check %q", verb)
	}
}
