// The stdio transport: a process that reads and writes one message a line. It
// is supervised, so it ends with solo however solo ends.

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// mcpExitGrace is how long a server has to exit by itself once its input has ended.
const mcpExitGrace = time.Second

type mcpStdio struct {
	conn   *mcpConn
	outbox chan []byte
	gone   chan struct{}
}

func startMCPStdio(p *proc, trees *supervisor, cfg *mcpConfig, conn *mcpConn) error {
	env := p.env.without("SOLO_API_KEY", linkVariable).with(platformEnv()...)
	for name, value := range cfg.Env {
		env = env.with(name + "=" + string(value))
	}
	path := (&proc{env: env, dir: cfg.Cwd}).lookPath(cfg.Command)
	if path == "" {
		return withHint(fmt.Errorf("there is no program %q", cfg.Command), `install it, or correct "command" in %s; its arguments go in "args"`, cfg.file)
	}
	cmd := exec.Command(path)
	for _, arg := range cfg.Args {
		cmd.Args = append(cmd.Args, string(arg))
	}
	cmd.Dir, cmd.Env = cfg.Cwd, env
	if !exists(cmd.Dir) {
		return fmt.Errorf("there is no folder %s to start it in", cmd.Dir)
	}
	child, err := startPiped(trees, cmd)
	if err != nil {
		return err
	}
	t := &mcpStdio{conn, make(chan []byte), make(chan struct{})}
	conn.transport = t
	go t.write(child.stdin)
	go t.watch(child, cmd)
	return nil
}

// send does not write itself: a server that has stopped reading must not hold up an interrupt.
func (t *mcpStdio) send(ctx context.Context, m mcpMessage) error {
	select {
	case t.outbox <- append(m.encode(), '\n'):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.conn.ctx.Done():
		return context.Cause(t.conn.ctx)
	}
}

func (t *mcpStdio) write(stdin io.WriteCloser) {
	defer stdin.Close()
	for {
		select {
		case line := <-t.outbox:
			stdin.Write(line) // if the server has gone, watch says why
		case <-t.conn.ctx.Done():
			return
		}
	}
}

func (t *mcpStdio) read(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		t.conn.receive(lines.Bytes(), nil)
	}
	if lines.Err() == bufio.ErrTooLong {
		t.conn.end(fmt.Errorf("it sent a message over the limit of %s", byteSize(maxMessage)))
	}
}

// watch sees the process out. Its last answers and its last words on stderr are
// read before the connection ends.
func (t *mcpStdio) watch(child *pipedProcess, cmd *exec.Cmd) {
	defer close(t.gone)
	var reading sync.WaitGroup
	mute, hangUp := context.WithCancel(t.conn.ctx)
	reading.Go(func() {
		defer hangUp()
		t.read(child.stdout)
	})
	reading.Go(func() { io.Copy(t.conn.log, child.stderr) })
	select {
	case <-child.exited:
	case <-mute.Done():
	}
	select {
	case <-child.exited:
	case <-time.After(mcpExitGrace):
	}
	child.tree.stop()
	<-child.exited
	child.tree.release()
	closePipes := func() {
		child.stdout.Close()
		child.stderr.Close()
	}
	held := time.AfterFunc(mcpExitGrace, closePipes) // by a daemon that has left the tree
	reading.Wait()
	held.Stop()
	closePipes()
	t.conn.end(fmt.Errorf("it exited with %d", statusOf(cmd.ProcessState)))
}

func (t *mcpStdio) shut() { <-t.gone }
