// "@path" in a task attaches that file. An @word that names no file is only text.

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// compose makes the message for what the user typed.
func compose(p *proc, text string) (*message, error) {
	m := userMessage(text)
	var attached strings.Builder
	for _, name := range mentions(p, text) {
		data, err := readFile(p.abs(name), maxImage)
		if url := imageURL(data); url != "" {
			m.Solo.Images = append(m.Solo.Images, url)
			continue
		}
		if err == nil {
			data, err = readText(p.abs(name))
		}
		if err != nil {
			return nil, withHint(fmt.Errorf("cannot attach %s: %w", name, err), "name it without the @, and the model can read the parts that it needs")
		}
		fmt.Fprintf(&attached, "\n\n<file path=%q>\n%s</file>", name, endLine(string(data)))
	}
	m.Content += attached.String()
	return m, nil
}

// mentions returns the files that text names as @path, @"a path" or @a\ path.
func mentions(p *proc, text string) (names []string) {
	const longest = 4096
	for i := range len(text) {
		if text[i] != '@' || i > 0 && !strings.ContainsRune(" \t\n(", rune(text[i-1])) {
			continue
		}
		word := head(text[i+1:], longest)
		if quoted, ok := strings.CutPrefix(word, `"`); ok {
			word, _, _ = strings.Cut(quoted, `"`)
		} else {
			end := 0
			for end < len(word) && (word[end] > ' ' || end > 0 && word[end-1:end+1] == `\ `) {
				end++
			}
			word = strings.ReplaceAll(word[:end], `\ `, " ")
		}
		for _, name := range []string{word, strings.TrimRight(word, `.,;:!?)'"`)} {
			if info, err := os.Stat(p.abs(name)); err == nil && info.Mode().IsRegular() {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				break
			}
		}
	}
	return names
}
