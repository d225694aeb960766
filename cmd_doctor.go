// solo doctor: one line for each thing that a task needs, with the fix. Each is
// tried the way that a task would use it. People paste the output into bug
// reports, so it holds no secret.

package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

const (
	doctorPatience      = 20 * time.Second // for each check
	doctorModelPatience = 2 * time.Minute  // a local model may have to load
)

const doctorHelp = `It takes solo's own flags, and prints no secret. To try the key and the model it
sends one short request; --offline sends none. It exits 1 if a check fails.`

type doctor struct {
	p      *proc
	cfg    *config
	client *client // nil if the settings name no usable endpoint
	failed bool
}

func runDoctor(p *proc, args []string) error {
	d := &doctor{p: p, cfg: newConfig()}
	line, err := splitArgs(d.cfg.settings(), args, false)
	if err = cmp.Or(err, wantWords(line.words, 0, 0)); err != nil {
		return err
	}
	ctx, stop := untilStopped()
	defer stop()
	d.checkConfig(line.flags)
	d.checkShell(ctx)
	d.checkScratch()
	reached := d.checkConnection(ctx)
	if ctx.Err() == nil {
		d.checkKeyAndModel(ctx, reached)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	d.checkGit(ctx)
	if d.failed {
		return exitStatus(statusFailed)
	}
	return nil
}

// say prints a check's line. verdict is ok, warn, skip or FAIL.
func (d *doctor) say(verdict, check, text string) {
	auth, _ := readAuth(d.p)
	hidden := d.cfg.knownKeys(d.p, auth)
	if c := d.client; c != nil {
		_, query, _ := strings.Cut(c.Endpoint, "?")
		hidden = c.keys.known().with(query, c.KeyCommand) // either may spell a key out
	} else if strings.ContainsAny(d.cfg.endpoint, "@?") {
		hidden = hidden.with(d.cfg.endpoint) // as may an address that was refused
	}
	fmt.Fprintf(d.p.stdout, "%-4s  %-7s  %s\n", verdict, check, oneLine(hidden.mask(plain(text)), 1000))
}

// fail reports err with its own hint, or failing that with fix.
func (d *doctor) fail(check string, err error, fix string) {
	d.failed = true
	d.say("FAIL", check, err.Error()+"; fix: "+cmp.Or(hintOf(err), fix))
}

func (d *doctor) checkConfig(flags []flagValue) {
	err := d.cfg.load(d.p, flags)
	var c *client
	if err == nil {
		d.cfg.retries = 0
		c, err = pinnedClient(d.p, d.cfg)
	}
	if err != nil {
		d.fail("config", err, "correct that setting or file")
		return
	}
	d.client = c
	if err := d.checkGuards(); err != nil {
		d.fail("config", err, "correct that setting or file")
		return
	}
	var files []string
	for _, path := range []string{d.p.configPath("config.json"), d.cfg.projectPath("config.json")} {
		if exists(path) {
			files = append(files, path)
		}
	}
	switch text := fmt.Sprintf("%s (%s); read %s", c.Endpoint, c.API, cmp.Or(strings.Join(files, " and "), "no config file")); {
	case len(d.cfg.notices) > 0:
		d.say("warn", "config", strings.Join(d.cfg.notices, "; "))
	case d.p.configPath() == "":
		d.say("warn", "config", text+"; with no home folder, no key or archive is kept; fix: set HOME or SOLO_HOME")
	default:
		d.say("ok", "config", text)
	}
}

// checkGuards reads the settings that only a task would otherwise read.
func (d *doctor) checkGuards() error {
	_, err := newGuardRules(d.cfg)
	for _, h := range loadHooks(d.p, d.cfg, func(err error) { d.cfg.notices = append(d.cfg.notices, err.Error()) }) {
		err = cmp.Or(err, h.err)
	}
	if err == nil && d.cfg.sandbox {
		_, err = openSandbox(d.p, d.cfg)
	}
	return err
}

func (d *doctor) checkShell(ctx context.Context) {
	r, err := newRunner(d.p, d.cfg)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, doctorPatience)
		defer cancel()
		defer r.trees.close(false)
		var out strings.Builder
		if status := r.run(ctx, "echo ready", d.p.env, &out); status != 0 || !strings.Contains(out.String(), "ready") {
			err = fmt.Errorf("%s ran no echo (exit %d): %s", cmp.Or(r.shell.path, "solo"), status, strings.TrimPrefix(out.String(), "solo: "))
		}
	}
	if err != nil {
		d.fail("shell", err, "name one that works with --shell")
		return
	}
	d.say("ok", "shell", r.shell.path)
}

// checkScratch only warns, since solo works on a disk that cannot be written.
func (d *doctor) checkScratch() {
	dir := d.cfg.scratchDir(d.p)
	probe := filepath.Join(dir, "doctor-"+randomID(8))
	if err := writeFile(probe, 0o600, []byte("probe")); err != nil {
		d.say("warn", "scratch", fmt.Sprintf("%v, so long output is cut and not saved; fix: name a writable folder with --tmpdir", err))
		return
	}
	os.Remove(probe)
	d.say("ok", "scratch", dir)
}

