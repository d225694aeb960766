// How a connection is made: proxies, names and root certificates.

package main

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"
)

func newRoundTripper(p *proc, cfg *config) (http.RoundTripper, error) {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
	}, nil
}

// dialHint names the fix for a connection that could not be made, or is "".
func dialHint(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "if a proxy or a private CA signs this host's certificate, give that CA with --ca-file or SSL_CERT_FILE"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "check the host's name and the network; with no /etc/resolv.conf, give a name server with --dns"
	}
	return ""
}
