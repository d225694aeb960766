// Running one command. It gets a fresh shell, no terminal and no input; its
// stdout and stderr share one pipe, so they stay in order. It is over when the
// shell exits, not when the pipe closes: "server &" returns at once.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

const (
	statusTimedOut = 124
	statusNoShell  = 127
)

// drainFlag makes solo a reader that discards its input, where there is no cat.
const drainFlag = "--drain-stdin"

// A timedOut is the cause of a context that a time limit ended.
type timedOut string

func (t timedOut) Error() string { return string(t) }

// unattended keeps programs from waiting for a person who is not there.
func unattended() []string {
	return []string{"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "GH_PAGER=cat",
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
		"GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive", "PYTHONUNBUFFERED=1"}
}

// A runner runs the model's commands, one at a time.
type runner struct {
	shell shell
	trees *supervisor
	self  string // the solo binary
	// confine, if set, calls start with the sandbox in force.
	confine func(start func() error) error
	buf     []byte
}

func newRunner(p *proc, cfg *config) (*runner, error) {
	sh, err := findShell(p, cfg)
	return &runner{shell: sh, trees: newSupervisor(p), self: p.executable()}, err
}

// run runs script and returns its exit status. When ctx ends, so does the
// command's whole tree.
func (r *runner) run(ctx context.Context, script string, env environ, out io.Writer) int {
	if ctx.Err() != nil {
		return stoppedStatus(ctx)
	}
	script, env = r.provideSelf(script, env.with(unattended()...))
	cmd, cleanup, err := r.shell.command(script)
	if err != nil {
		fmt.Fprintln(out, "solo:", err)
		return statusNoShell
	}
	defer cleanup()
	cmd.Env = env.with(platformEnv()...)
	output, tree, err := r.start(cmd)
	if err != nil {
		fmt.Fprintln(out, "solo: cannot start the command:", err)
		return statusNoShell
	}

	exited, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		cmd.Wait()
		close(exited)
	}()
	cancelStop := context.AfterFunc(ctx, func() {
		tree.stop()
		close(stopped)
	})
	if r.buf == nil {
		r.buf = make([]byte, 64<<10)
	}
	r.trees.copyOutput(out, output, r.buf, exited)
	<-exited
	defer tree.release()
	if cancelStop() {
		return statusOf(cmd.ProcessState)
	}
	<-stopped
	return stoppedStatus(ctx)
}

func stoppedStatus(ctx context.Context) int {
	if _, late := errors.AsType[timedOut](context.Cause(ctx)); late {
		return statusTimedOut
	}
	return exitStatusOf(errInterrupted)
}

func (r *runner) start(cmd *exec.Cmd) (output *os.File, t *tree, err error) {
	input, err := noInput()
	if err != nil {
		return nil, nil, err
	}
	defer input.Close()
	output, w, err := outputPipe()
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, w, w
	if t, err = r.trees.start(cmd, r.confine); err != nil {
		output.Close()
	}
	return output, t, err
}

// noInput returns a file that is at its end. The null device is best, as some
// programs read a pipe in place of their arguments; but there may be no /dev.
func noInput() (*os.File, error) {
	if f, err := os.Open(os.DevNull); err == nil {
		return f, nil
	}
	r, w, err := os.Pipe()
	w.Close()
	return r, err
}

func launch(cmd *exec.Cmd, confine func(start func() error) error) error {
	if confine == nil {
		return cmd.Start()
	}
	return confine(cmd.Start)
}
