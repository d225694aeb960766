// Errors are one lower-case line that names the cause, then a hint that names
// the next step. They also carry the exit status.

package main

import (
	"errors"
	"fmt"
)

const (
	statusFailed = 1
	statusUsage  = 2
)

// A failure is an error with advice.
type failure struct {
	error
	hint   string
	status int
}

func (f *failure) Unwrap() error { return f.error }

func withHint(err error, format string, args ...any) error {
	return &failure{err, fmt.Sprintf(format, args...), exitStatusOf(err)}
}

// usageError reports a mistake in how solo was called or configured.
func usageError(format string, args ...any) error {
	return &failure{error: fmt.Errorf(format, args...), status: statusUsage}
}

// An exitStatus ends solo with that status, and nothing more is printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func exitStatusOf(err error) int {
	if err == nil {
		return 0
	}
	if s, ok := errors.AsType[exitStatus](err); ok {
		return int(s)
	}
	if s, ok := errors.AsType[signalled](err); ok {
		return 128 + int(s)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return statusFailed
}

func hintOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.hint
	}
	return ""
}

// report prints err and its hint on stderr.
func (p *proc) report(err error) {
	if _, silent := errors.AsType[exitStatus](err); err == nil || silent {
		return
	}
	p.warn("%v", err)
	if hint := hintOf(err); hint != "" {
		p.warn("hint: %s", hint)
	}
}

func overLimit(what string, limit int64) error {
	return fmt.Errorf("%s is over the limit of %s", what, byteSize(limit))
}

func laterFormat(path string, format int) error {
	return withHint(fmt.Errorf("%s was written by a later solo (format %d)", path, format), "upgrade solo")
}
