package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func renderReply(width int, pieces ...string) string {
	r := renderer{theme: builtInThemes()[0], width: width}
	for _, piece := range pieces {
		r.event(event{Type: evText, Text: piece})
		r.live()
	}
	r.end()
	return r.take(false)
}

// spellStyles writes styles as <1>bold</>.
func spellStyles(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, styleEnd, "</>"), "\x1b[")
	for i := 1; i < len(parts); i++ {
		parts[i] = "<" + strings.Replace(parts[i], "m", ">", 1)
	}
	return strings.Join(parts, "")
}

func TestRenderMarkdown(t *testing.T) {
	const table = "| Name | N |\n|---|--:|\n| 日本 | 1 |\n| `a\\|b` | 200 |"
	for text, want := range map[string]string{
		"## A `b`":                    "<1;35>A </><1;35;36>b</>",
		"**bold** *it* _it_ ~~no~~":   "<1>bold</> <3>it</> <3>it</> <9>no</>",
		"**a `*` b**":                 "<1>a </><1;36>*</><1> b</>",
		"``a`b`` and `**x**`":         "<36>a`b</> and <36>**x**</>",
		"- a\n  * b\n1. c\n> d":       "<2>•</> a\n  <2>•</> b\n1. c\n<2>│</> d",
		"[docs](https://a.b/c_d_) x":  "<4>docs</>\n<2>(https://a.b/c_d_)</> x",
		"---":                         "<2>" + strings.Repeat("─", 20) + "</>",
		"```sh\n# **a**\n\t- b\n```":  "<2>```sh</>\n# **a**\n\t- b\n<2>```</>",
		"````\n```\n| a |\n````\n*a*": "<2>````</>\n```\n| a |\n<2>````</>\n<3>a</>",
		"```diff\n-a\n+b\n c\n```":    "<2>```diff</>\n<31>-a</>\n<32>+b</>\n c\n<2>```</>",
		table:                         "<1>Name</>    <1>N</>\n<2>────  ───</>\n日本    1\n<36>a|b</>   200",
	} {
		wantEqual(t, spellStyles(renderReply(20, text)), want+"\n")
	}
	wantEqual(t, plain(renderReply(8, table)), "Name: 日本\nN: 1\n\nName: a|b\nN: 200\n")
	for _, text := range []string{"a*b*c 2 * 3 * 4", "rm *.go *.c **/x/**", "__init__.py snake_case_name", "x[i](y) [a] `open", "#1 #!/bin/sh", "| no table", "~/a ~/b"} {
		wantEqual(t, renderReply(20, text), text+"\n")
	}
}

func TestRenderBreaksOnlySentences(t *testing.T) {
	for text, want := range map[string]string{
		"This is **rather too long** for it.": "This is <1>rather too</>\n<1>long</> for it.",
		"- An item that goes on and on":       "<2>•</> An item that goes\n  on and on",
		"- an item that goes on and on":       "<2>•</> an item that goes\n  on and on",
		"You should run `go test .` now":      "You should run\n<36>go test .</> now",
		"Run `go test -run Name -count 1 .`":  "Run <36>go test -run Name -count 1 .</>",
		"- **Lexer**: reads the whole text":   "<2>•</> <1>Lexer</>: reads the\n  whole text",
		"`a.go` holds the whole parser":       "<36>a.go</> holds the whole\nparser",
		"`go test -run Name -count 1 .`":      "<36>go test -run Name -count 1 .</>",
		"go test -run Name -count 1 .":        "go test -run Name -count 1 .",
		"```\nThe words of a block of code\n": "<2>```</>\nThe words of a block of code",
	} {
		wantEqual(t, spellStyles(renderReply(20, text)), want+"\n")
	}
}

func TestRenderStreams(t *testing.T) {
	r := renderer{theme: builtInThemes()[0], width: 80}
	r.event(event{Type: evText, Text: "one\nSome **bold** and **op"})
	wantEqual(t, r.take(true), "one\n")
	wantEqual(t, spellStyles(strings.Join(r.live(), "\n")), "Some <1>bold</> and **op")
}

// styledBytes pairs each byte with its style, however the styles are cut up.
func styledBytes(text string) string {
	var out strings.Builder
	for style := ""; text != ""; {
		if n := styleLength(text); n > 0 {
			style, text = strings.TrimPrefix(text[:n], styleEnd), text[n:]
		} else {
			out.WriteString(style + text[:1])
			text = text[1:]
		}
	}
	return out.String()
}

