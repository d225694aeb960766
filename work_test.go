package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

func newWorkWorld(t *testing.T, tasks int) *world {
	t.Parallel()
	needsPOSIX(t)
	w := newGitLedgerWorld(t)
	w.addTasks(tasks)
	return w
}

// workTaskOf says which task a request is about.
func workTaskOf(r *seenRequest) string {
	return regexp.MustCompile(`T-\d+`).FindString(r.messages[1].Content)
}

// serveWorker is a model that answers each thing it is told with one command, and then says that it is done.
func (w *world) serveWorker(command func(task, told string) string) *endpoint {
	return w.serveWith(func(r *seenRequest) answer {
		a := says("Did " + workTaskOf(r) + ".")
		if r.last().Role == roleUser {
			a = calls(command(workTaskOf(r), r.last().Content))
		}
		a.cost = 0.01
		return a
	})
}

func TestWorkLandsTwelveTasks(t *testing.T) {
	w := newWorkWorld(t, 12)
	deps := map[string]string{"T-5": "T-1,T-2", "T-6": "T-3", "T-7": "T-5", "T-9": "T-7,T-8", "T-11": "T-4", "T-12": "T-9,T-10,T-11"}
	for id, list := range deps {
		w.ask("", "task", "update", id, "--deps", list)
	}
	var conflicts atomic.Int32
	e := w.serveWorker(func(task, told string) string {
		switch {
		case strings.Contains(told, "with conflicts in: README"):
			conflicts.Add(1)
			return "grep ^T- README | sort > both && mv both README"
		case task == "T-1" || task == "T-2": // each waits until the other has changed the same line
			return fmt.Sprintf("echo %s > README; touch %[1]s; until test -f ../T-1/T-1 -a -f ../T-2/T-2; do sleep 0.02; done", task)
		case task == "T-6" && !strings.Contains(told, "crash_detected"):
			return "echo half > half; kill -9 $PPID"
		case task == "T-6":
			return "mv half T-6"
		case deps[task] != "":
			return "ls " + strings.ReplaceAll(deps[task], ",", " ") + " && touch " + task
		}
		return "echo '{}' > " + sessionName + "; touch " + task
	})
	r := w.ok("work", "-j", "4", "--land", "--check", "test -f README")
	wantEqual(t, conflicts.Load(), 1)
	wantEqual(t, strings.Join(strings.Fields(w.git("ls-tree", "-r", "--name-only", "main")), " "), "README T-1 T-10 T-11 T-12 T-2 T-3 T-4 T-5 T-6 T-7 T-8 T-9")
	wantEqual(t, w.read("README")+w.read("T-6"), "T-1\nT-2\nhalf\n")
	wantEqual(t, w.git("status", "--porcelain"), "")
	wantEqual(t, w.ask(".tasks.completed", "health"), "12")
	wantEqual(t, w.ask(".sessions.*.result", "session", "list", "--task", "T-6"), `["completed","interrupted"]`)
	wantContains(t, r.stderr, "T-6 died", "T-12 landed", "conflicts with main in README")
	wantContains(t, r.stdout, "12 of 12 tasks done", dollars(0.01*float64(len(e.requests()))))
}

func TestWorkCommitsOneTask(t *testing.T) {
	w := newWorkWorld(t, 2)
	w.ask("", "task", "update", "T-2", "--description", "Read @README", "--acceptance-criteria", "It works")
	e := w.serveWorker(func(string, string) string { return "touch made; solo session end T-2 --result failed" })
	r := w.ok("work", "T-2", "--json")
	wantContains(t, e.request(1).task(), "Task T-2: task number 2", "Read @README\n", "Acceptance criteria:\nIt works")
	wantContains(t, e.request(2).last().Content, "TASK_LOCKED")
	wantEqual(t, w.git("show", "--name-only", "--format=%B", "solo/m/T-2"), "T-2: task number 2\n\nDid T-2.\n\n\nmade")
	wantEqual(t, w.ask(".sessions.*.notes", "session", "list", "--status", "completed"), `["Did T-2."]`)
	wantEqual(t, w.git("ls-tree", "--name-only", "main"), "README")
	lines := strings.Split(strings.TrimSpace(r.stdout), "\n")
	var end workLine
	w.check(json.Unmarshal([]byte(lines[len(lines)-2]), &end))
	wantEqual(t, end.Outcome.Result, workCompleted)
	wantContains(t, w.read(end.Outcome.Session), "Did T-2.")
	wantContains(t, lines[0]+lines[len(lines)-1], `{"type":"task_start"`, `{"type":"result","ok":true`)

	wantContains(t, w.solo("work", "T-2").String(), "exit 1", "T-2 is completed")
	wantContains(t, w.solo("work", "harder").String(), "exit 2", "to send this as a task")
	wantContains(t, w.solo("work", "-j", "0").String(), "exit 2", "from 1 to 64")
}

