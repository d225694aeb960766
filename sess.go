// A session is a conversation and the file that keeps it. The file is written
// after every message and is valid JSON between writes. Memory is the truth:
// a file that was deleted or changed is written again, and if nothing can be
// written the conversation goes on.

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

const (
	sessionName    = ".solo_sess.json"
	sessionFormat  = 1
	maxSessionFile = 512 << 20
	sessionClosing = "\n]}\n"
)

type session struct {
	path   string // "" if it lives in memory only
	store  sessionStore
	notify listener
	lock   *os.File
	pins   map[string]string // settings that a checkout may not choose; see sessionStore.pins

	mu       sync.Mutex // guards messages, which subagents copy
	messages []*message
	header   sessionHeader
	callIDs  map[string]bool

	file     fs.FileInfo // as we left it; nil if it has to be written whole
	written  []byte      // the header in it
	owed     bool        // an archive of it
	failing  bool        // the last save did not write it
	warned   string      // what could not be saved
	excluded bool
}

type sessionHeader struct {
	Solo struct {
		Format int      `json:"format"`
		Origin string   `json:"origin,omitempty"` // only ever compared
		Pinned []string `json:"pinned,omitempty"` // parameters that a slash command set or removed
		Spent  usage    `json:"spent,omitzero"`   // by messages that are no longer here
	}
	params map[string]json.RawMessage // the model, and its parameters
}

func (h *sessionHeader) encode() []byte {
	h.Solo.Format = sessionFormat
	text := fmt.Appendf(nil, "{\"solo\": %s,\n", toJSON(h.Solo))
	for _, name := range slices.Sorted(maps.Keys(h.params)) {
		text = fmt.Appendf(text, " %s: %s,", toJSON(name), toJSON(h.params[name]))
	}
	return append(text, " \"tools\": "+chatTools+",\n \"messages\": ["...)
}

// pinParam records that a slash command chose a parameter's value.
func (s *session) pinParam(name string) {
	s.header.Solo.Pinned = appendMissing(s.header.Solo.Pinned, name)
}

// describe sets what the header says of the endpoint, the model and its parameters.
func (s *session) describe(origin, model string, params map[string]param) {
	s.header.Solo.Origin = origin
	s.header.params = map[string]json.RawMessage{"model": toJSON(model)}
	for name, p := range params {
		s.header.params[name] = p.value
	}
	if !bytes.Equal(s.header.encode(), s.written) {
		s.file = nil
	}
}

// begin starts the conversation. It is saved with the first task, in one write.
func (s *session) begin(system *message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages, s.file = []*message{system}, nil
}

// add appends a message and saves it.
func (s *session) add(m *message) {
	m.Content = validText(m.Content)
	s.nameCalls(m)
	s.mu.Lock()
	s.messages = append(s.messages, m)
	s.mu.Unlock()
	if s.path != "" && s.append(m) != nil {
		s.save()
	}
	s.keepOutOfGit()
}

// nameCalls gives each call an id that no other in the session has. Servers
// send none, or the same one every time, and then refuse that in the history.
func (s *session) nameCalls(m *message) {
	if s.callIDs == nil {
		s.callIDs = map[string]bool{}
	}
	for i := range m.Calls {
		id := &m.Calls[i].ID
		if s.callIDs[*id] {
			m.Solo.Raw = nil // it holds the old id
		}
		if *id == "" || s.callIDs[*id] {
			*id = randomID(9)
		}
		s.callIDs[*id] = true
	}
}

var errStale = errors.New("the file is not as it was left")

