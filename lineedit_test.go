package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// A typist gives an editor bursts of bytes, with a pause after each.
type typist struct {
	lineEditor
	decoder keyDecoder
	now     time.Time
	sent    []string
}

func newTypist(history ...string) *typist {
	return &typist{lineEditor: lineEditor{width: 20, history: func() []string { return history }}, now: time.Unix(1, 0)}
}

func (y *typist) burst(data string) {
	const pause = 100 * time.Millisecond
	keys := y.decoder.feed([]byte(data), y.now)
	y.now = y.now.Add(pause)
	if wait := y.decoder.patience(); wait > 0 && wait < pause {
		keys = append(keys, y.decoder.feed(nil, y.now)...)
	}
	for _, k := range keys {
		if !y.press(k) && k.name == "enter" {
			y.sent = append(y.sent, y.take())
		}
	}
}

func TestLineEditKeys(t *testing.T) {
	const left, up, down = "\x1b[D", "\x1b[A", "\x1b[B"
	for _, c := range []struct{ name, bursts, want string }{ // bursts are split at |, and ^ is the caret
		{"arrows", "ac|" + left + "|b|\x1bOC", "abc^"},
		{"home and end", "b|\x1b[H|a|\x1b[4~|c|\x01|\x06|\x05|\x02", "ab^c"},
		{"delete", "abcd|\x01|\x1b[3~|\x04|\x05|\x08", "c^"},
		{"words", "one two.three|\x1bb|\x1b[1;5D|\x1bf", "one two^.three"},
		{"cut a word, each way", "a b/c d e|\x1bb|\x1bb|\x1bd|\x17", "a ^ e"},
		{"Alt-Backspace stops at a slash", "a/b|\x1b\x7f", "a/^"},
		{"cuts join up", "a b c|\x17|\x17|x |\x19", "a x b c^"},
		{"cut to the ends", "abcd|" + left + left + "|\x0b|\x19|" + left + "|\x15", "^d"},
		{"Ctrl-K joins lines", "a\nb|" + up + "|\x0b", "a^b"},
		{"transpose", "abdc|\x14|" + left + left + "|\x14", "acb^d"},
		{"undo a word", "a|b| |c|d|\x1f", "ab^"},
		{"undo a cut", "abc|\x15|\x1f", "abc^"},
		{"new lines", "a|\x1b\r|b|\n|c\\|\r|d|\x1b[13;2u|e|\x1b[27;2;13~|f", "a\nb\nc\nd\ne\nf^"},
		{"extended codes", "bc|\x1b[97;5u|a", "a^bc"},
		{"whole characters", "a日e\u0301👨\u200d👩\u200d👧🇯🇵|\x7f|\x7f|\x7f|" + left, "a^日"},
		{"a split character", "\xe6|\x97|\xa5", "日^"},
		{"unknown sequences", "\x1b[15~|\x1b[?1;2c|\x1b[[A|\x1b[I|a", "a^"},
		{"Up keeps its column", "abcd\nx\nabc|" + up + "|" + up, "abc^d\nx\nabc"},
		{"Up in a wrapped line", strings.Repeat("x", 20) + "|" + up, "xxx^" + strings.Repeat("x", 17)},
		{"Up leaves the text for the history", "a\nb|" + up + "|" + up, "git push^"},
		{"Down comes back to the draft", "draft|" + up + up + "|" + down + down + down, "draft^"},
		{"the history ends", up + up + up + up + up, "git status^"},
		{"search", "\x12|GIT|\x12|\x05|!", "git status!^"},
		{"search given up", "mine|\x12|make|\x07", "mine^"},
		{"Up after a search", "\x12|make|\x1b|" + up, "git status^"},
		{"a tab with nothing to complete", "a|\t|b", "a\tb^"},
		{"a marked paste", "\x1b[200~a\r|\nb\t\x03\x1b[A\r\x1b[2|01~", "a\nb\t\x03\x1b[A\n^"},
		{"a marked paste after an unmarked one", "a\rb|\x1b[200~c\x1b[201~", "a\nbc^"},
		{"an unmarked paste", "a\r\nb\r|\nc\r|d\te\r", "a\nb\nc\nd\te\n^"},
	} {
		y := newTypist("git status", "make", "git push")
		for burst := range strings.SplitSeq(c.bursts, "|") {
			y.burst(burst)
		}
		if got := y.text[:y.pos] + "^" + y.text[y.pos:]; got != c.want || y.sent != nil {
			t.Errorf("%s: got %q and sent %q, want %q", c.name, got, y.sent, c.want)
		}
	}
}

