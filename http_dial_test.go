package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A tlsFront is an endpoint behind TLS, with a certificate that signs itself.
type tlsFront struct {
	port     string
	der, pem string
}

// secure serves e as localhost and model.test. change may alter the certificate,
// or the name of its issuer.
func (e *endpoint) secure(change func(cert, issuer *x509.Certificate)) tlsFront {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	e.w.check(err)
	cert := x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test CA"}, DNSNames: []string{"localhost", "model.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	issuer := cert
	if change != nil {
		change(&cert, &issuer)
	}
	der, err := x509.CreateCertificate(rand.Reader, &cert, &issuer, &key.PublicKey, key)
	e.w.check(err)
	server := httptest.NewUnstartedServer(e)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	e.w.t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	e.w.setenv("SOLO_ENDPOINT=https://localhost:" + port + "/v1")
	return tlsFront{port, string(der), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
}

// serveNames returns the address of a name server to which model.test is
// 127.0.0.1 and no other name exists. A refusing one answers nothing else.
func (w *world) serveNames(refusing bool) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if errors.Is(err, syscall.Errno(10045)) { // WSAEOPNOTSUPP
		w.t.Skip("Go has no UDP under Wine")
	}
	w.check(err)
	w.t.Cleanup(func() { conn.Close() })
	go func() {
		for buf := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			name, rest, _ := strings.Cut(string(buf[12:n]), "\x00")
			status, answers, record := "\x80", "\x00", ""
			switch {
			case refusing:
				status = "\x85"
			case name != "\x05model\x04test":
				status = "\x83"
			case rest[:2] == "\x00\x01":
				answers, record = "\x01", "\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x3c\x00\x04\x7f\x00\x00\x01"
			}
			conn.WriteTo([]byte(string(buf[:2])+"\x81"+status+"\x00\x01\x00"+answers+"\x00\x00\x00\x00"+name+"\x00"+rest[:4]+record), from)
		}
	}()
	return conn.LocalAddr().String()
}

func (w *world) wantFailure(status int, args []string, parts ...string) {
	w.t.Helper()
	r := w.solo(args...)
	wantEqual(w.t, r.status, status)
	wantContains(w.t, r.stderr, parts...)
}

func TestDialTrustsOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serveWith(func(*seenRequest) answer { return says("hello") })
	front := e.secure(nil)
	w.wantFailure(1, []string{"hi"}, "certificate", "--ca-file")
	wantEqual(t, len(e.requests()), 0)

	for name, text := range map[string]string{
		"clean.pem":    front.pem,
		"notepad.pem":  bom + strings.ReplaceAll(front.pem, "\n", "\r\n"),
		"indented.pem": "ca: |\n  " + strings.ReplaceAll(front.pem, "\n", " \n  "),
		"export.cer":   front.der,
	} {
		w.write(name, text)
		wantEqual(t, w.ok("--ca-file", name, "hi").stdout, "hello\n")
	}
	w.setenv("SSL_CERT_FILE=" + w.path("notepad.pem"))
	wantEqual(t, w.ok("hi").stdout, "hello\n")

	w.write("junk.pem", "not a certificate")
	w.wantFailure(2, []string{"--ca-file", "junk.pem", "hi"}, "--ca-file", "junk.pem", "BEGIN CERTIFICATE")
	w.setenv("SSL_CERT_FILE=" + w.path("gone.pem"))
	w.wantFailure(2, []string{"hi"}, "SSL_CERT_FILE", "gone.pem")
	w.ok("--endpoint", e.url, "--new", "plain HTTP reads no roots")
}

func TestDialNamesTheFixForACertificate(t *testing.T) {
	t.Parallel()
	for fix, change := range map[string]func(cert, _ *x509.Certificate){
		"this machine's clock":        func(cert, _ *x509.Certificate) { cert.NotAfter = time.Now().Add(-time.Minute) },
		"that the certificate is for": func(cert, _ *x509.Certificate) { cert.DNSNames = []string{"other.test"} },
	} {
		w := newWorld(t)
		w.write("ca.pem", w.serve().secure(change).pem)
		w.wantFailure(1, []string{"--ca-file", "ca.pem", "hi"}, fix)
	}
}

func TestDialNamesTheFixForAPlainServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.wantFailure(1, []string{"--endpoint", strings.Replace(w.serve().url, "http:", "https:", 1), "hi"}, "begin the address with http://")
	wantContains(t, dialHint(tls.RecordHeaderError{}), "http://") // an answer that is not even HTTP
}

func TestDialAsksTheGivenNameServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	front := w.serve(says("first"), says("second")).secure(nil)
	w.write("ca.pem", front.pem)
	w.setenv("SOLO_ENDPOINT=https://model.test:"+front.port+"/v1", "SOLO_CA_FILE=ca.pem", "SOLO_RETRIES=0")
	good, refusing := w.serveNames(false), w.serveNames(true)
	wantEqual(t, w.ok("--dns", good, "hi").stdout, "first\n")
	wantEqual(t, w.ok("--dns", refusing+", "+good, "hi").stdout, "second\n")
	w.wantFailure(1, []string{"--dns", good, "--endpoint", "https://other.test/v1", "hi"}, "no such host", good)
	w.wantFailure(2, []string{"--dns", "dns.test", "hi"}, "is not an IP address")
}

func TestDialThroughAProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	front := w.serve(says("hello")).secure(nil)
	w.write("ca.pem", front.pem)
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		wantEqual(t, req.Method+" "+req.Host, "CONNECT model.test:443")
		server, err := net.Dial("tcp", "127.0.0.1:"+front.port)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(rw).Hijack()
		defer client.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, server)
		io.Copy(server, client)
	}))
	defer proxy.Close()
	w.setenv("HTTPS_PROXY="+proxy.URL, "SOLO_ENDPOINT=https://model.test/v1", "SOLO_DNS="+w.serveNames(true))
	wantEqual(t, w.ok("--ca-file", "ca.pem", "hi").stdout, "hello\n")
}

func TestDialReadsResolvConf(t *testing.T) {
	got := parseResolvConf("# nameserver 192.0.2.9\nsearch x\n  nameserver\t192.0.2.1 # first\r\nNameServer 2001:db8::1\nnameserver\nnameserver bad\nnameserver [::1]:5353")
	wantEqual(t, strings.Join(got, " "), "192.0.2.1:53 [2001:db8::1]:53 [::1]:5353")
}

func FuzzResolvConf(f *testing.F) {
	f.Add("nameserver 192.0.2.1\nnameserver [fe80::1%eth0]:53")
	f.Fuzz(func(t *testing.T, text string) {
		for _, server := range parseResolvConf(text) {
			if _, err := netip.ParseAddrPort(server); err != nil {
				t.Error(err)
			}
		}
	})
}

// scripts/roots.sh relies on this.
func TestRootsNeedNoSignatureOfTheirOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.check(err)
	issuer := &x509.Certificate{Subject: pkix.Name{CommonName: "root"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	issue := func(template *x509.Certificate) *x509.Certificate {
		der, err := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, key)
		w.check(err)
		cert, err := x509.ParseCertificate(der)
		w.check(err)
		return cert
	}
	root, leaf := issue(issuer), issue(&x509.Certificate{DNSNames: []string{"model.test"}, NotAfter: issuer.NotAfter})
	clear(root.Signature) // which is a part of Raw
	wantEqual(t, root.CheckSignatureFrom(root) == nil, false)
	pool := x509.NewCertPool()
	addCerts(pool, root.Raw)
	_, err = leaf.Verify(x509.VerifyOptions{Roots: pool, DNSName: "model.test"})
	w.check(err)
}

func TestRootsAreThoseOfTheNotice(t *testing.T) {
	t.Parallel()
	notice, err := os.ReadFile("assets/roots.txt")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(notice), "SHA-256:\n\n")
	var listed, held []string
	for line := range strings.Lines(list) {
		listed = append(listed, line[:64])
	}
	for _, cert := range builtInRoots() {
		held = append(held, fmt.Sprintf("%x", sha256.Sum256(cert.RawSubjectPublicKeyInfo)))
	}
	if len(held) < 100 || !slices.Equal(held, listed) {
		t.Errorf("%d roots are built in, and they are not the %d that the notice lists", len(held), len(listed))
	}
}
