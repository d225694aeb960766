// Which key goes with a request. Strongest first: /api_key, --api-key,
// SOLO_API_KEY, the calling agent's, a sign-in, the provider's variable or
// command, the stored key.

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
)

type credential struct {
	Key    string `json:"key"`
	Source string `json:"source"`
	Plan   bool   `json:"plan,omitempty"` // a ChatGPT plan's token, which limits what may be sent
}

type keyring struct {
	c *client

	mu      sync.Mutex // held while a key is fetched
	auth    *authFile
	fetched credential // from the caller or the key command
	stale   string     // the token that the server last refused

	masksMu sync.Mutex
	masks   secrets
}

func newKeyring(c *client) (*keyring, error) {
	auth, err := readAuth(c.p)
	k := &keyring{c: c, auth: auth, masks: c.cfg.knownKeys(c.p, auth)}
	for name, value := range c.Headers {
		if namesSecret(name) {
			k.conceal(strings.TrimPrefix(expandVariables(value, c.p.env.get), "Bearer "))
		}
	}
	_, query, _ := strings.Cut(c.Endpoint, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); namesSecret(name) {
			k.conceal(value)
		}
	}
	return k, err
}

// known returns what must be masked.
func (k *keyring) known() secrets {
	k.masksMu.Lock()
	defer k.masksMu.Unlock()
	return k.masks
}

func (k *keyring) conceal(keys ...string) {
	k.masksMu.Lock()
	defer k.masksMu.Unlock()
	k.masks = k.masks.with(keys...)
}

// use calls send with the key. If a key that can expire is refused, it gets a
// new one and calls once more.
func (k *keyring) use(ctx context.Context, send func(credential) error) error {
	key, err := k.current(ctx)
	if err != nil {
		return err
	}
	err = send(key)
	if e, ok := errors.AsType[*apiError](err); !ok || e.status != 401 {
		return err
	}
	k.mu.Lock()
	k.stale, k.fetched = key.Key, credential{}
	k.mu.Unlock()
	fresh, renewErr := k.current(ctx)
	if renewErr != nil {
		return renewErr
	}
	if fresh.Key == key.Key {
		return err
	}
	return send(fresh)
}

func (k *keyring) current(ctx context.Context) (credential, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key, err := k.find(ctx)
	if key.Key = strings.TrimSpace(key.Key); strings.ContainsFunc(key.Key, unicode.IsControl) {
		return key, usageError("the key from %s holds a line break or a control character", key.Source)
	}
	return key, err
}

func (k *keyring) find(ctx context.Context) (credential, error) {
	c, cfg := k.c, k.c.cfg
	if key, typed := cfg.typedKeys.Load(c.origin()); typed {
		k.conceal(key.(string))
		return credential{Key: key.(string), Source: "/api_key"}, nil
	}
	from := cfg.from["api-key"]
	inherited := from == fromEnv && digest(cfg.apiKey) == cfg.caller.EnvKey
	given := credential{Key: cfg.apiKey, Source: map[source]string{fromEnv: "SOLO_API_KEY", fromFlag: "--api-key"}[from]}
	switch {
	case from >= fromEnv && cfg.apiKey != "" && !inherited:
		return given, nil
	case k.fromCaller(ctx):
		return k.fetched, nil
	case inherited && c.origin() == cfg.caller.KeyOrigin:
		return given, nil
	}
	if s, ok := k.auth.SignIns[c.origin()]; ok {
		return k.signedIn(ctx, s)
	}
	for _, variable := range c.keyVariables() {
		if key := c.p.env.get(variable); key != "" {
			return credential{Key: key, Source: variable}, nil
		}
	}
	if c.KeyCommand != "" {
		return k.fromCommand(ctx)
	}
	if key := k.auth.Keys[c.origin()]; key != "" || from >= fromEnv || cfg.leftSaved() {
		return credential{Key: key, Source: "auth.json"}, nil
	}
	return credential{Key: cfg.apiKey, Source: "config.json"}, nil
}

// fromCaller asks the agent that started this one. It asks every time, as the
// caller's token may have been renewed, and keeps the last answer.
func (k *keyring) fromCaller(ctx context.Context) bool {
	if k.c.cfg.caller.Depth == 0 {
		return false
	}
	key, err := callLink[credential](ctx, k.c.p, "key", k.c.origin())
	if err == nil && key.Key != "" && key.Key != k.fetched.Key {
		k.fetched = credential{key.Key, "the calling agent", key.Plan}
		k.conceal(key.Key)
	}
	return k.fetched.Source == "the calling agent"
}

func (k *keyring) fromCommand(ctx context.Context) (credential, error) {
	if k.fetched.Key != "" {
		return k.fetched, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	sh, err := findShell(k.c.p, k.c.cfg)
	if err != nil {
		return credential{}, err
	}
	var stdout, stderr bytes.Buffer
	if err := sh.runHere(ctx, k.c.KeyCommand, strings.NewReader(""), &stdout, &stderr); err != nil || stdout.Len() == 0 {
		return credential{}, withHint(fmt.Errorf("the key command of %s gave no key: %s", k.c.name, oneLine(stderr.String(), 300)),
			"it must print the key and exit 0: %s", k.c.KeyCommand)
	}
	key, _, _ := strings.Cut(strings.TrimSpace(stdout.String()), "\n") // pass prints notes after the first line
	k.fetched = credential{Key: key, Source: "key_command"}
	k.conceal(key)
	return k.fetched, nil
}

// advice is the next step after the server has refused the key.
func (k *keyring) advice() string {
	variable := append(k.c.keyVariables(), "SOLO_API_KEY")[0]
	if key, _ := k.current(context.Background()); key.Key != "" {
		return fmt.Sprintf(`the key came from %s; correct it there, set SOLO_API_KEY, or run "solo login"`, key.Source)
	}
	return fmt.Sprintf(`set %s, or run "solo login"`, variable)
}