func checkMarkdown(t testing.TB, text string, step int) {
	var parts []string
	for i := 0; i < len(text); i += step {
		parts = append(parts, text[i:min(i+step, len(text))])
	}
	if whole, split := renderReply(30, text), renderReply(30, parts...); styledBytes(whole) != styledBytes(split) {
		t.Fatalf("%q gives\n%q whole, but in pieces of %d\n%q", text, whole, step, split)
	}
}

func TestRenderIgnoresHowTextIsSplit(t *testing.T) {
	t.Parallel()
	parts := strings.Split("*,**,_,`,```,~~,[,](,a/b),\n,\n,| a ,|-,# ,- ,> , , ,word,Word ,日,\t,\x1b[31m,diff,+", ",")
	for seed := range uint64(5000) {
		random, text := rand.New(rand.NewPCG(seed, 2)), ""
		for range 25 {
			text += parts[random.IntN(len(parts))]
		}
		if seed%100 == 0 {
			text = strings.Replace(text, "word", strings.Repeat("w", maxSpan-random.IntN(9)), 1)
		}
		checkMarkdown(t, text, 1+random.IntN(4))
	}
}

func FuzzRenderMarkdown(f *testing.F) {
	f.Add("# a\n**b** `c`\n|a|\n|-|\n|b|\n```\nx", uint8(2))
	f.Fuzz(func(t *testing.T, text string, step uint8) { checkMarkdown(t, validText(text), 1+int(step)) })
}

func TestRenderFolds(t *testing.T) {
	run := func(output string) *renderer {
		r := &renderer{theme: builtInThemes()[0], width: 10, folds: true}
		for _, e := range []event{{Type: evCommandStart, Command: "x"}, {Type: evCommandOutput, Text: output}, {Type: evCommandEnd, Exit: new(0)}} {
			r.event(e)
		}
		return r
	}
	wantEqual(t, plain(run("1\n2\n3\n4\n5\n6\n7").take(false)), "$ x\n1\n2\n3\n4\n5\n6\n7\n")
	wantEqual(t, plain(run("1\n2\n3\n4\n5\n6\n7\n8\n").take(false)), "$ x\n… 2 earlier lines; Ctrl-O shows all\n3\n4\n5\n6\n7\n8\n")
	wantEqual(t, plain(run(strings.Repeat("x", 1143)).take(false)), "$ x\n… 1 KiB earlier; Ctrl-O shows all\n"+strings.Repeat("x", 119)+"\n")
	wantContains(t, spellStyles(run("@@ -1 +1 @@\n-a\n+b\n").take(false)), "<31>-a</>\n<32>+b</>")
	wantContains(t, spellStyles(run("-rw-r--r-- a\n").take(false)), "\n-rw-r--r-- a\n")
}

func TestRenderThemes(t *testing.T) {
	w := newWorld(t)
	w.write("~/themes/Mine.jsonc", bom+"// mine\r\n{\"Code\": \" Bold  #FF8000\", \"muted\": 240, \"error\": \"bright-red\", \"link\": \"\",}\r\n")
	got, err := loadTheme(w.proc(), "mine")
	w.check(err)
	wantEqual(t, fmt.Sprint(got.code, " ", got.muted, " ", got.error, " ", got.link, " ", got.added), "1;38;2;255;128;0 38;5;240 91  32")

	w.write("~/outside.jsonc", "{}")
	w.write("~/themes/escape.jsonc", `{"code": "1m\u001b]0;x"}`)
	w.write("~/themes/typo.jsonc", "{\n\"cod\": \"red\"}")
	for name, want := range map[string]string{"../outside": "no theme", w.path("~/outside"): "no theme", "escape": "is no style", "typo": `typo.jsonc:2:8: a theme has no "cod"`} {
		got, err := loadTheme(w.proc(), name)
		wantContains(t, fmt.Sprint(err), want)
		wantEqual(t, got.name, "default")
	}
}

func FuzzRenderStyle(f *testing.F) {
	f.Add("bold #00ff00 12 bright-red")
	f.Fuzz(func(t *testing.T, words string) {
		if style, _ := parseStyle(words); strings.Trim(string(style), "0123456789;") != "" {
			t.Errorf("%q gives %q", words, style)
		}
	})
}

func TestRenderStatusFits(t *testing.T) {
	s := statusLine{model: "some/model"}
	s.note(event{Type: evUsage, Total: &usage{Cost: new(1.5)}, Context: &contextUse{32_000, 128_000}})
	s.note(event{Type: evSubagents, Running: new(2)})
	wantEqual(t, s.text(new(theme), 80, false), "2 subagents · some/model · 25% of 128k · $1.50 · /help")
	wantEqual(t, s.text(new(theme), 30, false), "2 subagents · 25% of 128k")
}
