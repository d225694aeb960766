package main

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// However output arrives and wherever it is cut, no character and no byte is lost track of.
func TestExecOutputIsCutBetweenCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	marker := regexp.MustCompile(`\n?\[(\d+) of \d+ bytes cut; all of it is in [^\]]+\]\n`)
	dir := t.TempDir()
	for range 300 {
		var text, shown string
		for range random.IntN(60) {
			text += []string{"a", "é", "日", "😀"}[random.IntN(4)]
		}
		c := &capture{limit: 1 + random.IntN(120), dir: dir, show: func(s string) { shown += s }}
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			c.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		got, path := c.close()
		wantEqual(t, shown, text)
		if len(text) <= c.limit {
			wantEqual(t, got+path, text)
			continue
		}
		saved, _ := os.ReadFile(path)
		wantEqual(t, string(saved), text)
		ends := marker.Split(got, 2)
		cut, _ := strconv.Atoi(marker.FindStringSubmatch(got)[1])
		if !strings.HasPrefix(text, ends[0]) || !strings.HasSuffix(text, ends[1]) || len(ends[0]+ends[1])+cut != len(text) || !utf8.ValidString(got) {
			t.Fatalf("%q within %d gave %q", text, c.limit, got)
		}
	}
}

func TestExecOverflowFileIsCapped(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 256 MiB")
	}
	t.Parallel()
	shown := 0
	c := &capture{limit: 64 << 10, dir: t.TempDir(), show: func(s string) { shown += len(s) }}
	block := []byte(strings.Repeat("y\n", 1<<19))
	for range maxOverflowFile>>20 + 1 {
		c.Write(block)
	}
	c.Write([]byte("the end"))
	got, path := c.close()
	info, err := os.Stat(path)
	if err != nil || info.Size() != maxOverflowFile || len(got) > 65<<10 || shown > maxLiveOutput+2*liveEnd {
		t.Errorf("kept %d bytes, showed %d and saved %v (%v)", len(got), shown, info, err)
	}
	wantContains(t, got, "the first 256 MiB is in", "y\nthe end")
}
