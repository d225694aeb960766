//go:build unix && !linux && !darwin

package main

import "syscall"

// processBirth cannot tell an unreaped process or a reused pid here; the reservation's expiry covers those.
func processBirth(pid int) (birth string, alive bool) {
	return "", syscall.Kill(pid, 0) != syscall.ESRCH
}

func processSpace() string { return "" }
