//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

func blockOnLock(f *os.File) error {
	for {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != unix.EINTR {
			return err
		}
	}
}
