// Colours. A theme file names styles in words, never as escape sequences.

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A textStyle holds the parameters of a terminal's "select graphic rendition".
type textStyle string

// paint styles each line of text on its own, so that any line can stand alone.
func (s textStyle) paint(text string) string {
	if s == "" || text == "" {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "\x1b[" + string(s) + "m" + line + styleEnd
		}
	}
	return strings.Join(lines, "\n")
}

func (s textStyle) with(more textStyle) textStyle {
	if s == "" || more == "" {
		return s + more
	}
	return s + ";" + more
}

// A theme styles each kind of text. The zero theme writes no escape sequences.
type theme struct {
	name                                string
	prompt, muted, reasoning, command   textStyle
	heading, code, link, warning, error textStyle
	added, removed                      textStyle
}

func (t *theme) roles() map[string]*textStyle {
	return map[string]*textStyle{"prompt": &t.prompt, "muted": &t.muted, "reasoning": &t.reasoning, "command": &t.command, "heading": &t.heading,
		"code": &t.code, "link": &t.link, "warning": &t.warning, "error": &t.error, "added": &t.added, "removed": &t.removed}
}

func builtInThemes() []theme {
	return []theme{
		{"default", "1;36", "2", "2;3", "1", "1;35", "36", "4", "33", "31", "32", "31"},
		{"dark", "1;38;5;75", "38;5;245", "3;38;5;245", "1", "1;38;5;183", "38;5;116", "4;38;5;75", "38;5;221", "38;5;210", "38;5;114", "38;5;210"},
		{"light", "1;38;5;25", "38;5;242", "3;38;5;242", "1", "1;38;5;90", "38;5;24", "4;38;5;25", "38;5;130", "38;5;160", "38;5;28", "38;5;160"},
	}
}

func themeNames(p *proc) (names []string) {
	for _, t := range builtInThemes() {
		names = append(names, t.name)
	}
	entries, _ := os.ReadDir(p.configPath("themes"))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".jsonc"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// loadTheme returns the default theme for "", and with any error. A name is
// only matched against the folder's listing, so it cannot lead out of it.
func loadTheme(p *proc, name string) (theme, error) {
	all := builtInThemes()
	if name == "" {
		return all[0], nil
	}
	names := themeNames(p)
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return all[0], withHint(usageError("there is no theme %q", name), "choose from %s, or add a file to %s", strings.Join(names, ", "), p.configPath("themes")+string(filepath.Separator))
	}
	t := all[0]
	if i < len(all) {
		t = all[i]
	}
	t.name = names[i]
	file, err := readJSONFile(p.configPath("themes", t.name+".jsonc"))
	if err == nil {
		err = t.apply(file.root())
	}
	if err != nil {
		return all[0], err
	}
	return t, nil
}

func (t *theme) apply(file section) error {
	roles := t.roles()
	for key, value := range file.fields() {
		role := roles[strings.ToLower(strings.TrimSpace(key))]
		if role == nil {
			return value.errorf("a theme has no %q; it has %s", key, strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
		}
		var err error
		if *role, err = parseStyle(jsonText(value.raw)); err != nil {
			return value.errorf("%v", err)
		}
	}
	return nil
}

// parseStyle reads words such as "bold bright-red", "208" or "italic #87afd7".
func parseStyle(words string) (s textStyle, err error) {
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		name, bright := strings.CutPrefix(word, "bright-")
		colour := slices.Index([]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}, name)
		index, notIndex := strconv.ParseUint(word, 10, 8)
		rgb, notRGB := strconv.ParseUint(word[1:], 16, 24)
		var code string
		switch effect := slices.Index([]string{"bold", "dim", "italic", "underline"}, word); {
		case effect >= 0:
			code = fmt.Sprint(1 + effect)
		case colour >= 0 && bright:
			code = fmt.Sprint(90 + colour)
		case colour >= 0:
			code = fmt.Sprint(30 + colour)
		case notIndex == nil:
			code = fmt.Sprint("38;5;", index)
		case word[0] == '#' && len(word) == 7 && notRGB == nil:
			code = fmt.Sprintf("38;2;%d;%d;%d", rgb>>16, rgb>>8&0xff, rgb&0xff)
		default:
			return "", fmt.Errorf("%q is no style; use bold, dim, italic, underline, a colour such as red or bright-red, 0 to 255, or #rrggbb", word)
		}
		s = s.with(textStyle(code))
	}
	return s, nil
}
