// solo config: each setting's value, and where it came from.

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
)

func runConfig(p *proc, args []string) error {
	cfg, _, err := loadConfig(p, args, 0)
	if err != nil {
		return err
	}
	c, err := pinnedClient(p, cfg)
	if err != nil {
		return err
	}
	cfg = c.cfg
	resolved := map[string]string{"provider": c.name, "endpoint": c.Endpoint, "api": c.API, "model": c.Model, "tmpdir": cfg.scratchDir(p)}
	var rows [][]string
	for _, s := range cfg.settings() {
		value := strings.Join(s.texts(), ", ")
		if sections, ok := s.value.(*[]section); ok {
			for _, group := range *sections {
				for name := range group.fields() {
					value = strings.TrimPrefix(value+", "+name, ", ")
				}
			}
		}
		if known, ok := resolved[s.name]; ok {
			value = known
		} else if s.name == "api-key" && value != "" {
			value = showKey(value)
		}
		if s.traits&flagOnly == 0 {
			rows = append(rows, []string{s.key(), cmp.Or(oneLine(c.keys.known().mask(value), 70), "-"), cfg.sourceOf(s).String()})
		}
	}
	_, err = io.WriteString(p.stdout, plain(fmt.Sprintf("%s\nuser config: %s\nproject config: %s\n",
		columns(rows), cmp.Or(p.configPath("config.json"), "none, as there is no home"), cfg.projectPath("config.json"))))
	return err
}

// pinnedClient returns the client that a task would use, or why it would not start.
func pinnedClient(p *proc, cfg *config) (*client, error) {
	cfg, path, err := pinnedConfig(p, cfg)
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err != nil || info.Mode()&os.ModeSymlink != 0 {
		return newClient(p, cfg)
	}
	t, err := readTranscript(path)
	if err != nil {
		return nil, err
	}
	target, err := cfg.target()
	if err == nil && !cfg.newSession {
		err = newSessionStore(p, cfg).mayMove(cfg, t.messages, t.header.Solo.Origin, target.origin())
	}
	if err != nil {
		return nil, err
	}
	if cmp.Or(t.header.Solo.Origin, target.origin()) == target.origin() {
		cfg.pinParams(t.header.Solo.Pinned, t.header.params)
	}
	return newClient(p, cfg)
}

// pinnedConfig returns cfg with the pinned server and time limit of the session
// that a task would resume, and that session's path. It does not read the session.
func pinnedConfig(p *proc, cfg *config) (_ *config, path string, _ error) {
	store := newSessionStore(p, cfg)
	path, err := store.find(p, cmp.Or(cfg.session, "live"))
	if err != nil || cfg.noSession || cfg.caller.Depth > 0 {
		return cfg, "", nil
	}
	pins, err := store.pins(path)
	cfg = cfg.clone()
	cfg.pinSettings(pins)
	return cfg, path, err
}
