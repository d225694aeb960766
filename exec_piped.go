// Hooks and MCP servers are supervised as commands are, but solo talks to them,
// so each of their three streams is a pipe of its own.

package main

import (
	"cmp"
	"io"
	"os"
	"os/exec"
)

// A pipedProcess is a running tree. Its owner closes stdout and stderr, and releases it.
type pipedProcess struct {
	tree           *tree
	stdin          io.WriteCloser
	stdout, stderr *os.File
	exited         chan struct{}
}

func startPiped(trees *supervisor, cmd *exec.Cmd) (*pipedProcess, error) {
	stdout, outEnd, outErr := outputPipe()
	defer outEnd.Close()
	stderr, errEnd, errErr := outputPipe()
	defer errEnd.Close()
	stdin, err := cmd.StdinPipe()
	child := &pipedProcess{stdin: stdin, stdout: stdout, stderr: stderr, exited: make(chan struct{})}
	if err = cmp.Or(err, outErr, errErr); err == nil {
		cmd.Stdout, cmd.Stderr = outEnd, errEnd
		child.tree, err = trees.start(cmd, nil)
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, err
	}
	go func() {
		cmd.Wait()
		close(child.exited)
	}()
	return child, nil
}
