// Many processes at once, and processes killed at any moment.

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func newGitLedgerWorld(t testing.TB) *world {
	w := newWorld(t)
	w.write("README", "hello\n")
	w.initRepo()
	w.ask("", "init", "--machine-id", "m")
	return w
}

// raceLedger runs n processes at a time, each lane several in turn, and counts the values at path in their answers.
func (w *world) raceLedger(n, turns int, path string, args func(lane int) []string) map[string]int {
	var lanes sync.WaitGroup
	var mu sync.Mutex
	counts := map[string]int{}
	for lane := range n {
		lanes.Go(func() {
			for range turns {
				var answer any
				json.Unmarshal([]byte(w.solo(args(lane)...).stdout), &answer)
				value := ledgerValue(answer, path)
				if value == "absent" {
					value = ledgerValue(answer, ".error.code")
				}
				mu.Lock()
				counts[fmt.Sprint(value)]++
				mu.Unlock()
			}
		})
	}
	lanes.Wait()
	return counts
}

func TestLedgerRaceHasOneWinner(t *testing.T) {
	t.Parallel()
	w := newGitLedgerWorld(t)
	w.addTasks(9)
	start := func(what string) func(int) []string {
		return func(lane int) []string { return []string{"session", "start", what, "--worker", fmt.Sprint("w", lane)} }
	}
	wantEqual(t, fmt.Sprint(w.raceLedger(32, 1, ".task_id", start("T-1"))), "map[T-1:1 TASK_LOCKED:31]")
	wantEqual(t, fmt.Sprint(w.raceLedger(10, 1, ".resumed", start("--next"))), "map[NO_AVAILABLE_TASK:2 false:8]")
	wantEqual(t, strings.Count(w.git("worktree", "list"), "solo/m/T-"), 9)
}

func TestLedgerParallelCreates(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	turns := 20
	if testing.Short() { // as under Wine, where a process is slow to start
		turns = 2
	}
	ids := w.raceLedger(32, turns, ".id", func(int) []string { return []string{"task", "create", "--title", "x"} })
	wantEqual(t, ids["SQLITE_BUSY"], 0)
	for id := range taskID(32 * turns) {
		wantEqual(t, ids[(id+1).String()], 1)
	}
	wantEqual(t, w.ask(".total", "task", "list"), fmt.Sprint(32*turns))
}

func TestProcessIsDeadOnceKilledOrReused(t *testing.T) {
	t.Parallel()
	w := newLedgerWorld(t)
	cmd := w.command("task", "create", "--title", "x", "--description-file", "-")
	stdin, err := cmd.StdinPipe()
	w.check(cmp.Or(err, cmd.Start()))
	defer stdin.Close()
	defer cmd.Wait()
	id := identifyProcess(cmd.Process.Pid)
	wantEqual(t, id.dead(), false)
	if id.Birth == "" {
		cmd.Process.Kill()
		t.Skip("this OS does not say when a process started")
	}
	wantEqual(t, processID{id.PID, "earlier", id.Space}.dead(), true)
	cmd.Process.Kill()
	eventually(t, "the unreaped process counts as dead", id.dead)
	wantEqual(t, processID{id.PID, id.Birth, "another container"}.dead(), false)
}

