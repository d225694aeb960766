// The index finds a record's latest line in the journal, and holds the few
// facts that lists filter by. It is a snapshot, replaced whole now and then;
// what came after it is replayed by each command. It is derived: one that is
// missing, stale or damaged costs time and nothing else.
//
// The file is an indexHead, the ids of the busy tasks, a checksum, and a table
// for each kind of record: a row of fixed size for each id, then the rows' tags.

package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// errStaleIndex asks for the derived files to be made again.
var errStaleIndex = errors.New("the ledger's index does not match its journal")

type recordKind int

const (
	metaRecord recordKind = iota
	taskRecord
	textRecord
	sessionRecord
	handoffRecord
	eventRecord
	recordKinds
)

// A recordKey names a record. The ids of a kind count up from 1 with no gaps.
type recordKey struct {
	kind recordKind
	id   int
}

type ledgerRecord interface {
	key() recordKey
	row() indexRow
}

type recordOf[T any] interface {
	*T
	ledgerRecord
}

type indexRow struct {
	at       int64 // the journal line
	size     uint32
	owner    taskID // a task's parent, or the task that the record is about
	status   byte   // a task's; 1 for a handoff that was accepted, or the event of a recovery
	priority byte
	hasTree  bool
	tags     []byte // a task's dependencies as varints, a zero, and its labels between commas
}

const indexRowSize = 24

func (m *ledgerMeta) key() recordKey  { return recordKey{metaRecord, 1} }
func (t *ledgerTask) key() recordKey  { return recordKey{taskRecord, int(t.ID)} }
func (t *taskText) key() recordKey    { return recordKey{textRecord, int(t.ID)} }
func (s *taskSession) key() recordKey { return recordKey{sessionRecord, s.ID} }
func (h *taskHandoff) key() recordKey { return recordKey{handoffRecord, h.ID} }
func (e *taskEvent) key() recordKey   { return recordKey{eventRecord, e.ID} }

func (m *ledgerMeta) row() indexRow  { return indexRow{} }
func (t *taskText) row() indexRow    { return indexRow{} }
func (s *taskSession) row() indexRow { return indexRow{owner: s.Task} }

func (e *taskEvent) row() indexRow {
	if e.Type == "task.recovered" {
		return indexRow{owner: e.Task, status: 1}
	}
	return indexRow{owner: e.Task}
}

func (h *taskHandoff) row() indexRow {
	return indexRow{owner: h.Task, status: byte(min(max(h.Accepted, 0), 1))}
}

func (t *ledgerTask) row() indexRow {
	var tags []byte
	for _, dep := range t.Deps {
		tags = binary.AppendUvarint(tags, uint64(dep))
	}
	if t.Labels != nil {
		tags = append(tags, "\x00,"+strings.Join(t.Labels, ",")+","...)
	}
	return indexRow{owner: t.Parent, status: t.Status.code(), priority: byte(t.Priority.clamped()), hasTree: t.hasTree(), tags: tags}
}