// checkConnection makes one request with no key, and reports its two stages.
// Any answer will do.
func (d *doctor) checkConnection(ctx context.Context) (reached bool) {
	c := d.client
	if c == nil || c.cfg.offline {
		d.say("skip", "lookup", d.whySkipped())
		d.say("skip", "tls", d.whySkipped())
		return false
	}
	var found atomic.Pointer[net.IPAddr]
	var session atomic.Pointer[tls.ConnectionState]
	var looking atomic.Bool
	ctx, cancel := context.WithTimeoutCause(ctx, doctorPatience, fmt.Errorf("no answer from %s in %v", c.origin(), doctorPatience))
	defer cancel()
	err := c.http.send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		DNSStart: func(httptrace.DNSStartInfo) { looking.Store(true) },
		DNSDone: func(info httptrace.DNSDoneInfo) {
			if len(info.Addrs) > 0 {
				found.Store(&info.Addrs[0])
			}
		},
		TLSHandshakeDone: func(state tls.ConnectionState, _ error) { session.Store(&state) },
	}), httpCall{url: c.url("/models")}, func(io.Reader) error { return nil })
	if _, answered := errors.AsType[*apiError](err); answered {
		err = nil
	}

	switch host := firstHop(c.Endpoint); {
	case found.Load() != nil:
		d.say("ok", "lookup", host+" is "+found.Load().String())
	case looking.Load() && err != nil:
		d.fail("lookup", c.explain(err), dialHint(new(net.DNSError)))
		d.say("skip", "tls", d.whySkipped())
		return false
	default:
		d.say("ok", "lookup", host+" needs none")
	}
	switch state := session.Load(); {
	case err != nil:
		d.fail("tls", c.explain(err), "check --endpoint, the network and the proxy variables")
	case strings.HasPrefix(c.Endpoint, "https:") && state != nil && len(state.PeerCertificates) > 0:
		d.say("ok", "tls", fmt.Sprintf("%s; certificate issued by %s", tls.VersionName(state.Version), state.PeerCertificates[0].Issuer))
	case isLocal(c.Endpoint):
		d.say("ok", "tls", "connected; plain HTTP, to a local address")
	default:
		d.say("warn", "tls", "plain HTTP, so the key and your code travel unencrypted; fix: use an https endpoint")
	}
	return err == nil
}

// firstHop names the host that is dialled for an address.
func firstHop(address string) string {
	u, _ := url.Parse(address)
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: u}); proxy != nil {
		return "the proxy " + proxy.Hostname()
	}
	return u.Hostname()
}

func (d *doctor) whySkipped() string {
	if d.client != nil && d.client.cfg.offline {
		return "not tried, because of --offline"
	}
	return "not tried, because of the failure above"
}

// checkKeyAndModel needs a real request: many servers list their models to anyone.
func (d *doctor) checkKeyAndModel(ctx context.Context, reached bool) {
	c := d.client
	if !reached {
		d.say("skip", "key", d.whySkipped())
		d.say("skip", "model", d.whySkipped())
		return
	}
	key, keyErr := c.keys.current(ctx)
	var err error
	if keyErr == nil {
		err = d.askModel(ctx)
	}
	if e, ok := errors.AsType[*apiError](err); ok && e.badKey() {
		keyErr = err
	}
	source := "none is set"
	if key.Key != "" {
		source = "from " + key.Source
	}
	switch {
	case ctx.Err() != nil:
	case keyErr != nil:
		d.fail("key", keyErr, `set SOLO_API_KEY, or run "solo login"`)
		d.say("skip", "model", d.whySkipped())
	case err != nil:
		d.say("skip", "key", source+"; not proved, because of the failure below")
		d.fail("model", err, `choose another with --model; "solo models" lists them`)
	default:
		d.say("ok", "key", source+"; the server took the request")
		d.say("ok", "model", c.Model+" answers")
	}
}

// askModel hangs up at the reply's first word, so that it costs next to nothing.
func (d *doctor) askModel(ctx context.Context) (err error) {
	c := d.client
	ctx, stop := context.WithTimeoutCause(ctx, doctorModelPatience, fmt.Errorf("the model said nothing in %v", doctorModelPatience))
	defer stop()
	if c.Model == "" {
		if c.Model, err = c.onlyModel(ctx); err != nil {
			return err
		}
	}
	var spoke atomic.Bool
	_, err = c.ask(ctx, connectionTest(), true, func(e event) {
		if e.Type == evText || e.Type == evReasoning {
			spoke.Store(true)
			stop()
		}
	})
	if spoke.Load() {
		return nil
	}
	return err
}

// checkGit only warns, since a task needs no git.
func (d *doctor) checkGit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	g, r := d.p.git(d.p.dir), findRepo(d.p.dir)
	text, err := g.run(ctx, "--version")
	if err != nil {
		d.say("warn", "git", fmt.Sprintf("%v; fix: install it, for undo and the ledger", err))
	} else if r == nil {
		d.say("ok", "git", text+"; this is no repository")
	} else if _, err := g.run(ctx, "rev-parse", "--git-dir"); err != nil {
		d.say("warn", "git", fmt.Sprintf(`%v; fix: make "git status" work here`, err))
	} else {
		d.say("ok", "git", text+"; the repository is "+r.root)
	}
}
