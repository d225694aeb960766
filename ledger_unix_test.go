//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

func detachForKill(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killDetached kills a command that detachForKill prepared, and its children.
func killDetached(cmd *exec.Cmd) { syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