// append writes m over the closing bytes and closes again.
func (s *session) append(m *message) error {
	was := s.file
	s.file = nil
	if now, err := os.Lstat(s.path); was == nil || err != nil || !os.SameFile(now, was) || now.Size() != was.Size() || len(s.messages) < 2 {
		return errStale
	}
	line := slices.Concat([]byte(",\n"), toJSON(m), []byte(sessionClosing))
	at := was.Size() - int64(len(sessionClosing))
	if at+int64(len(line)) > maxSessionFile {
		return errStale
	}
	f, err := os.OpenFile(s.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteAt(line, at); err != nil { // a full disk: put back what was there
		f.WriteAt([]byte(sessionClosing), at)
		f.Truncate(was.Size())
		return err
	}
	s.file, err = f.Stat()
	return err
}

// save writes the whole file and the pins, and warns the first time that it cannot.
func (s *session) save() error {
	if s.path == "" {
		return nil
	}
	s.file, s.written = nil, s.header.encode()
	err := s.settle()
	if err == nil {
		err = s.writeTo(s.path)
	}
	if err == nil {
		s.file, err = statOpen(s.path)
		s.keepOutOfGit()
	}
	what := "the session, so it goes on in memory"
	if s.failing = err != nil; !s.failing {
		what, err = "the session's pins", s.store.savePins(s.path, s.pins)
	}
	if err != nil && s.warned != what {
		s.warned = what
		s.notify.notice("cannot save %s: %v", what, err)
	}
	return err
}

// statOpen is Lstat with the file's identity taken now; Windows puts that off.
func statOpen(path string) (fs.FileInfo, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}

func (s *session) writeTo(path string) error {
	chunks := [][]byte{s.header.encode()}
	size, separator := len(chunks[0]), []byte("\n")
	for _, m := range s.messages {
		line := toJSON(m)
		chunks, size, separator = append(chunks, separator, line), size+len(line)+2, []byte(",\n")
	}
	if size > maxSessionFile {
		return fmt.Errorf("it is over the limit of %s; use /compact or /clear", byteSize(maxSessionFile))
	}
	patience := busyPatience
	if s.failing { // or every message would wait again
		patience = 0
	}
	return writeFileWithin(patience, path, 0o600, append(chunks, []byte(sessionClosing))...)
}

// archive keeps a copy of the conversation in the store and returns its path,
// which is "" if there was nothing to keep or it was never to be saved.
func (s *session) archive() (string, error) {
	if s.path == "" || len(s.messages) < 2 {
		return "", nil
	}
	path := s.store.newPath(archiveKind)
	if err := s.writeTo(path); err != nil {
		return "", fmt.Errorf("cannot archive the conversation: %w", err)
	}
	if err := s.store.savePins(path, s.pins); err != nil {
		s.notify.notice("the archive is without its pins: %v", err)
	}
	return path, nil
}

// replace is the one way that history changes other than by growing. What the
// old messages cost is still counted. The caller archives first.
func (s *session) replace(messages []*message) {
	for _, m := range s.messages {
		s.charge(*cmp.Or(m.Solo.Usage, new(usage)))
	}
	s.callIDs = nil
	for _, m := range messages {
		m.Content, m.Solo.Usage, m.stored = validText(m.Content), nil, nil
		s.nameCalls(m)
	}
	s.mu.Lock()
	s.messages = messages
	s.mu.Unlock()
	s.save()
}

// archiveOrOwe is archive for a change that goes ahead anyway. If it fails, the
// file on disk is the only copy, and is not written over until there is another.
func (s *session) archiveOrOwe() string {
	path, err := s.archive()
	s.owed = s.owed || err != nil
	return path
}

// settle makes the archive that is owed, from the file itself.
func (s *session) settle() error {
	if !s.owed || !exists(s.path) {
		return nil
	}
	data, err := readFile(s.path, maxSessionFile)
	if err == nil {
		err = writeFile(s.store.newPath(archiveKind), 0o600, data)
	}
	s.owed = err != nil
	return err
}

// rewrite archives the conversation and replaces it.
func (s *session) rewrite(messages []*message) {
	s.archiveOrOwe()
	s.replace(messages)
}

// snapshot may be called from any goroutine.
func (s *session) snapshot() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return toJSON(s.messages)
}

// charge counts spending that no message accounts for.
func (s *session) charge(u usage) { s.header.Solo.Spent = s.header.Solo.Spent.plus(u) }

// spent is what the session has cost, its subagents included.
func (s *session) spent() usage {
	total := s.header.Solo.Spent
	for _, m := range s.messages {
		if m.Solo.Usage != nil {
			total = total.plus(*m.Solo.Usage)
		}
	}
	return total
}

// sync makes the file survive a power cut. A killed process loses nothing
// without it, so it is done once a turn and not once a message.
func (s *session) sync() {
	if s.file == nil {
		return
	}
	if f, err := os.OpenFile(s.path, os.O_WRONLY, 0); err == nil {
		f.Sync()
		f.Close()
	}
}

func (s *session) close() { s.lock.Close() }
