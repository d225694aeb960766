// The fault campaign. Conversations with subagents, compaction and undo are
// killed, interrupted, denied their disk and sent broken streams. The seed
// fixes the plan; where exactly a fault lands is up to the scheduler.
// SOLO_SOAK sets the number of runs, and SOLO_SEED the first seed.

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const runsAWorld = 8

func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	t.Parallel()
	runs, _ := strconv.Atoi(cmp.Or(os.Getenv("SOLO_SOAK"), "24"))
	first, _ := strconv.Atoi(os.Getenv("SOLO_SEED"))
	var mu sync.Mutex
	tally := map[string]int{}
	t.Cleanup(func() { t.Log(tally) })
	for seed := first; seed < first+(runs+runsAWorld-1)/runsAWorld; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			s := newSoak(t, uint64(seed))
			for range runsAWorld {
				s.runWithFault()
				s.verify()
			}
			mu.Lock()
			defer mu.Unlock()
			for what, n := range s.tally {
				tally[what] += n
			}
		})
	}
}

type soak struct {
	*world
	e     *endpoint
	marks string // a folder in it for each command that ran: mkdir works on a full disk

	// e.mu guards the rest.
	random   *rand.Rand
	serial   int
	fault    string
	left     int             // requests until the fault
	strike   func()          // causes it
	finished []string        // ids and tasks that must be found on disk
	judged   map[string]bool // marks from earlier runs
	tally    map[string]int
}

func newSoak(t *testing.T, seed uint64) *soak {
	s := &soak{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), judged: map[string]bool{}, tally: map[string]int{}}
	s.marks = filepath.Join(s.tmp, "marks")
	s.write(filepath.Join(s.marks, "keep"), "")
	s.write("file", "start\n")
	s.initRepo()
	s.e = s.serve()
	s.e.forget = true
	s.e.respondWith(s.respond)
	s.setenv("SOLO_CONTEXT=4000", "SOLO_OFFLINE=1", "SOLO_API="+allDialects[seed%4], "MARKS="+s.marks)
	return s
}

func (s *soak) respond(r *seenRequest) (a answer) {
	s.e.mu.Lock()
	defer s.e.mu.Unlock()
	root := strings.Contains(r.messages[0].Content, "in a terminal")
	if root && s.fault != "full disk" { // what solo sends, it has saved
		for _, m := range r.messages {
			if m.Role == roleTool && m.CallID[0] == 'c' {
				s.finished = append(s.finished, `"tool_call_id":"`+m.CallID+`"`)
			} else if m.Role != roleTool && (strings.HasPrefix(m.Content, "task ") || strings.HasPrefix(m.Content, "answer ")) {
				s.finished = append(s.finished, `"content":"`+m.Content+`"`)
			}
		}
	}
	if s.left--; s.left == 0 {
		time.AfterFunc(time.Duration(s.random.IntN(8000))*time.Microsecond, s.strike)
	}
	fatal := s.fault == "kill" || s.fault == "interrupt"
	switch s.serial++; {
	case !r.hasTools():
		s.tally["compactions"]++
		return says("a summary")
	case s.fault == "" || s.left < 0 && !fatal || !root && s.random.IntN(3) == 0:
		return says(fmt.Sprint("answer ", s.serial))
	}
	id := fmt.Sprint(map[bool]string{true: "c", false: "sub"}[root], s.serial)
	command := fmt.Sprintf(`mkdir "$MARKS/%s" || mkdir "$MARKS/twice"; echo %[1]s >>file; `, id)
	switch n := s.random.IntN(4); {
	case s.left <= 0 && fatal:
		command += "sleep 999 & sleep 999"
	case n == 0 && root:
		s.tally["subagents"] += 2
		command += "solo 'part one' & solo 'part two'; wait"
	default:
		command += fmt.Sprint("seq ", s.serial, " ", s.serial+300*n)
	}
	a = calls(command)
	a.calls[0].ID, a.reasoning = id, "thinking"
	if s.fault == "broken stream" && s.left >= 0 && s.random.IntN(2) == 0 {
		a.calls, a.broken = calls(`mkdir "$MARKS/broken"`).calls, true
	}
	return a
}

