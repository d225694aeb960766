// What Tab offers: slash commands, their arguments, and paths after @ and !.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxChoiceRows = 6

// complete returns the ways to finish the text from start on; start is -1 where
// Tab is only a tab.
func (s *sitting) complete(before string) (start int, choices []string) {
	start = len(before)
	for start > 0 && (before[start-1] > ' ' || strings.HasSuffix(before[:start], `\ `)) {
		start--
	}
	word := before[start:]
	switch {
	case strings.HasPrefix(word, "@"):
		return start + 1, pathChoices(s.p, word[1:], " ")
	case strings.HasPrefix(before, "!"):
		start = max(start, 1)
		return start, pathChoices(s.p, before[start:], " \\'\"`$&|;<>()[]{}*?#!")
	case !strings.HasPrefix(before, "/"):
		return -1, nil
	case start == 0:
		for _, row := range s.slashesFrom(word) {
			choices = append(choices, "/"+row.name+" ")
		}
		return 0, choices
	}
	name := strings.Fields(before)[0][1:]
	i := slices.IndexFunc(s.slashes, func(row slash) bool { return strings.EqualFold(row.name, name) })
	if i < 0 || s.slashes[i].complete == nil || s.cancel != nil && name != "model" && name != "provider" { // only those are safe in a turn
		return start, nil
	}
	values := s.slashes[i].complete()
	for _, matches := range []func(s, part string) bool{strings.HasPrefix, strings.Contains} {
		for _, value := range values {
			if matches(strings.ToLower(value), strings.ToLower(word)) {
				choices = append(choices, validText(value))
			}
		}
		if choices != nil {
			break
		}
	}
	return start, choices
}

// slashesFrom returns the commands whose names begin as typed does.
func (s *sitting) slashesFrom(typed string) (rows []slash) {
	for _, row := range s.slashes {
		if strings.HasPrefix("/"+strings.ToLower(row.name), strings.ToLower(typed)) && !slices.ContainsFunc(rows, func(seen slash) bool { return seen.name == row.name }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// menu describes the commands that the text may become.
func (s *sitting) menu() (lines []string) {
	e := s.focus()
	if e != &s.editor || e.back > 0 || !strings.HasPrefix(e.text, "/") || len(e.text) > 100 {
		return nil
	}
	var rows [][]string
	for _, row := range s.slashesFrom(strings.TrimSuffix(e.text, " ")) {
		rows = append(rows, []string{"  /" + row.name + " " + row.args, oneLine(row.help, 200)})
	}
	for line := range strings.Lines(plain(columns(rows[:min(len(rows), maxChoiceRows)]))) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// pathChoices completes a path in which a backslash protects each of special.
func pathChoices(p *proc, typed, special string) (choices []string) {
	var protect, bare []string
	for _, c := range strings.Split(special, "") {
		if c != string(filepath.Separator) {
			protect, bare = append(protect, c, `\`+c), append(bare, `\`+c, c)
		}
	}
	dir, prefix := filepath.Split(strings.NewReplacer(bare...).Replace(typed))
	entries, _ := os.ReadDir(p.abs(dir))
	escape := strings.NewReplacer(protect...)
	for _, entry := range entries {
		name, end := entry.Name(), " "
		if !strings.HasPrefix(name, prefix) || name[0] == '.' && prefix == "" || plain(name) != name || strings.ContainsAny(name, "\t\n") {
			continue
		}
		if info, err := os.Stat(p.abs(dir + name)); err == nil && info.IsDir() {
			end = "/"
		}
		choices = append(choices, escape.Replace(dir+name)+end)
	}
	return choices
}

// choiceRows sets choices in columns, without the folder that they share.
func choiceRows(choices []string, width int) (rows []string) {
	folder := choices[0][:strings.LastIndexByte(strings.TrimSuffix(choices[0], "/"), '/')+1]
	if slices.ContainsFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, folder) }) || folder == "/" {
		folder = ""
	}
	names, cells := make([]string, len(choices)), 0
	for i, choice := range choices {
		names[i] = "  " + glyphs(oneLine(choice[len(folder):], 200))
		cells = max(cells, cellWidth(names[i]))
	}
	perRow := max(width/cells, 1)
	for row := range slices.Chunk(names, perRow) {
		if len(rows) == maxChoiceRows {
			return append(rows, fmt.Sprintf("  … and %d more", len(names)-maxChoiceRows*perRow))
		}
		var line string
		for _, name := range row {
			line += name + strings.Repeat(" ", cells-cellWidth(name))
		}
		rows = append(rows, strings.TrimRight(line, " "))
	}
	return rows
}
