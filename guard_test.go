package main

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGuardFindsEachCommand(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a && b || c; d & e | f |& g\nh":                        "a,b,c,d,e,f,g,h",
		"a 'x; y' \"z && $(b)\" \\; # c; d":                     `b,a 'x; y' "z && $(b)" \;`,
		"a   2>&1 \\\n &>log":                                   "a 2>&1 &>log",
		"a `b \\`c\\``":                                         "c,b `c`,a `b \\`c\\``",
		"diff <(a) >(b)":                                        "a,b,diff <(a) >(b)",
		"if a; then (b); else { c; }; fi >f":                    "a,b,c,>f",
		"for x in a $(b); do c; done; while ! d; do e; done":    "b,c,d,e",
		"for ((i=1<<2; i; i--)); do a; done":                    "a",
		"case $(a) in x|y) b;; (z) c;& *) d; esac; e":           "a,b,c,d,e",
		"x=$(case y in y) a;; esac)":                            "a,x=$(case y in y) a;; esac)",
		"f() { a; }; function g { b; }; function h() { c; }":    "a,b,c",
		"[[ a < b && ( c =~ ^(d|e)$ ) ]] && f":                  "[[ a < b && ( c =~ ^ ( d | e ) $ ) ]],f",
		"x=(a\n$(b)) y[1<<2]=${z:-$(c)} d @(e|f)":               "b,c,x=(a\n$(b)) y[1<<2]=${z:-$(c)} d @(e|f)",
		"a $((1<<$(b))); ((c); d)":                              "b,a $((1<<$(b))),c,d",
		"a <<E <<'F'; b\n$(c) it's\nE\n$(d)\nF\ne":              "a <<E <<'F',b,c,e",
		"a \"$(b <<'E'\n) \" it's\nE\n)\"":                      "b <<'E',a \"$(b <<'E'\n) \" it's\nE\n)\"",
		"sudo -u x bash -lc 'a; eval \"b\"'":                    `sudo -u x bash -lc 'a; eval "b"',a,eval "b",b`,
		"sh <<'E'\na\nE\nfind . -exec sh -c b \\; ; trap c INT": "sh <<'E',find . -exec sh -c b \\;,trap c INT,a,b,c",
		"a $'it\\'s; b'; time c":                                `a $'it\'s; b',c`,
	} {
		commands, sure := guardCommands(text, true)
		var got []string
		for _, c := range commands {
			got = append(got, c.text)
		}
		if strings.Join(got, ",") != want || !sure || heredocFault(text) != "" {
			t.Errorf("%q gave %q, sure %v, fault %q", text, got, sure, heredocFault(text))
		}
	}
}

func TestGuardJudgesOtherShellsAndDeepText(t *testing.T) {
	t.Parallel()
	rules, err := newGuardRules(&config{deny: []string{"^git push"}, allow: []string{"^(dir|eval|echo) "}})
	wantEqual(t, err, nil)
	for _, c := range []struct {
		text  string
		posix bool
		want  string
	}{
		{`dir C:\ 2>&1`, false, ""},
		{`dir C:\&git push`, false, "denied"},
		{"dir x | more", false, "`more` does not"},
		{"echo " + strings.Repeat("$(", 100_000) + "git push", true, "denied"},
		{strings.Repeat("eval $(", 40) + "echo x" + strings.Repeat(")", 40), true, "could not be told apart"},
	} {
		refusal, _ := rules.judge(c.text, c.posix)
		if (refusal == "") != (c.want == "") || !strings.Contains(refusal, c.want) {
			t.Errorf("%q gave %q", head(c.text, 40), refusal)
		}
	}
}

