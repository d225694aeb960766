package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// serveDashboard starts the real one, and returns the address and key that it prints.
func (w *world) serveDashboard(addr string) (url, key string) {
	cmd := w.command("dashboard", "--addr", addr)
	stderr, err := cmd.StderrPipe()
	w.check(cmp.Or(err, cmd.Start()))
	w.t.Cleanup(func() { cmd.Wait() })
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	found := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/ api_key: ([0-9a-f]{64})\n`).FindStringSubmatch(line)
	if found == nil {
		w.t.Fatalf("the dashboard said %q", line)
	}
	return found[1], found[2]
}

func (w *world) fetchDashboard(url string) string {
	response, err := http.Get(url)
	w.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	w.check(err)
	wantEqual(w.t, response.StatusCode, http.StatusOK)
	return string(body)
}

const dashboardMarkup = `<script>document.title="ran"</script><img src=x onerror=alert(1)>`

// newDashboardWorld has markup in every field, a handoff, and a worker that has died.
func newDashboardWorld(t *testing.T) *world {
	w := newGitLedgerWorld(t)
	w.ask("", "task", "create", "--title", dashboardMarkup, "--description", dashboardMarkup, "--labels", "<b>")
	w.ask("", "task", "create", "--title", "Waits", "--deps", "T-1")
	w.ask("", "task", "create", "--title", "Orphaned")
	w.ask("", "session", "start", "T-1", "--worker", "<u>ann")
	w.ask("", "handoff", "create", "T-1", "--summary", dashboardMarkup, "--to", "<u>bob")
	w.ask("", "session", "start", "T-3", "--worker", "cy", "--pid", "4194304")
	return w
}

func TestDashboardReadsAndNeverWrites(t *testing.T) {
	t.Parallel()
	w := newDashboardWorld(t)
	before := w.read(testJournal)
	url, key := w.serveDashboard(":0")
	_, again := w.serveDashboard("0.0.0.0:0")
	wantEqual(t, again, key)

	var board any
	w.check(json.Unmarshal([]byte(w.fetchDashboard(url+"/api/dashboard?api_key=wrong")), &board))
	wantEqual(t, ledgerMisshapen(ledgerShapes(t), board, "dashboard")+ledgerMisshapen(ledgerShapes(t), ledgerValue(board, ".data"), "dashboard"), "")
	wantEqual(t, string(toJSON(ledgerValue(board, ".board.*.lapse"))), `[null,null,"crash_detected"]`)
	wantContains(t, w.fetchDashboard(url+"/api/tasks/T-1"), `"dependents":[{"task_id":"T-2"`, `"event_type":"handoff.created"`)

	metrics := w.fetchDashboard(url + "/metrics")
	wantContains(t, metrics, "\nsolo_tasks_total 3\n", "\nsolo_tasks_by_status{status=\"failed\"} 0\n", "\nsolo_zombie_sessions 1\n", "\nsolo_active_sessions 1\n",
		"\nsolo_active_reservations 0\n", "\nsolo_pending_handoffs 1\n", "\nsolo_worktrees_active 2\n")
	wantEqual(t, strings.Count(metrics, " gauge\n"), 9)
	wantEqual(t, w.read(testJournal), before)

	grafana, err := os.ReadFile("docs/grafana.json")
	w.check(err)
	wantEqual(t, json.Valid(grafana), true)
	for _, name := range regexp.MustCompile(`solo_\w+`).FindAllString(string(grafana), -1) {
		wantContains(t, metrics, "# TYPE "+name+" gauge")
	}
}

func TestDashboardAccess(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	d, err := newDashboard(w.proc())
	w.check(err)
	for _, c := range []struct {
		local             bool
		method, url, auth string
		status            int
	}{
		{true, "GET", "http://localhost:8081/", "", 200},
		{true, "HEAD", "http://[::1]:8081/metrics", "Bearer wrong", 200},
		{true, "GET", "http://rebound.example/api/dashboard", "", 403},
		{true, "GET", "http://localhost.example/", "", 403},
		{true, "POST", "http://127.0.0.1/api/dashboard", "", 405},
		{true, "GET", "http://127.0.0.1/nowhere", "", 404},
		{true, "GET", "http://127.0.0.1/api/tasks/T-1", "", 404},
		{false, "GET", "http://box.example/", "", 200},
		{false, "GET", "http://box.example/metrics", "", 401},
		{false, "GET", "http://localhost/api/tasks/T-1", "", 401},
		{false, "GET", "http://box.example/api/dashboard?api_key=", "Bearer wrong", 401},
		{false, "GET", "http://box.example/api/dashboard?api_key=" + d.key, "", 200},
		{false, "GET", "http://box.example/metrics", "bearer " + d.key, 200},
	} {
		request, response := httptest.NewRequest(c.method, c.url, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", c.auth)
		d.local = c.local
		if d.ServeHTTP(response, request); response.Code != c.status || strings.Contains(response.Body.String(), d.key) {
			t.Errorf("%+v gave %d: %s", c, response.Code, clip(response.Body.String(), 200))
		}
	}
}

// needsDashboardTool skips unless .ci/ledger.sh has asked for the tests that need other programs.
func needsDashboardTool(t *testing.T, name string) {
	if os.Getenv("SOLO_TEST_DASHBOARD") == "" {
		t.Skip("needs " + name + "; set SOLO_TEST_DASHBOARD=1")
	}
}

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	needsDashboardTool(t, "chromium")
	w := newDashboardWorld(t)
	d, err := newDashboard(w.proc())
	w.check(err)
	server := httptest.NewServer(d) // not local, so the page must pass its key on
	defer server.Close()
	cmd := exec.Command("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server", "--user-data-dir="+w.tmp,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--virtual-time-budget=3000", "--dump-dom", server.URL+"/?api_key="+d.key+"#T-1")
	page := w.start(cmd)().stdout
	body := page[strings.Index(page, "<body>")+1 : max(strings.LastIndex(page, "<script>"), 0)]
	escaped := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(dashboardMarkup)
	wantContains(t, page, "<title>work · solo</title>", "<div>"+escaped+"</div>", "<h2>"+escaped+"</h2>", "for &lt;u&gt;bob", "waits for T-1", "cy has died", `open=""`)
	if containsAny(body, "<script", "<img", "<u>") {
		t.Errorf("ledger text became markup:\n%s", body)
	}
}

func TestDashboardMetricsPassPromtool(t *testing.T) {
	t.Parallel()
	needsDashboardTool(t, "promtool")
	w := newDashboardWorld(t)
	url, _ := w.serveDashboard(":0")
	cmd := exec.Command("promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(w.fetchDashboard(url + "/metrics"))
	r := w.start(cmd)()
	// Scripts rely on that name.
	wantEqual(t, strings.TrimSpace(r.stdout+r.stderr), `solo_tasks_total non-counter metrics should not have "_total" suffix`)
}
