// A console is a terminal in raw mode, with a display and an editor on it. One
// goroutine reads the keys and one, the owner, acts on them and paints; any
// other may only call with, listen and ask. However solo leaves it, by exit,
// signal, panic or for another program, the terminal is as it was found.

package main

import (
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const frameGap = 16 * time.Millisecond

type console struct {
	p        *proc
	keyboard *keyboard
	out      *os.File
	editor   lineEditor
	keys     chan []keypress
	broken   chan error // the terminal has gone
	changed  chan struct{}
	prompts  chan *consolePrompt
	prompt   *consolePrompt
	lastKey  time.Time
	hint     string // shown until the next key
	stopKeys func()

	mu      sync.Mutex // guards the rest
	display display
	entered bool
	render  renderer
	status  statusLine
}

func newConsole(p *proc, in, out *os.File, mode, themeName string) (*console, error) {
	k, err := openKeyboard(in)
	if err != nil {
		return nil, err
	}
	c := &console{p: p, keyboard: k, out: out, keys: make(chan []keypress), broken: make(chan error, 1),
		changed: make(chan struct{}, 1), prompts: make(chan *consolePrompt)}
	switch {
	case mode == "scrollback" || p.env.get("TERM") == "dumb" || !enableEscapes(out):
		c.display = new(scrollbackDisplay)
	case mode == "fullscreen":
		c.display = new(fullscreenDisplay)
	default:
		c.display = new(inlineDisplay)
	}
	c.render = renderer{roomy: true, folds: !c.appendsOnly()}
	c.render.width, _ = terminalSize(out)
	c.render.start(p, out, themeName)
	return c, nil
}

func (c *console) appendsOnly() bool {
	_, ok := c.display.(*scrollbackDisplay)
	return ok
}

// write does what raw mode stops the terminal's driver from doing.
func (c *console) write(text string) {
	if text != "" {
		c.out.WriteString(strings.ReplaceAll(text, "\n", "\r\n"))
	}
}

// enter takes the terminal.
func (c *console) enter() {
	c.keyboard.raw() // if it has gone, reading says so
	enableEscapes(c.out)
	width, _ := terminalSize(c.out)
	c.mu.Lock()
	c.write(c.display.enter(width))
	c.entered = true
	c.mu.Unlock()

	stop, stopped := make(chan struct{}), make(chan struct{})
	c.stopKeys = sync.OnceFunc(func() {
		close(stop)
		c.keyboard.wake()
		<-stopped
	})
	go func() {
		defer close(stopped)
		defer c.restoreOnPanic()
		c.readKeys(stop)
	}()
}

func (c *console) readKeys(stop <-chan struct{}) {
	// In what was typed before raw mode, the terminal has made Enter a line feed.
	decoder, patience := keyDecoder{lineFeedEnters: true}, time.Millisecond
	dumb := c.p.env.get("TERM") == "dumb"
	for buf := make([]byte, 8<<10); ; decoder.lineFeedEnters, patience = dumb, decoder.patience() {
		n, err := c.keyboard.read(buf, patience)
		if err == io.ErrNoProgress {
			return
		} else if err != nil {
			select {
			case c.broken <- signalled(syscall.SIGHUP):
			default:
			}
			return
		}
		if keys := decoder.feed(buf[:n], time.Now()); keys != nil || decoder.patience() == 0 {
			select {
			case c.keys <- keys:
			case <-stop:
			}
		}
	}
}

// leave gives the terminal back.
func (c *console) leave() {
	c.stopKeys()
	c.restore()
}

func (c *console) restore() {
	width, _ := terminalSize(c.out)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entered {
		c.write(c.display.leave(width))
	}
	c.entered = false
	c.write(c.render.take(true))
	c.keyboard.restore()
}

// restoreOnPanic is deferred by each goroutine but the owner, whose defers do it anyway.
func (c *console) restoreOnPanic() {
	if v := recover(); v != nil {
		c.restore()
		panic(v)
	}
}

// lend gives the terminal to another program while run runs.
func (c *console) lend(run func()) {
	c.leave()
	run()
	c.enter()
}

// with lets f render, or change the status, and has the result painted.
func (c *console) with(f func(*renderer)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(&c.render)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *console) listen(e event) {
	c.with(func(r *renderer) {
		r.event(e)
		c.status.note(e)
	})
}

// paint shows what is new. queued are the entries that wait, and menu goes under the editor.
func (c *console) paint(queued, menu []string) {
	width, height := terminalSize(c.out)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.entered {
		return
	}
	t, e := &c.render.theme, c.focus()
	c.render.width, e.width = width, width
	s := scene{width: width, height: height, prompt: t.prompt.paint("> "), draft: e.concealed(), busy: c.status.activity != ""}
	if s.live = c.render.live(); s.live != nil || c.render.newlines < 2 {
		s.live = append(s.live, "")
	}
	for _, entry := range lastOf(queued, 3) {
		s.live = append(s.live, t.muted.paint(wrapCells("queued: "+glyphs(oneLine(draft{text: entry}.concealed().text, width)), width)[0]))
	}
	if e != &c.editor {
		s.prompt, s.busy = t.warning.paint("? "), false
	}
	switch {
	case e.search != nil && e.search.failed:
		s.notes = []string{t.error.paint("no match: " + glyphs(oneLine(e.search.query, width)))}
	case e.search != nil:
		s.notes = []string{"search: " + glyphs(oneLine(e.search.query, width))}
	case e.choices != nil:
		s.notes = choiceRows(e.choices, width-1)
	case c.hint != "":
		s.notes = []string{t.muted.paint(c.hint)}
	default:
		s.footer = menu
	}
	s.footer = append(s.footer, c.status.text(t, width-1, c.prompt != nil))
	c.write(c.display.draw(c.render.take(true), s))
}

// focus is the editor that keys go to.
func (c *console) focus() *lineEditor {
	if c.prompt != nil && c.prompt.armed {
		return &c.prompt.editor
	}
	return &c.editor
}

// press gives a key to the editor, and reports whether that used it.
func (c *console) press(k keypress) bool {
	c.lastKey, c.hint = time.Now(), ""
	e := c.focus()
	if len(e.text)+len(k.text) > maxMessage {
		c.hint = "that is over the limit of " + byteSize(maxMessage) + "; save it in a file, and name the file"
		return true
	}
	if c.appendsOnly() { // the caret cannot be shown, so it stays at the end
		defer func() { e.pos = len(e.text) }()
		switch k.name {
		case "up":
			k.name = "ctrl-p"
		case "down":
			k.name = "ctrl-n"
		}
	}
	return e.press(k)
}

// take empties the editor and returns its text. A display that only appends
// keeps that on the screen, as it was typed.
func (c *console) take() string {
	if c.appendsOnly() {
		c.paint(nil, nil)
		c.with(func(r *renderer) {
			c.write(c.display.leave(0))
			r.newlines = min(r.newlines, 1)
		})
	}
	return c.focus().take()
}

// clear starts again at the top of the screen.
func (c *console) clear() {
	c.with(func(*renderer) {
		switch d := c.display.(type) {
		case *inlineDisplay:
			c.write(d.leave(d.width) + "\x1b[H\x1b[J" + pasteMarksOn)
		case *fullscreenDisplay:
			d.shown = ""
		}
	})
}

// scroll moves the fullscreen display's page up, or down if pages is negative.
func (c *console) scroll(pages int) {
	_, height := terminalSize(c.out)
	if d, ok := c.display.(*fullscreenDisplay); ok {
		c.with(func(*renderer) { d.back = max(d.back+pages*max(height-6, 1), 0) })
	}
}
