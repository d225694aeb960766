// Sessions that are not a directory's live one are kept in the state folder,
// as sessions/DIRECTORY-DIGEST/ID.json. So are locks and pins, which must be
// out of a checkout's reach. Subagents keep theirs in the scratch folder.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An id begins with its kind.
const (
	archiveKind = "archive"
	forkKind    = "fork"
	agentKind   = "agent"
	damagedKind = "damaged"
)

// A sessionStore holds the sessions of one working directory.
type sessionStore struct {
	root    string   // where this process writes
	pinRoot string   // the same, but it stays if the home cannot be written
	roots   []string // everywhere that sessions may be
	dir     string
}

func newSessionStore(p *proc, cfg *config) sessionStore {
	scratch := cfg.ownScratch(p)
	home := cmp.Or(p.statePath(), scratch)
	s := sessionStore{home, home, slices.Compact([]string{home, scratch}), p.dir}
	if cfg.caller.Depth > 0 {
		s.root, s.pinRoot, s.dir = scratch, scratch, cfg.caller.Dir
	}
	return s
}

func (s sessionStore) folder(root string) string {
	return filepath.Join(root, "sessions", digest(realPath(s.dir)))
}

func (s sessionStore) newPath(kind string) string {
	return filepath.Join(s.folder(s.root), kind+"-"+randomID(8)+".json")
}

// isStored reports whether path is one that newPath made.
func isStored(path string) bool {
	folder := filepath.Dir(path)
	return filepath.Base(filepath.Dir(folder)) == "sessions" && len(filepath.Base(folder)) == len(digest())
}

// sidePath names a file that belongs to the session at path. The last part of
// path is not resolved, as a symlink there is not followed.
func sidePath(root, folder, path string) string {
	return filepath.Join(root, folder, digest(realPath(filepath.Dir(path)), filepath.Base(path)))
}

func (s sessionStore) lock(path string) (*os.File, error) {
	return tryLock(sidePath(s.root, "locks", path))
}

func (s sessionStore) pinsPath(path string) string { return sidePath(s.pinRoot, "pins", path) }

// pins returns the settings, by name, that slash commands chose for a session.
// To take unread ones for none would change the endpoint and then erase them.
func (s sessionStore) pins(path string) (map[string]string, error) {
	file, pins := s.pinsPath(path), map[string]string{}
	if _, err := os.Lstat(file); err != nil && !os.IsPermission(err) || !exists(path) {
		return pins, nil
	}
	data, err := readText(file)
	if err == nil && (json.Unmarshal(data, &pins) != nil || pins == nil) {
		err = fmt.Errorf("%s is damaged", file)
	}
	if err != nil {
		return nil, withHint(fmt.Errorf("cannot read this session's settings: %w", err), "make that file and its folder readable and sound, or remove it to drop them; --no-session goes without")
	}
	return pins, nil
}

func (s sessionStore) savePins(path string, pins map[string]string) error {
	if len(pins) == 0 {
		return removeFile(s.pinsPath(path))
	}
	if old, _ := s.pins(path); maps.Equal(old, pins) {
		return nil
	}
	return writeFile(s.pinsPath(path), 0o600, toJSON(pins))
}

// mayMove refuses to let a conversation drift from one server to another where
// pins cannot be written: there a pin may be missing, or may have outlived its session.
func (s sessionStore) mayMove(cfg *config, messages []*message, from, to string) error {
	if len(messages) == 0 || from == "" || from == to || cfg.overridesServer() {
		return nil
	}
	trial := filepath.Join(s.pinRoot, "pins", randomID(8)+".tmp")
	if err := writeFile(trial, 0o600, []byte("{}")); err != nil { // an empty one would fit on a full disk
		return withHint(fmt.Errorf("the conversation here was with %s and would now go to %s, and its pins cannot be kept in %s: %w", from, to, filepath.Dir(trial), cmp.Or(errors.Unwrap(err), err)),
			"start solo with --endpoint or --provider to choose, or with --new; or make that folder writable")
	}
	os.Remove(trial)
	return nil
}

// A storedSession is a session file that has not been read.
type storedSession struct {
	id, path string
	changed  time.Time
}

// list returns the directory's sessions, the live one included, newest first.
func (s sessionStore) list() (found []storedSession) {
	add := func(id, path string) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, storedSession{id, path, info.ModTime()})
		}
	}
	add("live", filepath.Join(s.dir, sessionName))
	for _, root := range s.roots {
		entries, _ := os.ReadDir(s.folder(root))
		for _, entry := range entries {
			if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
				add(id, filepath.Join(s.folder(root), entry.Name()))
			}
		}
	}
	sortBy(found, func(a, b storedSession) int { return b.changed.Compare(a.changed) })
	return found
}

// find returns the path that a user means by a file name or an id.
func (s sessionStore) find(p *proc, name string) (string, error) {
	switch {
	case name == "live":
		return filepath.Join(s.dir, sessionName), nil
	case filepath.Base(name) == sessionName:
		return p.abs(name), nil
	case filepath.Base(name) != name || filepath.Ext(name) != "" || exists(p.abs(name)):
		return realPath(p.abs(name)), nil
	}
	for _, root := range s.roots {
		folders, _ := os.ReadDir(filepath.Join(root, "sessions"))
		for _, folder := range folders {
			if path := filepath.Join(root, "sessions", folder.Name(), name+".json"); exists(path) {
				return path, nil
			}
		}
	}
	return "", withHint(fmt.Errorf("there is no session %q", name), `"solo sessions" lists them; to start one in a file, write %s.json`, name)
}

// sweep removes stored sessions that are idle and not in use, and what belongs to them.
func (s sessionStore) sweep(idle time.Duration) {
	for _, root := range s.roots {
		folders, _ := os.ReadDir(filepath.Join(root, "sessions"))
		for _, folder := range folders {
			dir := filepath.Join(root, "sessions", folder.Name())
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > idle {
					sessionStore{root: root, pinRoot: root}.remove(filepath.Join(dir, entry.Name()))
				}
			}
		}
	}
}

func (s sessionStore) remove(path string) {
	if lock, err := s.lock(path); err == nil {
		os.Remove(path)
		s.savePins(path, nil)
		lock.Close()
		os.Remove(lock.Name())
	}
}
