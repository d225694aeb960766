//go:build ignore

// Eval gives solo the tasks of testdata/eval, each in a scratch folder, and
// reports passes, rounds, tokens and cost. "make eval" runs it; its arguments
// go to solo. A task is a shell file that defines task, setup and check, and
// nothing that solo is given leads back to that file.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	stepPatience = 2 * time.Minute // for a task's setup or check
	rowFormat    = "%-16s %-6s %6v %9v %9v %8v %9s %7s\n"
)

// An outcome is the last line of solo --json, and what the check made of the work.
type outcome struct {
	Type, Error, Hint string
	Usage             struct{ Requests, Input, Cached, Output int }
	Cost              *float64

	passed bool
	took   time.Duration
}

type evaluation struct {
	root  string // holds a copy of solo, and each task's folder and log
	solo  string
	flags []string
	env   []string
}

func main() {
	log.SetFlags(0)
	solo := flag.String("solo", "solo", "the binary's path")
	run := flag.String("run", "", "a regular expression that chooses tasks by name")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := evaluate(ctx, *solo, *run, flag.Args()); err != nil {
		log.Fatal("eval: ", err)
	}
}

func evaluate(ctx context.Context, solo, pattern string, flags []string) error {
	names, err := chooseTasks(pattern)
	if err != nil {
		return err
	}
	e, err := newEvaluation(solo, flags)
	if err != nil {
		return err
	}
	defer os.Remove(e.solo)
	fmt.Printf("Work and logs are kept in %s\n\n", e.root)
	fmt.Printf(rowFormat, "TASK", "RESULT", "ROUNDS", "INPUT", "CACHED", "OUTPUT", "COST", "TIME")
	total, passes := outcome{Cost: new(0.0)}, 0
	for _, name := range names {
		o, err := e.attempt(ctx, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if total.add(o); o.passed {
			passes++
		}
		o.print(name, map[bool]string{true: "pass", false: "FAIL"}[o.passed])
	}
	total.print("total", fmt.Sprintf("%d/%d", passes, len(names)))
	return nil
}

func chooseTasks(pattern string) (names []string, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	files, _ := filepath.Glob("testdata/eval/*.sh")
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), ".sh"); wanted.MatchString(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, fmt.Errorf("no task in testdata/eval matches %q", pattern)
	}
	return names, nil
}

func newEvaluation(solo string, flags []string) (*evaluation, error) {
	binary, err := os.ReadFile(solo)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp("", "solo-eval-")
	if err != nil {
		return nil, err
	}
	e := &evaluation{root: root, solo: filepath.Join(root, filepath.Base(solo)), flags: flags}
	e.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"PWD", "OLDPWD", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "BINARY", "SOLO_PROMPT", "SOLO_CHECK"}, name)
	})
	return e, os.WriteFile(e.solo, binary, 0o755)
}

// attempt runs one task. An error means that the model had no fair try at it.
func (e *evaluation) attempt(ctx context.Context, name string) (o outcome, err error) {
	script, err := os.ReadFile(filepath.Join("testdata/eval", name+".sh"))
	dir := filepath.Join(e.root, name)
	if err = cmp.Or(err, os.Mkdir(dir, 0o755)); err != nil {
		return o, err
	}
	if out, err := e.step(ctx, dir, script, "setup"); err != nil {
		return o, fmt.Errorf("its setup failed: %w\n%s", err, out)
	}
	task, _ := e.step(ctx, dir, script, "task")

	args := slices.Concat([]string{"--json", "--no-session", "--no-stdin", "--max-tools=40", "--max-time=10m"}, e.flags, []string{"--", string(task)})
	cmd := exec.CommandContext(ctx, e.solo, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, e.env, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it stops its commands
	start := time.Now()
	events, err := cmd.Output()
	o.took = time.Since(start)
	for line := range bytes.Lines(events) {
		if bytes.HasPrefix(line, []byte(`{"type":"result"`)) {
			err = json.Unmarshal(line, &o)
		}
	}
	err = cmp.Or(context.Cause(ctx), err, os.WriteFile(dir+".jsonl", events, 0o600))
	if err == nil && o.Usage.Requests == 0 {
		err = errors.New(strings.TrimSpace("the model never answered: " + o.Error + "\n" + o.Hint))
	}
	if err == nil && strings.HasPrefix(o.Error, "--max-cost is set") { // so the task was stopped at its first reply
		err = errors.New(o.Error + "\n" + o.Hint)
	}
	if err != nil {
		return o, err
	}
	verdict, failure := e.step(ctx, dir, script, "set -x; check")
	if o.passed = failure == nil; o.passed {
		return o, nil
	}
	o.Error = strings.TrimSuffix("the check stopped at: "+lastTraced(verdict)+"; "+o.Error, "; ")
	return o, cmp.Or(context.Cause(ctx), os.WriteFile(dir+".check", verdict, 0o600))
}

// lastTraced returns the command that ended a shell's trace, with what it said, on one line.
func lastTraced(trace []byte) string {
	commands := slices.DeleteFunc(strings.Split("\n"+string(trace), "\n+"), func(command string) bool {
		return strings.HasPrefix(strings.TrimLeft(command, "+"), " return ")
	})
	return strings.Join(strings.Fields(strings.TrimLeft(commands[len(commands)-1], "+")), " ")
}

// step calls one of a task's functions, and stops at its first failing command.
func (e *evaluation) step(ctx context.Context, dir string, script []byte, call string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", string(script)+"\n"+call)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, e.env, time.Second
	return cmd.CombinedOutput()
}

func (o *outcome) add(more outcome) {
	o.Usage.Requests += more.Usage.Requests
	o.Usage.Input += more.Usage.Input
	o.Usage.Cached += more.Usage.Cached
	o.Usage.Output += more.Usage.Output
	o.took += more.took
	if o.Cost != nil && more.Cost != nil {
		*o.Cost += *more.Cost
	} else {
		o.Cost = nil
	}
}

func (o *outcome) print(name, result string) {
	cost := "unknown"
	if o.Cost != nil {
		cost = fmt.Sprintf("$%.4f", *o.Cost)
	}
	fmt.Printf(rowFormat, name, result, o.Usage.Requests, o.Usage.Input, o.Usage.Cached, o.Usage.Output, cost, o.took.Round(time.Second))
	if o.Error != "" {
		fmt.Printf("    %.300q\n", o.Error)
	}
}
