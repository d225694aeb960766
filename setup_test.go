package main

import (
	"bufio"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestSetup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(fails(401, "Invalid API key"), says("OK"), says("hello"))
	e.change(func() {
		e.listing = `{"data":[{"id":"alpha-small"},{"id":"beta"},{"id":"alpha-large","context_length":9}]}`
	})
	w.env = w.env.without("SOLO_ENDPOINT", "SOLO_MODEL")
	const mine = "{\n  // mine\n  \"quiet\": true\n}\n"
	w.write("~/config.json", mine)

	answers := "nonsense\n99\n" + e.url + "\r\nsk-typed-0123456789\nALPHA\n1\n"
	wantContains(t, w.pipe(answers, "setup").String(), "exit 1", "Invalid API key", "nothing was saved")
	wantEqual(t, w.read("~/config.json"), mine)
	wantEqual(t, exists(w.path("~/auth.json")), false)

	r := w.pipe(answers, "login")
	wantContains(t, r.String(), "exit 0", "Continue with ChatGPT", "9 tokens", "Saved")
	wantEqual(t, strings.Contains(r.String()+w.read("~/config.json"), "sk-typed"), false)
	wantContains(t, w.read("~/config.json"), "// mine", `"quiet": true`)
	w.ok("hi")
	wantEqual(t, e.request(3).header.Get("Authorization")+string(e.request(3).fields["model"]), `Bearer sk-typed-0123456789"alpha-large"`)

	wantContains(t, w.ok("logout").stdout, "forgot 1 credential")
	wantEqual(t, strings.Contains(w.read("~/auth.json"), "sk-typed"), false)

	// Offline, and with every answer given, it asks nothing and sends nothing.
	w.ok("setup", "anthropic", "--offline", "--model", "c", "--api-key", "sk-flag-0123456789")
	wantEqual(t, w.read("~/config.json"), "{\n  \"provider\": \"anthropic\",\n  \"model\": \"c\",\n  // mine\n  \"quiet\": true\n}\n")
	wantContains(t, w.read("~/auth.json"), `"https://api.anthropic.com": "sk-flag-0123456789"`)
	wantContains(t, w.solo("setup", "--offline").String(), "exit 1", "input ended")
	wantContains(t, w.solo("setup", "the", "database").String(), "exit 2", "quote it")
}

// An issuer is the sign-in side of OpenRouter and of ChatGPT, and checks every field.
type issuer struct {
	*endpoint
	t   *testing.T
	url string
	key *rsa.PrivateKey

	mu      sync.Mutex
	asked   url.Values
	serial  int // of the tokens that are valid now
	revoked int
	forge   bool
}

var testRSAKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

func newIssuer(t *testing.T, w *world) *issuer {
	s := &issuer{endpoint: w.serveWith(func(*seenRequest) answer { return says("OK") }), t: t, key: testRSAKey(), revoked: -1}
	s.url = serveFunc(t, s.handle).URL
	w.setenv("SOLO_ENDPOINT=" + s.url + "/v1")
	return s
}

func (s *issuer) want(got url.Values, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if got.Get(pairs[i]) != pairs[i+1] {
			s.t.Errorf("%s is %q, want %q", pairs[i], got.Get(pairs[i]), pairs[i+1])
		}
	}
}

func (s *issuer) handle(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	encode := base64.RawURLEncoding.EncodeToString
	proves := func(verifier string) {
		sum := sha256.Sum256([]byte(verifier))
		s.want(s.asked, "code_challenge", encode(sum[:]), "code_challenge_method", "S256")
	}
	switch r.URL.Path {
	case "/auth":
		s.asked = r.URL.Query()
		io.WriteString(w, s.asked.Get("callback_url")+"?code=the-code")
	case "/v1/auth/keys":
		var body map[string]string
		json.NewDecoder(r.Body).Decode(&body)
		proves(body["code_verifier"])
		wantEqual(s.t, body["code"]+body["code_challenge_method"], "the-codeS256")
		io.WriteString(w, `{"key":"access-token-0"}`)
	case "/api/accounts/authorize":
		s.asked = r.URL.Query()
		s.want(s.asked, "response_type", "code", "resource", s.url+"/v1", "scope", "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct")
		if !regexp.MustCompile(`^urn:uuid:[0-9a-f-]{14}4[0-9a-f-]{21} http://127\.0\.0\.1:\d+/auth/callback$`).MatchString(s.asked.Get("ext_agent_host_id") + " " + s.asked.Get("redirect_uri")) {
			s.t.Errorf("a bad host id or redirect: %v", s.asked)
		}
		io.WriteString(w, s.asked.Get("redirect_uri")+"?code=the-code&client_id=oaiapp_1&state="+s.asked.Get("state"))
	case "/.well-known/jwks.json":
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","n":%q,"e":"AQAB"}]}`, encode(s.key.N.Bytes()))
	case "/api/accounts/oauth/token":
		r.ParseForm()
		if s.want(r.PostForm, "client_id", "oaiapp_1", "resource", s.url+"/v1"); r.PostForm.Get("grant_type") == "refresh_token" {
			s.want(r.PostForm, "refresh_token", fmt.Sprint("refresh-token-", s.serial))
		} else {
			s.want(r.PostForm, "grant_type", "authorization_code", "code", "the-code", "redirect_uri", s.asked.Get("redirect_uri"))
			proves(r.PostForm.Get("code_verifier"))
		}
		s.serial++
		token := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(fmt.Appendf(nil, `{"iss":%q,"aud":["oaiapp_1"],"nonce":%q,"exp":%d}`, s.url, s.asked.Get("nonce"), time.Now().Unix()+600))
		sum := sha256.Sum256([]byte(token))
		signature, _ := rsa.SignPKCS1v15(nil, s.key, crypto.SHA256, sum[:])
		if s.forge {
			signature[9]++
		}
		fmt.Fprintf(w, `{"access_token":"access-token-%d","refresh_token":"refresh-token-%[1]d","expires_in":3600,"scope":"openid chatgpt.tokens.use.direct","id_token":%q}`,
			s.serial, token+"."+encode(signature))
	default:
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", s.serial) || s.revoked == s.serial {
			http.Error(w, `{"detail":"Unauthorized"}`, http.StatusUnauthorized)
			return
		}
		s.endpoint.ServeHTTP(w, r)
	}
}