// SOLO_TEST_KILLS makes the campaign longer.
func TestLedgerSurvivesKills(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	kills, _ := strconv.Atoi(cmp.Or(os.Getenv("SOLO_TEST_KILLS"), "40"))
	w, random := newGitLedgerWorld(t), rand.New(rand.NewPCG(9, 9))
	const tasks = 6
	w.addTasks(tasks)
	// A completed dependency, so that a start has a merge to be killed in.
	w.ask("", "task", "create", "--title", "done")
	w.ask("", "session", "start", "T-7", "--worker", "w")
	w.git("-C", treePath(7), "commit", "--allow-empty", "-m", "dependency")
	w.git("commit", "--allow-empty", "-m", "base")
	w.ask("", "session", "end", "T-7", "--result", "completed")
	w.ask("", "task", "update", "T-1", "--deps", "T-7")

	var acknowledged []string // texts that the journal must hold
	took, killed := map[string]time.Duration{}, map[string]int{}
	for n, total := 0, 0; total < kills; n++ {
		id, mark := taskID(1+random.IntN(tasks)).String(), fmt.Sprintf("mark-%d-", n)
		args := [][]string{
			{"task", "create", "--title", mark},
			{"task", "update", id, "--description", mark},
			{"session", "start", id, "--worker", mark},
			{"session", "start", id, "--worker", mark},
			{"session", "end", id, "--result", "interrupted", "--notes", mark},
			{"handoff", "create", id, "--summary", mark},
			{"worktree", "cleanup", id, "--force"},
			{"worktree", "cleanup", id, "--force"},
			{"search", "mark"},
		}[random.IntN(9)]
		if args[0] == "worktree" && n%2 == 0 {
			os.WriteFile(w.path(".solo/worktrees/"+id+"/loose"), []byte(mark), 0o644) // if there is such a worktree
		}
		name, cmd := args[0]+" "+args[1], w.command(args...)
		alone := random.IntN(2) == 0 // or with the git that it is running
		detachForKill(cmd)
		begun, wait := time.Now(), w.start(cmd)
		killer := time.AfterFunc(time.Duration(random.Float64()*1.5*float64(cmp.Or(took[name], patience))), func() {
			if alone {
				cmd.Process.Kill()
			} else {
				killDetached(cmd)
			}
		})
		r := wait()
		killer.Stop()
		switch {
		case r.status < 0:
			killed[name]++
			total++
			took[name] += took[name] / 16 // so that a slower machine is still killed late
		case r.status == 0:
			if took[name] = time.Since(begun); slices.Contains(args, mark) {
				acknowledged = append(acknowledged, mark)
			}
		case !containsAny(r.stdout, "TASK_LOCKED", "NO_ACTIVE_SESSION", "WORKTREE_NOT_FOUND"):
			t.Fatalf("solo %q, after %d kills: %v", args, total, r)
		}
	}
	t.Logf("%d changes acknowledged; killed: %v", len(acknowledged), killed)

	wantEqual(t, w.ask(".database.integrity", "health"), `"ok"`)
	wantContains(t, w.read(testJournal), acknowledged...)
	for id := range taskID(tasks) {
		id++
		w.tryLedger("task", "recover", id.String())
		w.ask("", "session", "start", id.String(), "--worker", "last")
		wantEqual(t, w.read(treePath(id)+"/README"), "hello\n")
		if files := w.ask(".uncommitted_files", "worktree", "inspect", id.String()); files != `["loose"]` {
			wantEqual(t, files, "[]")
		}
	}
	wantEqual(t, strings.Count(w.git("worktree", "list"), "\n"), tasks+1)
	wantEqual(t, w.git("status", "--porcelain"), "")
}

// taskModel is the contract's rules, written again as simply as they can be.
type taskModel struct {
	status, holder, late, addressee string
	version                         int
	deps                            []int
}

