// The evaluation, run against a scripted model that does nothing, nearly does
// the task, or does it: only the last may pass.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var evalProgram = sync.OnceValue(func() string { return buildProgram("eval", "scripts/eval.go") })

func (w *world) evaluate(args ...string) ran {
	w.t.Helper()
	needsPOSIX(w.t)
	needsPrograms(w.t, "go")
	cmd := exec.Command(evalProgram(), append([]string{"-solo", soloBinary()}, args...)...)
	cmd.Env = w.env.with("GOCACHE="+w.outputOf("go", "env", "GOCACHE"), "CGO_ENABLED=0", "GOFLAGS=-trimpath")
	return w.start(cmd)()
}

// Every task takes a while, as some compile Go; SOLO_TEST_EVAL=all asks for them.
func TestEvalChecks(t *testing.T) {
	t.Parallel()
	files := []string{"testdata/eval/crlf.sh"}
	if os.Getenv("SOLO_TEST_EVAL") == "all" {
		files, _ = filepath.Glob("testdata/eval/*.sh")
		wantEqual(t, len(files) >= 12, true)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".sh")
		for work, want := range map[string]string{"true": "0/1", "near_miss": "0/1", "solution": "1/1"} {
			t.Run(name+"/"+work, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				script, err := os.ReadFile(file)
				w.check(err)
				e := w.serve(calls(string(script)+work+" && echo worked"), says("done"))
				r := w.evaluate("-run", "^"+name+"$")
				wantEqual(t, r.status, 0)
				wantContains(t, r.stdout, " "+want+" ")
				wantContains(t, e.request(2).results()[0], "worked")
			})
		}
	}
}

func TestEvalReport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	look := calls(`ls -AR ..; env; ls -l "$(command -v solo)"`)
	look.input, look.cost = 1000, 0.25
	e := w.serve(look, answer{text: "done", input: 200, cost: 0.5}, answer{text: "done", input: 30, cost: 1})
	checkout, _ := os.Getwd()
	w.setenv("PWD="+checkout, "OLDPWD="+checkout)
	r := w.evaluate("-run", "crlf|csv", "--", "--model", "chosen")
	wantContains(t, strings.Join(strings.Fields(r.stdout), " "), "crlf FAIL 2 1200 0 13 $0.7500", "csv FAIL 1 30 0 2 $1.0000", "total 0/2 3 1230 0 15 $1.7500")
	wantContains(t, r.stdout, "the check stopped at: ", "settings.ini differ")
	wantContains(t, string(e.request(1).body), `"chosen"`)
	if seen := string(e.request(2).body); containsAny(seen, "crlf.sh", "check()", checkout+"/", "="+checkout) {
		t.Errorf("the model can find the check:\n%s", seen)
	}
}

func TestEvalGivesNoScoreWithoutAModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve(fails(401, "no such key"))
	r := w.evaluate()
	wantEqual(t, r.status, 1)
	wantContains(t, r.stderr, "the model never answered", "no such key")
	wantEqual(t, strings.Contains(r.stdout, "total"), false)
	wantContains(t, w.evaluate("-run", "nothing").stderr, "no task")
	w.serve(calls("true"))
	r = w.evaluate("--", "--max-cost", "1")
	wantContains(t, r.String(), "exit 1", "price is not known")
	wantEqual(t, strings.Contains(r.stdout, "total"), false)
}
