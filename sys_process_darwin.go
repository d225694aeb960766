package main

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func processBirth(pid int) (birth string, alive bool) {
	const zombie = 5 // SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", unix.Kill(pid, 0) != unix.ESRCH
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano()), info.Proc.P_stat != zombie
}

func processSpace() string { return "" }
