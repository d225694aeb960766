// What "make bench" is made of. Each benchmark runs once, prints its figures
// beside their targets, and fails on a miss. Times are only ever compared with
// others taken in the same run, interleaved, so a busy machine slows both.

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// target prints one figure and fails if it is over its limit.
func target(b *testing.B, what string, got, limit float64, unit, detail string) {
	b.Helper()
	verdict := "ok  "
	if got > limit {
		verdict = "MISS"
		b.Fail()
	}
	fmt.Printf("%s %-62s %8.2f %-5s (at most %g) %s\n", verdict, what, got, unit, limit, detail)
}

// ratioTarget is target for a time as a multiple of another.
func ratioTarget(b *testing.B, what string, got, base time.Duration, limit float64) {
	b.Helper()
	target(b, what, float64(got)/float64(base), limit, "x", fmt.Sprintf("%v / %v", got.Round(time.Microsecond), base.Round(time.Microsecond)))
}

// medians takes each measurement n times, in turn, and returns their medians.
func medians(n int, measures ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(measures))
	for range n {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	result := make([]time.Duration, len(measures))
	for i, s := range samples {
		result[i] = median(s)
	}
	return result
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// timed measures a program from its start to its end, with its output discarded.
func (w *world) timed(path string, args ...string) func() time.Duration {
	return func() time.Duration {
		cmd := exec.Command(path, args...)
		cmd.Dir, cmd.Env = w.dir, w.env
		start := time.Now()
		if err := cmd.Run(); err != nil {
			w.t.Fatalf("%q: %v", cmd.Args, err)
		}
		return time.Since(start)
	}
}

// peakMiB is the most memory that a live process has held. Its rusage would not
// do: Linux starts that figure at the size of the process that spawned it.
func peakMiB(t testing.TB, pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		t.Error("cannot read the peak memory from /proc")
		return 0
	}
	kib, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kib / 1024
}
