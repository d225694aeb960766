package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// completionWorld has solo on PATH, a provider of its own and a cached listing.
func completionWorld(t *testing.T) *world {
	w := newWorld(t)
	e := w.serve()
	e.change(func() { e.listing = `{"data":[{"id":"qwen3:8b"},{"id":"qwen3;reboot"},{"id":"qwen3 $(reboot)"}]}` })
	w.ok("models")
	e.Close()
	w.write("~/config.json", `{"providers": {"mine": {"endpoint": "http://127.0.0.1:1/v1"}}}`)
	w.write("picture.png", "")
	return w
}

func TestCompletionCandidates(t *testing.T) {
	t.Parallel()
	w := completionWorld(t)
	for line, want := range map[string]string{
		"doc":              "doctor",
		"help compl":       "completion",
		"--max-t":          "--max-tokens --max-tools --max-time",
		"--api ":           "chat responses anthropic gemini",
		"--api=an":         "--api=anthropic",
		"--provider mi":    "mistral mine",
		"-m qw":            "qwen3:8b",
		"models --mod":     "--model",
		"completion f":     "fish",
		"completion fish ": "",
		"view --":          "--help",
		"view ":            "",
		"fix the doc":      "",
		"--ca-file ":       "",
		"--help -- --mod":  "",
	} {
		words := strings.Split(line, " ")
		var got []string
		for candidate := range strings.Lines(w.ok(slices.Concat([]string{"completion", "--word=" + words[len(words)-1], "--"}, words[:len(words)-1])...).stdout) {
			got = append(got, candidate[:strings.Index(candidate, "\t")])
		}
		wantEqual(t, line+": "+strings.Join(got, " "), line+": "+want)
	}
	w.wantFailure(2, []string{"completion", "tcsh"}, "bash|zsh|fish|powershell")
}

func TestCompletionAndManFollowTheTables(t *testing.T) {
	t.Parallel()
	p, subs := newWorld(t).proc(), subcommands()
	man := manText(subs)
	offers := func(word string, earlier ...string) {
		if !slices.ContainsFunc(completionsOf(p, subs, earlier, word), func(c shellCandidate) bool { return c.word == word }) {
			t.Errorf("%s is not offered after %q", word, earlier)
		}
		wantContains(t, man, roff(word))
	}
	for _, s := range newConfig().settings() {
		if wantContains(t, man, roff(s.help)); s.traits&fileOnly == 0 {
			offers("--" + s.name)
		}
	}
	for _, sub := range subs {
		offers(sub.name)
		for _, verb := range sub.verbs {
			offers(verb, sub.name)
		}
		for _, s := range sub.ownFlags() {
			offers("--"+s.name, sub.name)
		}
	}
}

// The value is a bad one, so that no subcommand gets further than its flags.
func TestCompletionOffersSettingsWhereTheyAreTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, sub := range subcommands() {
		r := w.solo(sub.name, "--max-tools=many")
		taken := strings.Contains(r.stdout+r.stderr, `"many" is not`)
		if offered := completionsOf(w.proc(), subcommands(), []string{sub.name}, "--max-tool") != nil; offered != taken {
			t.Errorf("solo %s --max-tools: offered is %v, but %v", sub.name, offered, r)
		}
	}
}

func TestManRendersCleanly(t *testing.T) {
	t.Parallel()
	needsPrograms(t, "groff")
	w := newWorld(t)
	const awkward = `.so \fB 'x' "y" ~/z`
	cmd := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n")
	cmd.Stdin = strings.NewReader(manText(append(subcommands(), subcommand{name: "x", help: awkward, more: "a\n" + awkward})))
	r := w.start(cmd)()
	wantEqual(t, r.stderr, "")
	wantEqual(t, strings.Count(r.stdout, awkward), 2)
	wantContains(t, r.stdout, "-m, --model ID", "[SOLO_TEMPERATURE, SOLO_TEMP]", "EXIT STATUS", "128 + N")
	wantEqual(t, strings.Count(r.stdout, "-h, --help"), 1)
	wantContains(t, w.ok("man").stdout, ".TH SOLO 1")
}

// Each pair is what is typed before Tab, and what the line then holds.
func completionTrials() [][2]string {
	return [][2]string{{"solo doc", "solo doctor"}, {"solo --tool-m", "solo --tool-mode"}, {"solo --api=an", "solo --api=anthropic"},
		{"solo -m qwen3:", "solo -m qwen3:8b"}, {"solo completion z", "solo completion zsh"}, {"solo view pic", "picture.png"}}
}

func (w *world) putSoloOnPath() {
	w.check(os.Symlink(soloBinary(), filepath.Join(w.home, "solo")))
	w.setenv("PATH=" + w.home + ":" + w.env.get("PATH"))
}

func TestCompletionInShells(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	for name, c := range map[string]struct{ start, load string }{
		"bash":     {"bash --norc", `eval "$(solo completion bash)"`},
		"zsh":      {"zsh -f", `autoload compinit; compinit -u; eval "$(solo completion zsh)"`},
		"zsh file": {"zsh -f", `solo completion zsh >~/_solo; fpath=(~); fpath+=($(zsh -fc 'echo $fpath')); autoload compinit; compinit -u`},
		"fish":     {"fish --no-config", `set fish_autosuggestion_enabled 0; solo completion fish | source`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needsPrograms(t, "tmux", strings.Fields(c.start)[0])
			w := completionWorld(t)
			w.putSoloOnPath()
			socket := "solo-completion-" + randomID(8)
			tmux := func(args ...string) string {
				cmd := exec.Command("tmux", append([]string{"-L", socket, "-f", os.DevNull}, args...)...)
				cmd.Dir, cmd.Env = w.dir, w.env.with("SHELL=/bin/sh")
				return w.start(cmd)().stdout
			}
			await := func(text string) {
				eventually(t, "the screen shows "+text, func() bool { return strings.Contains(tmux("capture-pane", "-p"), text) })
			}
			tmux("new-session", "-d", "-x", "250", "-y", "50", "exec "+c.start)
			defer tmux("kill-server")
			tmux("send-keys", c.load+"; unset HISTFILE; echo load''ed", "Enter")
			await("loaded")
			for _, trial := range completionTrials() {
				tmux("send-keys", "C-u", trial[0], "Tab")
				await(trial[1])
			}
		})
	}
}

func TestCompletionInPowerShell(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	needsPrograms(t, "pwsh")
	w := completionWorld(t)
	w.putSoloOnPath()
	script := "solo completion powershell | Out-String | Invoke-Expression\n"
	for _, trial := range completionTrials() {
		script += "$l = '" + trial[0] + "'; $c = TabExpansion2 $l $l.Length; $l.Substring(0, $c.ReplacementIndex) + $c.CompletionMatches[0].CompletionText\n"
	}
	r := w.powerShell(script)
	for _, trial := range completionTrials() {
		wantContains(t, r.stdout+r.stderr, trial[1]+"\n")
	}
}
