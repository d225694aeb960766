package main

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
)

func TestMaskingAStreamEqualsMaskingTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	keys := secrets{}.with("sk-aaaabbbb", "sk-aaaabbbb-longer", "bbbb-cccc", "short", "")
	parts := append([]string{"sk-", "aaaa", "bbbb", "-cccc", " ", "short"}, keys...)
	for range 2000 {
		var text string
		for range random.IntN(8) {
			text += parts[random.IntN(len(parts))]
		}
		var out strings.Builder
		m := &maskWriter{w: &out, keys: keys}
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 6))
			m.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		m.flush()
		if out.String() != keys.mask(text) || containsAny(out.String(), keys...) {
			t.Fatalf("%q gave %q, and whole %q", text, out.String(), keys.mask(text))
		}
	}
}

func TestStripper(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[1;31mb\x1b[0m":                "ab",
		"\x1b]0;title\aa\x1b]8;;u\x1b\\b":    "ab",
		"\x1b]never ended\nshown":            "\nshown",
		"\x1b(Ba\x1b7b\x1bPq\x1b\\c":         "abc",
		"a\r\nb\r\r\n\r10%\r\x1b[K20%\r\n":   "a\nb\n10%\n20%\n",
		"a\tb\x00\b\x7f\u009b\u0085c\xff日本語": "a\tbc\ufffd日本語",
	} {
		wantEqual(t, plain(text), want)
	}
	wantEqual(t, visible("a\x1b[2K\rb\u202e\n\tc"), `a\x1b[2K\rb\u202e`+"\n\tc")
}

func FuzzStripper(f *testing.F) {
	f.Add("a\x1b[31m日\r\x1b]0;t\ab\r\n", 4)
	f.Fuzz(func(t *testing.T, text string, at int) {
		text = validText(text)
		at = min(max(at, 0), len(text))
		var s stripper
		got := s.strip(text[:at]) + s.strip(text[at:])
		wantEqual(t, got, plain(text))
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("a control character is left in %q", got)
		}
	})
}
