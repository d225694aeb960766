// The ledger's failures and warnings. Their codes and keys are what scripts match on.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

type ledgerError struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
	Hint      string `json:"retry_hint,omitempty"`

	Worker    string       `json:"worker_id,omitempty"`
	Expires   ledgerTime   `json:"expires_at,omitempty"`
	Status    taskStatus   `json:"current_status,omitempty"`
	Requested taskStatus   `json:"requested_status,omitempty"`
	Valid     []taskStatus `json:"valid_transitions,omitzero"`
	Version   int          `json:"current_version,omitempty"`
	Blocking  []taskID     `json:"blocking,omitempty"`
	To        string       `json:"to_worker,omitempty"`
	Files     []string     `json:"files,omitempty"`
	Output    string       `json:"output,omitempty"`
}

func (e *ledgerError) Error() string { return e.Message }

func ledgerFail(code, format string, args ...any) *ledgerError {
	retryable := code == "NO_AVAILABLE_TASK" || code == "VERSION_CONFLICT" || code == "GIT_INDEX_LOCKED" || code == "SQLITE_BUSY"
	return &ledgerError{Code: code, Message: fmt.Sprintf(format, args...), Retryable: retryable}
}

func (e *ledgerError) advise(format string, args ...any) *ledgerError {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func ledgerInvalid(format string, args ...any) *ledgerError {
	return ledgerFail("INVALID_ARGUMENT", format, args...)
}

// ledgerBusy has the code that clients of the older, SQLite-based tool match on.
func ledgerBusy(what string) error {
	return ledgerFail("SQLITE_BUSY", "%s is still in use by another solo", what).
		advise("try again; if this goes on, look for a solo or git that is stopped")
}

func taskNotFound(name string) error {
	return ledgerFail("TASK_NOT_FOUND", "there is no task %s", name).advise(`ids look like T-1; "solo task list" shows them`)
}

func taskLocked(id taskID, worker string, expires ledgerTime) *ledgerError {
	e := ledgerFail("TASK_LOCKED", "%v is held by %s until %v", id, worker, expires)
	e.Worker, e.Expires = worker, expires
	return e.advise(`take another task; if its holder is gone, run "solo task recover %v"`, id)
}

func taskCannotMove(t *ledgerTask, to taskStatus) *ledgerError {
	e := ledgerFail("INVALID_TRANSITION", "%v is %s, and cannot become %s this way", t.ID, t.Status, to)
	e.Status, e.Requested, e.Valid = t.Status, to, t.Status.next()
	switch {
	case len(e.Valid) == 0:
		return e.advise("that is final; create another task")
	case to == taskActive:
		return e.advise(`only "solo session start" makes a task active, and only a ready one`)
	}
	return e.advise("it can become: %s", commaList(e.Valid))
}

// asLedgerError gives any error a code; code serves if nothing better is known.
func asLedgerError(err error, code string) *ledgerError {
	if e, ok := errors.AsType[*ledgerError](err); ok {
		return e
	}
	switch text := strings.ToLower(err.Error()); { // git's causes come only as text
	case exitStatusOf(err) == statusUsage:
		code = "INVALID_ARGUMENT"
	case containsAny(text, "no space left", "disk quota exceeded", "not enough space"):
		code = "DISK_FULL"
	case strings.Contains(text, ".lock': file exists"):
		code = "GIT_INDEX_LOCKED"
	case strings.HasPrefix(text, "git"):
		code = cmp.Or(code, "GIT_ERROR")
	}
	return ledgerFail(cmp.Or(code, "INTERNAL_ERROR"), "%v", err).advise("%s", hintOf(err))
}

// withLedgerHint puts a ledger error's advice where solo's other errors have theirs.
func withLedgerHint(err error) error {
	if e, ok := errors.AsType[*ledgerError](err); ok {
		return withHint(e, "%s", e.Hint)
	}
	return err
}

// ledgerCode returns err's code, or "" for nil.
func ledgerCode(err error) string {
	if err == nil {
		return ""
	}
	return asLedgerError(err, "").Code
}

type ledgerWarning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (l *ledger) warn(code, format string, args ...any) {
	l.warnings = appendMissing(l.warnings, ledgerWarning{code, plain(fmt.Sprintf(format, args...))})
}
