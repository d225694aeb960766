// Which session a run uses, and taking hold of it.

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const subagentOutcome = "[This command started a subagent with a copy of this conversation, and you are that subagent. " +
	"Do only the task that comes next. Your final answer is all that the caller will see.]"

// openSession returns the session that cfg asks for, loaded and locked. Nothing
// is written until it has something to keep. A forked subagent passes inherited,
// its caller's messages.
func openSession(p *proc, cfg *config, inherited []*message, notify listener) (*session, error) {
	s := &session{store: newSessionStore(p, cfg), notify: notify, pins: map[string]string{}}
	unanswered := unknownOutcome
	if cfg.caller.Depth > 0 && cfg.session == "" {
		unanswered = subagentOutcome
	}
	s.repair(inherited, unanswered)
	if cfg.noSession {
		return s, nil
	}
	path, err := s.choose(p, cfg)
	if err != nil {
		return nil, err
	}
	if s.lock, err = s.store.lock(path); err != nil && err != errLocked { // a home that cannot be written
		s.store.root = cfg.ownScratch(p)
		s.lock, err = s.store.lock(path) // if this fails too, go on without
	}
	forking := err == errLocked || cfg.fork && cfg.caller.Depth == 0
	s.path = path
	if s.pins, err = s.store.pins(path); err == nil && inherited == nil {
		err = s.load(unanswered, forking)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	if forking {
		s.close()
		s.path, s.file = s.store.newPath(forkKind), nil
		s.lock, _ = s.store.lock(s.path)
		if id := strings.TrimSuffix(filepath.Base(s.path), ".json"); cfg.fork {
			notify.notice("going on in a fork, %s", id)
		} else {
			notify.notice("another solo has this session, so this one goes on in a fork, %s", id)
		}
	}
	if cfg.newSession {
		if forking {
			s.messages = nil // the original keeps them
		}
		if err := s.restart(); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *session) choose(p *proc, cfg *config) (string, error) {
	live := filepath.Join(p.dir, sessionName)
	switch here := realPath(p.dir); {
	case cfg.session != "":
		return s.store.find(p, cfg.session)
	case cfg.caller.Depth > 0:
		// Solo-C's recipe for a subagent: a copy of the session in a scratch folder.
		if exists(live) && !cfg.fork && within(realPath(cfg.scratchDir(p)), here) && here != realPath(cfg.caller.Dir) {
			return live, nil
		}
		return s.store.newPath(agentKind), nil
	case cfg.resume:
		for _, stored := range s.store.list() {
			if stored.path == live || strings.HasPrefix(stored.id, forkKind) {
				return stored.path, nil
			}
		}
	}
	return live, nil
}

// load reads the file, if there is one. If it is borrowed its owner may be
// writing it, so a torn end is no damage.
func (s *session) load(unanswered string, borrowed bool) error {
	info, err := os.Lstat(s.path)
	if err != nil {
		return nil
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		s.notify.notice("%s is a symlink, which is not followed; starting a new conversation", s.path)
		return nil
	}
	t, err := readTranscript(s.path)
	if err != nil {
		return err
	}
	if !t.isSession && t.header.Solo.Format == 0 && filepath.Base(s.path) != sessionName {
		return withHint(errors.New(s.path+" is not a session file"), "give --session another name")
	}
	s.header = t.header
	changed := s.repair(t.messages, unanswered)
	if !t.tidy || changed {
		for _, m := range s.messages {
			m.stored = nil
		}
	} else if !borrowed && sameMode(info, 0o600) {
		s.file, _ = statOpen(s.path)
		s.written = s.header.encode()
	}
	if t.damage == nil || borrowed {
		return nil
	}
	aside := s.store.newPath(damagedKind)
	if writeFile(aside, 0o600, t.original) != nil {
		aside = s.path + "." + damagedKind
		if os.Rename(s.path, aside) != nil {
			aside, s.path = s.path, ""
		}
	}
	s.notify.notice("the session file is damaged (%v); kept the %s before that place; the original is %s", t.damage, count(len(t.messages), "message"), aside)
	s.save()
	return nil
}

// restart archives the conversation and begins an empty one, without pinned
// parameters. A pinned server stays, and so the model chosen for it.
func (s *session) restart() error {
	if _, err := s.archive(); err != nil {
		return withHint(err, "nothing was changed; use --no-session, or delete %s", s.path)
	}
	pinnedServer := s.pins["endpoint"] != "" || s.pins["provider"] != ""
	s.header.Solo.Pinned = slices.DeleteFunc(s.header.Solo.Pinned, func(name string) bool { return name != "model" || !pinnedServer })
	s.header.Solo.Spent, s.messages = usage{}, nil
	if exists(s.path) {
		s.replace(nil)
	}
	return nil
}
