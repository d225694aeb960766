// Browser sign-ins, with PKCE. The pages and token addresses follow from the
// endpoint, so a token is only ever sent to the host that it was issued for.

package main

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	planScope   = "chatgpt.tokens.use.direct"
	renewBefore = 2 * time.Minute
)

// A signInFlow is one attempt to sign in.
type signInFlow struct {
	path   string // where the browser comes back to
	page   func(redirect string) string
	state  string // that the answer must carry; "" if the provider takes none
	redeem func(ctx context.Context, redirect string, answer url.Values) (signIn, error)
}

func newPKCE() (verifier, challenge string) {
	seed := make([]byte, 32)
	rand.Read(seed)
	verifier = base64.RawURLEncoding.EncodeToString(seed)
	sum := sha256.Sum256([]byte(verifier))
	return verifier, base64.RawURLEncoding.EncodeToString(sum[:])
}

func (c *client) openRouterFlow() signInFlow {
	verifier, challenge := newPKCE()
	return signInFlow{
		path: "/" + randomID(16), // in place of a state
		page: func(redirect string) string {
			back := strings.Replace(redirect, "127.0.0.1", "localhost", 1)
			return c.origin() + "/auth?" + url.Values{"callback_url": {back}, "code_challenge": {challenge}, "code_challenge_method": {"S256"}, "key_label": {"solo"}}.Encode()
		},
		redeem: func(ctx context.Context, _ string, answer url.Values) (signIn, error) {
			var got struct{ Key string }
			body := toJSON(map[string]string{"code": answer.Get("code"), "code_verifier": verifier, "code_challenge_method": "S256"})
			err := c.exchange(ctx, httpCall{url: c.url("/auth/keys"), body: [][]byte{body}}, &got)
			if err == nil && got.Key == "" {
				err = errors.New("the sign-in gave no key")
			}
			return signIn{Token: got.Key}, err
		},
	}
}

// chatGPTFlow signs in to a ChatGPT plan. The first sign-in issues a client id.
func (c *client) chatGPTFlow(host, clientID string) signInFlow {
	issuer := strings.Replace(c.origin(), "https://api.openai.com", "https://auth.openai.com", 1)
	verifier, challenge := newPKCE()
	state, nonce := randomID(24), randomID(24)
	return signInFlow{
		path:  "/auth/callback",
		state: state,
		page: func(redirect string) string {
			q := url.Values{"client_id": {cmp.Or(clientID, "dynamic_agent_client")}, "ext_agent_host_id": {host}, "response_type": {"code"},
				"redirect_uri": {redirect}, "resource": {c.Endpoint}, "scope": {"openid profile email offline_access resource.invoke " + planScope},
				"state": {state}, "nonce": {nonce}, "code_challenge": {challenge}, "code_challenge_method": {"S256"}}
			if clientID == "" {
				q.Set("agent_name_hint", "solo")
			}
			return issuer + "/api/accounts/authorize?" + q.Encode()
		},
		redeem: func(ctx context.Context, redirect string, answer url.Values) (signIn, error) {
			s := signIn{ClientID: cmp.Or(answer.Get("client_id"), clientID), TokenURL: issuer + "/api/accounts/oauth/token", Resource: c.Endpoint}
			got, err := c.grant(ctx, &s, url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {redirect}})
			if err == nil && !slices.Contains(strings.Fields(got.Scope), planScope) {
				err = errors.New("the account may not use its plan from other programs")
			}
			if err != nil {
				return s, withHint(err, "this needs a ChatGPT Plus or Pro plan; otherwise use an API key: solo login openai")
			}
			return s, c.checkIDToken(ctx, got.IDToken, issuer, s.ClientID, nonce)
		},
	}
}

type tokenReply struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	IDToken string `json:"id_token"`
	Seconds int    `json:"expires_in"`
	Scope   string
}

