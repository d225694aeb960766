package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func editRandomLines(random *rand.Rand, most int) (lines []string) {
	for range random.IntN(most + 1) {
		lines = append(lines, []string{"a", "b", "a ", "", "\tc", "caf\xe9", "d\re"}[random.IntN(7)])
	}
	return lines
}

// The expected places come from a plain search of the test's own.
func TestEditChangesNoByteOutsideItsMatch(t *testing.T) {
	t.Parallel()
	random, applied := rand.New(rand.NewPCG(5, 1)), 0
	for range 20_000 {
		texts := append(editRandomLines(random, 8), "z")
		data := []string{"", bom}[random.IntN(2)]
		starts := []int{len(data)}
		for i, text := range texts {
			endings := []string{"\n", "\r\n", ""}
			data += text + endings[random.IntN(2+(i+1)/len(texts))]
			starts = append(starts, len(data))
		}
		at := random.IntN(len(texts))
		b := editBlock{texts[at : at+1+random.IntN(len(texts)-at)], editRandomLines(random, 3)}
		matches := 0
		for i := range texts {
			if slices.Equal(texts[i:min(i+len(b.search), len(texts))], b.search) {
				matches++
			}
		}
		f := &editFile{exists: true, text: newEditText(data)}
		err, got := f.applyBlock(b, false), f.text.String()
		if matches > 1 {
			if err == nil || got != data {
				t.Fatalf("%q matches %q %d times, and gave %q, %v", b.search, data, matches, got, err)
			}
			continue
		}
		applied++
		rest, prefixed := strings.CutPrefix(got, data[:starts[at]])
		middle, suffixed := strings.CutSuffix(rest, data[starts[at+len(b.search)]:])
		want := endLine(strings.Join(append(b.replace, ""), "\n"))
		if !strings.HasSuffix(data, "\n") && at+len(b.search) == len(texts) {
			want = strings.TrimSuffix(want, "\n")
		}
		if err != nil || !prefixed || !suffixed || strings.ReplaceAll(middle, "\r\n", "\n") != want {
			t.Fatalf("%q in %q gave %q, %v", b, data, got, err)
		}
	}
	if applied < 10_000 {
		t.Errorf("only %d edits applied", applied)
	}
}

func TestDiffLinesIsRightAndShortest(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 2))
	for range 5000 {
		old, new := editRandomLines(random, 12), editRandomLines(random, 12)
		got, changed := slices.Clone(old), 0
		for _, h := range slices.Backward(diffLines(old, new)) {
			got = slices.Replace(got, h.oldAt, h.oldEnd, new[h.newAt:h.newEnd]...)
			changed += h.oldEnd - h.oldAt + h.newEnd - h.newAt
		}
		common := make([]int, len(new)+1)
		for _, line := range old {
			above := slices.Clone(common)
			for j := range new {
				if common[j+1] = max(common[j], above[j+1]); line == new[j] {
					common[j+1] = above[j] + 1
				}
			}
		}
		if !slices.Equal(got, new) || changed != len(old)+len(new)-2*common[len(new)] {
			t.Fatalf("%q to %q: %v", old, new, diffLines(old, new))
		}
	}
}

func TestEditOfAGreatManyLikeLines(t *testing.T) {
	t.Parallel()
	f := &editFile{exists: true, text: newEditText(strings.Repeat("a\n", 400_000) + "b\n")}
	err := f.applyBlock(editBlock{editLines(strings.Repeat("a\n", 200_000) + "b\n"), editLines(strings.Repeat("c\n", 5000))}, false)
	wantEqual(t, err, nil)
	wantEqual(t, f.text.String(), strings.Repeat("a\n", 200_000)+strings.Repeat("c\n", 5000))
}

func TestEditRefusesAFileOverTheLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("f", strings.Repeat("a", maxEditFile+1))
	wantContains(t, w.pipe("<<<<<<< SEARCH\na\n=======\n>>>>>>> REPLACE\n", "edit", "f").stderr, "over the limit of 16 MiB")
}

func TestPatchPlacesHunks(t *testing.T) {
	t.Parallel()
	const file = "class A:\n  def run():\n    x\nclass B:\n  def run():\n    x\n\nend\n"
	for hunks, want := range map[string]string{
		"@@ class B:\n@@   def run():\n-    x\n+    y":          "class B:\n  def run():\n    y\n",
		"@@ class A:\n-    x\n+    y\n@@\n-    x\n+    z":       "    y\nclass B:\n  def run():\n    z\n",
		"@@ -4,2 +4,2 @@ class B:\n class B:\n+  n = 1":         "class B:\n  n = 1\n",
		"@@\n-end\n+END\n@@\n-class A:\n+class C:":              "class C:\n",
		"@@\n     x\n\n-end\n+END":                              "    x\n\nEND\n",
		"@@ class A:\n+  doc":                                   "class A:\n  doc\n",
		"@@\n+more":                                             "end\nmore\n",
		"@@ def run():\n-    x\n+    y":                         "match 2 times, at lines 3, 6",
		"@@ class Z:\n-    x\n+    y":                           "match 2 times",
		"@@ class Z:\n+  doc":                                   "does not match once",
		"@@ class B:\n-class A:\n+class C:":                     "not below line 4",
		"@@\n-end\n+END\n\\ No newline at end of file\nstrayed": "line 7 of the patch",
	} {
		w := newWorld(t)
		w.write("f", file)
		got := ""
		if err := runPatch(w.proc(), []string{"*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch"}); err != nil {
			got = err.Error()
		}
		wantContains(t, got+w.read("f"), want)
	}
}

func FuzzEditBlocks(f *testing.F) {
	f.Add("a\r\nb", "<<<<<<< SEARCH\nb\n=======\nc\n>>>>>>> REPLACE\n")
	f.Fuzz(func(t *testing.T, data, input string) {
		file := &editFile{exists: true, text: newEditText(data)}
		wantEqual(t, file.text.String(), data)
		blocks, _ := parseEditBlocks(input)
		for _, b := range blocks {
			if before := file.text.String(); file.applyBlock(b, len(data)%2 == 0) != nil {
				wantEqual(t, file.text.String(), before)
			}
		}
	})
}

func FuzzPatch(f *testing.F) {
	f.Add("a\nb\n", "*** Begin Patch\n*** Update File: f\n@@ a\n-b\n+c\n*** End of File\n*** End Patch")
	f.Fuzz(func(t *testing.T, data, input string) {
		parts, _ := parsePatch(input)
		for _, part := range parts {
			text := newEditText(data)
			for _, h := range part.hunks {
				if at, err := h.place(text, 0); err == nil {
					want := len(text.lines) - len(h.search) + len(h.replace)
					text.replace(h.editBlock, at)
					wantEqual(t, len(text.lines), want)
				}
			}
		}
	})
}
