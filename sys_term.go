// A terminal that solo reads keys from. It is read only between raw and
// restore, so another program that is given it loses no input to solo.

package main

import (
	"io"
	"os"

	"golang.org/x/term"
)

// terminalSize gives a usual size where the terminal tells none, as on a serial line.
func terminalSize(out io.Writer) (width, height int) {
	if f, ok := out.(*os.File); ok {
		width, height, _ = term.GetSize(int(f.Fd()))
	}
	if width <= 0 || height <= 0 {
		return 80, 24
	}
	return max(width, 2), height
}

type keyboard struct {
	in    *os.File
	saved *term.State // as solo found it
	keyboardWaker
}

func (k *keyboard) raw() error {
	state, err := term.MakeRaw(int(k.in.Fd()))
	if k.saved == nil {
		k.saved = state
	}
	return err
}

func (k *keyboard) restore() {
	if k.saved != nil {
		term.Restore(int(k.in.Fd()), k.saved)
	}
}
