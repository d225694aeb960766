// A transaction reads records, changes them in memory and appends them as one
// line. It runs under the ledger's lock, and never runs git. The first failure
// to read sticks to it, so the rules need not check every look-up.

package main

import (
	"bytes"
	"cmp"
	"os"
	"slices"
)

type ledgerTx struct {
	now     ledgerTime
	dir     string
	watch   bool // write nothing, not even a derived file
	lock    *os.File
	journal *journal
	index   *ledgerIndex
	records map[recordKey]ledgerRecord // those read or changed so far
	change  journalChange
	err     error

	lastLine    int64 // a task and its text are often on one line
	lastRecords []ledgerRecord
}

// begin brings the index up to the journal's end.
func (tx *ledgerTx) begin() (err error) {
	if tx.journal, err = openJournal(tx.dir); err != nil {
		return err
	}
	j := tx.journal
	tx.index, tx.records = openIndex(tx.dir, j), map[recordKey]ledgerRecord{}
	// The lock file remembers how solo left the journal. If anything else has
	// written to it since, the part behind the index cannot be taken on trust.
	left := make([]byte, len(j.stamp))
	tx.lock.ReadAt(left, 0)
	touched := !bytes.Equal(left, j.stamp)
	if touched {
		if err := j.verify(); err != nil {
			return err
		}
	}
	if j.unended && !tx.watch { // as some editors save a file
		if _, err := j.WriteAt([]byte("\n"), j.size); err != nil {
			return err
		}
		j.size++
	}
	j.mark = tx.index.mark
	err = j.lines(j.mark, func(line []byte) bool {
		c, ok := decodeChange(line, true)
		if !ok || int64(c.Seq) != j.mark.Seq+1 || !tx.index.add(c.records(), j.mark.after(line)) {
			return false
		}
		j.mark = j.mark.after(line)
		return true
	})
	if err == nil && j.mark.Seq == 0 {
		return j.damaged(0)
	}
	if err == nil && touched {
		tx.stamp()
	}
	return err
}

// stamp may fail: the next command then checks the whole journal.
func (tx *ledgerTx) stamp() {
	if !tx.watch && tx.journal.stat() == nil {
		tx.lock.WriteAt(tx.journal.stamp, 0)
	}
}

// commit makes the changes so far durable.
func (tx *ledgerTx) commit() error {
	records := tx.change.records()
	if tx.err != nil || len(records) == 0 {
		return tx.err
	}
	j := tx.journal
	tx.change.Seq = int(j.mark.Seq + 1)
	line := journalLine(toJSON(&tx.change))
	if err := j.append(line); err != nil {
		return err
	}
	j.mark, tx.change = j.mark.after(line), journalChange{}
	tx.index.add(records, j.mark)
	tx.stamp()
	return nil
}

// close takes a snapshot, if the index is sound and one is due.
func (tx *ledgerTx) close(sound bool) {
	if tx.journal == nil {
		return
	}
	stale := sound && !tx.watch && tx.index.due(tx.journal.mark) && tx.index.save(tx.dir, tx.journal.mark) == errStaleIndex
	tx.index.file.Close()
	tx.journal.Close()
	if stale {
		removeDerived(tx.dir)
	}
}

func (tx *ledgerTx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

func (tx *ledgerTx) count(kind recordKind) int { return tx.index.tables[kind].len() }

// table gives the committed rows of a kind.
func (tx *ledgerTx) table(kind recordKind) *indexTable {
	t, err := tx.index.load(kind)
	tx.fail(err)
	return t
}

// readRecord returns a record that must exist, or after a failure an empty one.
func readRecord[T any, P recordOf[T]](tx *ledgerTx, kind recordKind, id int) P {
	key := recordKey{kind, id}
	if tx.records[key] == nil && id >= 1 && id <= tx.count(kind) {
		tx.read(key)
	}
	if r, ok := tx.records[key].(P); ok {
		return r
	}
	tx.fail(errStaleIndex)
	return new(T)
}

func (tx *ledgerTx) read(key recordKey) {
	row := tx.index.locate(key)
	if row.at != tx.lastLine || key.kind == eventRecord {
		line := make([]byte, min(int64(row.size), tx.journal.size))
		tx.journal.ReadAt(line, row.at) // the checksum catches a short read
		c, ok := decodeChange(line, key.kind == eventRecord)
		if !ok {
			return
		}
		tx.lastLine, tx.lastRecords = row.at, c.records()
	}
	if i := slices.IndexFunc(tx.lastRecords, func(r ledgerRecord) bool { return r.key() == key }); i >= 0 {
		tx.records[key] = tx.lastRecords[i]
	}
}

func (tx *ledgerTx) meta() *ledgerMeta { return readRecord[ledgerMeta](tx, metaRecord, 1) }

func (tx *ledgerTx) task(id taskID) *ledgerTask {
	return readRecord[ledgerTask](tx, taskRecord, int(id))
}

func (tx *ledgerTx) text(id taskID) *taskText { return readRecord[taskText](tx, textRecord, int(id)) }

func (tx *ledgerTx) session(id int) *taskSession {
	return readRecord[taskSession](tx, sessionRecord, id)
}

func (tx *ledgerTx) handoff(id int) *taskHandoff {
	return readRecord[taskHandoff](tx, handoffRecord, id)
}

func (tx *ledgerTx) event(id int) *taskEvent { return readRecord[taskEvent](tx, eventRecord, id) }

// put adds new or changed records to the transaction.
func (tx *ledgerTx) put(records ...ledgerRecord) {
	for _, r := range records {
		tx.records[r.key()] = r
		switch c := &tx.change; r := r.(type) {
		case *ledgerTask:
			c.Tasks = appendMissing(c.Tasks, r)
		case *taskText:
			c.Texts = appendMissing(c.Texts, r)
		case *taskSession:
			c.Sessions = appendMissing(c.Sessions, r)
		case *taskHandoff:
			c.Handoffs = appendMissing(c.Handoffs, r)
		}
	}
}

// log adds an event to the audit trail, and returns its id.
func (tx *ledgerTx) log(id taskID, kind string, actor taskActor, old, new eventValues) int {
	e := &taskEvent{tx.count(eventRecord) + len(tx.change.Events) + 1, id, kind, actor, old, new, tx.now}
	tx.change.Events = append(tx.change.Events, e)
	return e.ID
}

// about lists the ids of a kind's records, newest first: all of them, or one task's.
func (tx *ledgerTx) about(kind recordKind, task taskID) (ids []int) {
	for id, row := range tx.table(kind).newestFirst() {
		if task == 0 || row.owner == task {
			ids = append(ids, id)
		}
	}
	return ids
}
