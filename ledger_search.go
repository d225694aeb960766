// Search. A derived file, "words", has a line for each task: its id, title,
// description and acceptance criteria, between tabs, each as lower-case words
// with a space on either side. A query scans it. Texts newer than the file come
// from the journal, until there are enough of them to write it again.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSearchQuery limits a query: each of its words is a pass over all the text.
const maxSearchQuery = 4 << 10

// searchWords yields each word of text with its place. Scripts that are written
// without spaces have a word for each character.
func searchWords(text string, yield func(at int, word string) bool) {
	start := -1
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
		alone := r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if start >= 0 && (!inWord || alone) {
			if !yield(start, text[start:i]) {
				return
			}
			start = -1
		}
		if alone && !yield(i, string(r)) {
			return
		}
		if inWord && !alone && start < 0 {
			start = i
		}
	}
}

func appendSearchWords(b []byte, text string) []byte {
	b = append(b, ' ')
	searchWords(text, func(_ int, word string) bool {
		for _, r := range word {
			b = utf8.AppendRune(b, unicode.ToLower(unicode.ToUpper(r))) // σ and ς are one letter
		}
		b = append(b, ' ')
		return true
	})
	return b
}

func (t *taskText) searchLine() (line []byte) {
	for _, field := range []string{t.ID.String(), t.Title, t.Description, t.Acceptance} {
		line = append(appendSearchWords(line, plain(field)), '\t')
	}
	return append(line[:len(line)-1], '\n')
}

type searchTerm struct {
	words []byte // each followed by a space, but for the last of a prefix
	field int    // the only one to look in: 1 for the title, 2 for the description
	not   bool
}

// A searchQuery matches when all the terms of any one group do.
type searchQuery [][]searchTerm

// parseSearch never fails: what is not syntax where it stands is text.
func parseSearch(text string) searchQuery {
	query, not := searchQuery{nil}, false
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var term searchTerm
		for i, prefix := range []string{"title:", "description:"} {
			if len(text) > len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
				term.field, text = i+1, strings.TrimSpace(text[len(prefix):])
			}
		}
		end := 0
		if text[0] == '"' {
			end = strings.IndexByte(text[1:], '"') + 1
		}
		end += strings.IndexFunc(text[end:]+" ", unicode.IsSpace)
		token, last := text[:end], len(query)-1
		text = text[end:]
		switch operator := len(query[last]) > 0 && text != "" && term.field == 0 && !not; {
		case operator && token == "OR":
			query = append(query, nil)
		case operator && token == "AND":
		case operator && token == "NOT":
			not = true
		default:
			term.words, term.not, not = appendSearchWords(nil, token)[1:], not, false
			if strings.HasSuffix(token, "*") {
				term.words = bytes.TrimSuffix(term.words, []byte(" "))
			}
			if len(term.words) > 0 {
				query[last] = append(query[last], term)
			}
		}
	}
	return query
}

// searchFields are the parts of a line, or the first few of them.
type searchFields [][]byte

func splitSearchLine(line []byte, fields searchFields) searchFields {
	for range 3 {
		i := bytes.IndexByte(line, '\t') + 1
		fields, line = append(fields, line[:i]), line[i:]
	}
	return append(fields, line)
}

// weight says how strongly a task has t: the id counts most, then the title,
// and a word counts for more among few. The last two fields add less than 1 each.
func (t searchTerm) weight(fields searchFields) (weight float64) {
	for i, text := range fields {
		if t.field != 0 && t.field != i {
			continue
		}
		if n := float64(t.count(text)); n > 0 {
			weight += [...]float64{8, 4, 1, 1}[i] * n / (n + 0.5 + float64(len(text))/200)
		}
	}
	return weight
}

// count stops at three, past which a word says no more.
func (t searchTerm) count(text []byte) (n int) {
	for at := 1; n < 3 && at+len(t.words) <= len(text); at++ {
		i := bytes.Index(text[at:], t.words)
		if i < 0 {
			break
		}
		if at += i; text[at-1] == ' ' {
			n++
		}
	}
	return n
}

// ceiling is more than a task can score, going by its id and title alone. It
// spares reading the descriptions of most tasks when many match.
func (q searchQuery) ceiling(fields searchFields) (total float64) {
	for _, group := range q {
		for _, term := range group {
			total += term.weight(fields[:2]) + 2
		}
	}
	return total
}

// score is 0 for a task that does not match.
func (q searchQuery) score(fields searchFields) (total float64) {
	for _, group := range q {
		sum := 0.0
		for _, term := range group {
			weight := term.weight(fields)
			if weight > 0 == term.not {
				sum = 0
				break
			}
			sum += weight
		}
		total += sum
	}
	return total
}

