// A signal ends a context, and every wait gives way to that.

package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A signalled is the cause of a context that a signal ended.
type signalled syscall.Signal

const errInterrupted = signalled(syscall.SIGINT)

func (s signalled) Error() string {
	if s == errInterrupted {
		return "interrupted"
	}
	return syscall.Signal(s).String()
}

// untilSignal returns a context that ends, with a signalled as its cause, at
// the first of sigs. Later ones are swallowed until stop is called.
func untilSignal(parent context.Context, sigs ...os.Signal) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	caught := make(chan os.Signal, 1)
	for _, sig := range sigs {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) { // nohup means it
			signal.Notify(caught, sig)
		}
	}
	go func() {
		select {
		case sig := <-caught:
			cancel(signalled(sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(caught)
		cancel(nil)
	}
}

// untilStopped is untilSignal for every signal that asks a program to end.
func untilStopped() (_ context.Context, stop func()) {
	return untilSignal(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// sleep waits for d, or returns the cause of ctx's end.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// unlessStopped returns what read does, or the cause of ctx's end. It is for
// reading input, which cannot be interrupted and is then left to itself.
func unlessStopped[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
