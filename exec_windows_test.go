package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// The test binary is also the programs that these tests run.
func init() {
	switch role := os.Getenv("SOLO_TEST_ROLE"); role {
	case "bash":
		script, _ := os.ReadFile(os.Args[1])
		fmt.Printf("%s|%s", os.Args[1], script)
	case "parent", "daemon":
		child := exec.Command(os.Args[0])
		child.Env, child.Stdout = append(os.Environ(), "SOLO_TEST_ROLE=server"), os.Stdout
		child.Start()
		if fmt.Println("start"); role == "parent" {
			child.Wait()
		}
	case "server":
		os.WriteFile("pid", fmt.Appendf(nil, "%d\n", os.Getpid()), 0o644)
		for !exists("go") {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := io.WriteString(os.Stdout, strings.Repeat("log\n", 1<<20)); err == nil {
			os.WriteFile("survived", nil, 0o644)
		}
	default:
		return
	}
	os.Exit(0)
}

func (w *world) copySelf(name string) {
	self, _ := os.Executable()
	data, err := os.ReadFile(self)
	w.check(err)
	w.write(name, string(data))
}

// serverIn returns a function that waits for the server role to end.
func (w *world) serverIn() (wait func()) {
	var pid int
	eventually(w.t, "the server has started", func() bool {
		data, _ := os.ReadFile(w.path("pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	return func() {
		if err != nil {
			return // it had ended already
		}
		defer windows.CloseHandle(handle)
		if state, _ := windows.WaitForSingleObject(handle, uint32(patience.Milliseconds())); state != windows.WAIT_OBJECT_0 {
			w.t.Error("the server is still running")
		}
	}
}

func TestExecCmd(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	long := strings.Repeat("echo "+strings.Repeat("x", 95)+">nul\n", 100)
	e := w.serve(calls(`echo "a  b"& echo c 1>&2& exit /b 3`, "echo one\necho two\nexit /b 4", long+"echo end", "echo %WSL_UTF8% %SOLO_DEPTH%", "solo --version"), says("ok"))
	w.ok("--shell", "cmd", "go")
	wantContains(t, e.request(2).messages[0].Content, "Shell: cmd", "%SOLO_TMPDIR%")
	for i, want := range []string{"\"a  b\"\r\nc \r\n[exit 3]", "one\r\ntwo\r\n[exit 4]", "end\r\n[exit 0]", "1 1\r\n[exit 0]", "solo "} {
		wantContains(t, e.request(2).results()[i], want)
	}
}

func TestExecEndsTheJob(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"timeout", "kill"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.copySelf("role.exe")
			w.setenv("SOLO_TEST_ROLE=parent")
			e := w.serve(calls(`.\role.exe`), says("ok"))
			cmd := w.command("--shell", "cmd", "--timeout", map[string]string{"timeout": "10", "kill": "0"}[how], "go")
			wait := w.start(cmd)
			serverEnds := w.serverIn()
			if how == "kill" {
				cmd.Process.Kill()
			}
			wait()
			if serverEnds(); how == "timeout" {
				wantContains(t, e.request(2).results()[0], "start\n", "[exit 124]")
			}
		})
	}
}

func TestExecLeavesAServerRunning(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copySelf("role.exe")
	w.setenv("SOLO_TEST_ROLE=daemon")
	e := w.serve(calls(`.\role.exe`), says("ok"))
	w.ok("--shell", "cmd", "go")
	wantEqual(t, e.request(2).results()[0], "start\n[exit 0]")
	serverEnds := w.serverIn()
	w.write("go", "")
	serverEnds()
	wantEqual(t, exists(w.path("survived")), true)
}

func TestExecGitBash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(`System32\bash.exe`, "the WSL launcher")
	w.setenv("SOLO_TEST_ROLE=bash", "ProgramFiles="+w.home, "PATH="+w.path("System32")+";"+w.path(`msys\bin`))
	wantEqual(t, shellName(defaultShell(w.proc())), "cmd")

	w.copySelf(`msys\bin\bash.exe`)
	script := `printf '\\n' # ` + strings.Repeat("x", 9000)
	e := w.serve(calls(script), says("ok"))
	w.ok("go")
	path, got, _ := strings.Cut(e.request(2).results()[0], "|")
	wantEqual(t, got, script+"\n[exit 0]")
	wantEqual(t, strings.Contains(path+e.request(2).messages[0].Content, `\`), false)
}
