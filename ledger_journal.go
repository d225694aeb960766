// The journal is the ledger's only truth: a header line, then one transaction a
// line, each with a checksum and the whole new state of the records it touched.
// Lines are only ever appended. A torn last line was never acknowledged and is
// dropped; any other damage is reported. Whoever uses it holds its lock.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
)

const (
	ledgerFormat  = 1
	journalHeader = `{"solo_ledger":1}` + "\n"
	journalPrefix = len(`{"crc":"01234567","tx":`)
)

// A journalChange is one transaction.
type journalChange struct {
	Seq      int            `json:"seq"`
	Meta     *ledgerMeta    `json:"ledger,omitempty"`
	Tasks    []*ledgerTask  `json:"tasks,omitempty"`
	Texts    []*taskText    `json:"texts,omitempty"`
	Sessions []*taskSession `json:"sessions,omitempty"`
	Handoffs []*taskHandoff `json:"handoffs,omitempty"`
	Events   []*taskEvent   `json:"events,omitempty"`
}

// records lists what c holds. A null in a list comes out as a nil record.
func (c *journalChange) records() []ledgerRecord {
	records := slices.Concat(asRecords(c.Tasks), asRecords(c.Texts), asRecords(c.Sessions), asRecords(c.Handoffs), asRecords(c.Events))
	if c.Meta != nil {
		records = append(records, c.Meta)
	}
	return records
}

func asRecords[T any, P recordOf[T]](list []P) []ledgerRecord {
	records := make([]ledgerRecord, len(list))
	for i, r := range list {
		if r != nil {
			records[i] = r
		}
	}
	return records
}

func journalLine(body []byte) []byte {
	return fmt.Appendf(nil, `{"crc":"%08x","tx":%s}`+"\n", crc32.ChecksumIEEE(body), body)
}

// journalBody returns what a line holds, if its checksum is right.
func journalBody(line []byte) (body []byte, ok bool) {
	if len(line) < journalPrefix+2 || !bytes.HasSuffix(line, []byte("}\n")) {
		return nil, false
	}
	body = line[journalPrefix : len(line)-2]
	var want [journalPrefix]byte
	return body, bytes.HasPrefix(line, fmt.Appendf(want[:0], `{"crc":"%08x","tx":`, crc32.ChecksumIEEE(body)))
}

// decodeChange can leave out the events, which come last and are half of most lines.
func decodeChange(line []byte, events bool) (*journalChange, bool) {
	c := new(journalChange)
	body, ok := journalBody(line)
	if rest, _, found := bytes.Cut(body, []byte(`,"events":[`)); found && !events { // in a string, the quotes would be escaped
		body = append(slices.Clip(rest), '}')
	}
	return c, ok && json.Unmarshal(body, c) == nil && !slices.Contains(c.records(), nil)
}

// A journalMark is a place in one particular journal: after a line with this checksum.
type journalMark struct {
	End, Last int64 // where that line ends and starts
	Seq       int64
	Sum       [8]byte
}

func (m journalMark) after(line []byte) journalMark {
	return journalMark{m.End + int64(len(line)), m.End, m.Seq + 1, [8]byte(line[len(`{"crc":"`):])}
}

type journal struct {
	*os.File
	size  int64
	stamp []byte      // its size and time, when it was opened
	mark  journalMark // how far it has been read

	unended bool // verify found its last line whole but for the line break
}

func openJournal(dir string) (*journal, error) {
	f, err := os.OpenFile(filepath.Join(dir, "journal"), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	j := &journal{File: f, mark: journalMark{End: int64(len(journalHeader))}}
	if err = cmp.Or(j.stat(), j.checkHeader()); err != nil {
		f.Close()
		return nil, err
	}
	return j, nil
}

func (j *journal) stat() error {
	info, err := j.Stat()
	if err == nil {
		j.size, j.stamp = info.Size(), fmt.Appendf(nil, "%020d %020d\n", info.Size(), info.ModTime().UnixNano())
	}
	return err
}

func (j *journal) checkHeader() error {
	header := make([]byte, len(journalHeader))
	j.ReadAt(header, 0) // what could not be read does not match
	if string(header) == journalHeader {
		return nil
	}
	var format int
	if fmt.Sscanf(string(header), `{"solo_ledger":%d`, &format); format > ledgerFormat {
		return ledgerFail("INTERNAL_ERROR", "%s has format %d, and this solo knows only %d", j.Name(), format, ledgerFormat).
			advise("upgrade solo; the ledger has not been touched")
	}
	return j.damaged(-1)
}

// damaged reports the line that follows transaction seq.
func (j *journal) damaged(seq int64) error {
	return ledgerFail("INTERNAL_ERROR", "line %d of %s is damaged", seq+2, j.Name()).
		advise("nothing has been changed; restore the file from a backup, or copy it aside and keep only the lines before that one")
}

// holds reports whether m is a place in this journal.
func (j *journal) holds(m journalMark) bool {
	var sum [8]byte
	_, err := j.ReadAt(sum[:], m.Last+int64(len(`{"crc":"`)))
	return err == nil && sum == m.Sum && m.End <= j.size
}

// lines passes each line after from to use, which says whether it is sound.
func (j *journal) lines(from journalMark, use func(line []byte) bool) error {
	left := j.size - from.End
	scanner := bufio.NewScanner(io.NewSectionReader(j, from.End, left))
	scanner.Buffer(make([]byte, min(left+1, 64<<10)), math.MaxInt)
	scanner.Split(splitAfterLine)
	for scanner.Scan() {
		line := scanner.Bytes()
		switch {
		case use(line):
			from = from.after(line)
		// A kill leaves a line unfinished. A power cut can leave a hole in it.
		case from.End+int64(len(line)) == j.size && (line[len(line)-1] != '\n' || bytes.IndexByte(line, 0) >= 0):
			return nil
		default:
			return j.damaged(from.Seq)
		}
	}
	return scanner.Err()
}

func splitAfterLine(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data, '\n') + 1
	if n == 0 && atEOF {
		n = len(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// verify checks every line's checksum and place, without decoding it.
func (j *journal) verify() error {
	seq, want := 0, []byte(nil)
	return j.lines(journalMark{End: int64(len(journalHeader))}, func(line []byte) bool {
		seq++
		want = fmt.Appendf(want[:0], `{"seq":%d,`, seq)
		if line[len(line)-1] != '\n' {
			_, j.unended = journalBody(append(slices.Clip(line), '\n'))
		}
		body, ok := journalBody(line)
		return ok && bytes.HasPrefix(body, want)
	})
}

// append makes a line durable, or leaves no trace of it.
func (j *journal) append(line []byte) (err error) {
	if j.size > j.mark.End {
		err = j.Truncate(j.mark.End)
	}
	if err == nil {
		_, err = j.WriteAt(line, j.mark.End)
	}
	if err = cmp.Or(err, j.Sync()); err != nil {
		return errors.Join(err, j.Truncate(j.mark.End))
	}
	j.size = j.mark.End + int64(len(line))
	return nil
}