// grant asks for tokens and puts them in s.
func (c *client) grant(ctx context.Context, s *signIn, form url.Values) (got tokenReply, err error) {
	form.Set("client_id", s.ClientID)
	form.Set("resource", s.Resource)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if err := c.exchange(ctx, httpCall{s.TokenURL, header, [][]byte{[]byte(form.Encode())}}, &got); err != nil {
		return got, err
	}
	if got.Access == "" {
		return got, errors.New("the sign-in gave no token")
	}
	s.Token, s.Refresh = got.Access, cmp.Or(got.Refresh, s.Refresh)
	s.Expires = time.Now().Add(time.Duration(cmp.Or(got.Seconds, 3600)) * time.Second).UTC().Truncate(time.Second)
	return got, nil
}

// exchange sends secrets in a body, so it follows no redirect, and only once.
func (c *client) exchange(ctx context.Context, call httpCall, result any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	direct := &transport{client: &http.Client{Transport: c.http.client.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	return direct.send(ctx, call, func(body io.Reader) error {
		return json.NewDecoder(io.LimitReader(body, maxTextFile)).Decode(result)
	})
}

// checkIDToken verifies that the issuer signed the token, for this sign-in.
func (c *client) checkIDToken(ctx context.Context, token, issuer, clientID, nonce string) error {
	decode := func(text string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(text)
		return data
	}
	var set struct{ Keys []struct{ N, E string } }
	if err := c.exchange(ctx, httpCall{url: issuer + "/.well-known/jwks.json"}, &set); err != nil {
		return fmt.Errorf("cannot fetch the keys that sign ID tokens: %w", err)
	}
	parts := append(strings.Split(token, "."), "", "")
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signed := slices.ContainsFunc(set.Keys, func(k struct{ N, E string }) bool {
		key := &rsa.PublicKey{N: new(big.Int).SetBytes(decode(k.N)), E: int(new(big.Int).SetBytes(decode(k.E)).Int64())}
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], decode(parts[2])) == nil
	})
	var claims struct {
		Iss, Nonce string
		Aud        json.RawMessage // one id, or a list
		Exp        float64
	}
	json.Unmarshal(decode(parts[1]), &claims)
	if !signed || strings.TrimSuffix(claims.Iss, "/") != issuer || claims.Nonce != nonce ||
		!strings.Contains(string(claims.Aud), string(toJSON(clientID))) || claims.Exp < float64(time.Now().Unix()) {
		return withHint(errors.New("the ID token is not valid for this sign-in"), "check the clock, and try again")
	}
	return nil
}

// signedIn returns the sign-in's token, renewed if it is old. A refresh token
// works once, so it is spent under the file's lock, after a look at whether
// another solo has just done so and a trial that the file can be saved. An
// interrupt does not lose the new one.
func (k *keyring) signedIn(ctx context.Context, s signIn) (credential, error) {
	origin := k.c.origin()
	usable := func() bool { return s.Refresh == "" || s.Token != k.stale && time.Until(s.Expires) > renewBefore }
	if !usable() {
		refused := func(err error) error {
			return withHint(fmt.Errorf("cannot renew the sign-in: %v", err), `run "solo login chatgpt"`)
		}
		err := updateAuth(ctx, k.c.p, func(auth *authFile) error {
			if s = auth.SignIns[origin]; s.Token == "" {
				return refused(errors.New("you have signed out"))
			}
			if usable() {
				return nil
			}
			if err := auth.save(k.c.p); err != nil {
				return err
			}
			_, err := k.c.grant(context.WithoutCancel(ctx), &s, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.Refresh}})
			if auth.SignIns[origin] = s; err != nil && !transient(err) {
				return refused(err)
			}
			return err
		})
		if err != nil {
			return credential{}, err
		}
		k.auth.SignIns[origin] = s
		k.conceal(s.Token, s.Refresh)
	}
	return credential{s.Token, "a sign-in", s.ClientID != ""}, nil
}
