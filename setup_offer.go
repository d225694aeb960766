// The first run. A person at a terminal who has configured nothing is offered,
// once, what is at hand. A script is never asked.

package main

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"slices"
	"time"
)

// offerSetup reports whether it asked, in which case the settings may have changed.
func offerSetup(p *proc, cfg *config) (bool, error) {
	marker := p.statePath("offered")
	if !isTerminal(p.stdin) || !isTerminal(p.stderr) || !cfg.usesDefault() || cfg.model != "" || cfg.apiKey != "" || marker == "" || exists(marker) {
		return false, nil
	}
	if pinned, _, err := pinnedConfig(p, cfg); err != nil || !pinned.usesDefault() || writeFile(marker, 0o600) != nil {
		return false, err
	}
	ctx, stop := untilStopped()
	defer stop()
	var servers []string
	var rows [][]string
	offer := func(server, label, why string) {
		servers, rows = append(servers, server), append(rows, []string{label, why})
	}
	if server := localOllama(ctx, p, cfg); server != "" {
		offer(server, "ollama", "running on this machine; nothing leaves it")
	}
	for _, v := range presets() {
		if i := slices.IndexFunc(v.keyVariables(), func(name string) bool { return p.env.get(name) != "" }); i >= 0 && v.name != "gemini" {
			offer(v.name, v.name, "with your "+v.keyVariables()[i])
		}
	}
	free := len(rows)
	offer("", "the free default", "needs no key, but sends your conversation and code to a third party, Kilo")
	offer("", "something else", "another provider, a ChatGPT plan, or your own server")

	s := &setup{prompter: prompter{p: p}, cfg: cfg}
	s.say("solo needs a model. (solo setup asks again at any time.)\n")
	for {
		i, _, err := s.menu(ctx, rows, "Which one? ")
		if err != nil || i == free {
			return true, unmarkOn(err, marker)
		}
		if i >= 0 {
			s.keyless = rows[i][0] == "ollama"
			return true, unmarkOn(s.run(ctx, servers[i]), marker)
		}
	}
}

// unmarkOn lets the offer come again if it led nowhere: silence is no consent
// to the default.
func unmarkOn(err error, marker string) error {
	if err != nil {
		os.Remove(marker)
	}
	return err
}

// localOllama returns how to choose the Ollama that is running here, or "".
func localOllama(ctx context.Context, p *proc, cfg *config) string {
	server := "ollama"
	if address, _, err := cleanEndpoint(p.env.get("OLLAMA_HOST")); err == nil && isLocal(address) {
		u, _ := url.Parse(address)
		server = u.Scheme + "://" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "11434")) + "/v1"
	}
	probe := cfg.clone()
	probe.choose(server)
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if c, err := newClient(p, probe); err == nil && !cfg.offline {
		if page, _ := c.fetchPage(ctx, c.url("/models")); len(page.Data) > 0 {
			return server
		}
	}
	return ""
}
