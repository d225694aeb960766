package main

import "os/exec"

func detachForKill(*exec.Cmd) {}

func killDetached(cmd *exec.Cmd) { cmd.Process.Kill() }