// snippet quotes the text around the first word of q that it has.
func (q searchQuery) snippet(t *taskText) string {
	const before, length = 40, 160
	for _, text := range []string{t.Description, t.Acceptance} {
		text = plain(text)
		found, folded := -1, []byte(nil)
		searchWords(text, func(at int, word string) bool {
			folded = appendSearchWords(folded[:0], word)
			for _, group := range q {
				for _, term := range group {
					if first := term.words[:cmp.Or(bytes.IndexByte(term.words, ' ')+1, len(term.words))]; !term.not && term.field != 1 && bytes.HasPrefix(folded[1:], first) {
						found = at
					}
				}
			}
			return found < 0
		})
		if found > before {
			lead := tail(text[:found], before)
			return "…" + oneLine(text[found-len(lead)+strings.IndexByte(lead, ' ')+1:], length)
		} else if found >= 0 {
			return oneLine(text, length)
		}
	}
	return oneLine(t.Title, length)
}

type searchHit struct {
	task  taskID
	score float64
}

// bestTasks returns the tasks that score highest, the newer first among equals.
// score may give 0 for any that cannot reach floor.
func (tx *ledgerTx) bestTasks(limit int, score func(id taskID, fields searchFields, floor float64) float64) (hits []searchHit) {
	floor, fields := 1e-9, make(searchFields, 0, 4)
	trim := func() {
		sortBy(hits, func(a, b searchHit) int { return cmp.Or(cmp.Compare(b.score, a.score), int(b.task-a.task)) })
		if len(hits) > limit {
			hits, floor = hits[:limit], hits[limit-1].score
		}
	}
	tx.scanWords(func(id taskID, line []byte) {
		if s := score(id, splitSearchLine(line, fields), floor); s >= floor {
			if hits = append(hits, searchHit{id, s}); len(hits)/2 > limit {
				trim()
			}
		}
	})
	trim()
	return hits
}

func (tx *ledgerTx) search(q searchQuery, status taskStatus, limit int) []searchHit {
	code := status.code()
	return tx.bestTasks(limit, func(id taskID, fields searchFields, floor float64) float64 {
		if status != "" && tx.table(taskRecord).row(int(id)).status != code || floor > 2 && q.ceiling(fields) < floor {
			return 0
		}
		return q.score(fields)
	})
}

// similar finds the tasks whose titles share at least half of their words with t's.
func (tx *ledgerTx) similar(t *taskText, limit int) (searchQuery, []searchHit) {
	var q searchQuery
	for _, word := range appendMissing(nil, strings.Fields(string(appendSearchWords(nil, plain(head(t.Title, 200)))))...) {
		if len(word) > 2 && !slices.Contains([]string{"the", "and", "for", "with", "from", "add", "fix"}, word) {
			q = append(q, []searchTerm{{words: []byte(word + " "), field: 1}})
		}
	}
	return q, tx.bestTasks(limit, func(id taskID, fields searchFields, _ float64) float64 {
		shared, score := 0, 0.0
		for _, group := range q {
			if weight := group[0].weight(fields); weight > 0 {
				shared, score = shared+1, score+weight
			}
		}
		if id == t.ID || 2*shared < len(q) {
			return 0
		}
		return score
	})
}

type wordsHead struct {
	Magic [8]byte
	Mark  journalMark
	Sum   uint32
}

const wordsMagic = "solowrd1"

// scanWords passes every task's line to use, in order.
func (tx *ledgerTx) scanWords(use func(taskID, []byte)) {
	var head wordsHead
	f, _ := os.Open(filepath.Join(tx.dir, "words")) // reading a nil file fails
	defer f.Close()
	if binary.Read(f, binary.LittleEndian, &head) != nil || string(head.Magic[:]) != wordsMagic || !tx.journal.holds(head.Mark) {
		f.Close()
		head = wordsHead{}
	}
	texts, outdated := tx.table(textRecord), 0
	newer := make([]bool, texts.len()+1)
	for id, row := range texts.newestFirst() {
		if newer[id] = row.at >= head.Mark.End; newer[id] {
			outdated++
		}
	}
	rewrite := outdated > 8+texts.len()/500 && !tx.watch
	var sum uint32
	var all []byte
	saved := bufio.NewScanner(f)
	saved.Buffer(make([]byte, 32<<10), math.MaxInt)
	saved.Split(splitAfterLine)
	for id := 1; id <= texts.len(); id++ {
		var line []byte
		if saved.Scan() {
			line = saved.Bytes()
			sum = crc32.Update(sum, crc32.IEEETable, line)
		}
		if newer[id] {
			line = tx.text(taskID(id)).searchLine()
		} else if line == nil {
			tx.fail(errStaleIndex)
		}
		if use(taskID(id), line); rewrite {
			all = append(all, line...)
		}
	}
	if sum != head.Sum {
		tx.fail(errStaleIndex)
	}
	if f.Close(); rewrite && tx.err == nil {
		b, _ := binary.Append(nil, binary.LittleEndian, wordsHead{[8]byte([]byte(wordsMagic)), tx.journal.mark, crc32.ChecksumIEEE(all)})
		writeDerived(tx.dir, "words", b, all) // without it, search is only slower
	}
}
