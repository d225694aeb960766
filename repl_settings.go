// The slash commands that show or change a setting.

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func (r *repl) switchModel(_ context.Context, arg string) (err error) {
	switch words := strings.Fields(arg); {
	case unpins(arg):
		err = r.repin(func(cfg *config) error {
			r.sess.header.Solo.Pinned = slices.DeleteFunc(r.sess.header.Solo.Pinned, func(name string) bool { return name == "model" })
			cfg.model, cfg.from["model"] = r.given.model, r.given.from["model"]
			return nil
		})
	case len(words) == 1:
		err = r.pinServer("", "", strings.Trim(arg, `"'`))
	case len(words) == 2 && slices.Contains(r.providerNames(), strings.ToLower(words[0])):
		err = r.pinServer(strings.ToLower(words[0]), "", words[1])
	case strings.HasPrefix(arg, `"`):
		err = r.pinServer("", "", jsonText([]byte(arg)))
	case len(words) > 1:
		err = withHint(usageError("/model takes an id, or a provider and an id"), "the providers are %s", strings.Join(r.providerNames(), ", "))
	}
	if err == nil {
		r.say("model: %s (%s, %s)", cmp.Or(r.client.Model, "unset"), cmp.Or(r.client.name, r.client.Endpoint), r.client.API)
	}
	return err
}

func (r *repl) modelIDs() []string { return r.shared.Load().client.modelIDs() }

func (r *repl) providerNames() []string {
	all, _ := r.given.allProviders()
	return providerNames(all)
}

func (r *repl) listModels(ctx context.Context, filter string) error {
	table, err := modelTable(ctx, r.client, filter, r.emit)
	if err == nil {
		r.say("%s", table)
	}
	return err
}

func (r *repl) switchProvider(ctx context.Context, name string) error {
	if name != "" {
		if err := r.pinServer(strings.ToLower(name), "", ""); err != nil {
			return err
		}
	}
	return r.switchModel(ctx, "")
}

func (r *repl) switchEndpoint(_ context.Context, address string) error {
	if address != "" {
		if err := r.pinServer("", address, ""); err != nil {
			return err
		}
	}
	r.say("endpoint: %s", r.client.Endpoint)
	return nil
}

func (r *repl) apiKey(ctx context.Context, key string) error {
	if key != "" {
		if key = strings.Trim(key, `"'`); slices.Contains([]string{"null", "none", "off", "-"}, strings.ToLower(key)) {
			key = ""
		}
		if err := r.storeKey(ctx, key); err != nil {
			return err
		}
	}
	switch now, err := r.client.keys.current(ctx); {
	case err != nil:
		return err
	case now.Key == "":
		r.say("api_key: unset")
	default:
		r.say("api_key: %s (from %s)", showKey(now.Key), now.Source)
	}
	return nil
}

// storeKey applies a key at once, and keeps it for this endpoint's origin.
func (r *repl) storeKey(ctx context.Context, key string) error {
	origin := r.client.origin()
	err := updateAuth(ctx, r.p, func(auth *authFile) error {
		delete(auth.SignIns, origin) // it would beat the key
		if auth.Keys[origin] = key; key == "" {
			delete(auth.Keys, origin)
		}
		return nil
	})
	if err != nil {
		r.emit.notice("the key is not stored, so it lasts for this run only: %v", err)
	}
	for _, variable := range append(r.client.keyVariables(), "SOLO_API_KEY") {
		if r.p.env.get(variable) != "" {
			r.emit.notice("%s is set, and will be used in place of this next time", variable)
		}
	}
	r.given.typedKeys.Store(origin, key)
	return r.configure(r.cfg, r.sess)
}

func (r *repl) timeout(_ context.Context, text string) error {
	if text != "" {
		if err := r.pinTimeout(text); err != nil {
			return err
		}
	}
	if r.cfg.timeout < time.Second {
		r.say("timeout: none")
	} else {
		r.say("timeout: %g s", r.cfg.timeout.Seconds())
	}
	return nil
}

// parameter shows or sets a model parameter.
func (r *repl) parameter(name, text string) error {
	if reservedParam(name) {
		return usageError("%s is solo's own part of the request, and cannot be set", name)
	}
	if err := r.notASetting(name); err != nil {
		return err
	}
	known := append(slices.Collect(maps.Keys(r.cfg.params)), "max_tokens", "top_p", "top_k", "seed", "stop")
	if text != "" {
		if err := r.pinParam(name, paramValue(text)); err != nil {
			return err
		}
	}
	line := name + ": unset"
	if p, ok := r.client.parameters()[name]; ok {
		if line = name + ": " + string(p.value); !slices.Contains(known, name) {
			r.emit.notice("%s now goes with every request; /%[1]s null removes it", name)
		}
	}
	if !slices.Contains(known, name) {
		for _, s := range r.slashes() {
			known = append(known, s.name)
		}
		if near := nearest(name, known); near != "" {
			line += fmt.Sprintf(" (did you mean /%s?)", near)
		}
	}
	r.say("%s", line)
	return nil
}

// notASetting refuses "/confirm true", which would look like a guard and be none.
func (r *repl) notASetting(name string) error {
	s, own := findFlag(r.cfg.settings(), strings.ReplaceAll(strings.ToLower(name), "_", "-"))
	if _, isParam := s.value.(paramField); !own || isParam || len(name) == 1 || r.cfg.params[name].isSet() {
		return nil
	}
	return withHint(usageError("/%s is not a command, but a setting of solo's own", name),
		"start solo with --%s; a model parameter of that name needs --param", strings.TrimSpace(s.name+" "+s.arg))
}