func TestWorkHandsOffAndMovesOn(t *testing.T) {
	for flag, cause := range map[string]string{"--max-tools=1": "reached --max-tools", "--check=echo it broke; false": "the check failed"} {
		t.Run(cause, func(t *testing.T) {
			w := newWorkWorld(t, 3)
			w.ask("", "task", "update", "T-3", "--deps", "T-1")
			e := w.serveWorker(func(task, _ string) string { return "echo more >> " + task })
			wantContains(t, w.solo("work", flag, "--max-checks=1").String(), "exit 1", "not done: T-1, T-2", "0 of 2 tasks done")
			wantEqual(t, w.ask(".tasks.*.id", "task", "list", "--available"), `["T-1","T-2"]`)
			wantContains(t, w.ask(".handoff", "handoff", "show", "H-001"), cause, "$ echo more >> T-1", "(unfinished)", `"to_worker":null`)

			first := len(e.requests()) + 1
			wantContains(t, w.ok("work").stdout, "3 of 3 tasks done")
			wantContains(t, e.request(first).task(), "Handoff from solo", cause)
			wantEqual(t, strings.Contains(e.request(first).task(), "\nit broke\n"), cause == "the check failed")
			wantEqual(t, w.git("show", "solo/m/T-3:T-1"), "more\nmore")
		})
	}
}

func TestWorkHandsOffWhenStopped(t *testing.T) {
	for name, c := range map[string]struct {
		jobs   int
		signal os.Signal
	}{"one interrupted": {1, os.Interrupt}, "two interrupted": {2, os.Interrupt}, "the crew killed": {2, os.Kill}} {
		t.Run(name, func(t *testing.T) {
			w := newWorkWorld(t, 3)
			w.serveWorker(func(string, string) string { return "touch begun; sleep 600" })
			cmd := w.command("work", "-j", fmt.Sprint(c.jobs))
			wait := w.start(cmd)
			for id := range taskID(c.jobs) {
				eventually(t, "the work has begun", func() bool { return exists(w.path(treePath(id+1) + "/begun")) })
			}
			w.check(cmd.Process.Signal(c.signal))
			if r := wait(); c.signal == os.Interrupt {
				wantEqual(t, r.status, 130)
			}
			eventually(t, "the tasks are released", func() bool { return w.ask(".sessions", "session", "list", "--active") == "[]" })
			wantEqual(t, w.ask(".pending_handoffs", "health"), fmt.Sprint(c.jobs))
			wantContains(t, w.git("show", "--name-only", "solo/m/T-1"), "begun")
		})
	}
}

func TestWorkStopsWhenNoModelAnswers(t *testing.T) {
	w := newWorkWorld(t, 3)
	w.serve(fails(401, "bad key"))
	wantContains(t, w.solo("work").String(), "exit 1", "bad key")
	wantEqual(t, w.ask(".sessions.*.result", "session", "list"), `["interrupted"]`)
}

func TestWorkReportsADamagedLedger(t *testing.T) {
	w := newWorkWorld(t, 1)
	w.serve()
	w.write(".git/solo/journal", w.read(".git/solo/journal")+"damage\n")
	r := w.solo("work")
	wantContains(t, r.String(), "exit 1", "is damaged", "restore the file")
	wantEqual(t, r.stdout, "")
}

func TestWorkRenewsAndLetsGo(t *testing.T) {
	w := newWorkWorld(t, 1)
	w.serveWorker(func(string, string) string { return "touch begun; sleep 600" })
	wait := w.start(w.command("work", "--ttl", "6"))
	eventually(t, "the reservation is renewed", func() bool {
		return exists(w.path(treePath(1)+"/begun")) && strings.Contains(w.ask("", "audit", "list"), "reservation.renewed")
	})
	w.ask("", "task", "recover", "T-1")
	w.ask("", "session", "start", "T-1", "--worker", "other")
	wantContains(t, wait().String(), "exit 1", "taken away")
	wantEqual(t, w.ask(".uncommitted_files", "worktree", "inspect", "T-1"), `["begun"]`)
	wantEqual(t, w.ask(".active_reservation.worker", "task", "show", "T-1"), `"other"`)
}

