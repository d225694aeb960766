// The dashboard serves the ledger to browsers and to Prometheus. It only ever
// reads: a dead worker is shown, not recovered.

package main

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"
)

var (
	//go:embed assets/dashboard.html
	dashboardHTML string
	//go:embed assets/dashboard.css
	dashboardCSS string
	//go:embed assets/dashboard.js
	dashboardJS string
)

type dashboard struct {
	ledger *ledger
	key    string
	local  bool // it listens on loopback

	mu       sync.Mutex
	survey   ledgerSurvey
	surveyed time.Time
}

func (c *ledgerCall) dashboard() (ledgerResult, error) {
	host, port, err := net.SplitHostPort(cmp.Or(strings.TrimSpace(c.text("addr")), ":8081"))
	if err != nil {
		return nil, ledgerInvalid("--addr: %v", err).advise("write it as :8081 or HOST:8081")
	}
	if host == "" || host == "0.0.0.0" {
		host = "127.0.0.1"
	}
	d, err := newDashboard(c.p)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, ledgerInvalid("%v", err).advise("choose another address with --addr")
	}
	url := "http://" + listener.Addr().String() + "/"
	if d.local = listener.Addr().(*net.TCPAddr).IP.IsLoopback(); !d.local {
		url += "?api_key=" + d.key
	}
	ctx, stop := untilStopped()
	defer stop()
	c.p.warn("dashboard at %s api_key: %s", url, d.key)
	serveHTTP(ctx, listener, d)
	return nil, nil
}

func newDashboard(p *proc) (*dashboard, error) {
	l, err := openLedger(p, true)
	if err != nil {
		return nil, err
	}
	d := &dashboard{ledger: l}
	return d, l.transact(func(tx *ledgerTx) error {
		d.key = tx.meta().Key
		return nil
	})
}

func (d *dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer") // the address may hold the key
	task, isTask := strings.CutPrefix(r.URL.Path, "/api/tasks/")
	switch path := r.URL.Path; {
	case d.local && !isLocalHostHeader(r.Host): // another site's name, pointed at this machine
		http.Error(w, "this dashboard answers only to localhost", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the dashboard is read-only", http.StatusMethodNotAllowed)
	case path == "/":
		serveDashboardPage(w)
	case path != "/api/dashboard" && path != "/metrics" && !isTask:
		http.NotFound(w, r)
	case !d.local && !d.admits(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the key that solo dashboard printed, as a bearer token or as ?api_key=", http.StatusUnauthorized)
	case path == "/metrics":
		d.serveMetrics(w)
	case isTask:
		history, err := d.history(task)
		serveDashboardJSON(w, history, err)
	default:
		board, err := d.board()
		serveDashboardJSON(w, board, err)
	}
}

func isLocalHostHeader(header string) bool {
	host, _, err := net.SplitHostPort(header)
	if err != nil {
		host = strings.Trim(header, "[]")
	}
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || addr.IsUnspecified() || strings.EqualFold(host, "localhost")
}

func (d *dashboard) admits(r *http.Request) bool {
	right := func(key string) bool { return subtle.ConstantTimeCompare([]byte(key), []byte(d.key)) == 1 }
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && right(strings.TrimSpace(token)) || right(r.URL.Query().Get("api_key"))
}

// serveDashboardPage sends no ledger text: the script fetches that, and adds it only as text nodes.
func serveDashboardPage(w http.ResponseWriter) {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'; "+
		"style-src "+hash(dashboardCSS)+"; script-src "+hash(dashboardJS))
	page := strings.Replace(dashboardHTML, "<style></style>", "<style>"+dashboardCSS+"</style>", 1)
	io.WriteString(w, strings.Replace(page, "<script></script>", "<script>"+dashboardJS+"</script>", 1))
}

func serveDashboardJSON(w http.ResponseWriter, result any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(dashboardStatus(err))
		fmt.Fprintf(w, "%s\n", ledgerFailureJSON(asLedgerError(err, "")))
		return
	}
	fmt.Fprintf(w, "%s\n", ledgerEnvelope(toJSON(result)))
}

func dashboardStatus(err error) int {
	switch ledgerCode(err) {
	case "TASK_NOT_FOUND":
		return http.StatusNotFound
	case "SQLITE_BUSY":
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