func (s *issuer) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func fetchText(t *testing.T, address string) string {
	resp, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

// login plays the person and their browser, and returns how solo login ended.
func (s *issuer) login(provider string, paste bool) ran {
	cmd := s.w.command("login", provider, "--no-browser", "--model", "m")
	keyboard, _ := cmd.StdinPipe()
	screen, _ := cmd.StderrPipe()
	s.w.check(cmd.Start())
	io.WriteString(keyboard, "\n")
	var shown string
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		if shown += lines.Text() + "\n"; !strings.HasPrefix(lines.Text(), "http") {
			continue
		}
		back := strings.Replace(fetchText(s.t, lines.Text()), "localhost", "127.0.0.1", 1)
		if paste {
			io.WriteString(keyboard, "http://x/?code=stolen&state=wrong\n"+back+"\n")
		} else {
			wantContains(s.t, fetchText(s.t, strings.Replace(back, "the-code", "stolen&state=wrong", 1)), "not the sign-in")
			wantContains(s.t, fetchText(s.t, back), "close this page")
		}
	}
	cmd.Wait()
	return ran{"", shown, cmd.ProcessState.ExitCode()}
}

func TestSignInToOpenRouter(t *testing.T) {
	t.Parallel()
	for _, paste := range []bool{false, true} {
		w := newWorld(t)
		s := newIssuer(t, w)
		wantContains(t, s.login("openrouter", paste).String(), "exit 0", "Saved")
		w.setenv("OPENROUTER_API_KEY=sk-weaker-0123456789")
		wantEqual(t, w.ok("hi").stdout, "OK\n")
	}
}

func TestSignInToChatGPT(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := newIssuer(t, w)
	s.set(func() { s.forge = true })
	wantContains(t, s.login("chatgpt", false).String(), "exit 1", "ID token is not valid")
	s.set(func() { s.forge = false })
	wantContains(t, s.login("chatgpt", true).String(), "exit 0")
	s.want(s.asked, "client_id", "dynamic_agent_client", "agent_name_hint", "solo")
	host := s.asked.Get("ext_agent_host_id")
	wantContains(t, s.login("chatgpt", false).String(), "exit 0")
	s.want(s.asked, "client_id", "oaiapp_1", "agent_name_hint", "", "ext_agent_host_id", host)

	w.ok("--no-stream", "hi")
	wantContains(t, string(s.request(-1).body), `"stream":true`, `"tools":[{"type":"namespace","name":"solo"`)

	// Eight processes find the token old at once; the refresh token is spent once.
	w.check(updateAuth(t.Context(), w.proc(), func(auth *authFile) error {
		old := auth.SignIns[s.url]
		old.Expires = time.Now()
		auth.SignIns[s.url] = old
		return nil
	}))
	var waits []func() ran
	for range 8 {
		waits = append(waits, w.start(w.command("--no-session", "hi")))
	}
	for _, wait := range waits {
		wantEqual(t, wait().stdout, "OK\n")
	}
	s.set(func() {
		wantEqual(t, s.serial, 4)
		s.revoked = s.serial
	})
	wantEqual(t, w.ok("refused early").stdout, "OK\n")
	wantContains(t, w.read("~/auth.json"), "refresh-token-5")
}

func TestRefreshTokenIsNotSpentOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	needsPOSIX(t)
	s := newIssuer(t, w)
	wantContains(t, s.login("chatgpt", false).String(), "exit 0")
	s.set(func() { s.revoked = s.serial })
	full := exec.Command("sh", "-c", `ulimit -f 0; exec "$0" --no-session hi`, soloBinary())
	full.Dir, full.Env = w.dir, w.env
	wantContains(t, w.start(full)().String(), "exit 1", "its folder can be written")
	wantEqual(t, w.ok("hi").stdout, "OK\n")
}
