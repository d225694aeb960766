//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// pidIn waits for a command to write a process id to a file.
func (w *world) pidIn(name string) (pid int) {
	w.t.Helper()
	eventually(w.t, name+" is written", func() bool {
		data, _ := os.ReadFile(w.path(name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0 && strings.HasSuffix(string(data), "\n")
	})
	w.t.Cleanup(func() {
		if isRunning(pid) {
			syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return pid
}

func isRunning(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestExecStopsTheWholeTree(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		signal syscall.Signal
		status int
		result string
	}{
		"interrupt": {syscall.SIGINT, 130, "start\n[interrupted]\n[exit 130]"},
		"terminate": {syscall.SIGTERM, 143, "start\n[terminated]\n[exit 130]"},
		"hang up":   {syscall.SIGHUP, 129, "start\n[hangup]\n[exit 130]"},
		"kill":      {syscall.SIGKILL, -1, unknownOutcome},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			command := `echo start; sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 999' & `
			pidFiles := []string{"stubborn", "shell"}
			if exists("/proc/self/stat") && w.proc().lookPath("timeout") != "" { // it leaves the process group
				command, pidFiles = command+`timeout 999 sh -c 'echo $$ >regrouped; exec sleep 999' & `, append(pidFiles, "regrouped")
			}
			if exists("/proc/self/stat") && w.proc().lookPath("setsid") != "" && name != "kill" {
				command, pidFiles = command+`setsid -w sh -c 'echo $$ >detached; exec sleep 999' & `, append(pidFiles, "detached")
			}
			e := w.serve(calls(command+"echo $$ >shell; wait", "echo ran >later"), says("resumed"))
			cmd := w.command("go")
			wait := w.start(cmd)
			var pids []int
			for _, file := range pidFiles {
				pids = append(pids, w.pidIn(file))
			}
			cmd.Process.Signal(test.signal)
			wantEqual(t, wait().status, test.status)
			for i, pid := range pids {
				eventually(t, pidFiles[i]+" has ended", func() bool { return !isRunning(pid) })
			}
			w.ok("go on")
			wantEqual(t, e.request(2).results()[0], test.result)
			wantEqual(t, exists(w.path("later")), false)
		})
	}
}

// solo can die after a command has started and before it has named it to the watchdog.
func TestExecWatchdogFindsACommandThatIsStarting(t *testing.T) {
	if !exists("/proc/self/environ") {
		t.Skip("needs /proc")
	}
	w := newWorld(t)
	s := newSupervisor(w.proc())
	cmd := exec.Command("sh", "-c", "sleep 999 & echo $! >pid; wait")
	cmd.Dir = w.dir
	_, err := s.start(cmd, func(start func() error) error {
		err := start()
		pid := w.pidIn("pid")
		s.watchdog.Close()
		eventually(t, "the command has ended", func() bool { return !isRunning(pid) })
		return err
	})
	w.check(err)
	cmd.Wait()
}

func TestExecLeavesAServerRunning(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls(`sh -c 'echo $$ >pid; until [ -e go ]; do sleep 0.02; done; seq 1 100000 && echo >survived; exec sleep 999' & echo up`), says("ok"))
	w.ok("start it")
	wantEqual(t, e.request(2).results()[0], "up\n[exit 0]")
	pid := w.pidIn("pid")
	w.write("go", "") // solo has gone; now it logs more than a pipe holds
	eventually(t, "the server has logged", func() bool { return exists(w.path("survived")) })
	wantEqual(t, isRunning(pid), true)
}

func TestExecReturnsThoughAJobNeverStopsWriting(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls(`yes & echo $! >pid`, `kill $(cat pid)`), says("ok"))
	w.ok("-q", "go")
	wantEqual(t, e.request(2).results()[1], "[exit 0]")
}

func TestExecHangsUpOnJobsWhenTerminated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serve(calls(`sleep 999 & echo $! >job; nohup sh -c 'echo $$ >kept; exec sleep 999' >/dev/null 2>&1 &`), answer{hang: true})
	cmd := w.command("go")
	wait := w.start(cmd)
	job, kept := w.pidIn("job"), w.pidIn("kept")
	eventually(t, "the second request", func() bool { return len(e.requests()) == 2 })
	cmd.Process.Signal(syscall.SIGTERM)
	wantEqual(t, wait().status, 143)
	eventually(t, "the job has ended", func() bool { return !isRunning(job) })
	wantEqual(t, isRunning(kept), true)
}

func TestExecRunsAScriptOfAnySize(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"sh", "bash"} {
		for _, size := range []int{300_000, 3_000_000} {
			t.Run(fmt.Sprint(shell, size), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				if w.proc().lookPath(shell) == "" {
					t.Skip("no " + shell)
				}
				const line = "日本 $HOME `x` \\n '\"* \t\n"
				text := strings.Repeat(line, size/len(line))
				e := w.serve(calls("cat >big <<'SOLO_EOF'\n"+text+"SOLO_EOF\ncat; set -- $(echo a b); echo $#"), says("ok"))
				w.ok("-q", "--no-stream", "--shell", shell, "go")
				wantEqual(t, e.request(2).results()[0], "2\n[exit 0]")
				wantEqual(t, w.read("big"), text)
			})
		}
	}
}

func TestExecWithNoShell(t *testing.T) {
	w := newWorld(t)
	r := &runner{shell: shell{p: w.proc(), cfg: newConfig()}}
	var out strings.Builder
	wantEqual(t, r.run(t.Context(), "true", w.env, &out), 127)
	wantContains(t, out.String(), "--shell")
}

