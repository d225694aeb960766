// Putting files back. Only a file that is just as the other side of the record
// has it is touched, so nothing is ever lost that the record cannot bring back.
// No symlink is followed.

package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The sides of a record.
const (
	sideBefore = 0
	sideAfter  = 1
)

const (
	undoBatch    = 64 // files read from git at once
	changedSince = "changed since"
)

type restorer struct {
	*undoRecord
	tree   *os.Root
	side   int
	done   [][]string
	spared map[string][][]string // by reason
	failed error
}

// restore brings the turn's files to one side, and says what it did. It can be
// run again after a failure: what is done already is passed over.
func (r *undoRecord) restore(ctx context.Context, side int) (report string, _ error) {
	changes, err := r.changes(ctx, r.git())
	if err != nil {
		return "", err
	}
	tree, err := os.OpenRoot(r.root)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	w := &restorer{undoRecord: r, tree: tree, side: side, spared: map[string][][]string{}}
	// Removals go first: a file may stand where a folder is to be, or the reverse.
	var writes []fileChange
	for _, c := range changes {
		if c.modes[side] != gitAbsent {
			writes = append(writes, c)
		} else if w.isDue(c) {
			w.note(c, w.remove(c.path))
		}
	}
	for batch := range slices.Chunk(writes, undoBatch) {
		contents, err := w.read(ctx, batch)
		if w.failed = cmp.Or(w.failed, err); err != nil {
			break
		}
		for i, c := range batch {
			if w.isDue(c) {
				w.note(c, w.write(c, contents[i]))
			}
		}
	}
	for key, perms := range r.Chmods {
		name, _ := url.QueryUnescape(key)
		if info, _ := w.lstat(name); info != nil && info.Mode() == perms[1-side] {
			w.note(fileChange{path: name}, tree.Chmod(name, perms[side]))
		}
	}
	byName := func(a, b []string) int { return strings.Compare(a[1], b[1]) }
	sortBy(w.done, byName)
	if w.done != nil {
		report = undoList("put back "+count(len(w.done), "file")+":", w.done)
	}
	for _, why := range slices.Sorted(maps.Keys(w.spared)) { // every one is named: the user must look at each
		sortBy(w.spared[why], byName)
		report += "spared " + count(len(w.spared[why]), "file") + ", " + why + ":\n" + columns(w.spared[why])
	}
	return report, w.failed
}

func (w *restorer) note(c fileChange, err error) {
	if w.failed = cmp.Or(w.failed, err); err == nil {
		w.done = append(w.done, []string{strings.Replace(c.verb(w.side), "added", "restored", 1), undoName(c.path)})
	}
}

// isDue reports whether the file is to be changed, and notes one that is spared.
func (w *restorer) isDue(c fileChange) bool {
	info, blocked := w.lstat(c.path)
	var blob string
	if info != nil && !info.IsDir() {
		blob = w.hash(c.path, info, len(c.blobs[0]))
	}
	is := func(side int) bool {
		if c.modes[side] == gitAbsent {
			return blob == ""
		}
		return blob == c.blobs[side] && (c.modes[side] == gitSymlink) == (info.Mode()&fs.ModeSymlink != 0)
	}
	why := w.Spared[url.QueryEscape(c.path)]
	switch {
	case is(w.side) && is(1-w.side): // only the mode differs
		return (c.modes[w.side] == gitProgram) != (info.Mode()&0o100 != 0)
	case is(w.side):
		return false
	case is(1-w.side) && why == "" && !blocked && (info == nil || !info.IsDir() || w.removeHollow(c.path)):
		return true
	}
	why = cmp.Or(why, changedSince)
	w.spared[why] = append(w.spared[why], []string{"", undoName(c.path)})
	return false
}

// lstat returns what is at name, if anything, or that a file or a symlink stands for one of its folders.
func (w *restorer) lstat(name string) (info fs.FileInfo, blocked bool) {
	if dir := path.Dir(name); dir != "." {
		if parent, blocked := w.lstat(dir); parent == nil || !parent.IsDir() {
			return nil, blocked || parent != nil
		}
	}
	info, _ = w.tree.Lstat(name)
	return info, false
}

// hash returns the name that git would give the file, in so many digits.
func (w *restorer) hash(name string, info fs.FileInfo, digits int) string {
	sum := sha1.New()
	if digits == 2*sha256.Size {
		sum = sha256.New()
	}
	if target, err := w.tree.Readlink(name); err == nil {
		fmt.Fprintf(sum, "blob %d\x00%s", len(target), filepath.ToSlash(target))
	} else if info.Mode().IsRegular() {
		if f, err := w.tree.Open(name); err == nil {
			fmt.Fprintf(sum, "blob %d\x00", info.Size())
			io.Copy(sum, f)
			f.Close()
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// removeHollow removes a folder that holds nothing but folders.
func (w *restorer) removeHollow(name string) bool {
	entries, _ := fs.ReadDir(w.tree.FS(), name)
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() || !w.removeHollow(name+"/"+e.Name()) }) && w.tree.Remove(name) == nil
}

// remove removes a file and the folders that it leaves empty, but not the one that the user is in.
func (w *restorer) remove(name string) error {
	err := w.tree.Remove(name)
	for dir := path.Dir(name); dir != "." && filepath.Join(w.root, dir) != w.p.dir && w.tree.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}

func (w *restorer) read(ctx context.Context, batch []fileChange) (contents [][]byte, _ error) {
	var names []byte
	for _, c := range batch {
		names = append(append(names, c.blobs[w.side]...), '\n')
	}
	out, err := w.git().pipe(ctx, names, "cat-file", "--batch=%(objectsize)")
	for range batch {
		line, rest, _ := bytes.Cut(out, []byte("\n"))
		size, bad := strconv.Atoi(string(line))
		if err != nil || bad != nil || size >= len(rest) {
			return nil, cmp.Or(err, errors.New("the snapshot is damaged"))
		}
		contents, out = append(contents, rest[:size]), rest[size+1:]
	}
	return contents, nil
}

// write replaces the file whole, so that a failure leaves it as it was.
func (w *restorer) write(c fileChange, content []byte) error {
	temp := path.Join(path.Dir(c.path), ".solo-"+randomID(8)+".tmp")
	perm, exact := w.Perms[w.side][url.QueryEscape(c.path)]
	if info, _ := w.lstat(c.path); info != nil && c.modes[0] == c.modes[1] && perm == w.Perms[1-w.side][url.QueryEscape(c.path)] {
		perm, exact = info.Mode().Perm(), true // the turn left them alone, and the user may not have
	} else if !exact && c.modes[w.side] == gitProgram {
		perm = 0o777
	} else if !exact {
		perm = 0o666
	}
	err := w.tree.MkdirAll(path.Dir(c.path), 0o777)
	if err == nil && c.modes[w.side] == gitSymlink {
		err = w.tree.Symlink(string(content), temp)
	} else if err == nil {
		if err = w.tree.WriteFile(temp, content, perm); err == nil && exact {
			w.tree.Chmod(temp, perm) // whatever the umask
		}
	}
	if err == nil {
		err = w.tree.Rename(temp, c.path)
	}
	if err != nil {
		w.tree.Remove(temp)
	}
	return err
}
