//go:build ignore

// Demo makes the README's picture. It runs the real solo in tmux, against a
// scripted model, and draws what is on the screen:
//
//	go run scripts/demo.go > docs/demo.svg
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const columns, cellWidth, rowHeight, margin = 92, 8.4, 19, 18

// A reply is what the model says, and the command that it then runs.
type reply struct{ text, command string }

func script() []reply {
	return []reply{
		{"", "go test ./... | head -3"},
		{"`Mean` divides by the length of an empty slice.", `sed -i 's/^\tsum := 0$/\tif len(xs) == 0 {\n\t\treturn 0\n\t}\n&/' mean.go` + "\ngit diff -U0 | tail -4"},
		{"", "go test ./..."},
		{"**Fixed.** `Mean` now returns 0 for no values, and the tests pass.\n\n" +
			"| Input | Before | After |\n|---|---|--:|\n| `nil` | panic | 0 |\n| `{2, 4}` | 3 | 3 |\n", ""},
	}
}

func main() {
	screen, err := record()
	if err != nil {
		log.Fatal(err)
	}
	draw(strings.Split(strings.TrimRight(screen, "\n"), "\n"))
}

func record() (string, error) {
	root, err := os.MkdirTemp("", "solo-demo")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(root)
	solo, work := filepath.Join(root, "solo"), filepath.Join(root, "stats")
	os.Mkdir(work, 0o700)
	for name, text := range map[string]string{
		"go.mod":       "module stats\n\ngo 1.22\n",
		"mean.go":      "package stats\n\nfunc Mean(xs []int) int {\n\tsum := 0\n\tfor _, x := range xs {\n\t\tsum += x\n\t}\n\treturn sum / len(xs)\n}\n",
		"mean_test.go": "package stats\n\nimport \"testing\"\n\nfunc TestEmpty(t *testing.T) {\n\tif Mean(nil) != 0 || Mean([]int{2, 4}) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
	} {
		os.WriteFile(filepath.Join(work, name), []byte(text), 0o600)
	}
	server := httptest.NewServer(model(script()))
	defer server.Close()
	tmux := func(args ...string) []string {
		return append([]string{"tmux", "-u", "-f", os.DevNull, "-S", filepath.Join(root, "tmux")}, args...)
	}
	defer run(tmux("kill-server"))
	for _, step := range [][]string{
		{"go", "build", "-buildvcs=false", "-o", solo, "."},
		{"git", "-C", work, "init", "-q"},
		{"git", "-C", work, "add", "."},
		tmux("new", "-d", "-x", fmt.Sprint(columns), "-y", "60", "-c", work, "env", "NO_COLOR=", "SOLO_HOME="+root, solo,
			"--endpoint", server.URL+"/v1", "--model", "scripted", "--context", "128000"),
	} {
		if _, err := run(step); err != nil {
			return "", err
		}
	}
	var screen string
	for _, step := range [][]string{{"/help", "the tests fail; fix them", "Enter"}, {"tokens:", "now add a Median"}, {"Median"}} {
		for start := time.Now(); !strings.Contains(screen, step[0]) || !strings.Contains(screen, "/help"); time.Sleep(50 * time.Millisecond) {
			if screen, err = run(tmux("capture-pane", "-p", "-e")); err != nil || time.Since(start) > 5*time.Minute {
				return "", fmt.Errorf("no %q on the screen: %v\n%s", step[0], err, screen)
			}
		}
		run(tmux(append([]string{"send-keys"}, step[1:]...)...))
	}
	return screen, nil
}

func run(argv []string) (string, error) {
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%q: %v: %s", argv, err, out)
	}
	return string(out), err
}

func model(replies []reply) http.HandlerFunc {
	quote := func(s string) string {
		data, _ := json.Marshal(s)
		return string(data)
	}
	return func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPost || len(replies) == 0 {
			http.NotFound(w, req)
			return
		}
		r, calls := replies[0], ""
		if replies = replies[1:]; r.command != "" {
			calls = fmt.Sprintf(`{"id":"call%d","type":"function","function":{"name":"bash","arguments":%s}}`, len(replies), quote(`{"command":`+quote(r.command)+`}`))
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%s,"tool_calls":[%s]},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
			quote(r.text), calls, req.ContentLength/4, len(r.text+r.command)/4)
	}
}

// draw places every run of text by its column, so that any fixed-width font will do.
func draw(rows []string) {
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="14" role="img">
<title>solo fixes a failing test: a real run, with a scripted model</title>
<rect width="100%%" height="100%%" rx="8" fill="#16181d"/>
`, columns*cellWidth+2*margin, len(rows)*rowHeight+2*margin)
	palette := map[string]string{"31": "#f47067", "32": "#7ee787", "33": "#e3b341", "35": "#d2a8ff", "36": "#76d4ea"}
	var colour, effects string
	for y, row := range rows {
		x := 0
		for i, text := range strings.Split(row, "\x1b[") {
			if i > 0 {
				var codes string
				codes, text, _ = strings.Cut(text, "m")
				for code := range strings.SplitSeq(codes, ";") {
					switch code {
					case "0":
						colour, effects = "", ""
					case "1":
						effects += ` font-weight="bold"`
					case "2":
						effects += ` opacity=".6"`
					case "49":
					default:
						colour = palette[code]
					}
				}
			}
			if cells := len([]rune(text)); cells > 0 {
				fmt.Printf(`<text x="%.1f" y="%d" textLength="%.1f" fill="%s"%s xml:space="preserve">%s</text>`+"\n",
					margin+float64(x)*cellWidth, margin+14+y*rowHeight, float64(cells)*cellWidth, cmp.Or(colour, "#dfe3ea"), effects, html.EscapeString(text))
				x += cells
			}
		}
	}
	fmt.Println("</svg>")
}
