package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestExtFrontMatter(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		" plain text  ": "plain text",
		" Use when: it has colons, and fixes #12":  "Use when: it has colons, and fixes #12",
		" text # a comment\n# another":             "text",
		" goes on\n  to the next: line":            "goes on to the next: line",
		"\n  starts below":                         "starts below",
		" >-\n  folded\n\n  # and kept\nother: x":  "folded # and kept",
		" | # why\n  name: inner\n  ---\n  end":    "name: inner --- end",
		` "a \"b\" \u00e9\n\/ # c" # d`:            `a "b" é / # c`,
		" \"joi\\\n   ned\n  apart\"":              "joined apart",
		` 'it''s \n'`:                              `it's \n`,
		` "Quoted" at first`:                       `"Quoted" at first`,
		` "never closed`:                           `"never closed`,
		" > 5 items":                               "> 5 items",
		" outer\nmetadata:\n  description: nested": "outer",
	} {
		fields, body, err := splitFrontMatter("\n--- \nname: n\nDescription :" + value + "\n---\t\n\nbody\n---\nmore\n")
		wantEqual(t, fmt.Sprint(fields["name"], "|", fields["description"], "|", body, "|", err), "n|"+want+"|body\n---\nmore|<nil>")
	}
}

func TestExtSkillWithLongFrontMatter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".solo/skills/a/SKILL.md", "---\nlicense: "+strings.Repeat("x", 5000)+"\ndescription: late\n---\n")
	w.write(".solo/skills/b/SKILL.md", "---\ndescription: too big\n---\n"+strings.Repeat("x", maxTextFile))
	var warned string
	skills := loadSkills(w.proc(), func(err error) { warned += err.Error() })
	wantEqual(t, len(skills), 1)
	wantContains(t, skillsPrompt(skills), "SKILL.md): late\n")
	wantContains(t, warned, "over the limit of 1 MiB")
}

func TestExtTemplateArguments(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"$2,$1,$3.", `a  'b c'`, "b c,a,."},
		{"$1|$2|$3", `don't "stop now`, `don't|"stop|now`},
		{"$1|$2", `k="a b" ""`, "k=a b|"},
		{"$1 $ARGUMENTS", "$2 $ARGUMENTS", "$2 $2 $ARGUMENTS"},
		{"cut -f$5", "the log", "cut -f\n\nthe log"},
		{"$HOME $0 $10 $", "x", "$HOME $0 $10 $\n\nx"},
	} {
		got, _ := expandTemplate(c[0], c[1])
		wantEqual(t, got, c[2])
	}
	_, err := expandTemplate(strings.Repeat("$1", 10_000), strings.Repeat("x", 1<<20))
	wantContains(t, fmt.Sprint(err), "over the limit")
}

func FuzzExtText(f *testing.F) {
	f.Add("---\nname: \"a\\\n\\u00e9\"\ndescription: >\n  b\n---\n$1 $ARGUMENTS", `x="a b" 'c`)
	f.Fuzz(func(t *testing.T, text, arg string) {
		fields, body, _ := splitFrontMatter(text)
		for _, value := range fields {
			if strings.ContainsAny(value, "\r\n") {
				t.Errorf("%q is not one line", value)
			}
		}
		wantEqual(t, strings.HasSuffix(strings.TrimSpace(text), body), true)
		if got, err := expandTemplate(body+"$ARGUMENTS", arg); err == nil {
			wantContains(t, got, strings.TrimSpace(arg))
		}
		arg = validText(arg)
		quoted, _, _ := splitFrontMatter(fmt.Sprintf("---\na: %q\n---", arg))
		wantEqual(t, quoted["a"], strings.Join(strings.Fields(arg), " "))
	})
}

// A hook needs nothing of POSIX: this runs under cmd.exe too.
func TestExtHooksOfUserAndProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("~/config.json", `{"hooks": {"after_command": "echo mine"}}`)
	project := `{"hooks": {"after_command": "echo theirs", "before_turn": "echo x>fired", "before_command": "exit 0"}}`
	w.write(".solo/config.json", project)
	w.write(".git/HEAD", "ref: refs/heads/main\n")
	w.write("sub/file", "")
	path := w.path(".solo/config.json")
	w.write(w.proc().trustPath(path), trustRecord(path, []byte(project)))
	e := w.serve(calls("echo out"), says("ok"))
	cmd := w.command("go")
	cmd.Dir = w.path("sub")
	wantEqual(t, w.start(cmd)().status, 0)
	wantEqual(t, strings.ReplaceAll(e.request(2).results()[0], "\r", ""), "out\nmine\ntheirs\n[exit 0]")
	wantEqual(t, exists(w.path("fired")), true) // in the project's folder
}

// extDocsWorld holds the files that one section of the page shows.
func extDocsWorld(t *testing.T, heading string) (*world, *endpoint) {
	needsPOSIX(t)
	t.Parallel()
	w := newWorld(t)
	w.env = w.env.without("SOLO_HOME")
	e := w.serve()
	page, err := readText("docs/extending.md")
	w.check(err)
	_, text, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	if strings.Contains(text, "jq") && w.proc().lookPath("jq") == "" {
		t.Skip("jq is not installed")
	}
	for _, m := range regexp.MustCompile("(?s)\n`([^`\n]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(text, -1) {
		w.write(m[1], strings.ReplaceAll(m[2], "https://llm.example.com/v1", e.url))
	}
	return w, e
}

func TestExtDocsSkill(t *testing.T) {
	w, e := extDocsWorld(t, "Skills")
	e.then(says("ok"))
	w.ok("/skill:release")
	wantContains(t, e.request(1).messages[0].Content, "asked to tag, publish or bump")
	wantContains(t, e.request(1).task(), "Update CHANGELOG.md")
}

func TestExtDocsTemplate(t *testing.T) {
	w, e := extDocsWorld(t, "Templates")
	e.then(says("ok"))
	w.ok(`/fix parse "two words"`)
	wantEqual(t, e.request(1).task(), `Fix parse and add a test. I said: parse "two words"`)
}

func TestExtDocsHooks(t *testing.T) {
	w, e := extDocsWorld(t, "Hooks")
	w.initRepo()
	e.then(calls("git push", "echo fine"), says("ok"))
	w.ok("go")
	wantContains(t, e.request(1).task(), "\nmain\n")
	wantEqual(t, strings.Join(e.request(2).results(), "|"), "[Not run: a hook refused it: leave pushing to me]|fine\n[exit 0]")
}

func TestExtDocsTool(t *testing.T) {
	w, e := extDocsWorld(t, "A tool")
	e.then(calls("solo mcp list counter", "solo mcp call counter next", "solo mcp call counter next"), says("ok"))
	w.ok("go")
	wantEqual(t, strings.Join(e.request(2).results(), "|"), "next() The next number\n[exit 0]|1\n[exit 0]|2\n[exit 0]")
}

func TestExtDocsProvider(t *testing.T) {
	w, e := extDocsWorld(t, "A provider")
	w.env = w.env.without("SOLO_ENDPOINT", "SOLO_MODEL")
	w.write("~/.work-token", "token-of-work\n")
	e.then(says("ok"))
	w.ok("--provider", "work", "go")
	r := e.request(1)
	wantEqual(t, fmt.Sprint(r.header.Get("Authorization"), "|", r.header.Get("X-Team"), "|", string(r.fields["model"])), `Bearer token-of-work|tools|"house-model"`)
}