func (s *soak) runWithFault() {
	var cmd *exec.Cmd
	var wait func() ran
	s.e.change(func() {
		s.fault, s.left = []string{"kill", "interrupt", "full disk", "broken stream"}[s.random.IntN(4)], s.random.IntN(9)
		s.tally[s.fault]++
		entry := fmt.Sprint("task ", s.serial)
		if s.fault != "broken stream" && s.random.IntN(5) == 0 {
			entry, s.left = []string{"/undo", "/redo", "/compact"}[s.random.IntN(3)], 0
			s.tally[entry]++
		}
		cmd = s.command("--retries", "2", entry)
		wait = s.start(cmd)
		limit, fault := uint64(s.random.IntN(6000)), s.fault
		s.strike = func() {
			switch fault {
			case "kill":
				cmd.Process.Kill()
			case "interrupt":
				cmd.Process.Signal(os.Interrupt)
			case "full disk": // from here on no file of its grows past the limit
				if cmd.Process.Signal(syscall.Signal(0)) == nil {
					unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: limit}, nil)
				}
			}
		}
		if s.left == 0 {
			time.AfterFunc(time.Duration(s.random.IntN(25000))*time.Microsecond, s.strike)
		}
	})
	if r := wait(); strings.Contains(r.stderr, "goroutine ") || r.status == statusUsage {
		s.t.Fatalf("%q: %v", cmd.Args, r)
	}
	var left []string
	defer func() {
		if left != nil {
			s.t.Errorf("left running: %q", left)
		}
	}()
	eventually(s.t, "no process is left", func() bool { left = processesIn(s.dir); return left == nil })
}

// verify resumes the session, which the strict endpoint judges, and looks for what must not be lost.
func (s *soak) verify() {
	var fault string
	s.e.change(func() { fault, s.fault, s.left = s.fault, "", -1 })
	s.ok("go on")
	saved := s.read(sessionName)
	archives, _ := filepath.Glob(s.path("~/sessions/*/*.json"))
	for _, path := range archives {
		saved += s.read(path)
	}
	marks, _ := os.ReadDir(s.marks)
	s.e.change(func() {
		for _, mark := range marks {
			switch name := mark.Name(); {
			case name == "twice" || name == "broken":
				s.t.Errorf("after %s: a command ran %s", fault, name)
			case name[0] == 'c' && !s.judged[name] && fault != "full disk":
				s.finished = append(s.finished, `"id":"`+name+`"`) // a call is saved before it runs
			}
			s.judged[mark.Name()] = true
		}
		for _, want := range s.finished {
			if !strings.Contains(saved, want) {
				s.t.Fatalf("after %s: %s is lost", fault, want)
			}
		}
	})
}

// The campaign limits the size of files; this is the real thing.
func TestSessionOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	if exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", w.dir).Run() != nil {
		t.Skip("cannot mount a small file system")
	}
	e := w.serve(says("one"), calls("cat /dev/zero >fill; seq 5000"), calls("cp .solo_sess.json ~/while-full; rm fill"), says("two"), says("three"))
	cmd := exec.Command("unshare", "-Urm", "sh", "-ec", `mount -t tmpfs -o size=256k none "$1"; cd "$1"; "$0" first; "$0" second; "$0" third`, soloBinary(), w.dir)
	cmd.Env = w.env
	r := w.start(cmd)()
	wantContains(t, r.String(), "exit 0", "one\ntwo\nthree\n")
	wantEqual(t, strings.Count(r.stderr, "no space left"), 1)
	whileFull := parseTranscript([]byte(w.read("~/while-full")))
	wantEqual(t, fmt.Sprint(len(whileFull.messages), whileFull.damage), "5 <nil>")
	wantEqual(t, len(e.request(5).messages), 10)
}
