// Keys are masked in text before it is shown, saved or sent.

package main

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
)

// keyMask stands for a key. It is spelled in two parts because a command that
// holds it is refused, and solo should be able to edit this file.
const keyMask = "[solo:" + "masked-key]"

// minSecret is the length below which a key is a placeholder, such as "ollama".
const minSecret = 8

// isPlaceholder reports a key that local servers' manuals suggest. Masking one
// would only damage ordinary text.
func isPlaceholder(key string) bool {
	return len(key) < minSecret || slices.Contains([]string{"lm-studio", "lmstudio", "llama.cpp", "not-needed", "no-key-required",
		"sk-no-key-required", "placeholder", "anything", "whatever", "required", "password"}, strings.ToLower(key))
}

// namesSecret reports whether a header or a variable of this name holds a credential.
func namesSecret(name string) bool {
	return containsAny(strings.ToLower(name), "key", "auth", "token", "secret", "password")
}

// secrets are the keys that solo knows, longest first.
type secrets []string

func (s secrets) with(keys ...string) secrets {
	s = slices.Concat(s, keys)
	for i, key := range s {
		s[i] = strings.TrimSpace(key)
	}
	s = slices.DeleteFunc(s, isPlaceholder)
	sortBy(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

func (s secrets) mask(text string) string {
	for _, key := range s {
		text = strings.ReplaceAll(text, key, keyMask)
	}
	return text
}

// A maskWriter masks a stream. It holds back bytes that may begin a key until
// more arrive or flush is called.
type maskWriter struct {
	w    io.Writer
	keys secrets
	held []byte
}

func (m *maskWriter) Write(p []byte) (int, error) {
	m.held = append(m.held, p...)
	ready := m.undecided()
	err := m.emit(m.held[:ready])
	m.held = m.held[:copy(m.held, m.held[ready:])]
	return len(p), err
}

// undecided returns where the held bytes stop being safe to mask on their own:
// at the start of an unfinished key, or of a whole one that overlaps it.
func (m *maskWriter) undecided() int {
	at := len(m.held)
	for again := true; again && len(m.held)-at < 8<<10; { // a key such as "xxxxxxxx" overlaps itself without end
		again = false
		for _, key := range m.keys {
			for i := max(at-len(key)+1, 0); i < at; i++ {
				if rest := m.held[i:min(i+len(key), len(m.held))]; string(rest) == key[:len(rest)] {
					at, again = i, true
				}
			}
		}
	}
	return at
}

func (m *maskWriter) emit(p []byte) error {
	for _, key := range m.keys {
		if bytes.Contains(p, []byte(key)) {
			p = bytes.ReplaceAll(p, []byte(key), []byte(keyMask))
		}
	}
	_, err := m.w.Write(p)
	return err
}

func (m *maskWriter) flush() error {
	defer func() { m.held = nil }()
	return m.emit(m.held)
}

// showKey gives just enough of a key to tell it from another.
func showKey(key string) string {
	if len(key) < 2*minSecret {
		return "****"
	}
	return "****" + tail(key, 4)
}

// namesKey catches near misses of /api_key, which would send a key as a parameter.
func namesKey(name string) bool {
	return slices.Contains([]string{"apikey", "key"}, strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)))
}