func TestGuardPassesWhatRunsNothingForbidden(t *testing.T) {
	t.Parallel()
	rules, err := newGuardRules(&config{deny: []string{"^git push", "^sudo"}, allow: []string{"^(ls|xargs|command|watch|env)"}})
	wantEqual(t, err, nil)
	for text, passes := range map[string]bool{
		"ls | xargs grep -l 'git push'":     true,
		"command -v sudo":                   true,
		"(ls) 2>&1 | ls":                    true,
		"{ ls; } > /dev/null 2>&1":          true,
		"while ls; do ls; done <f":          true,
		"while ls; do ls; done < <(rm f)":   false,
		"(ls) 2>&1 >f":                      false,
		"(ls) <>f":                          false,
		"((x++))":                           false,
		"ls | xargs git push":               false,
		"command sudo -v":                   false,
		"watch 'git push'":                  false,
		"env -S 'git push'":                 false,
		"env '/Program Files/bin/git' push": false,
	} {
		if refusal, _ := rules.judge(text, true); (refusal == "") != passes {
			t.Errorf("%q gave %q", text, refusal)
		}
	}
}

// bash is the judge: what it takes without a word is never refused, and where it
// warns of an unended heredoc so do we. SOLO_TEST_SCRIPTS lists folders of real scripts.
func TestGuardAgreesWithBash(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	scripts := []string{
		"cat <<-E\n\tx\n\tE", "cat <<E\n\tE", "cat <<E", "cat <<'a b'\na b", "cat <<\\E\nE", "cat <<E\"O\"F\nEOF", "cat <<E\r\nx\r\nE\r\n",
		"cat <<<x", "echo '<<E' \"<<E\" \\<\\<E # <<E", "echo $[1<<2] ${a[1<<2]} ${x//<</y}", "((x<<=1))", "cat <<E |\nx\nE\nsort",
		"x=$(cat <<E\ny\nE\n)", "cat <<E $(echo\n)\nx\nE", "cat <<A <<B\nA\nC", "x=`cat <<E\ny\nE\n`", "cat <<E\nE ", "a=([1<<2]=x)",
	}
	for _, dir := range filepath.SplitList(os.Getenv("SOLO_TEST_SCRIPTS")) {
		filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := readFile(path, 256<<10)
			first, _, _ := strings.Cut(string(data[:min(len(data), 100)]), "\n")
			if strings.HasSuffix(path, ".sh") || strings.Contains(path, "bash-completion") || strings.HasPrefix(first, "#!") && containsAny(first, "/sh", "bash") {
				scripts = append(scripts, string(data))
				if i := strings.LastIndex(string(data), "\nEOF\n"); i > 0 {
					scripts = append(scripts, string(data[:i]))
				}
			}
			return nil
		})
	}
	valid, unended, lost := 0, 0, 0
	for _, script := range slices.Compact(slices.Sorted(slices.Values(scripts))) {
		cmd := exec.Command("bash", "-O", "extglob", "-n")
		cmd.Stdin, cmd.Env = strings.NewReader(script), []string{"LC_ALL=C"}
		said, err := cmd.CombinedOutput()
		warned := strings.Contains(string(said), "delimited by end-of-file")
		if err != nil {
			continue
		}
		if valid++; warned {
			unended++
		}
		if splitShell(script).lost {
			lost++
			t.Logf("not understood: %q", head(script, 150))
		} else if fault := heredocFault(script); (fault != "") != warned {
			t.Errorf("bash says %q, and we %q, of %q", said, fault, clip(script, 400))
		}
	}
	if t.Logf("%d scripts, %d with an unended heredoc, %d not understood", valid, unended, lost); valid < 18 || lost > valid/100 {
		t.Fail()
	}
}

func FuzzGuardShell(f *testing.F) {
	f.Add("a $(b `c`) <<E | sh -c 'd'\n${x:-$((1))}\nE\ncase x in y) [[ z ]];; esac")
	f.Fuzz(func(t *testing.T, text string) {
		commands, _ := guardCommands(text, true)
		for _, c := range commands {
			c.forms()
		}
		if script := splitShell(text); script.unended != "" && !strings.Contains(text, "<<") {
			t.Errorf("a heredoc was found in %q", text)
		}
	})
}

