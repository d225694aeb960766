package main

import (
	"strings"
	"testing"
)

func doctorVerdicts(r ran) string {
	var verdicts []string
	for line := range strings.Lines(r.stdout) {
		words := strings.Fields(line)
		verdicts = append(verdicts, words[1]+":"+words[0])
	}
	return strings.Join(verdicts, " ")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	const secret = "sk-very-secret-0123456789"
	for _, c := range []struct {
		name     string
		reply    []answer
		prepare  func(w *world, port string)
		verdicts string
		fix      string
	}{
		{"well", []answer{{text: "ok", hang: true}}, func(*world, string) {},
			"config:ok shell:ok scratch:ok lookup:ok tls:ok key:ok model:ok git:", "from SOLO_API_KEY"},
		{"by name", []answer{says("ok")}, func(w *world, port string) {
			w.setenv("SOLO_ENDPOINT=https://model.test:"+port+"/v1", "SOLO_DNS="+w.serveNames(false))
		}, "lookup:ok tls:ok key:ok", "model.test is 127.0.0.1"},
		{"offline", nil, func(w *world, _ string) { w.setenv("SOLO_OFFLINE=1") },
			"lookup:skip tls:skip key:skip model:skip", "--offline"},
		{"broken config", nil, func(w *world, _ string) { w.write("~/config.json", `{"api_key": `+secret+`}`) },
			"config:FAIL shell:ok scratch:ok lookup:skip", "config.json:1:"},
		{"misspelt key", []answer{says("ok")}, func(w *world, _ string) { w.write("~/config.json", `{"modle": "x"}`) },
			"config:warn", `did you mean "model"`},
		{"bad pattern", []answer{says("ok")}, func(w *world, _ string) { w.setenv("SOLO_DENY=(") },
			"config:FAIL shell:ok scratch:ok lookup:ok", "--deny"},
		{"bad sandbox", []answer{says("ok")}, func(w *world, _ string) { w.setenv("SOLO_SANDBOX=1", "SOLO_ALLOW_WRITE=gone") },
			"config:FAIL", "--allow-write"},
		{"bad hook", []answer{says("ok")}, func(w *world, _ string) { w.write("~/config.json", `{"hooks": {"before_command": 3}}`) },
			"config:FAIL", "a hook is a command"},
		{"misspelt hook", []answer{says("ok")}, func(w *world, _ string) { w.write("~/config.json", `{"hooks": {"before": "true"}}`) },
			"config:warn", "unknown hook"},
		{"no shell", []answer{says("ok")}, func(w *world, _ string) { w.setenv("SOLO_SHELL=no-such-shell") },
			"shell:FAIL scratch:ok", "--shell auto"},
		{"no scratch", []answer{says("ok")}, func(w *world, _ string) { w.setenv("SOLO_TMPDIR=ca.pem/x") },
			"scratch:warn", "--tmpdir"},
		{"no such host", nil, func(w *world, _ string) {
			w.setenv("SOLO_ENDPOINT=https://other.test/v1", "SOLO_DNS="+w.serveNames(false))
		},
			"lookup:FAIL tls:skip key:skip", "--dns"},
		{"no server", nil, func(w *world, _ string) { w.setenv("SOLO_ENDPOINT=http://localhost:1/v1?key=x" + secret[1:]) },
			"lookup:ok tls:FAIL key:skip", "is running"},
		{"bad endpoint", nil, func(w *world, _ string) {
			w.setenv("SOLO_ENDPOINT=htps://me:y" + secret[1:] + "@model.test/v1?key=x" + secret[1:])
		},
			"config:FAIL", "not an HTTP address"},
		{"unknown CA", nil, func(w *world, _ string) { w.setenv("SOLO_CA_FILE=") },
			"lookup:ok tls:FAIL key:skip", "--ca-file"},
		{"bad key", []answer{fails(401, "bad key "+secret)}, func(*world, string) {},
			"tls:ok key:FAIL model:skip", "the key came from SOLO_API_KEY"},
		{"bad key command", nil, func(w *world, port string) {
			w.setenv("SOLO_API_KEY=")
			w.write("~/config.json", `{"providers": {"x": {"endpoint": "https://localhost:`+port+`/v1", "key_command": "exit 1 `+secret+`"}}}`)
		}, "key:FAIL model:skip", "must print the key"},
		{"bad model", []answer{fails(404, "model not found")}, func(*world, string) {},
			"key:skip model:FAIL", "solo models"},
		{"no git", []answer{says("ok")}, func(w *world, _ string) { w.setenv("PATH=" + w.env.get("SystemRoot") + "/System32") },
			"git:warn", "install it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			front := w.serve(c.reply...).secure(nil)
			w.write("ca.pem", front.pem)
			w.setenv("SOLO_CA_FILE=ca.pem", "SOLO_API_KEY="+secret)
			c.prepare(w, front.port)
			r := w.solo("doctor")
			wantEqual(t, strings.Count(r.stdout, "\n"), 8)
			wantContains(t, doctorVerdicts(r), c.verdicts)
			wantRun(t, r, strings.Count(c.verdicts, "FAIL"), c.fix)
			if strings.Contains(r.stdout+r.stderr, secret[8:]) || exists(w.path(sessionName)) {
				t.Errorf("it shows the key, or started a session: %v", r)
			}
		})
	}
}
