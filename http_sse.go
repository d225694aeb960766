// Server-sent events. Content types lie, so the body itself says what it is.

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
)

// maxMessage limits a model's reply, an MCP message and piped input.
const maxMessage = 32 << 20

// sseData yields the data of each event in r; it is valid until the next. A body
// that is one JSON value is yielded as one event.
func sseData(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		in := bufio.NewReader(r)
		switch first, err := firstRune(in); {
		case err == io.EOF:
		case err != nil:
			yield(nil, err)
		case first == '{' || first == '[':
			yield(readAll(in, maxMessage, "the reply"))
		case first == '<':
			page, _ := io.ReadAll(io.LimitReader(in, 4<<10))
			yield(nil, fmt.Errorf("the reply is a web page, not an API's: %s", oneLine(string(page), 200)))
		default:
			scanEvents(in, yield)
		}
	}
}

// firstRune skips white space and a BOM, and returns what comes next unread.
func firstRune(in *bufio.Reader) (rune, error) {
	for {
		r, _, err := in.ReadRune()
		if err != nil {
			return 0, err
		}
		if r > ' ' && r != '\ufeff' {
			return r, in.UnreadRune()
		}
	}
}

func scanEvents(in *bufio.Reader, yield func([]byte, error) bool) {
	var line, data []byte
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); len(line)+len(data) > maxMessage {
			yield(nil, overLimit("the reply", maxMessage))
			return
		}
		if err == bufio.ErrBufferFull {
			continue
		}
		if err != nil && err != io.EOF {
			yield(nil, err)
			return
		}
		text := bytes.TrimRight(line, "\r\n")
		if value, ok := bytes.CutPrefix(text, []byte("data:")); ok {
			data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		}
		if len(text) == 0 || err == io.EOF {
			if len(data) > 1 && !yield(data[:len(data)-1], nil) || err == io.EOF {
				return
			}
			data = data[:0]
		}
		line = line[:0]
	}
}
