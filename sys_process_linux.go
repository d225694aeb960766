package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// processBirth says when pid started, and whether it runs. One that waits to be reaped does not.
func processBirth(pid int) (birth string, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The program's name, in brackets, may hold anything. After it come the
	// state and, 19 fields later, the start in ticks since boot.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 20 { // gone, or /proc is absent or hides other users
		return "", syscall.Kill(pid, 0) != syscall.ESRCH
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fields[19] + "@" + head(string(boot), 8), fields[0] != "Z" && fields[0] != "X"
}

func processSpace() string {
	space, _ := os.Readlink("/proc/self/ns/pid")
	return space
}
