// Asking a person questions, a line at a time, before there is a REPL.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/term"
)

type prompter struct {
	p       *proc
	pending chan typedLine // a read that has not been answered; the next question takes it over
}

type typedLine struct {
	text string
	err  error
}

func (q *prompter) say(format string, args ...any) {
	io.WriteString(q.p.stderr, plain(fmt.Sprintf(format, args...)))
}

func (q *prompter) ask(ctx context.Context, question string) (string, error) {
	q.say("%s", question)
	return q.await(ctx, func() (string, error) {
		// A byte at a time, so that nothing meant for the REPL is taken.
		var line []byte
		for b := make([]byte, 1); len(line) < maxTextFile; line = append(line, b[0]) {
			if _, err := io.ReadFull(q.p.stdin, b); err != nil && line == nil {
				return "", err
			} else if err != nil || b[0] == '\n' {
				break
			}
		}
		return string(line), nil
	})
}

// askSecret is ask without echo.
func (q *prompter) askSecret(ctx context.Context, question string) (string, error) {
	fd := int(q.p.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return q.ask(ctx, question)
	}
	defer q.say("\n")
	defer term.Restore(fd, state) // an interrupt leaves the read unfinished
	q.say("%s", question)
	return q.await(ctx, func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return string(secret), err
	})
}

func (q *prompter) await(ctx context.Context, read func() (string, error)) (string, error) {
	if q.pending == nil {
		q.pending = make(chan typedLine, 1)
		go func(answer chan<- typedLine) {
			text, err := read()
			answer <- typedLine{text, err}
		}(q.pending)
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case line := <-q.pending:
		if q.pending = nil; line.err != nil {
			q.say("\n")
			return "", withHint(errNoAnswer, "to be asked nothing, give --provider or --endpoint, --model, and SOLO_API_KEY")
		}
		return strings.TrimSpace(strings.TrimPrefix(line.text, bom)), nil
	}
}

var errNoAnswer = errors.New("the input ended before the answer; nothing was saved")

// menu prints numbered rows and asks. It returns the row chosen, or -1 and what was typed.
func (q *prompter) menu(ctx context.Context, rows [][]string, question string) (int, string, error) {
	numbered := make([][]string, len(rows))
	for i, row := range rows {
		numbered[i] = append([]string{fmt.Sprintf("%3d", i+1)}, row...)
	}
	q.say("%s", columns(numbered))
	for {
		text, err := q.ask(ctx, question)
		n, notNumber := strconv.Atoi(text)
		if notNumber != nil {
			return -1, text, err
		}
		if n >= 1 && n <= len(rows) {
			return n - 1, text, nil
		}
		q.say("There is no number %d.\n", n)
	}
}
