// What was entered before. The file has one JSON object a line and is changed
// under a lock, so several solos share it. History is a convenience: trouble
// with the file costs the entry its place there, and nothing more.

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	historyFormat   = 1
	maxHistoryFile  = 1 << 20  // past this, the older half goes
	maxHistoryEntry = 64 << 10 // a longer one lasts for this run only
)

type historyLine struct {
	Format int    `json:"format"`
	Text   string `json:"text"`
}

type inputHistory struct {
	path    string
	loaded  bool
	later   bool // a later solo has written to the file, so this one does not
	entries []string
}

// all reads the file when it is first needed.
func (h *inputHistory) all() []string {
	if !h.loaded {
		data, _ := readFile(h.path, 4*maxHistoryFile)
		h.loaded = true
		h.entries, h.later = parseHistory(data)
	}
	return h.entries
}

func parseHistory(data []byte) (entries []string, later bool) {
	for text := range bytes.Lines(bytes.TrimPrefix(data, []byte(bom))) {
		var line historyLine
		if json.Unmarshal(text, &line); line.Format == historyFormat && line.Text != "" {
			entries = append(entries, line.Text)
		}
		later = later || line.Format > historyFormat
	}
	return slices.Compact(entries), later
}

func (h *inputHistory) add(entry string) {
	all := h.all()
	if strings.HasPrefix(entry, " ") || secretStart(entry) >= 0 || len(all) > 0 && all[len(all)-1] == entry {
		return
	}
	h.entries = append(all, entry)
	if h.path != "" && !h.later && len(entry) <= maxHistoryEntry {
		h.save(append(toJSON(historyLine{historyFormat, entry}), '\n'))
	}
}

func (h *inputHistory) save(line []byte) {
	lock, err := waitLockFor(2*time.Second, h.path+".lock")
	if err != nil {
		return
	}
	defer lock.Close()
	data, _ := readFile(h.path, 4*maxHistoryFile)
	if len(data) > 0 && data[len(data)-1] != '\n' { // torn by a crash
		line = append([]byte("\n"), line...)
	}
	if len(data) > maxHistoryFile {
		_, data, _ = bytes.Cut(data[len(data)-maxHistoryFile/2:], []byte("\n"))
		writeFileWithin(busyPatience/4, h.path, 0o600, data, line) // others wait for the lock
	} else if f, err := openFile(h.path, os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		f.Write(line)
		f.Close()
	}
}

// secretStart returns where the key begins in an /api_key entry, however that
// is spelled, or -1 in any other.
func secretStart(entry string) int {
	rest, slashed := strings.CutPrefix(strings.TrimLeftFunc(entry, unicode.IsSpace), "/")
	name := head(rest, len("api_key")) // the space after it may be missing
	if i := strings.IndexFunc(head(rest, 20), unicode.IsSpace); i >= 0 && !namesKey(name) {
		name = rest[:i]
	}
	if !slashed || !namesKey(name) {
		return -1
	}
	_, size := utf8.DecodeRuneInString(rest[len(name):])
	return len(entry) - len(rest) + len(name) + size
}

func (e *lineEditor) past() []string {
	if e.history == nil {
		return nil
	}
	return e.history()
}

// recall shows the entry that is back steps into the past; 0 is the new one.
func (e *lineEditor) recall(back int) {
	past := e.past()
	if back < 0 || back > len(past) {
		return
	}
	if e.edits == nil {
		e.edits = map[int]string{}
	}
	e.edits[e.back] = e.text
	text, edited := e.edits[back]
	if !edited {
		text = past[len(past)-back]
	}
	e.draft, e.back, e.undo = draft{text, len(text)}, back, nil
}

type historySearch struct {
	query  string
	back   int // of the match
	failed bool
	before draft
}

// pressInSearch reports false for a key that ends the search and then acts as usual.
func (e *lineEditor) pressInSearch(k keypress) bool {
	s := e.search
	switch k.name {
	case "":
		s.query += k.text
		e.find(max(s.back, 1), "")
	case "backspace":
		s.query = s.query[:draft{text: s.query}.left(len(s.query))]
		e.find(1, "")
	case "ctrl-r":
		e.find(s.back+1, e.text)
	case "ctrl-g", "ctrl-c":
		e.draft, e.search = s.before, nil
	default:
		found := e.draft
		if e.draft, e.search = s.before, nil; s.back > 0 {
			e.recall(s.back)
			e.draft = found
		}
		return k.name == "esc" || k.name == "tab"
	}
	return true
}

// find looks from back steps into the past for an entry other than skip.
func (e *lineEditor) find(back int, skip string) {
	s, past := e.search, e.past()
	for s.failed = true; s.failed && back <= len(past); back++ {
		text := past[len(past)-back]
		if text != skip && strings.Contains(strings.ToLower(text), strings.ToLower(s.query)) {
			e.text, s.back, s.failed = text, back, false
			e.pos = e.settle(max(strings.Index(text, s.query), 0))
		}
	}
}
