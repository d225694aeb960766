// How a connection is made: proxies, names and TLS. It needs nothing of the
// machine, not even /etc, and plain HTTP never pays for root certificates.

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const dialTimeout = 30 * time.Second

type dialer struct {
	*http.Transport
	nameServers []string // none for the system's
	wantsTLS    atomic.Bool
	loadRoots   func() error
}

func newRoundTripper(p *proc, cfg *config) (http.RoundTripper, error) {
	servers, err := nameServers(p, cfg.dns)
	d := &dialer{nameServers: servers}
	d.Transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         d.dial,
		TLSClientConfig:     new(tls.Config),
		TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout:     90 * time.Second,
	}
	d.loadRoots = sync.OnceValue(func() (err error) {
		d.TLSClientConfig.RootCAs, err = trustedRoots(p, cfg.caFile)
		return err
	})
	return d, err
}

// RoundTrip has the roots parsed while the name is looked up and the connection made.
func (d *dialer) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, _ := d.Proxy(req)
	if (req.URL.Scheme == "https" || proxy != nil && proxy.Scheme == "https") && !d.wantsTLS.Swap(true) {
		go d.loadRoots()
	}
	return d.Transport.RoundTrip(req)
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d.connect(ctx, network, address)
	if err == nil && d.wantsTLS.Load() {
		if err = d.loadRoots(); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, err
}

func (d *dialer) connect(ctx context.Context, network, address string) (conn net.Conn, err error) {
	direct := net.Dialer{Timeout: dialTimeout}
	if host, port, _ := net.SplitHostPort(address); strings.EqualFold(host, "localhost") { // there may be no /etc/hosts
		if conn, err = direct.DialContext(ctx, network, "127.0.0.1:"+port); err != nil {
			if conn, err := direct.DialContext(ctx, network, "[::1]:"+port); err == nil {
				return conn, nil
			}
		}
		return conn, err
	}
	if len(d.nameServers) == 0 {
		return direct.DialContext(ctx, network, address)
	}
	for _, server := range d.nameServers {
		conn, err = (&net.Dialer{Timeout: dialTimeout, Resolver: resolverAt(server)}).DialContext(ctx, network, address)
		lookup, failed := errors.AsType[*net.DNSError](err)
		if !failed {
			break
		}
		if lookup.Server = server; lookup.IsNotFound { // Go names the server that it meant to ask
			break
		}
	}
	return conn, err
}

func resolverAt(server string) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// nameServers returns those of --dns or, with no resolv.conf, Termux's.
func nameServers(p *proc, setting string) (servers []string, err error) {
	for text := range strings.FieldsSeq(strings.ReplaceAll(setting, ",", " ")) {
		server := nameServerAddress(text)
		if server == "" {
			return nil, withHint(usageError("--dns: %q is not an IP address", text), "it looks like 192.0.2.53 or [2001:db8::53]:5353")
		}
		servers = append(servers, server)
	}
	if servers == nil && p.env.get("PREFIX") != "" && !exists("/etc/resolv.conf") {
		servers = parseResolvConf(string(termuxFile(p, "resolv.conf")))
	}
	return servers, nil
}

func parseResolvConf(text string) (servers []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && strings.EqualFold(words[0], "nameserver") && nameServerAddress(words[1]) != "" {
			servers = append(servers, nameServerAddress(words[1]))
		}
	}
	return servers
}

// nameServerAddress gives an IP address a port if it has none. Anything else is "".
func nameServerAddress(text string) string {
	if address, err := netip.ParseAddrPort(text); err == nil {
		return address.String()
	}
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return netip.AddrPortFrom(ip, 53).String()
	}
	return ""
}

// dialHint names the fix for a connection that could not be made, or is "".
func dialHint(err error) string {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateHint(bad.Err)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "check the host's name and the network; with no /etc/resolv.conf, give a name server with --dns"
	}
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS there; check the port, or begin the address with http://"
	}
	if errors.Is(err, errNoCerts) {
		return `name a DER file, or a UTF-8 one with "-----BEGIN CERTIFICATE-----" lines`
	}
	return ""
}