// guardedAgent is an agent under --confirm whose user is a function.
func guardedAgent(w *world, user func(question) verdict) *agent {
	p := w.proc()
	cfg, _, err := loadConfig(p, []string{"--confirm", "--no-session", "--allow", "^(solo |wait)", "--api-key", "sk-0123456789abcdef"}, 0)
	w.check(err)
	a, err := newAgent(w.t.Context(), p, cfg, func(event) {})
	w.check(err)
	w.t.Cleanup(func() { a.close(nil) })
	a.runner.self = soloBinary()
	a.approve = func(_ context.Context, q question) (verdict, error) { return user(q), nil }
	return a
}

func TestGuardAlwaysCoversThatCommandOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var asked question
	answer := verdict{Run: true, Always: true}
	user := func(q question) verdict { asked = q; return answer }
	const command = "git status && rm -rf build"
	wantEqual(t, guardedAgent(w, user).admit(t.Context(), command), "")
	wantEqual(t, asked.Rule, "exactly `"+command+"`, in "+w.dir)

	a := guardedAgent(w, user) // a later run
	answer = verdict{Reason: "keep it"}
	wantEqual(t, a.admit(t.Context(), command), "")
	for _, other := range []string{"rm -rf src", command + " src", "cd .. && " + command} {
		wantEqual(t, a.admit(t.Context(), other), "the user said no: keep it")
	}
	answer = verdict{}
	wantEqual(t, a.admit(t.Context(), "echo sk-0123456789abcdef"), "the user said no.")
	wantEqual(t, asked.Command, "echo "+keyMask)
	wantContains(t, w.ok("trust", "--revoke").stdout, `forgot 1 "always" answer`)
	wantEqual(t, a.admit(t.Context(), command), "the user said no.")
}

func TestGuardSubagentsAskThroughTheRoot(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	w := newWorld(t)
	w.serveWith(func(r *seenRequest) answer {
		if r.last().Role == roleTool {
			return says("done")
		}
		return calls(map[string]string{"go": "solo a & solo b & solo deep & wait", "deep": "solo c", "a": "touch a", "b": "touch b", "c": "touch c"}[r.task()])
	})
	var open, asked atomic.Int32
	a := guardedAgent(w, func(q question) verdict {
		defer open.Add(-1)
		if asked.Add(1); open.Add(1) > 1 || !q.Subagent {
			t.Errorf("%+v is not a subagent's, or came while another was open", q)
		}
		return verdict{Run: q.Command != "touch b"}
	})
	_, err := a.turn(t.Context(), userMessage("go"))
	w.check(err)
	wantEqual(t, [3]bool{exists(w.path("a")), exists(w.path("b")), exists(w.path("c"))}, [3]bool{true, false, true})
	wantEqual(t, asked.Load(), 3)
}

// needsLandlock skips a test where the whole sandbox cannot be had.
func needsLandlock(t testing.TB) {
	if _, err := (&sandbox{noNet: true}).confiner(); err != nil {
		t.Skipf("no sandbox here: %v", err)
	}
}

// Where the kernel has Landlock, strace makes it answer as an older one does.
func TestSandboxRefusesToStartWhereItCannotProtect(t *testing.T) {
	t.Parallel()
	_, lacking := (&sandbox{noNet: true}).confiner()
	strace, err := exec.LookPath("strace")
	if lacking == nil && err != nil {
		t.Skip("strace is not installed")
	}
	for answer, want := range map[string]string{"error=ENOSYS": "does not offer Landlock", "retval=2": "Linux 6.2", "retval=3": "Linux 6.7"} {
		w := newWorld(t)
		e, cmd := w.serve(), w.command("--sandbox-no-net", "go")
		if lacking == nil {
			cmd.Path, cmd.Args = strace, append([]string{strace, "-f", "-o", os.DevNull, "-e", "inject=landlock_create_ruleset:" + answer}, cmd.Args...)
		} else {
			want = lacking.Error()
		}
		r := w.start(cmd)()
		wantContains(t, r.stderr, "cannot use the sandbox", want)
		wantEqual(t, [2]int{r.status, len(e.requests())}, [2]int{1, 0})
	}
}
