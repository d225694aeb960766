// Making a ledger.

package main

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"
)

//go:embed assets/ledger-skill.md
var ledgerSkill string

// olderDatabase tells of the SQLite file of an older tool, if it is there.
func (l *ledger) olderDatabase() string {
	path := filepath.Join(cmp.Or(l.root, l.repo.root), ".solo", "solo.db")
	if !exists(path) {
		return ""
	}
	return path + " belongs to an older tool; it is left untouched, and its tasks are not in this ledger"
}

func (l *ledger) journalPath() string { return filepath.Join(l.dir, "journal") }

// create reports false if there is a ledger already.
func (l *ledger) create(machine string) (bool, error) {
	lock, err := l.lock("lock", time.Now().Add(l.patience))
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if ledgerExists(l.repo) {
		return false, nil
	}
	key := make([]byte, 32)
	rand.Read(key)
	meta := &ledgerMeta{Machine: machine, Key: hex.EncodeToString(key)}
	if filepath.Base(l.repo.common) != ".git" {
		meta.Root = l.repo.root
	}
	if err := writeFile(l.journalPath(), 0o600, []byte(journalHeader), journalLine(toJSON(journalChange{Seq: 1, Meta: meta}))); err != nil {
		return false, err
	}
	for _, dir := range []string{l.dir, l.repo.common} { // the new names must outlast a power cut too
		if f, err := os.Open(dir); err == nil {
			f.Sync() // not every OS can
			f.Close()
		}
	}
	return true, nil
}

type initResult struct {
	Initialized bool         `json:"initialized"`
	Already     bool         `json:"already_initialized,omitempty"`
	Database    string       `json:"database"`
	Machine     string       `json:"machine_id"`
	Format      int          `json:"schema_version"`
	Skill       *skillResult `json:"skill,omitempty"`
}

type skillResult struct {
	Installed bool   `json:"installed"`
	Scope     string `json:"scope"`
	Path      string `json:"path"`
	Hint      string `json:"hint"`
}

func (c *ledgerCall) init() (ledgerResult, error) {
	host, _ := os.Hostname()
	machine := cmp.Or(c.name("machine-id"), host, "local")
	scope, agent := c.choice("skill-scope"), c.text("agent")
	folder := filepath.Join(".solo", "skills")
	if scope != "agent" {
		scope = "environment"
	} else if folder = filepath.Join(folder, "agents", agent); agent == "." || agent == ".." || !madeOf(agent, "._-") {
		c.refuse(ledgerInvalid("--skill-scope agent needs --agent NAME, made of letters, digits and ._-"))
	}
	if c.err != nil {
		return nil, c.err
	}
	l, err := locateLedger(c.p)
	if err != nil {
		return nil, err
	}
	result := &initResult{Database: l.journalPath(), Format: ledgerFormat}
	if c.on("install-skill") { // first, so that if it fails there is no ledger either
		path := filepath.Join(cmp.Or(l.root, l.repo.root), folder, "solo", "SKILL.md")
		if !within(cmp.Or(l.root, l.repo.root), realPath(filepath.Dir(path))) {
			return nil, ledgerInvalid("%s is a link to somewhere outside the repository", filepath.Dir(path))
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), writeFile(path, 0o644, []byte(ledgerSkill))); err != nil {
			return nil, asLedgerError(err, "WORKTREE_ERROR")
		}
		result.Skill = &skillResult{true, scope, path, "commit it, and link or copy its folder to where your agent reads skills, such as .claude/skills/"}
	}
	if result.Initialized, err = l.create(machine); err != nil {
		return nil, asLedgerError(err, "GIT_ERROR")
	}
	if result.Already = !result.Initialized; result.Already && result.Skill == nil {
		return nil, ledgerFail("ALREADY_INITIALIZED", "this repository has a ledger already, in %s", l.dir)
	}
	return c.transact(func(tx *ledgerTx) (ledgerResult, error) {
		result.Machine = tx.meta().Machine
		c.l.hideTrees() // making a worktree does it again, and reports a failure
		c.l.noteOlderDatabase()
		return result, nil
	})
}

func (l *ledger) noteOlderDatabase() {
	if notice := l.olderDatabase(); notice != "" {
		l.warn("LEGACY_DATABASE", "%s", notice)
	}
}