func TestLedgerFollowsItsModel(t *testing.T) {
	t.Parallel()
	moves := map[string]string{"draft": "ready blocked cancelled", "ready": "draft blocked cancelled", "active": "completed failed ready blocked cancelled",
		"failed": "ready cancelled", "blocked": "ready draft cancelled", "cancelled": "draft"}
	seen := map[string]bool{}
	for seed := range uint64(3) {
		w, random := newGitLedgerWorld(t), rand.New(rand.NewPCG(seed, 1))
		pick := func(words string) string { list := strings.Fields(words); return list[random.IntN(len(list))] }
		var tasks []*taskModel
		var reaches func(from, to int) bool
		reaches = func(from, to int) bool {
			return from == to || slices.ContainsFunc(tasks[from].deps, func(dep int) bool { return reaches(dep, to) })
		}
		waits := func(m *taskModel) bool {
			return slices.ContainsFunc(m.deps, func(dep int) bool { return tasks[dep].status != "completed" })
		}
		for step := range 300 {
			if step%40 == 0 || step < 3 {
				w.addTasks(1)
				tasks = append(tasks, &taskModel{status: "ready", version: 1})
			}
			i, worker := random.IntN(len(tasks)), pick("ann bob")
			m, id := tasks[i], taskID(i+1).String()
			var args []string
			want, next := "", *m
			refuse := func(when bool, code string) {
				if when && want == "" {
					want = code
				}
			}
			switch kind := pick("start start start end end handoff status status deps recover expire"); kind {
			case "start":
				args = []string{"session", "start", id, "--worker", worker}
				refuse(m.holder != "", "TASK_LOCKED")
				refuse(m.status != "ready", "TASK_NOT_READY")
				refuse(waits(m), "DEPENDENCY_UNMET")
				refuse(m.addressee != "" && m.addressee != worker, "HANDOFF_LOCKED")
				next.status, next.holder, next.addressee = "active", worker, ""
			case "end", "handoff":
				result := pick("completed failed interrupted abandoned")
				args, next.status, next.holder = []string{"session", "end", id, "--result", result, "--worker", worker}, result, ""
				if kind == "handoff" {
					next.addressee = pick("ann bob")
					args = []string{"handoff", "create", id, "--summary", "s", "--to", next.addressee, "--worker", worker}
				}
				if kind == "handoff" || result == "interrupted" || result == "abandoned" {
					next.status = "ready"
				}
				refuse(m.holder+m.late == "", "NO_ACTIVE_SESSION")
				refuse(m.holder+m.late != worker, "TASK_LOCKED")
			case "status":
				version := m.version - random.IntN(8)/7
				next.status = pick("ready ready ready draft active blocked failed completed cancelled")
				args = []string{"task", "update", id, "--status", next.status, "--version", fmt.Sprint(version)}
				refuse(version != m.version, "VERSION_CONFLICT")
				refuse(m.holder != "", "TASK_LOCKED")
				refuse(next.status != m.status && !strings.Contains(moves[m.status], next.status), "INVALID_TRANSITION")
				if next.status == "cancelled" {
					next.addressee = ""
				}
			case "deps":
				dep := random.IntN(len(tasks))
				if args, next.deps = []string{"task", "update", id, "--deps", ""}, nil; step%2 == 0 {
					args[4], next.deps = taskID(dep+1).String(), []int{dep}
				}
				refuse(m.holder != "", "TASK_LOCKED")
				refuse(next.deps != nil && reaches(dep, i), "CIRCULAR_DEPENDENCY")
			case "recover":
				args, next.status, next.holder = []string{"task", "recover", id}, "ready", ""
				refuse(m.status != "active" && m.status != "blocked", "INVALID_TRANSITION")
			case "expire":
				if m.holder == "" {
					continue
				}
				w.ageTask(taskID(i+1), 3600)
				args, next.status, next.holder = []string{"health"}, "ready", ""
			}
			if got, answer := w.tryLedger(args...); got != want {
				t.Fatalf("seed %d, step %d: solo %q on %+v gave %s, want %q", seed, step, args, *m, toJSON(answer), want)
			}
			if seen[want] = true; want == "" {
				if next.version, next.late = m.version+1, ""; args[0] == "health" {
					next.late = m.holder
				}
				*m = next
			}
			var rows, available []string
			for i, m := range tasks {
				rows = append(rows, fmt.Sprint(m.status, m.version, cmp.Or(m.holder, "<nil>"), cmp.Or(m.addressee, "<nil>")))
				if m.status == "ready" && !waits(m) {
					available = append(available, taskID(i+1).String())
				}
			}
			_, list := w.tryLedger("task", "list")
			got := mapped(ledgerValue(list, ".tasks").([]any), func(row any) string {
				return fmt.Sprint(ledgerValue(row, ".status"), ledgerValue(row, ".version"), fmt.Sprint(ledgerValue(row, ".worker")), fmt.Sprint(ledgerValue(row, ".handoff_to")))
			})
			slices.Reverse(got)
			wantEqual(t, commaList(got), commaList(rows))
			wantEqual(t, w.ask(".tasks.*.id", "task", "list", "--available"), string(toJSON(neverNil(available))))
			if t.Failed() {
				t.Fatalf("seed %d, step %d: after solo %q", seed, step, args)
			}
		}
	}
	wantEqual(t, commaList(slices.Sorted(maps.Keys(seen))),
		", CIRCULAR_DEPENDENCY, DEPENDENCY_UNMET, HANDOFF_LOCKED, INVALID_TRANSITION, NO_ACTIVE_SESSION, TASK_LOCKED, TASK_NOT_READY, VERSION_CONFLICT")
}
