// JSON as people write it: with comments, trailing commas, a BOM and CRLF. What
// is not JSON is blanked in place, so an error can name its line and column.

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"unicode/utf8"
)

type jsonFile struct {
	path string
	text []byte // as written
	data []byte // a JSON object, each byte where it was
}

// readJSONFile reads a file that holds one object. A missing or blank file
// holds an empty one.
func readJSONFile(path string) (*jsonFile, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, withHint(usageError("%v", err), "make it and its folders readable; SOLO_HOME moves solo's own files")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usageError("%v", err)
	}
	return parseJSONFile(path, text)
}

func parseJSONFile(path string, text []byte) (*jsonFile, error) {
	f := &jsonFile{path, text, blankExtras(text)}
	switch start := bytes.TrimSpace(f.data); {
	case len(start) == 0:
		f.text = append([]byte(endLine(string(text))), "{}\n"...)
		f.data = append([]byte(endLine(string(f.data))), "{}\n"...)
	case start[0] != '{':
		return nil, f.errorAt(bytes.IndexByte(f.data, start[0]), "the file must hold one object, in { }")
	}
	return f, f.root().decode(new(struct{}))
}

// blankExtras returns text with spaces for its comments and trailing commas.
func blankExtras(text []byte) []byte {
	data := bytes.Clone(text)
	comma := -1 // the last comma, if only space has followed it
	for i := 0; i < len(data); i++ {
		rest, comment := data[i:], 0
		switch c := data[i]; {
		case bytes.HasPrefix(rest, []byte("//")):
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			comment = len(line)
		case bytes.HasPrefix(rest, []byte("/*")):
			end := bytes.Index(rest[2:], []byte("*/"))
			if end < 0 {
				return data
			}
			comment = end + 4
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			comma = -1
		case c == ',':
			comma = i
		case (c == '}' || c == ']') && comma >= 0:
			data[comma], comma = ' ', -1
		case c > ' ':
			comma = -1
		}
		copy(rest, bytes.Repeat([]byte(" "), comment))
	}
	return data
}

func (f *jsonFile) root() section { return section{f, 0, f.data} }

func (f *jsonFile) errorAt(offset int, format string, args ...any) error {
	before := f.text[:min(max(offset, 0), len(f.text))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return usageError("%s:%d:%d: %s", f.path, bytes.Count(before, []byte("\n"))+1, column+1, fmt.Sprintf(format, args...))
}

func (s section) errorf(format string, args ...any) error {
	return s.file.errorAt(s.at, format, args...)
}

// decode fills v, and places any error in the file.
func (s section) decode(v any) error {
	err := json.Unmarshal(s.raw, v)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return s.file.errorAt(s.at+int(e.Offset)-1, "%v", e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s.file.errorAt(s.at+int(e.Offset)-1, "%s", strings.TrimSpace(e.Field+" cannot be a JSON "+e.Value+" here"))
	}
	if err != nil {
		return s.errorf("%v", err)
	}
	return nil
}

// fields yields the keys and values of an object, in the order written.
func (s section) fields() iter.Seq2[string, section] {
	return func(yield func(string, section) bool) {
		dec := json.NewDecoder(bytes.NewReader(s.raw))
		if open, _ := dec.Token(); open != json.Delim('{') {
			return
		}
		for dec.More() {
			var raw json.RawMessage
			token, _ := dec.Token()
			key, _ := token.(string)
			if dec.Decode(&raw) != nil || !yield(key, section{s.file, s.at + int(dec.InputOffset()) - len(raw), raw}) {
				return
			}
		}
	}
}

// withField returns the file's text with one key of the object s set to value,
// or removed if value is nil. Comments and layout elsewhere stay as they are.
func (s section) withField(key string, value json.RawMessage) []byte {
	text, data := string(s.file.text), s.file.data
	open := s.at + bytes.IndexByte(s.raw, '{') + 1
	end := open // of the field before this one
	for name, field := range s.fields() {
		start := end + bytes.IndexByte(data[end:], '"')
		stop := field.at + len(field.raw)
		switch {
		case name != key:
			end = stop
			continue
		case value != nil:
			return []byte(text[:field.at] + string(value) + text[stop:])
		case bytes.HasPrefix(bytes.TrimSpace(data[stop:]), []byte(",")):
			stop += bytes.IndexByte(data[stop:], ',') + 1
		default: // the last field: the comma before it goes, and any after it
			if comma := bytes.IndexByte(data[end:start], ','); comma >= 0 {
				text = text[:end+comma] + " " + text[end+comma+1:]
			}
			stop = len(text) - len(strings.TrimPrefix(strings.TrimLeft(text[stop:], " \t"), ","))
		}
		before := strings.TrimRight(text[:start], " \t")
		if strings.HasPrefix(text[stop:], "\n") {
			before = strings.TrimSuffix(before, "\n")
		}
		return []byte(before + text[stop:])
	}
	if value == nil {
		return s.file.text
	}
	line := text[strings.LastIndexByte(text[:open], '\n')+1:]
	indent := "\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	field := fmt.Sprintf("%s  %s: %s", indent, toJSON(key), value)
	if end > open {
		field += ","
	} else if text[open] == '}' {
		field += indent
	}
	return []byte(text[:open] + field + text[open:])
}