func TestLineEditPasteIsSentOnlyByEnter(t *testing.T) {
	lines := strings.Repeat("\tline 日本\r\n", 500)
	for seed := range uint64(40) {
		random, y, data := rand.New(rand.NewPCG(seed, 0)), newTypist(), lines
		if seed%2 == 0 {
			data = pasteStart + data + pasteEnd
		}
		for n := 30; data != ""; n = 2 + random.IntN(200) {
			n = min(n, len(data))
			y.burst(data[:n])
			data = data[n:]
		}
		y.burst("\r")
		wantEqual(t, strings.Join(y.sent, "|"), strings.ReplaceAll(lines, "\r", ""))
	}
}

// An edit takes time in proportion to the text, so a paste must not be many.
func TestLineEditLongPasteIsOneEdit(t *testing.T) {
	for _, unit := range []string{"x", "x\n"} {
		var d keyDecoder
		var keys []keypress
		read := strings.Repeat(unit, 1000)
		for range 10 {
			keys = append(keys, d.feed([]byte(read), time.Unix(1, 0))...)
		}
		if keys = append(keys, d.feed(nil, time.Unix(1, 0))...); !slices.Equal(keys, []keypress{{text: strings.Repeat(read, 10)}}) {
			t.Errorf("a paste of %q came as %d keys", unit, len(keys))
		}
	}
}

func TestLineEditPasteWithoutItsEndMark(t *testing.T) {
	y := newTypist()
	y.burst(pasteStart + "a\r")
	y.press(y.decoder.feed(nil, y.now)[0])
	y.now = y.now.Add(time.Minute)
	y.burst("b\r")
	y.burst("\r")
	wantEqual(t, strings.Join(y.sent, "|"), "a\nb\n")
}

func TestLineEditTakesWholeLines(t *testing.T) {
	y := newTypist()
	long := strings.Repeat("x", 2*pasteBurst)
	y.burst(long + "\r")
	y.burst("typed fast\r")
	y.decoder.lineFeedEnters = true
	y.burst("from an editor's shell\n")
	wantEqual(t, strings.Join(y.sent, "|"), long+"|typed fast|from an editor's shell")
}

// A paperScreen is a terminal that knows the inline display's sequences, and
// refuses others. Its rows go on for ever.
type paperScreen struct {
	t           testing.TB
	rows        [][]string
	x, y, width int
}

func (s *paperScreen) write(out string) {
	for out != "" {
		for len(s.rows) <= s.y {
			s.rows = append(s.rows, nil)
		}
		row := &s.rows[s.y]
		size, cells := firstCluster(out)
		switch out[0] {
		case '\r':
			s.x = 0
		case '\n':
			s.x, s.y = 0, s.y+1
		case 0x1b:
			size = 3 + strings.IndexFunc(out[2:], func(r rune) bool { return r >= '@' })
			n, _ := strconv.Atoi(out[2 : size-1])
			switch out[size-1] {
			case 'A':
				s.y -= n
			case 'C':
				s.x++
			case 'B':
				s.y += n
			case 'J':
				s.rows = s.rows[:s.y+1]
				fallthrough
			case 'K':
				*row = (*row)[:min(s.x, len(*row))]
			case 'h', 'l', 'm':
			default:
				s.t.Fatalf("unknown sequence %q", out[:size])
			}
		default:
			if out[0] < ' ' || s.x+cells > s.width {
				s.t.Fatalf("%q does not fit at column %d of %d", out[:size], s.x, s.width)
			}
			for len(*row) < s.x+cells {
				*row = append(*row, "")
			}
			if cells > 0 {
				(*row)[s.x] = out[:size]
			}
			s.x += cells
		}
		out = out[size:]
	}
}

func (s *paperScreen) String() string { return fmt.Sprintf("%q, cursor %d,%d", s.rows, s.x, s.y) }

// checkEditor holds that any bytes leave the editor sound, and the screen as a fresh paint would.
func checkEditor(t testing.TB, width int, bursts []string) {
	y, screen, display := newTypist("old", "日本\nlines"), &paperScreen{t: t, width: width}, new(inlineDisplay)
	y.width = width
	y.complete = func(before string) (int, []string) { return 0, []string{before + "日", before + "旦"} }
	for i, burst := range bursts {
		y.burst(burst)
		if y.pos < 0 || y.pos > len(y.text) || y.settle(y.pos) != y.pos || !utf8.ValidString(y.text) {
			t.Fatalf("after %q the caret is at %d in %+q", bursts[:i+1], y.pos, y.text)
		}
		s := scene{width: width, height: 9, prompt: "> ", draft: y.draft, footer: []string{"status"}}
		fresh := &paperScreen{t: t, width: width}
		fresh.write(new(inlineDisplay).draw("", s))
		if screen.write(display.draw("", s)); screen.String() != fresh.String() || len(screen.rows) >= s.height {
			t.Fatalf("after %q the screen is\n%v\nand a fresh one\n%v", bursts[:i+1], screen, fresh)
		}
	}
}

