// Waiting for a lock in the OS's own queue. Polling, as waitLock does, serves
// waiters at random, and among dozens on a busy machine one is passed over for seconds.

package main

import (
	"os"
	"time"
)

// queueForLock is tryLock, waited for until deadline.
func queueForLock(path string, deadline time.Time) (*os.File, error) {
	f, err := tryLock(path)
	if err != errLocked {
		return f, err
	}
	if f, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	granted := make(chan error, 1)
	go func() { granted <- blockOnLock(f) }()
	select {
	case err := <-granted:
		if err != nil {
			f.Close()
			return nil, err
		}
		return f, nil
	case <-time.After(time.Until(deadline)):
		go func() { // the wait cannot be called off
			<-granted
			f.Close()
		}()
		return nil, errLocked
	}
}
