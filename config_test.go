package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestTarget(t *testing.T) {
	for _, test := range []struct{ config, env, args, want string }{
		{want: "kilo https://api.kilo.ai/api/openrouter chat kilo-auto/free"},
		{args: "--endpoint localhost:11434/v1/", want: "ollama http://localhost:11434/v1 chat "},
		{args: "--endpoint 192.168.1.5:8000/v1/chat/completions", want: " http://192.168.1.5:8000/v1 chat kilo-auto/free"},
		{args: "--endpoint API.Anthropic.com/v1/ -m c", want: "anthropic https://api.anthropic.com/v1 anthropic c"},
		{args: "--endpoint https://r.openai.azure.com/openai/v1", want: "azure https://r.openai.azure.com/openai/v1 responses "},
		{args: "--provider OpenAI --api chat", want: "openai https://api.openai.com/v1 chat "},
		{env: "SOLO_ENDPOINT=http://p/v1", args: "--provider openai", want: "openai http://p/v1 responses "},
		{config: `{"provider":"openai","endpoint":"http://p/v1","model":"g"}`, want: "openai http://p/v1 responses g"},
		{config: `{"provider":"openai","endpoint":"http://p/v1","model":"g"}`, env: "SOLO_ENDPOINT=http://p/v1/", want: "openai http://p/v1 responses g"},
		{config: `{"provider":"openai","api":"responses","model":"g"}`, args: "--endpoint http://p/v1", want: " http://p/v1 chat g"},
		{config: `{"endpoint":"http://p/v1","api":"gemini","model":"g"}`, args: "--provider groq", want: "groq https://api.groq.com/openai/v1 chat "},
		{config: `{"providers":{"ollama":{"endpoint":"box:11434/v1"}}}`, args: "--provider ollama", want: "ollama http://box:11434/v1 chat "},
		{env: `SOLO_CALLER={"depth":1,"provider":"openai","endpoint":"http://p/v1","api":"chat","model":"g"} SOLO_ENDPOINT=http://p/v1 SOLO_MODEL=g`, want: "openai http://p/v1 chat g"},
		{env: `SOLO_CALLER={"depth":1,"provider":"openai","endpoint":"http://p/v1","api":"responses","model":"g"} SOLO_ENDPOINT=http://q/v1 SOLO_MODEL=g`, want: " http://q/v1 chat g"},
		{env: `SOLO_CALLER={"depth":1,"endpoint":"http://p/v1","api":"responses","model":"g"} SOLO_ENDPOINT=http://p/v1 SOLO_MODEL=g`, args: "--provider groq", want: "groq https://api.groq.com/openai/v1 chat "},
	} {
		w := newWorld(t)
		w.env = w.env.without("SOLO_ENDPOINT", "SOLO_MODEL").with(strings.Fields(test.env)...)
		w.write("~/config.json", test.config)
		c := w.client(strings.Fields(test.args)...) // which sends nothing
		if got := strings.Join([]string{c.name, c.Endpoint, c.API, c.Model}, " "); got != test.want {
			t.Errorf("%+v gave %q", test, got)
		}
	}
}

func TestSetConfigKeysKeepsTheRest(t *testing.T) {
	for before, after := range map[string]string{
		"":                 "{\n  \"model\": \"new\"\n}\n",
		"// only a remark": "// only a remark\n{\n  \"model\": \"new\"\n}\n",
		"{\n  // why\n  \"Model\": \"old\", // which\n  \"api\": \"x\",\n  \"quiet\": true,\n}": "{\n  // why\n  \"Model\": \"new\", // which\n  \"quiet\": true,\n}",
		"{\n  \"quiet\": true,\n  \"api\": \"x\"\n}":                                            "{\n  \"model\": \"new\",\n  \"quiet\": true \n}",
		`{"api":"x",}`: "{\n  \"model\": \"new\"}",
	} {
		w := newWorld(t)
		w.write("c.json", before)
		w.check(setConfigKeys(w.path("c.json"), [][2]string{{"model", "new"}, {"api", ""}}))
		wantEqual(t, w.read("c.json"), after)
	}
}

func TestStoredSamplesOpen(t *testing.T) {
	w := newWorld(t)
	w.env = w.env.without("SOLO_ENDPOINT", "SOLO_MODEL")
	for _, name := range []string{"config", "auth"} {
		data, err := os.ReadFile("testdata/formats/" + name + "-1.json")
		w.check(err)
		w.write("~/"+name+".json", string(data))
	}
	c := w.client()
	key, err := c.keys.current(t.Context())
	w.check(err)
	wantEqual(t, c.maker()+" "+key.Key, "anthropic https://llm.example.com large sample-key-0001")
	wantEqual(t, *newDiscovery(c).info.cost(usage{Input: 3e6, Cached: 1e6, Output: 1e6}), 21.5)
	wantEqual(t, c.keys.auth.SignIns["https://api.openai.com"].Refresh, "sample-refresh-0001")
	wantEqual(t, len(c.cfg.notices), 0)
}

func TestStoredTrustOpens(t *testing.T) {
	needsPOSIX(t)
	w := newWorld(t)
	data, err := readText("testdata/formats/trust-1.txt")
	w.check(err)
	lines := strings.Split(string(data), "\n")[2:]
	w.write("~/"+lines[0], lines[1]+"\n")
	w.write("~/"+lines[2], "")
	wantEqual(t, w.proc().trusts("/sample/.solo/config.json", []byte("{}")), true)
	wantEqual(t, exists(w.proc().approvalPath("/sample", "/sample", "make test")), true)
}

func TestConfigLimit(t *testing.T) {
	w := newWorld(t)
	w.write("~/config.json", "{}"+strings.Repeat(" ", maxTextFile-2))
	w.ok("config")
	w.write("~/config.json", "{}"+strings.Repeat(" ", maxTextFile-1))
	wantContains(t, w.solo("config").String(), "exit 2", "over the limit of 1 MiB")
}

// Whatever the file holds: no panic, and setting or removing a key leaves it readable.
func FuzzConfig(f *testing.F) {
	f.Add("// c\n{\"model\": \"a//b\", /* x */ \"deny\": [\"\\\"\",], \"param\": {\"a\": 1},\n\"providers\": {\"p\": {\"endpoint\": \"h\"}},}")
	f.Add(`{"timeout": 1e99, "model": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseJSONFile("f", []byte(text))
		if err != nil {
			return
		}
		c := newConfig()
		for key, field := range file.root().fields() {
			for _, s := range c.settings() {
				if s.key() == key {
					c.loadField(s, field, fromUser)
				}
			}
		}
		c.target()
		for _, value := range []json.RawMessage{nil, []byte(`"v"`)} {
			if _, err := parseJSONFile("f", file.root().withField("model", value)); err != nil {
				t.Fatalf("%v in %q", err, file.root().withField("model", value))
			}
		}
	})
}