func TestWorkWaitsForWhatCanBecomeAvailable(t *testing.T) {
	w := newWorkWorld(t, 2)
	w.serveWorker(func(string, string) string { return "true" })
	w.ask("", "task", "update", "T-2", "--deps", "T-1")
	w.ask("", "session", "start", "T-1", "--worker", "other")
	log, err := os.Create(w.path("~/log"))
	w.check(err)
	defer log.Close()
	logged := func(text string) {
		eventually(t, "it says "+text, func() bool { return strings.Contains(w.read("~/log"), text) })
	}
	cmd := w.command("work")
	cmd.Stderr = log
	w.check(cmd.Start())
	logged("waiting for other workers to finish T-1")
	w.ask("", "session", "end", "T-1", "--result", "completed")
	w.check(cmd.Wait())
	logged("T-2 completed")

	for _, jobs := range []int{1, 2} {
		w.check(log.Truncate(0))
		cmd = w.command("work", "--wait", "-j", fmt.Sprint(jobs))
		cmd.Stderr = log
		w.check(cmd.Start())
		logged("waiting for new tasks")
		w.addTasks(1)
		logged(fmt.Sprintf("T-%d completed", 2+jobs))
		w.check(cmd.Process.Signal(os.Interrupt))
		cmd.Wait()
		wantEqual(t, cmd.ProcessState.ExitCode(), 130)
	}
}

// Whatever stands between the agent's answer and the base goes back to the agent.
func TestWorkGivesObstaclesBack(t *testing.T) {
	for obstacle, c := range map[string]struct{ first, fix string }{
		"left its branch":        {"git checkout -qb side; touch made", "git checkout -q solo/m/T-1"},
		"no scratch files":       {"touch made scratch", "rm scratch"},
		"Landing failed":         {"touch made; cd ../../..; touch needs-more; git add needs-more; git commit -qm moved", "touch more"},
		"markers are left in RE": {"touch made; echo a > README; cd ../../..; echo b > README; git commit -qam moved", "echo ab > README"},
		"left in README":         {"touch made; echo a > README; cd ../../..; head -c 34000000 /dev/zero | tr '\\0' b > README; git commit -qam 'over 32 MiB'", "echo ab > README"},
	} {
		t.Run(obstacle, func(t *testing.T) {
			w := newWorkWorld(t, 1)
			w.write(".git/hooks/pre-commit", "#!/bin/sh\ntest ! -f scratch || { echo no scratch files; exit 1; }\n")
			w.check(os.Chmod(w.path(".git/hooks/pre-commit"), 0o755))
			e := w.serveWorker(func(_, told string) string {
				if strings.HasPrefix(told, "Task T-1") {
					return c.first
				} else if strings.Contains(told, obstacle) {
					return c.fix
				}
				return "true"
			})
			w.ok("work", "--land", "--check", "test ! -f needs-more -o -f more")
			wantContains(t, e.request(-1).task(), obstacle)
			wantEqual(t, w.read("made"), "")
		})
	}
}

func TestWorkNeverLandsOverUncommittedChanges(t *testing.T) {
	w := newWorkWorld(t, 1)
	w.write("README", "mine")
	w.serveWorker(func(string, string) string { return "echo theirs > README" })
	wantContains(t, w.solo("work", "--land").String(), "exit 1", "not landed", "lacks the main checkout's uncommitted changes", `run "solo land T-1"`)
	wantEqual(t, w.read("README"), "mine")
	wantEqual(t, w.ask(".status", "task", "show", "T-1"), `"completed"`)
}

func TestWorkDoesNotWaitForAPlaceThatCannotCome(t *testing.T) {
	w := newWorkWorld(t, 1)
	w.serve()
	w.write(".solo/config.json", `{"max_worktrees": 0}`)
	wantContains(t, w.solo("work").String(), "exit 2", "max_worktrees is 0")
}

func TestWorkGoesPastATaskThatTheServerRefuses(t *testing.T) {
	w := newWorkWorld(t, 2)
	w.serve(fails(403, "flagged by the usage policy"), says("done"))
	wantContains(t, w.solo("work").String(), "exit 1", "usage policy", "1 of 2 tasks done")
	wantEqual(t, w.ask(".sessions.*.result", "session", "list"), `["completed","handoff"]`)
}

func TestWorkStopsWhenEveryTaskIsRefused(t *testing.T) {
	w := newWorkWorld(t, 5)
	refusal := fails(400, "your location is not supported")
	w.serve(refusal, refusal, refusal)
	wantContains(t, w.solo("work", "-q").String(), "exit 1", "none of 3 tasks in a row", "your location is not supported")
	wantEqual(t, w.ask(".sessions.*.result", "session", "list"), `["handoff","handoff","handoff"]`)
}

func TestWorkKeepsAHandoffWhenNoModelAnswers(t *testing.T) {
	w := newWorkWorld(t, 1)
	e := w.serve(says("the parser is half done"), fails(403, "forbidden"), says("done"))
	wantEqual(t, w.solo("work", "--check", "false", "--max-checks", "0").status, 1)
	wantContains(t, w.solo("work").String(), "exit 1", "with the handoff that it had")
	w.ok("work")
	wantContains(t, e.request(-1).task(), "the parser is half done")
	wantEqual(t, w.ask(".sessions.*.result", "session", "list"), `["completed","interrupted","handoff"]`)
}