func TestLineEditAnyBytes(t *testing.T) {
	t.Parallel()
	parts := strings.Split("a|word |日本|e|\u0301|\u200d|👩|🇯|\ufe0f|\u202e|\u0600|\\|\n|\r|\t|\x7f|\x1b[A|\x1b[B|\x1b[C|\x1b[D|\x1bb|\x1bf|\x1bd|\x1b|"+pasteStart+"|"+pasteEnd+"|"+pasteEnd, "|")
	for seed := range uint64(300) {
		random, bursts := rand.New(rand.NewPCG(seed, 1)), make([]string, 120)
		for i := range bursts {
			for range 1 + random.IntN(2) {
				bursts[i] += []string{parts[random.IntN(len(parts))], parts[random.IntN(len(parts))], string([]byte{byte(random.IntN(32))}), string([]byte{byte(random.IntN(256))})}[random.IntN(4)]
			}
		}
		checkEditor(t, 3+random.IntN(30), bursts)
	}
}

func FuzzLineEdit(f *testing.F) {
	f.Add("ab|\x1b[D|\x14|\x1b[200~日\r\x1b[201~|\x12o|\x1b[27;2;13~", uint8(7))
	f.Fuzz(func(t *testing.T, bursts string, width uint8) {
		checkEditor(t, 3+int(width), strings.Split(head(bursts, 2000), "|"))
	})
}

func TestLineEditDraftOutlivesAFailureDuringASearch(t *testing.T) {
	y := newTypist("old")
	y.burst("draft\x12old")
	s := &sitting{console: &console{editor: y.lineEditor}, queue: []string{"queued"}}
	s.unqueue()
	wantEqual(t, s.editor.text, "queued\ndraft")
}

func TestLineEditHidesAKey(t *testing.T) {
	for text, want := range map[string]string{
		" /API_KEY sk-1":     " /API_KEY ****",
		"/api-key=sk-1":      "/api-key=****",
		"/apikey sk-1":       "/apikey ****",
		"/key sk-1":          "/key ****",
		"/api_key\u00a0sk-1": "/api_key\u00a0****",
		"/keyboard is stuck": "/keyboard is stuck",
		"key points":         "key points",
	} {
		wantEqual(t, draft{text: text}.concealed().text, want)
	}
}

func TestHistoryIsShared(t *testing.T) {
	w := newWorld(t)
	path := w.path("~/history.jsonl")
	var solos sync.WaitGroup
	for solo := range 4 {
		solos.Go(func() {
			h := &inputHistory{path: path}
			for i := range 10 {
				h.add(fmt.Sprintf("%d\n%d", solo, i))
			}
			h.add(" private")
			h.add("/Api_Key secret")
			h.add("/key secret")
		})
	}
	solos.Wait()
	wantEqual(t, len((&inputHistory{path: path}).all()), 40)
	info, err := os.Stat(path)
	w.check(err)
	wantEqual(t, sameMode(info, 0o600), true)
}

func TestHistoryFile(t *testing.T) {
	w := newWorld(t)
	sample, err := os.ReadFile("testdata/history-1.jsonl")
	w.check(err)
	add := func(before string) []string {
		w.write("h", before)
		(&inputHistory{path: w.path("h")}).add("new")
		return (&inputHistory{path: w.path("h")}).all()
	}
	wantEqual(t, strings.Join(add(string(sample)+`{"format":1,"te`), "|"), "fix the tests|two\nlines|new")

	const later = `{"format":2,"text":"x"}` + "\n"
	add(later)
	wantEqual(t, w.read("h"), later)

	kept := add(strings.Repeat(string(sample), 2*maxHistoryFile/len(sample)))
	wantEqual(t, len(w.read("h")) < maxHistoryFile && slices.Index(kept, "new") == len(kept)-1, true)
}

func FuzzHistory(f *testing.F) {
	f.Add([]byte(`{"format":1,"text":"a"}` + "\n{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseHistory(data)
		if slices.ContainsFunc(entries, func(entry string) bool { return entry == "" || !utf8.ValidString(entry) }) {
			t.Errorf("bad entries: %q", entries)
		}
	})
}
