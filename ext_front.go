// Front matter: the part of YAML that skills and templates use. Only top-level
// scalars are read, and each becomes one line, so folded and literal blocks are
// alike. What strict YAML refuses but people write, such as a colon in a bare
// value, is taken as it was meant.

package main

import (
	"errors"
	"strconv"
	"strings"
)

// splitFrontMatter returns the fields, by lower-case name, and the text after
// them. Text with no front matter has no fields.
func splitFrontMatter(text string) (fields map[string]string, body string, err error) {
	text = strings.TrimSpace(text)
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text, nil
	}
	fields = map[string]string{}
	var key string
	var value []string
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, start, isField := strings.Cut(line, ":")
		name = strings.ToLower(strings.Trim(strings.TrimRight(name, " \t"), `"'`))
		closing := strings.TrimRight(line, " \t") == "---"
		if !closing && (!isField || strings.ContainsAny(name, " \t#")) {
			if !strings.HasPrefix(line, "#") {
				value = append(value, line)
			}
			continue
		}
		if key != "" {
			fields[key] = strings.Join(strings.Fields(frontScalar(value)), " ")
		}
		if closing {
			return fields, strings.TrimSpace(rest), nil
		}
		key, value = name, []string{start}
	}
	return nil, "", errors.New("the front matter has no closing ---")
}

// frontScalar decodes the lines of one value.
func frontScalar(lines []string) string {
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	if header, _, _ := strings.Cut(lines[0], " #"); strings.ContainsAny(header, "|>") && strings.Trim(header, "|>+-123456789 \t") == "" {
		return strings.Join(lines[1:], "\n")
	}
	if value, ok := frontQuoted(text); ok {
		return value
	}
	var bare strings.Builder
	for _, line := range lines {
		line, _, _ = strings.Cut(line, " # ") // "fixes #12" is more often meant than a comment
		bare.WriteString(line + "\n")
	}
	return bare.String()
}

// frontQuoted decodes text if it is one quoted string, and perhaps a comment.
func frontQuoted(text string) (_ string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", false
	}
	var value strings.Builder
	for quote, rest := text[0], text[1:]; rest != ""; {
		switch {
		case quote == '\'' && strings.HasPrefix(rest, "''"):
			rest = rest[1:]
		case rest[0] == quote:
			rest = strings.TrimSpace(rest[1:])
			return value.String(), rest == "" || rest[0] == '#'
		case quote == '"' && strings.HasPrefix(rest, "\\\n"):
			rest = strings.TrimLeft(rest[2:], " \t")
			continue
		case quote == '"' && rest[0] == '\\' && len(rest) > 1:
			if r, _, after, err := strconv.UnquoteChar(rest, quote); err == nil {
				value.WriteRune(r)
				rest = after
				continue
			}
			if rest[1] == ' ' || rest[1] == '/' { // YAML's own escapes
				rest = rest[1:]
			}
		}
		value.WriteByte(rest[0])
		rest = rest[1:]
	}
	return "", false
}
