// Joining the settings to a session. What a slash command chose is pinned, and
// comes back with the session unless a flag says otherwise.

package main

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// open makes the session that choice asks for the agent's own.
func (a *agent) open(choice *config, inherited []*message) error {
	sess, err := openSession(a.p, choice, inherited, a.emit)
	if err != nil {
		return err
	}
	if err := a.adopt(sess); err != nil {
		sess.close()
		return err
	}
	return nil
}

func (a *agent) adopt(sess *session) error {
	cfg := a.given.clone()
	cfg.pinSettings(sess.pins)
	target, err := cfg.target()
	if err != nil {
		return err
	}
	if err := sess.store.mayMove(cfg, sess.messages, sess.header.Solo.Origin, target.origin()); err != nil {
		return err
	}
	switch was := sess.header.Solo.Origin; {
	case was == "" || was == target.origin():
	case cfg.usesDefault() && len(sess.messages) > 0: // even a system prompt may be private
		if err := sess.restart(); err != nil {
			return err
		}
		a.emit.notice("the conversation here was with %s; it is archived, not sent to the default endpoint (see solo sessions)", was)
	case len(sess.header.Solo.Pinned) > 0:
		a.emit.notice("the endpoint has changed from %s, so the session's pinned parameters are dropped", was)
		sess.header.Solo.Pinned = nil
	case len(sess.messages) > 1:
		a.emit.notice("the endpoint has changed from %s; the conversation goes on with the new one", was)
	}
	cfg.pinParams(sess.header.Solo.Pinned, sess.header.params)
	imported, model := sess.header.Solo.Format == 0, jsonText(sess.header.params["model"])
	if err := a.configure(cfg, sess); err != nil {
		return err
	}
	for _, m := range sess.messages {
		if imported && m.Role == roleAssistant && model == a.client.Model && a.client.API == "chat" {
			m.Solo.By = a.client.maker() // Solo-C does not say whose reasoning it holds
		}
	}
	a.meter.resume(sess.messages, a.client.maker())
	return nil
}

// configure puts cfg and sess in force. If it fails, nothing has changed.
func (a *agent) configure(cfg *config, sess *session) error {
	c, err := newClient(a.p, cfg)
	if err != nil {
		return err
	}
	catalog := newDiscovery(c)
	if old := a.client; old != nil {
		c.keys.conceal(old.keys.known()...)
		if old.maker() == c.maker() {
			catalog.info = a.catalog.known()
		} else {
			a.meter = meter{}
		}
	}
	if a.sess != nil && a.sess != sess {
		a.sess.close()
	}
	a.cfg, a.sess, a.client, a.env, a.catalog = cfg, sess, c, nil, catalog
	a.shared.Store(&sharedParts{c, sess})

	// A pin that a flag overrides for this run stays in the file for the next.
	model, params := c.Model, c.parameters()
	for _, name := range sess.header.Solo.Pinned {
		if value := sess.header.params[name]; name == "model" && cfg.from[name] != fromPin {
			model = jsonText(value)
		} else if name != "model" && cfg.params[name].from != fromPin {
			params[name] = param{value: value}
		}
	}
	maps.DeleteFunc(params, func(_ string, p param) bool { return !p.isSet() })
	sess.describe(c.origin(), model, params)
	return nil
}

// repin applies a slash command's change to the settings, and saves it.
func (a *agent) repin(change func(*config) error) error {
	cfg, header, pins := a.cfg.clone(), a.sess.header, maps.Clone(a.sess.pins)
	header.Solo.Pinned = slices.Clone(header.Solo.Pinned)
	err := change(cfg)
	if err == nil {
		err = a.configure(cfg, a.sess)
	}
	if err != nil {
		a.sess.header, a.sess.pins = header, pins
		return err
	}
	// A script must not go on as if the next run would reach the new server.
	if a.sess.save() != nil && !maps.Equal(pins, a.sess.pins) {
		return withHint(errors.New("the change is not saved, so it holds only until solo exits"), "to keep it, give it as a flag or variable")
	}
	return nil
}

func (a *agent) pinParam(name string, value json.RawMessage) error {
	return a.repin(func(cfg *config) error {
		a.sess.pinParam(name)
		cfg.params[name] = param{value, fromPin}
		return nil
	})
}

func (a *agent) pinTimeout(text string) error {
	return a.repin(func(cfg *config) error {
		if unpins(text) {
			delete(a.sess.pins, "timeout")
			cfg.timeout, cfg.from["timeout"] = a.given.timeout, a.given.from["timeout"]
			return nil
		}
		a.sess.pins["timeout"] = text
		if err := cfg.pin("timeout", text); err != nil {
			return usageError("/timeout: %v", err)
		}
		return nil
	})
}

// unpins reports whether text asks for a setting to be as it was given again.
func unpins(text string) bool { return strings.EqualFold(text, "null") }

// pinServer moves the conversation to a provider or an endpoint if one is
// given, and to a model if one is given. Pinned parameters do not move.
func (a *agent) pinServer(provider, endpoint, model string) error {
	return a.repin(func(cfg *config) error {
		if provider != "" || endpoint != "" {
			if err := a.moveServer(cfg, provider, endpoint); err != nil {
				return err
			}
		}
		if model == "" {
			return nil
		}
		a.sess.pinParam("model")
		return cfg.pin("model", model)
	})
}

func (a *agent) moveServer(cfg *config, provider, endpoint string) error {
	back := unpins(provider + endpoint)
	for name, value := range map[string]string{"provider": provider, "endpoint": endpoint} {
		if back {
			delete(a.sess.pins, name)
			cfg.from[name] = a.given.from[name]
		} else {
			a.sess.pins[name] = value
			cfg.pin(name, value)
		}
	}
	if back {
		cfg.provider, cfg.endpoint, cfg.api = a.given.provider, a.given.endpoint, a.given.api
	}
	target, err := cfg.target()
	if err != nil {
		return err
	}
	moved := target.origin() != a.client.origin()
	if moved && cfg.usesDefault() && len(a.sess.messages) > 0 {
		return withHint(usageError("that would send this conversation to the default endpoint, a third party"), "start another with /new first")
	}
	if moved {
		if len(a.sess.header.Solo.Pinned) > 0 {
			a.emit.notice("the endpoint has changed, so the session's pinned parameters are dropped")
		}
		a.sess.header.Solo.Pinned, cfg.params = nil, maps.Clone(a.given.params)
		cfg.model, cfg.from["model"] = a.given.model, a.given.from["model"]
	}
	if !back && provider != "" && provider != a.client.name {
		cfg.api = ""
	}
	return nil
}

// chooseModel settles the model where only the server can name it.
func (a *agent) chooseModel(ctx context.Context) error {
	if a.client.Model != "" {
		return nil
	}
	model, err := a.client.onlyModel(ctx)
	if err != nil {
		return err
	}
	a.cfg.model, a.cfg.from["model"] = model, fromEnv
	return a.configure(a.cfg, a.sess)
}
