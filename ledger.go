// The ledger lets many agents share one repository. This file finds it and runs
// transactions on it: each first takes back what dead or late workers held, and
// settles what a killed command left half done.
//
// The locks are the OS's, so none outlives its owner. "lock" guards the journal,
// for moments. "tasks/T-N" is held while git works on that task's worktree, and
// "landing" during a landing. "worktrees" keeps git from adding or removing two at once.

package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// ledgerPatience is how long contention is waited out.
const ledgerPatience = 10 * time.Second

type ledger struct {
	p        *proc
	repo     *repo  // the checkout that the command ran in
	root     string // the main checkout
	dir      string // the journal's folder
	watch    bool   // change nothing, not even by recovery
	patience time.Duration

	// What this command has to report, besides its result.
	warnings  []ledgerWarning
	scanned   int // open sessions that it found
	reclaimed []ledgerRecovery
}

func ledgerDir(r *repo) string { return filepath.Join(r.common, "solo") }

// ledgerExists reports whether "solo init" has been run in r, which may be nil.
func ledgerExists(r *repo) bool { return r != nil && exists(filepath.Join(ledgerDir(r), "journal")) }

// locateLedger says where the ledger is or would be. Its root is "" if only the ledger knows.
func locateLedger(p *proc) (*ledger, error) {
	r := findRepo(realPath(p.dir))
	if r == nil {
		return nil, ledgerFail("NOT_A_REPO", "%s is not in a git repository", p.dir).advise(`run "git init" first`)
	}
	l := &ledger{p: p, repo: r, dir: ledgerDir(r), patience: ledgerPatience}
	if filepath.Base(r.common) == ".git" {
		l.root = filepath.Dir(r.common)
	} else if r.gitDir == r.common {
		l.root = r.root
	}
	return l, nil
}

func openLedger(p *proc, watch bool) (*ledger, error) {
	l, err := locateLedger(p)
	if err != nil {
		return nil, err
	}
	if !ledgerExists(l.repo) {
		fail := ledgerFail("NOT_INITIALIZED", "this repository has no ledger").advise(`run "solo init"`)
		if notice := l.olderDatabase(); notice != "" {
			fail.Message += "; " + notice
		}
		return nil, fail
	}
	if l.watch = true; l.root == "" {
		err = l.transact(func(tx *ledgerTx) error {
			l.root = cmp.Or(tx.meta().Root, l.repo.root)
			return nil
		})
	}
	l.watch = watch
	return l, err
}

// fresh returns the same ledger with nothing to report, for use by another goroutine.
func (l *ledger) fresh() *ledger {
	other := *l
	other.warnings, other.scanned, other.reclaimed = nil, 0, nil
	return &other
}

// settings come from the main checkout, wherever the command runs.
func (l *ledger) settings() (*config, error) {
	p, c := *l.p, newConfig()
	p.dir = l.root
	err := c.load(&p, nil)
	for _, notice := range c.notices {
		l.warn("CONFIG_IGNORED", "%s", notice)
	}
	return c, err
}

// transact runs fn and commits what it changed, unless it fails. fn may run more than once.
func (l *ledger) transact(fn func(*ledgerTx) error) error {
	deadline, rebuilt := time.Now().Add(l.patience), false
	for {
		err := l.attempt(deadline, rebuilt, fn)
		abandoned, isAbandoned := errors.AsType[*abandonedStep](err)
		busy, isBusy := errors.AsType[taskBusy](err)
		switch {
		case isAbandoned:
			_, err = l.settle(abandoned.task, abandoned.lock)
			if abandoned.lock.Close(); err != nil {
				return err
			}
		case err == errStaleIndex && !rebuilt:
			rebuilt = true
		case isBusy && time.Now().Before(deadline):
			time.Sleep(15 * time.Millisecond)
		case isBusy:
			return busy.error
		default:
			return err
		}
	}
}

func (l *ledger) attempt(deadline time.Time, rebuild bool, fn func(*ledgerTx) error) error {
	lock, err := l.lock("lock", deadline)
	if err != nil {
		return err
	}
	defer lock.Close()
	if rebuild {
		removeDerived(l.dir)
	}
	tx := &ledgerTx{now: ledgerTime(time.Now().UnixMilli()), dir: l.dir, watch: l.watch, lock: lock}
	if err := tx.begin(); err != nil {
		tx.close(false)
		return err
	}
	defer func() { tx.close(tx.err == nil) }()
	if !l.watch {
		if err := l.tidy(tx); err != nil {
			return err
		}
	}
	if err := fn(tx); err != nil {
		return cmp.Or(tx.err, err)
	}
	return tx.commit()
}

func removeDerived(dir string) {
	os.Remove(filepath.Join(dir, "index"))
	os.Remove(filepath.Join(dir, "words"))
}

func (l *ledger) lock(name string, deadline time.Time) (*os.File, error) {
	f, err := waitLockFor(time.Until(deadline), filepath.Join(l.dir, name))
	if err == errLocked {
		return nil, ledgerBusy("the ledger")
	}
	return f, err
}

// lockTask claims the right to run git on a task's worktree.
func (l *ledger) lockTask(id taskID) (*os.File, error) {
	f, err := tryLock(filepath.Join(l.dir, "tasks", id.String()))
	if err == errLocked {
		return nil, taskBusy{ledgerBusy(id.String())}
	}
	return f, err
}

// A taskBusy makes transact wait and try again. Its error is the answer if that does not help.
type taskBusy struct{ error }

// actor names who gave a command: the worker, if it said, and otherwise a person.
func (l *ledger) actor(worker string) taskActor {
	if worker != "" {
		return taskActor{"agent", worker}
	}
	return taskActor{"human", cmp.Or(l.p.env.get("USER"), l.p.env.get("USERNAME"), "cli")}
}
