// solo setup: from nothing to a working model. Nothing is saved until the
// choice has answered a request, and what was saved before is kept.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// chatGPT is the provider openai, with a plan's sign-in in place of a key.
const chatGPT = "chatgpt"

const modelsShown = 20

const setupHelp = `It asks only for what --provider, --endpoint, --model and SOLO_API_KEY leave open.
With --offline it lists and checks nothing.`

type setup struct {
	prompter
	cfg       *config
	noBrowser bool
	keyless   bool // the server is known to need none

	c      *client
	key    string // to store
	signIn *signIn
}

func (s *setup) flags() []setting {
	return []setting{{name: "no-browser", value: &s.noBrowser, help: "only print the sign-in's address"}}
}

func runSetup(p *proc, args []string) (err error) {
	s := &setup{prompter: prompter{p: p}}
	var words []string
	if s.cfg, words, err = loadConfig(p, args, 1, s.flags()...); err != nil {
		return err
	}
	if err := wantServer(s.cfg, words); err != nil {
		return err
	}
	ctx, stop := untilStopped()
	defer stop()
	return s.run(ctx, strings.Join(words, ""))
}

// wantServer checks that the word, if there is one, is a provider or an address.
func wantServer(cfg *config, words []string) error {
	if len(words) == 1 && !namesServer(cfg, words[0]) {
		return badWords("%q is no provider and no address", words[0])
	}
	return nil
}

func namesServer(cfg *config, word string) bool {
	all, _ := cfg.allProviders()
	return strings.ContainsAny(word, ".:") || slices.Contains(append(providerNames(all), chatGPT), strings.ToLower(word))
}

// choose points cfg at a provider or an address, as a flag would.
func (c *config) choose(server string) {
	name := "provider"
	if strings.ContainsAny(server, ".:") {
		name = "endpoint"
	} else if server = strings.ToLower(server); server == chatGPT {
		server = "openai"
	}
	s, _ := findFlag(c.settings(), name)
	c.apply(s, fromFlag, server)
}

func (s *setup) run(ctx context.Context, server string) (err error) {
	if s.p.configPath() == "" {
		return errNoHome
	}
	if server == "" && max(s.cfg.from["provider"], s.cfg.from["endpoint"]) != fromFlag {
		if server, err = s.askServer(ctx); err != nil {
			return err
		}
	}
	if server != "" {
		s.cfg.choose(server)
	}
	if s.cfg.provider == "azure" && s.cfg.from["endpoint"] < fromEnv {
		address, err := s.ask(ctx, "Address (https://RESOURCE.openai.azure.com/openai/v1): ")
		if err != nil {
			return err
		}
		s.cfg.endpoint, s.cfg.from["endpoint"] = address, fromFlag
	}
	if s.cfg.from["api-key"] < fromEnv && s.cfg.saved == (savedServer{}) {
		s.cfg.apiKey = "" // it was for the default
	}
	s.cfg.retries = min(s.cfg.retries, 1) // someone is waiting
	if s.c, err = newClient(s.p, s.cfg); err != nil {
		return err
	}
	s.say("Using %s\n", s.c.Endpoint)
	if err := s.askKey(ctx, strings.EqualFold(server, chatGPT)); err != nil {
		return err
	}
	if s.cfg.from["model"] != fromFlag {
		if s.c.Model, err = s.askModel(ctx); err != nil {
			return err
		}
	}
	if !s.cfg.offline {
		s.say("Checking %s...\n", s.c.Model)
		if _, err := s.c.ask(ctx, connectionTest(), false, func(event) {}); err != nil {
			return withHint(err, "nothing was saved; put that right and run solo setup again, or add --offline to save without the check")
		}
	}
	return s.save(ctx)
}

func (s *setup) askServer(ctx context.Context) (string, error) {
	all, err := s.cfg.allProviders()
	if err != nil {
		return "", err
	}
	rows := [][]string{{chatGPT, "Continue with ChatGPT (a Plus or Pro plan)"}}
	for _, v := range all {
		rows = append(rows, []string{v.name, v.Endpoint})
	}
	for {
		i, typed, err := s.menu(ctx, rows, "Provider (a number or a name), or a base URL: ")
		if i >= 0 {
			return rows[i][0], nil
		}
		if err != nil || namesServer(s.cfg, typed) {
			return typed, err
		}
		s.say("That is no provider and no address.\n")
	}
}

