package main

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func processBirth(pid int) (birth string, alive bool) {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return "", err != windows.ERROR_INVALID_PARAMETER
	}
	defer windows.CloseHandle(h)
	var created, unused windows.Filetime
	if windows.GetProcessTimes(h, &created, &unused, &unused, &unused) == nil {
		birth = fmt.Sprint(created.Nanoseconds())
	}
	state, _ := windows.WaitForSingleObject(h, 0)
	return birth, state != windows.WAIT_OBJECT_0
}

func processSpace() string { return "" }
