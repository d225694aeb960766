// Each command runs in a job object that kills its members when solo's handle
// to it closes, however solo ends. A command that finishes is freed from that.

package main

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const nativePOSIX = gitBash

func defaultShell(p *proc) string {
	return cmp.Or(namedShell(p, "bash"), namedShell(p, "cmd"))
}

func namedShell(p *proc, name string) string {
	switch strings.TrimSuffix(strings.ToLower(name), ".exe") {
	case "bash":
		return findGitBash(p)
	case "cmd":
		return cmp.Or(runnable(p.env.get("ComSpec")), p.lookPath(name))
	}
	return p.lookPath(name)
}

// findGitBash looks beside git, in the usual places, then on PATH. The bash.exe
// that Windows itself supplies starts WSL, which is another machine.
func findGitBash(p *proc) string {
	var dirs []string
	if git := p.lookPath("git"); git != "" {
		dirs = append(dirs, filepath.Join(git, "..", "..", "bin"), filepath.Join(git, "..", "..", "..", "bin"))
	}
	dirs = append(dirs, filepath.Join(p.env.get("ProgramFiles"), "Git", "bin"), filepath.Join(p.env.get("LOCALAPPDATA"), "Programs", "Git", "bin"))
	for _, dir := range append(dirs, filepath.SplitList(p.env.get("PATH"))...) {
		wsl := containsAny(strings.ToLower(filepath.Clean(dir)), `\system32`, `\sysnative`, `\windowsapps`)
		if path := filepath.Join(dir, "bash.exe"); filepath.IsAbs(dir) && !wsl && exists(path) {
			return path
		}
	}
	return ""
}

// cmdCommand gives cmd.exe its line as it is: Go's quoting is not cmd's.
func cmdCommand(path, line string) *exec.Cmd {
	cmd := exec.Command(path)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `"` + path + `" /d /s /c "` + line + `"`}
	return cmd
}

func platformEnv() []string { return []string{"WSL_UTF8=1", "PYTHONUTF8=1"} }

// outputPipe has a large buffer because it is polled.
func outputPipe() (r, w *os.File, err error) {
	var read, write windows.Handle
	if err := windows.CreatePipe(&read, &write, nil, 1<<20); err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(read), "|0"), os.NewFile(uintptr(write), "|1"), nil
}

// linkSelf writes scripts, as a symlink needs a privilege: one for Git Bash and
// one for cmd.exe and PowerShell.
func linkSelf(dir, self string) error {
	for name, verb := range map[string]string{"solo": "", "apply_patch": " patch"} {
		path := filepath.Join(dir, name)
		if exists(path + ".cmd") {
			continue
		}
		err := cmp.Or(
			writeFile(path, 0o700, []byte("#!/bin/sh\nexec "+shellQuote(filepath.ToSlash(self))+verb+` "$@"`+"\n")),
			writeFile(path+".cmd", 0o700, []byte(`@"`+strings.ReplaceAll(self, "%", "%%")+`"`+verb+" %*\r\n")))
		if err != nil && !exists(path+".cmd") {
			return err
		}
	}
	return nil
}

func statusOf(state *os.ProcessState) int { return state.ExitCode() }

type supervisor struct{ p *proc }

func newSupervisor(p *proc) *supervisor { return &supervisor{p} }

type tree struct{ job windows.Handle }

// start creates the process suspended, so that it is in the job before it can
// start another. Its hidden console keeps prompts and chcp off the user's.
func (s *supervisor) start(cmd *exec.Cmd, confine func(start func() error) error) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
	if err = t.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = launch(cmd, confine)
	}
	if err == nil {
		if err = t.adopt(cmd.Process); err != nil {
			cmd.Process.Kill()
			cmd.Wait()
		}
	}
	if err != nil {
		windows.CloseHandle(job)
		return nil, err
	}
	return t, nil
}

func (t *tree) adopt(process *os.Process) (err error) {
	gone := process.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(t.job, windows.Handle(handle)); err != nil {
			return
		}
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return cmp.Or(gone, err)
}

func (t *tree) limit(flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

func (t *tree) stop() { windows.TerminateJobObject(t.job, 1) }

func (t *tree) release() {
	t.limit(0)
	windows.CloseHandle(t.job)
}

func (s *supervisor) close(bool) {}

// copyOutput polls, because a read of a pipe here cannot be given a deadline.
func (s *supervisor) copyOutput(out io.Writer, pipe *os.File, buf []byte, exited <-chan struct{}) {
	defer pipe.Close()
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	for over, left := false, 2<<20; left > 0; {
		var ready uint32
		if ok, _, _ := peek.Call(pipe.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&ready)), 0); ok == 0 {
			return // every writer has gone
		}
		n := 0
		if ready > 0 {
			n, _ = pipe.Read(buf[:min(int(ready), len(buf))])
			out.Write(buf[:n])
		} else if over {
			break
		} else {
			time.Sleep(2 * time.Millisecond)
		}
		select {
		case <-exited:
			over, left = true, left-n
		default:
		}
	}
	// A background job holds the pipe. Give it a reader that outlives solo.
	drain := exec.Command(s.p.executable(), drainFlag)
	drain.Stdin, drain.Dir = pipe, filepath.VolumeName(s.p.dir)+`\`
	drain.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	if drain.Start() == nil {
		go drain.Wait()
	}
}
