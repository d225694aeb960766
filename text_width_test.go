package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWidthOfText(t *testing.T) {
	for text, cells := range map[string]int{
		"": 0, "abc": 3, "日本語": 6, "ｱ": 1, "e\u0301": 1, "한글": 4, "\u1112\u1161\u11ab": 2, "a\u200bb": 2, "का": 2,
		"👍": 2, "👍🏽": 2, "👨\u200d👩\u200d👧": 2, "🇯🇵🇫🇷": 4, "❤": 1, "❤\ufe0f": 2, "1\ufe0f\u20e3": 2, "\x1b[1;31mred\x1b[0m": 3,
	} {
		if got := cellWidth(text); got != cells {
			t.Errorf("%+q fills %d cells, want %d", text, got, cells)
		}
	}
}

func TestWidthWrapsByCells(t *testing.T) {
	wantEqual(t, strings.Join(wrapCells("a日本\x1b[1m語b\tcd\x1b[0m", 4), "|"), "a日|本\x1b[1m語\x1b[0m|\x1b[1mb   \x1b[0m|\x1b[1mcd\x1b[0m")
}

func TestWidthClustersAreUnicodes(t *testing.T) {
	data, err := os.ReadFile("/usr/share/unicode/auxiliary/GraphemeBreakTest.txt")
	table, _ := os.ReadFile("text_width_table.go")
	if version := strings.TrimPrefix(head(string(data), 26), "# GraphemeBreakTest-"); err != nil || !strings.Contains(string(table), "Unicode "+version) {
		t.Skip("the table's version of unicode-data is not installed")
	}
	cases := 0
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		if strings.Contains(line, "000D × 000A") { // text has no CR by the time it is measured
			continue
		}
		var want, got []string
		for cluster := range strings.SplitSeq(line, "÷") {
			var runes []rune
			for word := range strings.FieldsSeq(strings.ReplaceAll(cluster, "×", "")) {
				r, _ := strconv.ParseInt(word, 16, 32)
				runes = append(runes, rune(r))
			}
			if runes != nil {
				want, cases = append(want, string(runes)), cases+1
			}
		}
		for text := strings.Join(want, ""); text != ""; {
			size, _ := firstCluster(text)
			got, text = append(got, text[:size]), text[size:]
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
	if cases < 1000 {
		t.Errorf("only %d clusters were checked", cases)
	}
}
