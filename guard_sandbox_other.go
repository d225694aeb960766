//go:build !linux

package main

import "errors"

func (s *sandbox) confiner() (func(start func() error) error, error) {
	return nil, errors.New("it needs Linux")
}
