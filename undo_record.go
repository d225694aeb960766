// What one turn did to the files. A record is a small repository that holds both
// sides of each change and borrows nothing, so it outlasts git gc, and removing
// its folder is all that it takes to bound the store.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxUndoTurns  = 200
	maxUndoStore  = 1 << 30
	maxUndoAge    = 14 * 24 * time.Hour
	maxUndoListed = 20 // files in a list
)

type undoRecord struct {
	Format  int                       `json:"format"`
	Trees   [2]string                 `json:"trees"`             // before and after
	Perms   [2]map[string]fs.FileMode `json:"perms,omitzero"`    // as in a snapshot
	Chmods  map[string][2]fs.FileMode `json:"chmods,omitempty"`  // files of which only the permissions changed
	Spared  map[string]string         `json:"spared,omitempty"`  // files that undo must leave, and why
	Summary string                    `json:"summary,omitempty"` // of the changes, for people
	Missed  string                    `json:"missed,omitempty"`  // why there are no snapshots

	p         *proc
	dir, root string
	died      time.Time // by when solo was dead, if it was killed in the turn
}

// A fileChange is one path, before and after. A mode of "000000" means that it is absent.
type fileChange struct {
	path         string
	modes, blobs [2]string
	counts       string
}

const (
	gitAbsent  = "000000"
	gitFolder  = "040000"
	gitProgram = "100755"
	gitSymlink = "120000"
)

func newUndoRecord(p *proc, root, task string) *undoRecord {
	return &undoRecord{Format: undoFormat, Spared: map[string]string{}, p: p, root: root, dir: p.statePath("undo", "turns", digest(realPath(root), task))}
}

// loadUndoRecord returns the record of a task, or nil if there is none.
func loadUndoRecord(p *proc, root, task string) (*undoRecord, error) {
	r := newUndoRecord(p, root, task)
	if r.dir == "" {
		return nil, nil
	}
	if found, err := readUndoJSON(filepath.Join(r.dir, "turn.json"), r); !found {
		return nil, err
	}
	return r, nil
}

// readUndoJSON fills v from a file that has a format, and reports whether there was one.
func readUndoJSON(path string, v any) (found bool, _ error) {
	var header struct{ Format int }
	data, err := readFile(path, maxSessionFile)
	switch {
	case os.IsNotExist(err):
		return false, nil
	case err != nil:
		return false, err
	case json.Unmarshal(data, &header) == nil && header.Format > undoFormat:
		return false, laterFormat(path, header.Format)
	case json.Unmarshal(data, v) != nil:
		return false, withHint(fmt.Errorf("%s is damaged", path), "delete it to go on without it")
	}
	return true, nil
}

func (r *undoRecord) git() git { return undoGit(r.p, r.dir, r.root) }

func (r *undoRecord) save() error {
	return writeFile(filepath.Join(r.dir, "turn.json"), 0o600, toJSON(r))
}

// changes lists what differs between the two trees, as g finds them.
func (r *undoRecord) changes(ctx context.Context, g git, flags ...string) (changes []fileChange, _ error) {
	if r.Trees[0] == r.Trees[1] {
		return nil, nil
	}
	out, err := g.pipe(ctx, nil, slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--no-renames"}, flags, r.Trees[:])...)
	counts := map[string]string{}
	for fields := splitNUL(out); len(fields) > 0 && err == nil; fields = fields[1:] {
		if raw := strings.Fields(fields[0][1:]); fields[0][0] == ':' {
			fields = fields[1:]
			changes = append(changes, fileChange{path: fields[0], modes: [2]string(raw), blobs: [2]string(raw[2:])})
		} else if stat := strings.SplitN(fields[0], "\t", 3); stat[0] == "-" {
			counts[stat[2]] = "binary"
		} else {
			counts[stat[2]] = "+" + stat[0] + " -" + stat[1]
		}
	}
	for i := range changes {
		changes[i].counts = counts[changes[i].path]
	}
	return changes, err
}

// finish takes the last snapshot. It runs after an interrupt too, when undo is most wanted.
func (r *undoRecord) finish(c *camera, before *snapshot) error {
	after, err := c.take(context.Background(), before)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*maxUndoWait)
	defer cancel()
	if err = r.fill(ctx, c, before, after); err != nil {
		c.spoil() // what it borrowed may be gone
	}
	return err
}