func (s *setup) askKey(ctx context.Context, plan bool) (err error) {
	c := s.c
	if plan {
		return s.browse(ctx, true)
	}
	if s.cfg.from["api-key"] >= fromEnv {
		s.key = s.cfg.apiKey
		return nil
	}
	have, _ := c.keys.current(ctx)
	if s.keyless || c.name != "" && c.KeyEnv == "" && isLocal(c.Endpoint) || s.cfg.from["model"] == fromFlag && have.Key != "" {
		return nil
	}
	otherwise := "for none"
	if have.Key != "" {
		otherwise = "to use " + showKey(have.Key) + " from " + have.Source
	} else if c.name == "openrouter" {
		otherwise = "to sign in with a browser"
	}
	s.key, err = s.askSecret(ctx, "API key (not shown; Enter "+otherwise+"): ")
	switch {
	case errors.Is(err, errNoAnswer) && s.cfg.from["model"] == fromFlag:
		return nil
	case s.key != "":
		s.cfg.typedKeys.Store(c.origin(), s.key)
	case err == nil && have.Key == "" && c.name == "openrouter":
		return s.browse(ctx, false)
	}
	return err
}

func (s *setup) browse(ctx context.Context, plan bool) error {
	if s.cfg.offline {
		return usageError("a sign-in needs the network, so it cannot be --offline")
	}
	flow := s.c.openRouterFlow()
	if plan {
		err := updateAuth(ctx, s.p, func(auth *authFile) error {
			auth.Host = cmp.Or(auth.Host, "urn:uuid:"+randomUUID())
			flow = s.c.chatGPTFlow(auth.Host, auth.SignIns[s.c.origin()].ClientID)
			return nil
		})
		if err != nil {
			return err
		}
	}
	got, err := s.prompter.signIn(ctx, flow, !s.noBrowser && s.p.env.get("SSH_CONNECTION") == "")
	if err == nil {
		s.signIn, s.c.keys.auth.SignIns[s.c.origin()], s.cfg.apiKey = &got, got, ""
		os.Remove(s.c.listingPath()) // a plan has its own models
	}
	return err
}

func (s *setup) askModel(ctx context.Context) (string, error) {
	models, err := s.c.models(ctx, true)
	if e, ok := errors.AsType[*apiError](err); ok && e.badKey() || connectionLost(err) || ctx.Err() != nil {
		return "", err
	}
	if err != nil {
		s.say("No list of models: %v\n", err)
	}
	for filter := ""; ; {
		matches, question := matchingModels(models, filter), "Model (a number, an id, or words to filter by): "
		var rows [][]string
		for _, m := range matches[:min(len(matches), modelsShown)] {
			rows = append(rows, m.summary())
		}
		if len(matches) > modelsShown {
			question = fmt.Sprintf("... and %d more. %s", len(matches)-modelsShown, question)
		} else if len(matches) == 1 {
			question = "Model (Enter for this one): "
		} else if len(matches) == 0 && filter != "" {
			question = fmt.Sprintf("No listed model matches. Enter uses %q as it is, or filter again: ", filter)
		} else if len(matches) == 0 {
			question = "Model: "
		}
		i, typed, err := s.menu(ctx, rows, question)
		switch {
		case err != nil:
			return "", err
		case i >= 0 || typed == "" && len(matches) == 1:
			return matches[max(i, 0)].ID, nil
		case typed == "" && len(matches) == 0 && filter != "":
			return filter, nil
		case typed != "" && (len(models) == 0 || slices.ContainsFunc(models, func(m modelInfo) bool { return m.ID == typed })):
			return typed, nil
		}
		filter = typed
	}
}

func (m modelInfo) summary() []string {
	row := m.row()
	if row[1] += " tokens"; m.Context == 0 {
		row[1] = ""
	}
	if m.Input == nil || m.Output == nil {
		return row[:2]
	}
	return append(row[:2], fmt.Sprintf("$%s in, $%s out a million", row[2], row[3]))
}
