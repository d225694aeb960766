//go:build unix

package main

import (
	"cmp"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	terminalInput  = "/dev/tty"
	terminalOutput = "/dev/tty"
	fallbackEditor = "vi"
)

// userShell is the shell of the user's own commands, whatever its family.
func userShell(p *proc) string {
	if name := p.env.get("SHELL"); name != "" {
		return p.lookPath(name)
	}
	return ""
}

// notifyTerminal reports what calls for a repaint. SIGQUIT is among them only
// so that Ctrl-\, meant for a command, does not end solo.
func notifyTerminal(c chan<- os.Signal) {
	signal.Notify(c, syscall.SIGWINCH, syscall.SIGCONT, syscall.SIGQUIT)
}

// suspendSelf stops solo's job, and returns once it goes on. Where no shell has
// job control, the signal does nothing and no other follows it.
func suspendSelf() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(500 * time.Millisecond):
	}
}

type keyboardWaker struct{ wakeR, wakeW *os.File }

func openKeyboard(in *os.File) (k *keyboard, err error) {
	k = &keyboard{in: in}
	k.wakeR, k.wakeW, err = os.Pipe()
	return k, err
}

func (k *keyboard) close() {
	k.wakeR.Close()
	k.wakeW.Close()
}

// wake ends the current or the next read with io.ErrNoProgress.
func (k *keyboard) wake() { k.wakeW.Write([]byte{0}) }

// read waits for input for at most patience; 0 is for ever. It uses select
// because macOS cannot poll a terminal.
func (k *keyboard) read(buf []byte, patience time.Duration) (int, error) {
	in, wake := int(k.in.Fd()), int(k.wakeR.Fd())
	for {
		var limit *unix.Timeval
		if patience > 0 {
			limit = new(unix.NsecToTimeval(int64(patience)))
		}
		var ready unix.FdSet
		ready.Set(in)
		ready.Set(wake)
		n, err := unix.Select(max(in, wake)+1, &ready, nil, nil, limit)
		switch {
		case err == unix.EINTR:
			continue
		case err != nil || n == 0:
			return 0, err
		case ready.IsSet(wake):
			k.wakeR.Read(buf[:1])
			return 0, io.ErrNoProgress
		}
		if n, err = unix.Read(in, buf); n > 0 {
			return n, nil
		} else if err != unix.EINTR && err != unix.EAGAIN {
			return 0, cmp.Or(err, io.EOF)
		}
	}
}