// fill copies into the record what changed between two of c's snapshots.
func (r *undoRecord) fill(ctx context.Context, c *camera, before, after *snapshot) error {
	r.Trees = [2]string{before.Tree, after.Tree}
	changes, err := r.changes(ctx, c.git(), "-t", "--numstat")
	if err != nil {
		return err
	}
	objects := slices.Clone(r.Trees[:])
	var rows [][]string
	for side, s := range []*snapshot{before, after} {
		r.Perms[side] = map[string]fs.FileMode{}
		for _, change := range changes {
			if change.modes[side] != gitAbsent {
				objects = append(objects, change.blobs[side])
			}
			if perm, ok := s.Perms[url.QueryEscape(change.path)]; ok {
				r.Perms[side][url.QueryEscape(change.path)] = perm
			}
		}
	}
	held, lost := map[string]bool{}, false
	for _, change := range changes {
		if held[change.blobs[sideBefore]] = true; !slices.Contains(change.modes[:], gitFolder) {
			rows = append(rows, []string{change.verb(1), undoName(change.path), change.counts})
		}
	}
	r.Chmods = map[string][2]fs.FileMode{}
	for _, key := range slices.Sorted(maps.Keys(before.Perms)) {
		_, listed := r.Perms[sideBefore][key]
		path, _ := url.QueryUnescape(key)
		if listed || before.Perms[key] == after.Perms[key] {
			continue
		}
		if info, err := os.Lstat(filepath.Join(r.root, path)); err == nil && info.Mode().IsRegular() {
			r.Chmods[key] = [2]fs.FileMode{before.Perms[key], info.Mode().Perm()}
			rows = append(rows, []string{"changed", undoName(path), fmt.Sprintf("mode %o to %o", before.Perms[key], info.Mode().Perm())})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after.Unseen)) {
		if stamp := after.Unseen[path]; stamp != "" && stamp != before.Unseen[path] {
			rows = append(rows, []string{"not kept", undoName(path), "unreadable, or over " + byteSize(maxUndoFile)})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(before.Unseen)) {
		if _, err := os.Lstat(filepath.Join(r.root, path)); os.IsNotExist(err) {
			rows, lost = append(rows, []string{"removed", undoName(path), "no copy was kept"}), true
		}
	}
	if lost { // it may have been moved, which keeps a file's time
		r.spare(changes, "perhaps moved from a place that undo does not cover", func(c fileChange, written time.Time) bool {
			return written.Before(before.Time) && !held[c.blobs[sideAfter]]
		})
	}
	if !r.died.IsZero() {
		r.spare(changes, changedSince, func(_ fileChange, written time.Time) bool { return written.After(r.died) })
	}
	if rows != nil {
		r.Summary = undoList(count(len(rows), "file")+" changed:", rows)
	}
	if changes == nil {
		return nil
	}
	if err = makeUndoRepo(r.dir, c.state.Hash); err == nil {
		_, err = c.git().pipe(ctx, []byte(strings.Join(objects, "\n")+"\n"), "pack-objects", "-q", "--window=0", filepath.Join(r.dir, "objects", "pack", "pack"))
	}
	return err
}

// spare marks the changed files that undo must leave, given when each was written.
func (r *undoRecord) spare(changes []fileChange, why string, must func(fileChange, time.Time) bool) {
	for _, c := range changes {
		if info, err := os.Lstat(filepath.Join(r.root, c.path)); err == nil && !info.IsDir() && must(c, info.ModTime()) {
			r.Spared[url.QueryEscape(c.path)] = why
		}
	}
}

// verb says what becomes of the file on the way to a side.
func (c fileChange) verb(side int) string {
	switch gitAbsent {
	case c.modes[side]:
		return "removed"
	case c.modes[1-side]:
		return "added"
	}
	return "changed"
}

// undoName keeps a path on one line, and from passing for another.
func undoName(path string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(visible(path))
}

func undoList(title string, rows [][]string) string {
	shown := slices.Clone(rows[:min(len(rows), maxUndoListed)])
	for i, row := range shown {
		shown[i] = append([]string{""}, row...)
	}
	text := title + "\n" + columns(shown)
	if more := len(rows) - len(shown); more > 0 {
		text += fmt.Sprintf("  and %d more\n", more)
	}
	return text
}

// patch returns the changes as a diff that git can apply.
func (r *undoRecord) patch(ctx context.Context) (string, error) {
	if r.Trees[0] == r.Trees[1] {
		return "", nil
	}
	out, err := r.git().pipe(ctx, nil, "diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", r.Trees[0], r.Trees[1])
	return string(out), err
}

// sweepUndo holds the store to its limits. The newest record always stays.
func sweepUndo(p *proc) {
	removeOld(p.statePath("undo", "cameras"), 2*undoCameraLife)
	removeOld(p.statePath("undo", "redo"), maxUndoAge)
	removeOld(p.statePath("undo", "last"), maxUndoAge)
	dir := p.statePath("undo", "turns")
	turns := undoEntries(dir)
	sortBy(turns, func(a, b fs.FileInfo) int { return cmp.Compare(b.ModTime().UnixNano(), a.ModTime().UnixNano()) })
	var size int64
	for i, turn := range turns {
		for _, pack := range undoEntries(filepath.Join(dir, turn.Name(), "objects", "pack")) {
			size += pack.Size()
		}
		if i > 0 && size > maxUndoStore || i >= maxUndoTurns || time.Since(turn.ModTime()) > maxUndoAge {
			os.RemoveAll(filepath.Join(dir, turn.Name()))
		}
	}
}

func undoEntries(dir string) (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
