// Templates: prompts/NAME.md runs as /NAME. Arguments are put in once, so a $1
// inside one stays text.

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
)

type template struct {
	name, hint, description, body string
	err                           error // why it cannot run
}

// loadTemplates returns the project's templates, then the user's. One that is
// broken keeps its name, so that it is not mistaken for a model parameter.
func loadTemplates(p *proc, cfg *config) (templates []template) {
	for _, folder := range []extFolder{{cfg.projectPath("prompts"), extProject(p)[0].root}, {path: p.configPath("prompts")}} {
		entries, err := folder.list()
		if err != nil {
			templates = append(templates, template{name: "prompts", err: err})
		}
		for _, entry := range entries {
			file := entry.Name()
			if extension := filepath.Ext(file); strings.EqualFold(extension, ".md") {
				t, err := readTemplate(folder, file)
				t.name, t.err = extWord(strings.TrimSuffix(file, extension)), err
				templates = append(templates, t)
			}
		}
	}
	return templates
}

func readTemplate(folder extFolder, file string) (template, error) {
	text, err := folder.read(file)
	if err != nil {
		return template{}, err
	}
	fields, body, err := splitFrontMatter(text)
	if err != nil {
		return template{}, fmt.Errorf("%s: %w", filepath.Join(folder.path, file), err)
	}
	if body == "" {
		return template{}, fmt.Errorf("%s has no text to send", filepath.Join(folder.path, file))
	}
	first, _, _ := strings.Cut(body, "\n")
	return template{hint: oneLine(fields["argument-hint"], 40), description: cmp.Or(fields["description"], strings.TrimLeft(first, "# ")), body: body}, nil
}

// expandTemplate replaces $ARGUMENTS and $1 to $9. With no place for them, the
// arguments go at the end.
func expandTemplate(body, arg string) (string, error) {
	var out strings.Builder
	words, placed := templateWords(arg), false
	digit := func(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }
	for out.Len() <= maxMessage {
		before, rest, found := strings.Cut(body, "$")
		out.WriteString(before)
		switch {
		case !found && placed:
			return strings.TrimSpace(out.String()), nil
		case !found:
			return strings.TrimSpace(out.String() + "\n\n" + arg), nil
		case strings.HasPrefix(rest, "ARGUMENTS"):
			out.WriteString(arg)
			body, placed = rest[len("ARGUMENTS"):], true
		case digit(rest, 0) && rest[0] != '0' && !digit(rest, 1): // $20 is money
			if n := int(rest[0] - '1'); n < len(words) {
				out.WriteString(words[n])
				placed = true
			}
			body = rest[1:]
		default:
			out.WriteByte('$')
			body = rest
		}
	}
	return "", overLimit("with its arguments, the template", maxMessage)
}

// templateWords splits at white space. Quotes join words only where they open a
// word or follow NAME=, so that "don't" needs no care.
func templateWords(text string) (words []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		word, rest := text[:end], text[end:]
		if at := strings.IndexAny(word, `"'`); at == 0 || at > 0 && word[at-1] == '=' {
			if inside, after, closed := strings.Cut(text[at+1:], text[at:at+1]); closed {
				word, rest = word[:at]+inside, after
			}
		}
		words, text = append(words, word), rest
	}
	return words
}
