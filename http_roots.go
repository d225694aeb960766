// Which certificate authorities solo trusts: the system's or, where it has none,
// the built-in ones; and on every OS those of SSL_CERT_FILE and --ca-file too.
// Nothing turns verification off.

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/x509"
	_ "embed"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"
)

// packedRoots is Mozilla's list, written by scripts/roots.sh.
//
//go:embed assets/roots.der.gz
var packedRoots string

const maxCertFile = 8 << 20

var errNoCerts = errors.New("gives no certificate")

func trustedRoots(p *proc, caFile string) (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	// Go reads the variable by itself only on some systems, and never says that it failed to.
	if err := addCertFile(p, pool, "SSL_CERT_FILE", p.env.get("SSL_CERT_FILE")); err != nil {
		return nil, err
	}
	if pool.Equal(x509.NewCertPool()) && !pool.AppendCertsFromPEM(termuxFile(p, "tls/cert.pem")) {
		for _, cert := range builtInRoots() {
			pool.AddCert(cert)
		}
	}
	return pool, addCertFile(p, pool, "--ca-file", caFile)
}

func builtInRoots() []*x509.Certificate {
	packed, _ := gzip.NewReader(strings.NewReader(packedRoots)) // a test reads every one
	der, _ := io.ReadAll(packed)
	certs, _ := x509.ParseCertificates(der)
	return certs
}

// addCertFile adds the certificates in the file, if any, that a setting names.
func addCertFile(p *proc, pool *x509.CertPool, setting, path string) error {
	if path == "" {
		return nil
	}
	data, err := readFile(p.abs(path), maxCertFile)
	if err != nil {
		return usageError("%s %w: %v", setting, errNoCerts, err)
	}
	if !addCerts(pool, data) {
		return usageError("%s %w: %s is neither PEM nor DER", setting, errNoCerts, p.abs(path))
	}
	return nil
}

// addCerts reads PEM, even indented as when pasted from YAML, or the DER that
// Windows exports by default.
func addCerts(pool *x509.CertPool, data []byte) bool {
	var text []byte
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return strings.ContainsRune(bom+"\r\n", r) }) {
		text = append(append(text, bytes.TrimSpace(line)...), '\n')
	}
	certs, _ := x509.ParseCertificates(data)
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return len(certs) > 0 || pool.AppendCertsFromPEM(text)
}

// certificateHint names the fix for a certificate that was refused.
func certificateHint(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "check this machine's clock, which says " + time.Now().Format(time.DateOnly) + "; if it is right, the certificate needs renewing"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "in --endpoint, use a name that the certificate is for"
	}
	return "if a proxy or a private CA signs this host's certificate, give that CA with --ca-file or SSL_CERT_FILE"
}

// termuxFile reads a file of Termux's etc, which lies under $PREFIX because
// Android's has neither root certificates nor a resolv.conf.
func termuxFile(p *proc, name string) []byte {
	prefix := p.env.get("PREFIX")
	if !filepath.IsAbs(prefix) {
		return nil
	}
	data, _ := readText(filepath.Join(prefix, "etc", name))
	return data
}
