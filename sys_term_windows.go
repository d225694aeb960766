// A console gives records, not bytes. They are turned into what a Unix terminal
// would send, so that one decoder serves both.

package main

import (
	"io"
	"os"
	"time"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	terminalInput  = "CONIN$"
	terminalOutput = "CONOUT$"
	fallbackEditor = "notepad"
)

// userShell leaves the choice to defaultShell: $SHELL here holds an MSYS path.
func userShell(*proc) string { return "" }

// notifyTerminal has nothing to add: a resize arrives as input.
func notifyTerminal(chan<- os.Signal) {}

func suspendSelf() {}

type keyboardWaker struct {
	event windows.Handle
	half  rune // the first of a surrogate pair
}

func openKeyboard(in *os.File) (k *keyboard, err error) {
	k = &keyboard{in: in}
	k.event, err = windows.CreateEvent(nil, 0, 0, nil)
	return k, err
}

func (k *keyboard) close() { windows.CloseHandle(k.event) }

// wake ends the current or the next read with io.ErrNoProgress.
func (k *keyboard) wake() { windows.SetEvent(k.event) }

// A consoleRecord is an INPUT_RECORD, laid out for a key.
type consoleRecord struct {
	kind, _              uint16
	down                 int32
	_, key, _, character uint16
	modifiers            uint32
}

// read waits for input for at most patience; 0 is for ever.
func (k *keyboard) read(buf []byte, patience time.Duration) (int, error) {
	limit := uint32(windows.INFINITE)
	if patience > 0 {
		limit = uint32(patience.Milliseconds())
	}
	readInput := windows.NewLazySystemDLL("kernel32.dll").NewProc("ReadConsoleInputW")
	for {
		switch which, err := windows.WaitForMultipleObjects([]windows.Handle{k.event, windows.Handle(k.in.Fd())}, false, limit); {
		case err != nil || which == uint32(windows.WAIT_TIMEOUT):
			return 0, err
		case which == windows.WAIT_OBJECT_0:
			return 0, io.ErrNoProgress
		}
		var records [256]consoleRecord
		var n uint32
		if ok, _, err := readInput.Call(k.in.Fd(), uintptr(unsafe.Pointer(&records)), uintptr(len(records)), uintptr(unsafe.Pointer(&n))); ok == 0 {
			return 0, err
		}
		var out []byte
		for _, record := range records[:n] {
			out = k.translate(out, record)
		}
		if len(out) > 0 {
			return copy(buf, out), nil
		}
	}
}

func (k *keyboard) translate(out []byte, r consoleRecord) []byte {
	const firstMove = windows.VK_PRIOR
	moves := [...]string{"5~", "6~", "F", "H", "D", "A", "C", "B", windows.VK_DELETE - firstMove: "3~"}
	c := rune(r.character)
	switch {
	case r.kind == windows.WINDOW_BUFFER_SIZE_EVENT:
		return append(out, "\x1b[t"...) // no key, but any input brings a repaint
	case r.kind != windows.KEY_EVENT, r.down == 0 && r.key != windows.VK_MENU: // Alt's release brings a character typed by number
	case c == 0: // from a console too old to send sequences
		if i := int(r.key) - firstMove; i >= 0 && i < len(moves) && moves[i] != "" {
			return append(out, "\x1b["+moves[i]...)
		}
	case c == '\r' && r.modifiers&windows.SHIFT_PRESSED != 0:
		return append(out, '\n')
	case c >= 0xd800 && c < 0xdc00:
		k.half = c
	case utf16.IsSurrogate(c):
		return utf8.AppendRune(out, utf16.DecodeRune(k.half, c))
	default:
		return utf8.AppendRune(out, c)
	}
	return out
}
