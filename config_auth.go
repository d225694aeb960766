// auth.json: keys and sign-ins, each under the one origin that it may go to.

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const authFormat = 1

type authFile struct {
	Format  int               `json:"format"`
	Host    string            `json:"host,omitempty"` // names this installation to ChatGPT's sign-in
	Keys    map[string]string `json:"keys,omitempty"`
	SignIns map[string]signIn `json:"sign_ins,omitempty"`
}

// A signIn is what a browser sign-in gave. Without Refresh, Token never expires.
type signIn struct {
	Token    string    `json:"token"`
	Refresh  string    `json:"refresh,omitempty"`
	Expires  time.Time `json:"expires,omitzero"`
	ClientID string    `json:"client_id,omitempty"`
	TokenURL string    `json:"token_url,omitempty"`
	Resource string    `json:"resource,omitempty"`
}

func readAuth(p *proc) (*authFile, error) {
	auth := &authFile{Format: authFormat}
	file, err := readJSONFile(p.configPath("auth.json"))
	if err == nil {
		err = file.root().decode(auth)
	}
	if auth.Format > authFormat {
		err = laterFormat(file.path, auth.Format)
	}
	if auth.Keys == nil {
		auth.Keys = map[string]string{}
	}
	if auth.SignIns == nil {
		auth.SignIns = map[string]signIn{}
	}
	return auth, err
}

// updateAuth changes the file under a lock, so that no solo loses another's change.
func updateAuth(ctx context.Context, p *proc, change func(*authFile) error) error {
	lock, err := waitLock(ctx, p.configPath("auth.lock"))
	if err != nil {
		return authUnsaved(err)
	}
	defer lock.Close()
	auth, err := readAuth(p)
	if err == nil {
		err = change(auth)
	}
	if err != nil {
		return err
	}
	return auth.save(p)
}

// save is only for one who holds updateAuth's lock.
func (auth *authFile) save(p *proc) error {
	data, _ := json.MarshalIndent(auth, "", "  ")
	return authUnsaved(writeFile(realPath(p.configPath("auth.json")), 0o600, data, []byte("\n")))
}

// authUnsaved adds the next step to an error of the file system.
func authUnsaved(err error) error {
	if _, ok := errors.AsType[syscall.Errno](err); !ok {
		return err
	}
	return withHint(fmt.Errorf("cannot save auth.json: %v", err), "see that its folder can be written and has room, and try again")
}

// knownKeys returns every key that solo could use, for masking.
func (c *config) knownKeys(p *proc, auth *authFile) secrets {
	keys := append([]string{c.apiKey, p.env.get("SOLO_API_KEY")}, c.fileKeys...)
	all, _ := c.allProviders()
	for _, v := range all {
		for _, variable := range v.keyVariables() {
			keys = append(keys, p.env.get(variable))
		}
	}
	for _, key := range auth.Keys {
		keys = append(keys, key)
	}
	for _, s := range auth.SignIns {
		keys = append(keys, s.Token, s.Refresh)
	}
	return secrets{}.with(keys...)
}
