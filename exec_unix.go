//go:build unix

// Commands start in a session of their own. That gives them no controlling
// terminal, so a password prompt fails at once instead of hanging the turn, and
// it marks everything that they start, so all of it can be stopped.

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	nativePOSIX = posixShell
	stopGrace   = 2 * time.Second // between TERM and KILL
)

func defaultShell(p *proc) string {
	for _, name := range []string{p.env.get("SHELL"), "bash", "sh", "/bin/sh", "busybox", "/busybox"} {
		if kindOfShell(name) != posixShell {
			continue
		}
		if path := p.lookPath(name); path != "" {
			return path
		}
	}
	return ""
}

func namedShell(p *proc, name string) string { return p.lookPath(name) }

func cmdCommand(path, line string) *exec.Cmd { return exec.Command(path, "/d", "/c", line) }

func platformEnv() []string { return nil }

func outputPipe() (r, w *os.File, err error) { return os.Pipe() }

func linkSelf(dir, self string) error {
	for _, name := range []string{"solo", "apply_patch"} {
		if link := filepath.Join(dir, name); !exists(link) {
			os.MkdirAll(dir, 0o700)
			if err := os.Symlink(self, link); err != nil && !exists(link) {
				return err
			}
		}
	}
	return nil
}

func statusOf(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// watchdog outlives a solo that is killed outright. It reads the list of running
// sessions whenever that changes, and kills the last list when its input ends.
// A session that is just starting has no number yet, so the list ends with a
// variable from its environment.
const watchdog = `while read -r l; do s=$l; done
case $s in *=*) v=${s##* }; s=${s%"$v"}
  for f in $(grep -ls "$v" /proc/[0-9]*/environ); do f=${f%/*}; s="$s ${f##*/}"; done
esac
for g in $s; do kill -9 -$g
  for f in /proc/[0-9]*/stat; do read -r l <$f || continue; set -- ${l##*) }; [ "$4" = $g ] && kill -9 ${l%% *}; done
done`

// A supervisor starts process trees that do not outlive solo by accident.
type supervisor struct {
	p  *proc
	sh string

	mu       sync.Mutex
	watchdog *os.File // its input
	running  []int
	jobs     []int // sessions that went on after their shell exited
}

func newSupervisor(p *proc) *supervisor {
	return &supervisor{p: p, sh: cmp.Or(runnable("/bin/sh"), defaultShell(p))}
}

// A tree is a process and all that it starts.
type tree struct {
	s   *supervisor
	pid int
}

// start starts cmd as the root of a tree. The caller waits for cmd, then
// releases the tree. confine may be nil.
func (s *supervisor) start(cmd *exec.Cmd, confine func(start func() error) error) (*tree, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchdog == nil {
		if r, w, err := os.Pipe(); err == nil {
			s.watchdog = w
			detach([]*os.File{r, r, r}, s.sh, "-c", watchdog)
			r.Close()
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	mark := "SOLO_TREE=" + randomID(10)
	cmd.Env = append(cmd.Environ(), mark)
	s.watch(mark)
	defer s.watch("")
	if err := launch(cmd, confine); err != nil {
		return nil, err
	}
	s.running = append(s.running, cmd.Process.Pid)
	return &tree{s, cmd.Process.Pid}, nil
}

func (s *supervisor) watch(starting string) {
	fmt.Fprintln(s.watchdog, strings.Trim(fmt.Sprint(s.running), "[]"), starting)
}

// detach starts a helper that holds none of solo's streams, and no directory.
func detach(files []*os.File, argv ...string) error {
	path := argv[0]
	argv[0] = calledAs(path)
	helper, err := os.StartProcess(path, argv, &os.ProcAttr{Dir: "/", Env: []string{}, Files: files, Sys: &syscall.SysProcAttr{Setsid: true}})
	if err == nil {
		go helper.Wait()
	}
	return err
}

// release lets whatever is left of the tree live on.
func (t *tree) release() {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = slices.DeleteFunc(s.running, func(pid int) bool { return pid == t.pid })
	s.watch("")
	s.jobs = slices.DeleteFunc(append(s.jobs, t.pid), func(pid int) bool { return !leaderless(pid) })
}

// leaderless reports that a group lives on without its first process. If that
// process exists, its number has been given to a stranger.
func leaderless(pid int) bool { return syscall.Kill(-pid, 0) == nil && syscall.Kill(pid, 0) != nil }

// stop ends the tree: it asks, waits a little, then insists.
func (t *tree) stop() {
	sessions := map[int]bool{t.pid: true}
	signalSessions(sessions, syscall.SIGTERM)
	signalSessions(sessions, syscall.SIGCONT)
	for start := time.Now(); signalSessions(sessions, 0) && time.Since(start) < 2*stopGrace; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > stopGrace {
			signalSessions(sessions, syscall.SIGKILL)
		}
	}
	syscall.Kill(-t.pid, syscall.SIGKILL) // in case /proc is another namespace's
}

// signalSessions signals sessions, after adding those that their members have
// started, and reports whether anything in them is alive. Programs such as
// timeout and setsid leave the process group; only /proc can find those.
func signalSessions(sessions map[int]bool, sig syscall.Signal) (alive bool) {
	all := processes()
	for known := 0; known < len(sessions); {
		known = len(sessions)
		for _, p := range all {
			if sessions[all[p.parent].session] {
				sessions[p.session] = true
			}
		}
	}
	for _, sid := range slices.Sorted(maps.Keys(sessions)) { // the oldest first, before it can report on the others
		alive = syscall.Kill(-sid, sig) == nil && len(all) == 0 || alive
	}
	for pid, p := range all {
		if alive = alive || sessions[p.session]; sessions[p.session] && p.group != p.session {
			syscall.Kill(pid, sig)
		}
	}
	return alive
}

type kinship struct{ parent, group, session int }

// processes returns the living, by pid; none where there is no /proc.
func processes() map[int]kinship {
	all := map[int]kinship{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		var state string
		var k kinship
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &k.parent, &k.group, &k.session)
		if state != "Z" && k.session > 1 {
			all[pid] = k
		}
	}
	return all
}

// close ends supervision. With hangUp, background jobs are treated as a closing
// terminal treats them: those not under nohup end.
func (s *supervisor) close(hangUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pid := range s.jobs {
		if hangUp && leaderless(pid) {
			signalSessions(map[int]bool{pid: true}, syscall.SIGHUP)
		}
	}
	s.watchdog.Close()
}

// copyOutput copies the pipe to out until the shell has exited and what it
// wrote has been read. Then it gives up the pipe.
func (s *supervisor) copyOutput(out io.Writer, pipe *os.File, buf []byte, exited <-chan struct{}) {
	go func() {
		<-exited
		pipe.SetReadDeadline(time.Now())
	}()
	_, err := io.CopyBuffer(out, struct{ io.Reader }{pipe}, buf)
	ended := err == nil
	if raw, err := pipe.SyscallConn(); err == nil && !ended {
		raw.Control(func(fd uintptr) {
			for left := 1 << 20; left > 0; { // a background job may never stop writing
				n, _ := syscall.Read(int(fd), buf)
				if ended = n == 0; n <= 0 {
					return
				}
				out.Write(buf[:n])
				left -= n
			}
		})
	}
	if ended || s.handOver(pipe) == nil {
		pipe.Close()
		return
	}
	go func() { // with no cat, the job can at least write while solo lives
		pipe.SetReadDeadline(time.Time{})
		io.Copy(io.Discard, pipe)
		pipe.Close()
	}()
}

// handOver gives a background job's pipe to a reader that outlives solo.
// Without one the job would die of SIGPIPE at its next line of log.
func (s *supervisor) handOver(pipe *os.File) error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	return detach([]*os.File{pipe, null, null}, s.p.lookPath("cat"))
}