func (r indexRow) deps() iter.Seq[taskID] {
	return func(yield func(taskID) bool) {
		for rest := r.tags; ; {
			id, n := binary.Uvarint(rest)
			if id == 0 || !yield(taskID(id)) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (r indexRow) hasLabel(label string) bool {
	_, labels, _ := bytes.Cut(r.tags, []byte{0})
	return bytes.Contains(labels, []byte(","+label+","))
}

func (r indexRow) appendTo(b []byte, tagsEnd int) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(r.at))
	for _, n := range [...]uint32{r.size, uint32(r.owner), uint32(tagsEnd)} {
		b = binary.LittleEndian.AppendUint32(b, n)
	}
	if r.hasTree {
		return append(b, r.status, r.priority, 1, 0)
	}
	return append(b, r.status, r.priority, 0, 0)
}

func decodeIndexRow(b []byte) indexRow {
	le := binary.LittleEndian
	return indexRow{at: int64(le.Uint64(b)), size: le.Uint32(b[8:]), owner: taskID(le.Uint32(b[12:])), status: b[20], priority: b[21], hasTree: b[22] == 1}
}

// An indexTable is the rows of one kind: those in the file, and those since.
type indexTable struct {
	indexExtent
	data    []byte // the file's part, once a list has needed it
	changed map[int]indexRow
	added   []indexRow
}

type indexExtent struct {
	At, Size  int64
	Rows, Sum uint32
}

func (t *indexTable) len() int { return int(t.Rows) + len(t.added) }

// newer returns a row that the file does not have.
func (t *indexTable) newer(id int) (indexRow, bool) {
	if id > int(t.Rows) {
		return t.added[id-int(t.Rows)-1], true
	}
	row, ok := t.changed[id]
	return row, ok
}

// row needs a table that has been loaded. An unknown id gives an empty row.
func (t *indexTable) row(id int) indexRow {
	if id < 1 || id > t.len() {
		return indexRow{}
	}
	if row, ok := t.newer(id); ok {
		return row
	}
	at, start := (id-1)*indexRowSize, uint32(0)
	if id > 1 {
		start = binary.LittleEndian.Uint32(t.data[at-indexRowSize+16:])
	}
	row := decodeIndexRow(t.data[at:])
	row.tags = t.data[t.Rows*indexRowSize:][start:binary.LittleEndian.Uint32(t.data[at+16:])]
	return row
}

// newestFirst yields every id with its row.
func (t *indexTable) newestFirst() iter.Seq2[int, indexRow] {
	return func(yield func(int, indexRow) bool) {
		for id := t.len(); id > 0 && yield(id, t.row(id)); id-- {
		}
	}
}

// set reports false for an id that would leave a gap.
func (t *indexTable) set(id int, row indexRow) bool {
	switch {
	case id < 1 || id > t.len()+1:
		return false
	case id > t.len():
		t.added = append(t.added, row)
	case id > int(t.Rows):
		t.added[id-int(t.Rows)-1] = row
	case t.changed == nil:
		t.changed = map[int]indexRow{id: row}
	default:
		t.changed[id] = row
	}
	return true
}

func (t *indexTable) encode() []byte {
	rows, tags := make([]byte, 0, t.len()*indexRowSize), []byte(nil)
	for id := 1; id <= t.len(); id++ {
		row := t.row(id)
		tags = append(tags, row.tags...)
		rows = row.appendTo(rows, len(tags))
	}
	return append(rows, tags...)
}

const indexMagic = "soloidx1"

type indexHead struct {
	Magic  [8]byte
	Mark   journalMark
	Tables [recordKinds]indexExtent
	Busy   uint32
}

type ledgerIndex struct {
	file   *os.File
	mark   journalMark // where the snapshot was taken
	tables [recordKinds]indexTable
	busy   []taskID // held, or with an intent: every command looks at these
}

// openIndex returns an empty index unless dir has a sound one for j.
func openIndex(dir string, j *journal) *ledgerIndex {
	f, err := os.Open(filepath.Join(dir, "index"))
	if err != nil {
		return &ledgerIndex{mark: j.mark}
	}
	var head indexHead
	fixed := make([]byte, binary.Size(&head))
	f.ReadAt(fixed, 0) // the checksum catches a short read
	binary.Decode(fixed, binary.LittleEndian, &head)
	rest := make([]byte, 4*min(int64(head.Busy), j.size/64)+4)
	f.ReadAt(rest, int64(len(fixed)))
	busy, sum := rest[:len(rest)-4], binary.LittleEndian.Uint32(rest[len(rest)-4:])
	if string(head.Magic[:]) != indexMagic || sum != crc32.ChecksumIEEE(append(fixed, busy...)) || !j.holds(head.Mark) {
		f.Close()
		return &ledgerIndex{mark: j.mark}
	}
	x := &ledgerIndex{file: f, mark: head.Mark}
	for kind, extent := range head.Tables {
		x.tables[kind].indexExtent = extent
	}
	for id := range slices.Chunk(busy, 4) {
		x.busy = append(x.busy, taskID(binary.LittleEndian.Uint32(id)))
	}
	return x
}

// locate reads one row, without its tags. The line that it points at vouches for it.
func (x *ledgerIndex) locate(key recordKey) indexRow {
	t := &x.tables[key.kind]
	if row, ok := t.newer(key.id); ok {
		return row
	}
	if t.data != nil {
		return t.row(key.id)
	}
	var b [indexRowSize]byte
	x.file.ReadAt(b[:], t.At+int64(key.id-1)*indexRowSize)
	return decodeIndexRow(b[:])
}

// load reads a whole table.
func (x *ledgerIndex) load(kind recordKind) (*indexTable, error) {
	t := &x.tables[kind]
	if t.data == nil && t.Rows > 0 {
		data := make([]byte, t.Size)
		if _, err := x.file.ReadAt(data, t.At); err != nil || crc32.ChecksumIEEE(data) != t.Sum {
			return new(indexTable), errStaleIndex
		}
		t.data = data
	}
	return t, nil
}

// add indexes the records of one line, and reports whether they make sense.
func (x *ledgerIndex) add(records []ledgerRecord, line journalMark) bool {
	for _, r := range records {
		key, row := r.key(), r.row()
		row.at, row.size = line.Last, uint32(line.End-line.Last)
		t, isTask := r.(*ledgerTask)
		if isTask && !slices.Contains(taskStatuses(), t.Status) || !x.tables[key.kind].set(key.id, row) {
			return false
		}
		if isTask {
			x.busy = slices.DeleteFunc(x.busy, func(id taskID) bool { return id == t.ID })
			if t.Hold != nil || t.Intent != nil {
				x.busy = append(x.busy, t.ID)
			}
		}
	}
	return true
}

// due says when a new snapshot costs less than replaying the journal's tail.
// Letting the tail grow as the root of the index's size keeps both costs small.
func (x *ledgerIndex) due(now journalMark) bool {
	last, tail := x.tables[recordKinds-1], now.End-x.mark.End
	return tail > 4<<10 && tail/12 > (last.At+last.Size)/(tail/12)
}

// save writes a snapshot taken at mark, and closes x.
func (x *ledgerIndex) save(dir string, mark journalMark) error {
	head := indexHead{Magic: [8]byte([]byte(indexMagic)), Mark: mark, Busy: uint32(len(x.busy))}
	chunks := [][]byte{nil}
	at := int64(binary.Size(&head) + 4*len(x.busy) + 4)
	for kind := range recordKinds {
		t, err := x.load(kind)
		if err != nil {
			return err
		}
		data := t.encode()
		head.Tables[kind] = indexExtent{at, int64(len(data)), uint32(t.len()), crc32.ChecksumIEEE(data)}
		chunks, at = append(chunks, data), at+int64(len(data))
	}
	b, _ := binary.Append(nil, binary.LittleEndian, &head)
	for _, id := range x.busy {
		b = binary.LittleEndian.AppendUint32(b, uint32(id))
	}
	chunks[0] = binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
	x.file.Close() // Windows replaces no open file
	return writeDerived(dir, "index", chunks...)
}

// writeDerived replaces a derived file, and clears away what killed writers left.
func writeDerived(dir, name string, chunks ...[]byte) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tmp") {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return writeFileWithin(0, filepath.Join(dir, name), 0o600, chunks...) // others wait for the lock
}
