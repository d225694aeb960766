// Locks are the OS's, so none outlives its owner. Closing the file lets go.

package main

import (
	"context"
	"errors"
	"os"
	"time"
)

var errLocked = errors.New("in use by another process")

// tryLock takes the lock that path stands for, or fails with errLocked.
func tryLock(path string) (*os.File, error) { return takeLock(path, false) }

func takeLock(path string, wait bool) (*os.File, error) {
	f, err := openFile(path, os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockOpenFile(f, wait); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// waitLock is tryLock, waited for until ctx ends. It stands in the OS's queue:
// among dozens who poll on a busy machine, one is passed over for seconds.
func waitLock(ctx context.Context, path string) (*os.File, error) {
	f, err := tryLock(path)
	if err != errLocked {
		return f, err
	}
	granted := make(chan error)
	go func() {
		var err error
		f, err = takeLock(path, true)
		select {
		case granted <- err:
		case <-ctx.Done(): // the wait could not be called off
			f.Close()
		}
	}()
	select {
	case err := <-granted:
		return f, err
	case <-ctx.Done():
		return nil, errLocked
	}
}

// waitLockFor is waitLock, for at most patience.
func waitLockFor(patience time.Duration, path string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return waitLock(ctx, path)
}
