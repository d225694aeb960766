// Reading a session file: ours, Solo-C's, or what a crash left of either. What
// comes out is always a history that a strict server accepts.

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A transcript is what a session file holds.
type transcript struct {
	header    sessionHeader
	messages  []*message
	damage    error  // why the file could not be read to its end
	original  []byte // the file as it was read, kept only if it is damaged
	isSession bool   // it is blank or has messages, so it is no other program's file
	tidy      bool   // it is exactly as solo would write it, so it can be appended to
}

func readTranscript(path string) (*transcript, error) {
	data, err := readFile(path, maxSessionFile)
	if err != nil {
		return nil, withHint(err, "move it away, or use --no-session")
	}
	t := parseTranscript(data)
	if t.header.Solo.Format > sessionFormat {
		return nil, withHint(laterFormat(path, t.header.Solo.Format), "upgrade solo, or use --session with another file")
	}
	if t.damage != nil {
		t.original = data
	}
	return t, nil
}

func parseTranscript(data []byte) *transcript {
	t := &transcript{header: sessionHeader{params: map[string]json.RawMessage{}}}
	text := bytes.TrimPrefix(data, []byte(bom))
	if t.isSession = len(bytes.TrimSpace(text)) == 0; t.isSession {
		return t
	}
	start, lines, _ := bytes.Cut(text, []byte("\n \"messages\": [\n"))
	if lines, whole := bytes.CutSuffix(lines, []byte(sessionClosing)); whole {
		if t.messages = decodeLines(lines); t.messages != nil {
			text = append(slices.Clip(start), `"messages": []}`...)
		}
	}
	if t.damage = t.decode(text); bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		t.damage = errors.New("it is UTF-16 or binary, not UTF-8")
	}
	if t.header.Solo.Format == 0 { // Solo-C's
		for name := range t.header.params {
			t.header.Solo.Pinned = append(t.header.Solo.Pinned, name)
		}
		slices.Sort(t.header.Solo.Pinned)
	} else if t.header.Solo.Format == sessionFormat && t.damage == nil && len(t.messages) > 0 {
		last := append(toJSON(t.messages[len(t.messages)-1]), sessionClosing...)
		t.tidy = bytes.HasPrefix(data, t.header.encode()) && bytes.HasSuffix(data, last) && utf8.Valid(data)
	}
	return t
}

// decodeLines is the quick way through messages that stand one a line: halves
// of a long file are read at once. It returns nil if any line is not as solo writes it.
func decodeLines(data []byte) (messages []*message) {
	separator := []byte(",\n")
	if i := bytes.Index(data[len(data)/2:], separator); i >= 0 && len(data) > 1<<20 {
		rest := make(chan []*message)
		go func() { rest <- decodeLines(data[len(data)/2+i+len(separator):]) }()
		if first, second := decodeLines(data[:len(data)/2+i]), <-rest; first != nil && second != nil {
			return append(first, second...)
		}
		return nil
	}
	for line := range bytes.SplitSeq(data, separator) {
		m := &message{stored: line}
		if json.Unmarshal(line, m) != nil || !knownRole(m.Role) {
			return nil
		}
		messages = append(messages, m)
	}
	return messages
}

func knownRole(role string) bool {
	return role == roleSystem || role == roleUser || role == roleAssistant || role == roleTool
}

func (t *transcript) decode(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); open != json.Delim('{') {
		return cmp.Or(err, errors.New("it is not a JSON object"))
	}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		switch key, _ := token.(string); key {
		case "messages":
			t.isSession, err = true, t.decodeMessages(dec, data)
		case "solo":
			err = dec.Decode(&t.header.Solo)
		default:
			err = dec.Decode(&value)
			if err == nil && (key == "model" || !reservedParam(key)) && !slices.Contains([]string{"endpoint", "api_key"}, key) {
				t.header.params[key] = value
			}
		}
		if err != nil {
			return err
		}
	}
	if _, err := dec.Token(); err != nil {
		return err
	}
	if _, err := dec.Token(); err != io.EOF {
		return errors.New("there is more after its end")
	}
	return nil
}

func (t *transcript) decodeMessages(dec *json.Decoder, data []byte) error {
	if open, err := dec.Token(); open != json.Delim('[') {
		return cmp.Or(err, errors.New("its messages are not a list"))
	}
	for dec.More() {
		m, start := new(message), dec.InputOffset()
		err := dec.Decode(m)
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field == "content" {
			err = m.decodeParts(bytes.TrimLeft(data[start:dec.InputOffset()], ", \t\r\n"))
		}
		if err != nil {
			return err
		}
		if m.Role == "developer" {
			m.Role = roleSystem
		}
		if !knownRole(m.Role) {
			return fmt.Errorf("a message has the role %q", head(m.Role, 40))
		}
		t.messages = append(t.messages, m)
	}
	_, err := dec.Token()
	return err
}

// decodeParts reads content that is a list of parts, as other programs write it.
func (m *message) decodeParts(raw []byte) error {
	var parts struct {
		Content []struct {
			Text     string
			ImageURL struct{ URL string } `json:"image_url"`
		}
	}
	err := json.Unmarshal(raw, &parts)
	for _, part := range parts.Content {
		if m.Content += part.Text; strings.HasPrefix(part.ImageURL.URL, "data:") {
			m.Solo.Images = append(m.Solo.Images, part.ImageURL.URL)
		}
	}
	return err
}

const unknownOutcome = "[solo was stopped before this command's result was saved. Its outcome is unknown: check before running it again.]"

// repair gives every call one result, right after it, and drops what no server
// would take. unanswered is the result of a call that has none. It reports
// whether anything changed.
func (s *session) repair(messages []*message, unanswered string) (changed bool) {
	s.messages, s.callIDs = make([]*message, 0, len(messages)), nil
	for i, m := range messages {
		if m.Role == roleTool || m.isEmpty() {
			continue
		}
		results := messages[i+1:]
		if n := slices.IndexFunc(results, func(r *message) bool { return r.Role != roleTool }); n >= 0 {
			results = results[:n]
		}
		if m.Role != roleAssistant {
			m.Calls = nil
		}
		if m.Role == roleSystem && len(s.messages) > 0 {
			m.Role, m.Solo.Kind, changed = roleUser, kindNote, true
		}
		s.messages = append(s.messages, m)
		given := slices.Clone(m.Calls)
		s.nameCalls(m)
		results = slices.Clone(results)
		for j, old := range given {
			call := newCall(m.Calls[j].ID, old.Function.Name, old.Function.Arguments)
			call.Extra = old.Extra
			m.Calls[j] = call
			result := resultMessage(call, unanswered)
			if k := slices.IndexFunc(results, func(r *message) bool { return r.CallID == old.ID }); k >= 0 {
				result = results[k]
				results = slices.Delete(results, k, k+1)
				result.CallID, result.Calls = call.ID, nil
			}
			s.messages = append(s.messages, result)
			changed = changed || call.ID != old.ID || call.Function != old.Function
		}
	}
	return changed || !slices.Equal(s.messages, messages)
}