func TestExecSweepsNulUnderGitBash(t *testing.T) {
	w := newWorld(t)
	w.write("sub/keep", "")
	cmd := exec.Command("sh", "-c", sweepNul("true 2>nul; cd sub; echo '2>nul' >script.bat 2>nul; exit 5", w.dir))
	cmd.Dir = w.dir
	wantEqual(t, w.start(cmd)().status, 5)
	wantEqual(t, exists(w.path("nul")) || exists(w.path("sub/nul")), false)
	wantEqual(t, w.read("sub/script.bat"), "2>nul\n")
}

func TestRetryCanBeInterrupted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	busy := fails(429, "later")
	busy.header["Retry-After"] = "7200"
	w.serve(busy)
	cmd := w.command("go")
	log, err := os.Create(w.path("log"))
	w.check(err)
	defer log.Close()
	cmd.Stderr = log
	w.check(cmd.Start())
	eventually(t, "the wait is shown", func() bool { return strings.Contains(w.read("log"), "trying again") })
	cmd.Process.Signal(os.Interrupt)
	cmd.Wait()
	wantEqual(t, cmd.ProcessState.ExitCode(), 130)
	wantContains(t, w.read("log"), "the server asks for 2h0m0s", "300")
}

func TestInterruptStopsEverySubagent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.serveWith(func(r *seenRequest) answer {
		switch task := r.task(); {
		case task == "root" && len(r.results()) == 0:
			return calls("solo earlier >/dev/null 2>&1 &")
		case task == "root":
			return calls("solo quick; solo child")
		case task == "child":
			return calls("solo grandchild")
		case task == "quick" || task == "go on":
			return says("partial result")
		default:
			return calls("echo $PPID >" + task + ".solo; echo $$ >" + task + "; exec sleep 999")
		}
	})
	cmd := w.command("root")
	wait := w.start(cmd)
	pids := []int{w.pidIn("earlier"), w.pidIn("earlier.solo"), w.pidIn("grandchild"), w.pidIn("grandchild.solo")}
	cmd.Process.Signal(os.Interrupt)
	wantEqual(t, wait().status, 130)
	for _, pid := range pids {
		eventually(t, "the tree has ended", func() bool { return !isRunning(pid) })
	}
	w.ok("go on")
	wantContains(t, e.request(-1).results()[1], "partial result", "[exit 130]")
}

// processesIn lists the processes whose working directory is dir, or below it.
func processesIn(dir string) (found []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if cwd, err := os.Readlink("/proc/" + entry.Name() + "/cwd"); err == nil && within(dir, cwd) {
			line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			found = append(found, entry.Name()+" "+string(line))
		}
	}
	return found
}

func TestRunawaySubagentsEndByThemselves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gate := make(chan struct{})
	e := w.serve()
	var asking, most int
	e.respondWith(func(r *seenRequest) answer {
		if len(r.results()) > 0 {
			return says(r.task() + " done")
		}
		if len(r.task()) == len("root11") { // the nine grandchildren: hold them until all places are taken
			e.change(func() {
				if asking++; asking == maxWorking && most < maxWorking {
					close(gate)
				}
				most = max(most, asking)
			})
			<-gate
			defer e.change(func() { asking-- })
		}
		return calls(fmt.Sprintf("solo %s1 & solo %[1]s2 & solo %[1]s3 & wait", r.task()))
	})
	r := w.ok("--json", "root")
	wantEqual(t, len(e.requests()), 2*(1+3+9))
	wantEqual(t, most, maxWorking)
	wantContains(t, r.stdout, `"running":8`, `"text":"root done","usage":{"requests":26,`)
	if strings.Contains(r.stdout, `"running":9`) {
		t.Error("nine worked at once")
	}
	eventually(t, "no process is left", func() bool { return processesIn(w.dir) == nil })
}

func TestALimitStopsBackgroundSubagents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serveWith(func(r *seenRequest) answer {
		if r.task() == "root" {
			return calls("solo child >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.02; done")
		}
		return calls("echo $$ >pid; exec sleep 999")
	})
	wantContains(t, w.solo("--max-tools", "2", "root").String(), "exit 1", "reached --max-tools")
	pid := w.pidIn("pid")
	eventually(t, "the subagent's command has ended", func() bool { return !isRunning(pid) })
}

func TestExecInPowerShell(t *testing.T) {
	t.Parallel()
	needsPrograms(t, "pwsh")
	w := newWorld(t)
	w.quietPowerShell()
	cases := []struct{ script, ends string }{
		{"'日本 \"é\" $x \\\\'\n'two' # a comment", "日本 \"é\" $x \\\\\ntwo\n[exit 0]"},
		{"'a'; exit 3", "a\n[exit 3]"},
		{"solo --no-such-flag", "[exit 2]"},
		{"solo --no-such-flag; 'then'", "then\n[exit 0]"},
		{"Get-Item missing", "[exit 1]"},
		{"no-such-program", "[exit 1]"},
		{"if (", "[exit 1]"},
		{"Read-Host", "[exit 1]"},
		{"'" + strings.Repeat("x", 200<<10) + "'.Length", "204800\n[exit 0]"},
	}
	for _, c := range cases {
		e := w.serve(calls(c.script), says("ok"))
		w.ok("--no-session", "--shell", "pwsh", "go")
		got := strings.ReplaceAll(e.request(2).results()[0], "\r\n", "\n")
		wantEqual(t, head(c.script, 40)+": "+tail(got, len(c.ends)), head(c.script, 40)+": "+c.ends)
	}
}
