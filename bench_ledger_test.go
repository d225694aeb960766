package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// fillLedger writes the journal that a long use would leave: five events a task,
// half of the tasks completed in a session, a third depending on another.
func (w *world) fillLedger(tasks int) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the a to of in when retry parser cache client server timeout request handler config error test flaky migrate schema index token refresh upload queue worker memory leak")
	prose := func(n int) string {
		return strings.Join(mapped(make([]int, n), func(int) string { return words[random.IntN(len(words))] }), " ")
	}
	data, seq, events, sessions := []byte(w.read(".git/solo/journal")), 1, 0, 0
	now := ledgerTime(time.Now().UnixMilli())
	for i := 1; i <= tasks; i++ {
		t := &ledgerTask{ID: taskID(i), Status: taskReady, Type: "task", Priority: priorityLow + taskPriority(i%4), Labels: []string{words[i%len(words)]}, Created: now, Updated: now}
		if i%3 == 0 {
			t.Deps = []taskID{taskID(1 + random.IntN(i-1))}
		}
		for step := range 5 {
			seq, events, t.Version = seq+1, events+1, step+1
			c := journalChange{Seq: seq, Tasks: []*ledgerTask{t}, Events: []*taskEvent{{events, t.ID, "task.update", taskActor{"human", "cli"}, eventValues{"status": "draft"}, eventValues{"status": "ready"}, now}}}
			if step == 0 {
				c.Texts = []*taskText{{ID: t.ID, Title: prose(6), Description: prose(40), Acceptance: prose(10)}}
			} else if step == 4 && i%2 == 0 {
				sessions++
				t.Status, t.Session, t.Sessions = taskCompleted, sessions, 1
				c.Sessions = []*taskSession{{ID: sessions, Task: t.ID, Worker: "w", Started: now, Ended: now, Result: "completed", Notes: prose(12)}}
			}
			data = append(data, journalLine(toJSON(c))...)
		}
	}
	f, err := os.Create(w.path(".git/solo/journal"))
	w.check(err)
	defer f.Close()
	_, err = f.Write(data)
	w.check(err)
	w.check(f.Sync()) // or the first create would pay for it
}

func BenchmarkLedger(b *testing.B) {
	commands := [][]string{
		{"task", "show", "T-51"},
		{"task", "create", "--title", "Retry the upload", "--priority", "high"},
		{"task", "list", "--available"},
		{"search", "retry timeout"}, // both words are in most tasks
	}
	measure := func(tasks int) []time.Duration {
		w := newWorld(b)
		w.initRepo()
		w.ok("init")
		w.fillLedger(tasks)
		w.ok("search", "retry") // makes the derived files
		runs := []func() time.Duration{w.timed(soloBinary(), "--version")}
		for _, args := range commands {
			runs = append(runs, w.timed(soloBinary(), args...))
		}
		return medians(101, runs...)
	}
	small, large, huge := measure(100), measure(10_000), measure(100_000)
	for i, name := range []string{"task show", "task create", "task list --available", "search"} {
		ratioTarget(b, "solo "+name+", 100 tasks / --version", small[i+1], small[0], 2)
		ratioTarget(b, "solo "+name+", 10,000 tasks / --version", large[i+1], large[0], []float64{2.5, 5}[i/2])
		growth := float64(huge[i+1]) / float64(huge[0]) / (float64(large[i+1]) / float64(large[0]))
		target(b, "solo "+name+", 100,000 tasks / 10,000", growth, 10, "x", fmt.Sprint(huge[i+1].Round(time.Microsecond)))
	}
}
