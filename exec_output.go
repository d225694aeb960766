// What the model gets of a command's output: all of it up to a limit, and past
// that its start, its end and the path of a file with the rest. Memory stays
// within the limit however much is printed.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	maxOverflowFile = 256 << 20
	overflowDays    = 7
	maxLiveOutput   = 1 << 20 // shown as it comes; after that, only the end
	liveEnd         = 4 << 10
)

type capture struct {
	limit int          // 0 for none
	dir   string       // for the overflow file
	show  func(string) // gets whole characters

	kept    []byte // the first limit bytes
	end     []byte // at least the last half of limit, and liveEnd
	total   int64
	unshown string // the start of a character
	file    *os.File
	path    string
	saved   int64
}

func (c *capture) Write(p []byte) (int, error) {
	if room := maxLiveOutput - c.total; room > 0 {
		c.live(p[:min(int64(len(p)), room)])
	}
	fits := len(p)
	if c.limit > 0 {
		fits = min(fits, c.limit-len(c.kept))
	}
	c.kept = append(c.kept, p[:fits]...)
	if fits < len(p) {
		c.save(p[fits:])
	}
	keep := max(c.limit/2, liveEnd) + utf8.UTFMax
	if c.end = append(c.end, p[max(len(p)-keep, 0):]...); len(c.end) > 2*keep {
		c.end = c.end[:copy(c.end, c.end[len(c.end)-keep:])]
	}
	c.total += int64(len(p))
	return len(p), nil
}

func (c *capture) live(p []byte) {
	text := append([]byte(c.unshown), p...)
	whole := wholeRunes(text)
	if c.unshown = string(text[whole:]); whole > 0 {
		c.show(validText(string(text[:whole])))
	}
}

// save adds to the overflow file, which begins with what is kept. If the file
// cannot be written, the result says only what was cut.
func (c *capture) save(p []byte) {
	if c.path == "" {
		c.path = filepath.Join(c.dir, randomID(10)+".log")
		c.file, _ = openFile(c.path, os.O_WRONLY|os.O_EXCL, 0o600)
		c.save(c.kept)
	}
	if c.file == nil {
		return
	}
	n, err := c.file.Write(p[:min(int64(len(p)), maxOverflowFile-c.saved)])
	if c.saved += int64(n); err != nil || c.saved == maxOverflowFile {
		c.file.Close()
		c.file = nil
	}
}

// close returns the output as the model should see it, and where it was saved.
func (c *capture) close() (text, path string) {
	text = string(c.kept)
	binary := isBinary(text)
	if binary {
		c.save(nil)
	}
	if c.file != nil {
		c.file.Close()
	}
	if c.total > maxLiveOutput {
		end := tail(string(c.end), int(min(liveEnd, c.total-maxLiveOutput)))
		c.show(fmt.Sprintf("\n[%d bytes not shown]\n%s", c.total-maxLiveOutput-int64(len(end)), validText(end)))
	} else if c.unshown != "" {
		c.show(validText(c.unshown))
	}
	var where string
	if path = filepath.ToSlash(c.path); c.saved == 0 {
		path = ""
	} else if where = "; all of it is in " + path; c.saved < c.total {
		where = fmt.Sprintf("; the first %s is in %s", byteSize(c.saved), path)
	}
	switch {
	case binary:
		text = fmt.Sprintf("[binary output, %d bytes%s]", c.total, where)
	case c.total > int64(len(c.kept)):
		start, end := head(text, c.limit/2), tail(string(c.end), c.limit/2)
		text = fmt.Sprintf("%s[%d of %d bytes cut%s]\n%s", endLine(start), c.total-int64(len(start)+len(end)), c.total, where, end)
	}
	return validText(text), path
}

// isBinary tells data from text that merely has a few NULs, as find -print0
// writes, or that is in another encoding.
func isBinary(s string) bool {
	if !strings.Contains(s, "\x00") {
		return false
	}
	odd := 0
	for _, r := range s {
		if r == utf8.RuneError || r < '\b' {
			odd++
		}
	}
	return odd > max(len(s)/4, 8)
}
