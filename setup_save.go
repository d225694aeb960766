// What setup writes, and logout takes away.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

func (s *setup) save(ctx context.Context) error {
	c, origin := s.c, s.c.origin()
	err := updateAuth(ctx, s.p, func(auth *authFile) error {
		// A key in config.json is for the server named there, which is about to change.
		if old := savedConfig(s.p); old.apiKey != "" {
			target, _ := old.target()
			auth.Keys[target.origin()] = cmp.Or(auth.Keys[target.origin()], old.apiKey)
		}
		if s.signIn != nil {
			auth.SignIns[origin] = c.keys.auth.SignIns[origin]
		} else if s.key != "" {
			delete(auth.SignIns, origin) // it would beat the key
			auth.Keys[origin] = s.key
		}
		return nil
	})
	if err != nil {
		return err
	}
	// What the provider implies is left out, so that it follows the preset.
	endpoint, api := c.Endpoint, c.API
	all, _ := s.cfg.allProviders()
	implied := provider{}
	if i := slices.IndexFunc(all, func(v provider) bool { return v.name == c.name }); i >= 0 {
		implied = all[i]
	}
	if endpoint == implied.Endpoint {
		endpoint = ""
	}
	if api == cmp.Or(implied.API, "chat") {
		api = ""
	}
	path := s.p.configPath("config.json")
	if err := setConfigKeys(path, [][2]string{{"model", c.Model}, {"api", api}, {"endpoint", endpoint}, {"provider", c.name}, {"api_key", ""}}); err != nil {
		return err
	}
	s.say("Saved in %s. Run solo to begin.\n", path)
	rivals := []string{"SOLO_PROVIDER", "SOLO_ENDPOINT", "SOLO_MODEL", "SOLO_API_KEY"}
	if s.key != "" {
		rivals = append(rivals, c.keyVariables()...)
	}
	for _, variable := range rivals {
		if value := s.p.env.get(variable); value != "" && !slices.Contains([]string{c.name, c.Endpoint, c.Model, s.key}, value) {
			s.say("Note: %s is set, and beats what was saved.\n", variable)
		}
	}
	return nil
}

// savedConfig returns what the user's config.json says by itself.
func savedConfig(p *proc) *config {
	c := newConfig()
	c.loadFile(p, c.settings(), p.configPath("config.json"), fromUser)
	return c
}

func logoutFlags(all *bool) []setting {
	return []setting{{name: "all", value: all, help: "forget those of every provider"}}
}

func runLogout(p *proc, args []string) error {
	var all bool
	cfg, words, err := loadConfig(p, args, 1, logoutFlags(&all)...)
	if err == nil {
		err = wantServer(cfg, words)
	}
	if err != nil {
		return err
	}
	if len(words) == 1 {
		cfg.choose(words[0])
	} else if !all {
		if cfg, _, err = pinnedConfig(p, cfg); err != nil {
			return err
		}
	}
	target, err := cfg.target()
	if err != nil {
		return err
	}
	forgotten, where := 0, target.origin()
	err = updateAuth(context.Background(), p, func(auth *authFile) error {
		before := len(auth.Keys) + len(auth.SignIns)
		delete(auth.Keys, target.origin())
		delete(auth.SignIns, target.origin())
		if all {
			auth.Keys, auth.SignIns, where = nil, nil, "every provider"
		}
		forgotten = before - len(auth.Keys) - len(auth.SignIns)
		return nil
	})
	if err == nil {
		fmt.Fprintf(p.stdout, "forgot %s for %s\n", count(forgotten, "credential"), plain(where))
	}
	return err
}
