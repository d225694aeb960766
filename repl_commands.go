// The slash commands for the conversation and the model.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

func (r *repl) coreSlashes() []slash {
	quit := func(context.Context, string) error { return errQuit }
	return []slash{
		{name: "help", help: "list the commands and keys", run: r.help},
		{name: "quit", help: "leave; so does Ctrl-D", run: quit},
		{name: "exit", help: "the same", run: quit},
		{name: "clear", help: "forget the conversation; keep prompt and parameters", run: r.clear},
		{name: "new", help: "start afresh: conversation, prompt and parameters", run: r.renew},
		{name: "compact", args: "[FOCUS]", help: "summarise the older part of the conversation", run: r.compactNow},
		{name: "cost", help: "tokens and money for the turn and the session", run: r.cost},
		{name: "model", args: "[[PROVIDER] ID]", help: "show or switch the model, or the provider too", run: r.switchModel, complete: r.modelIDs},
		{name: "models", args: "[FILTER]", help: "list the endpoint's models", run: r.listModels},
		{name: "provider", args: "[NAME]", help: "show or switch the provider", run: r.switchProvider, complete: r.providerNames},
		{name: "endpoint", args: "[URL]", help: "show or switch the endpoint", run: r.switchEndpoint},
		{name: "api_key", args: "[KEY]", help: "show or store this endpoint's key; none clears it", run: r.apiKey},
		{name: "timeout", args: "[SECONDS]", help: "show or set the time limit of a command", run: r.timeout},
	}
}

func (r *repl) help(context.Context, string) error {
	var rows [][]string
	for _, s := range r.slashes() {
		if !slices.ContainsFunc(rows, func(row []string) bool { return strings.Fields(row[0])[0] == "/"+s.name }) {
			rows = append(rows, []string{"/" + s.name + " " + s.args, oneLine(s.help, 100)})
		}
	}
	rows = append(rows,
		[]string{"/NAME [VALUE]", "show or set a model parameter; null removes it"},
		[]string{"!COMMAND", "run a command yourself; the model does not see it"},
		[]string{"@PATH", "in a task, attach a file or an image"})
	r.say("%s%s", columns(rows), r.keyHelp())
	return nil
}

func (r *repl) clear(context.Context, string) error {
	if len(r.sess.messages) > 1 {
		if _, err := r.sess.archive(); err != nil {
			return err
		}
		r.sess.replace(slices.DeleteFunc(slices.Clone(r.sess.messages), func(m *message) bool { return m.Role != roleSystem }))
	}
	r.meter = meter{}
	r.say("cleared")
	return nil
}

func (r *repl) renew(context.Context, string) error {
	if err := r.sess.restart(); err != nil {
		return err
	}
	if err := r.adopt(r.sess); err != nil {
		return err
	}
	r.say("started a new conversation")
	return nil
}

// resumeSession leaves this session for another, named as --session names it.
func (r *repl) resumeSession(name string) error {
	if path, err := r.sess.store.find(r.p, name); err != nil || path == r.sess.path {
		return err
	}
	choice := r.given.clone()
	choice.session, choice.newSession, choice.noSession, choice.fork = name, false, false, false
	return r.open(choice, nil)
}

func (r *repl) compactNow(ctx context.Context, focus string) error {
	if err := r.chooseModel(ctx); err != nil {
		return err
	}
	if len(r.sess.messages) <= 3 {
		r.say("there is nothing to compact yet")
		return nil
	}
	if focus != "" {
		focus = "Give most room to: " + focus
	}
	return r.compact(ctx, focus)
}

func (r *repl) cost(context.Context, string) error {
	var turn usage
	for _, m := range r.sess.messages { // an earlier run's last turn, if this one has had none
		if m.Solo.Task != "" {
			turn = usage{}
		}
		turn = turn.plus(*cmp.Or(m.Solo.Usage, new(usage)))
	}
	if t := r.task.Load(); t.id != "" {
		turn = t.usage()
	}
	rows := [][]string{{"", "input", "cached", "output", "cost"}}
	for i, u := range []usage{turn, r.totalSpent()} {
		cost := "unknown"
		if u.Cost != nil || u.Requests == 0 {
			cost = dollars(*cmp.Or(u.Cost, new(0.0)))
		}
		rows = append(rows, []string{[]string{"turn", "session"}[i], fmt.Sprint(u.Input), fmt.Sprint(u.Cached), fmt.Sprint(u.Output), cost})
	}
	r.say("%s", columns(rows))
	return nil
}

func (r *repl) switchModel(_ context.Context, arg string) (err error) {
	switch words := strings.Fields(arg); {
	case arg == "null":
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

// modelIDs reads only the cache: Tab must never wait for the network.
func (r *repl) modelIDs() (ids []string) {
	c := r.shared.Load().client
	cached, _ := c.cachedModels()
	for _, m := range c.withConfigured(cached) {
		ids = append(ids, m.ID)
	}
	return ids
}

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
			return usageError("/timeout: %v", err)
		}
	}
	if r.cfg.timeout < time.Second {
		r.say("timeout: none")
	} else {
		r.say("timeout: %g s", r.cfg.timeout.Seconds())
	}
	return nil
}
