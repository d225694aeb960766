//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"
)

// firstRun is a world with nothing configured, in which an Ollama is running.
// A proxy that refuses keeps anything from reaching the default endpoint.
func firstRun(t *testing.T) (*world, *endpoint) {
	w := newWorld(t)
	e := w.serveWith(func(*seenRequest) answer { return says("hello from here") })
	e.change(func() { e.listing = `{"data":[{"id":"tiny"}]}` })
	w.env = w.env.without("SOLO_ENDPOINT", "SOLO_MODEL").with("OLLAMA_HOST="+e.URL, "GROQ_API_KEY=sk-groq-0123456789", "HTTPS_PROXY=http://127.0.0.1:1")
	return w, e
}

func TestFirstRunOffersWhatIsAtHand(t *testing.T) {
	t.Parallel()
	w, e := firstRun(t)
	p := w.tmuxPane(120, 40)
	p.start("solo")
	wantContains(t, p.await("Which one?"), "1  ollama", "with your GROQ_API_KEY", "to a third party")
	p.enter("1")
	p.await("Enter for this one")
	p.keys("Enter")
	p.await("\n>")
	p.enter("hi")
	p.await("hello from here")
	wantEqual(t, string(e.request(-1).fields["model"]), `"tiny"`)
}

func TestFirstRunAsksOnceAndNeverAScript(t *testing.T) {
	t.Parallel()
	w, _ := firstRun(t)
	wantEqual(t, strings.Contains(w.pipe("/cost\n").stderr, "Which one?"), false)
	p := w.tmuxPane(120, 40)
	p.start("solo")
	p.await("Which one?")
	p.enter("3")
	p.await("\n>")
	p.keys("C-d")
	p.await("exit 0")
	p.start("solo")
	text := p.until("the second prompt", func(text string) bool {
		_, after, _ := strings.Cut(text, "exit 0")
		return strings.Contains(after, "\n>")
	})
	wantEqual(t, strings.Count(text, "Which one?"), 1)
}

func TestSetupHidesTheKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(says("OK"))
	p := w.tmuxPane(120, 40)
	p.start("solo setup " + e.url + " --model m")
	p.await("API key")
	eventually(t, "echo is off", func() bool {
		out, _ := exec.Command("sh", "-c", `stty -a <"$0"`, p.show("#{pane_tty}")).Output()
		return strings.Contains(string(out), "-echo ")
	})
	p.enter("sk-hidden-0123456789")
	wantEqual(t, strings.Contains(p.await("restored, exit 0"), "sk-hidden"), false)
	wantEqual(t, e.request(1).header.Get("Authorization"), "Bearer sk-hidden-0123456789")
}
