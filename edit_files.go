// Edits are made in memory and then written together: all of them, or none.
// A file is written in place, so its mode, owner and links stay as they are.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An editPlan is the files that one run changes.
type editPlan struct {
	p     *proc
	files []*editFile
}

type editFile struct {
	name, path      string // as given, and with symlinks resolved
	existed, exists bool
	old             string
	text            *editText
	perm            fs.FileMode // 0 for a new file's usual one
	movedFrom       *editFile
}

// open returns the named file as the plan has left it so far. It need not exist.
func (plan *editPlan) open(name string) (*editFile, error) {
	path := realPath(plan.p.abs(name))
	if i := slices.IndexFunc(plan.files, func(f *editFile) bool { return f.path == path }); i >= 0 {
		return plan.files[i], nil
	}
	data, err := readFile(path, maxEditFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &editFile{name: name, path: path, existed: err == nil, exists: err == nil, old: string(data)}
	if info, err := os.Stat(path); err == nil {
		f.perm = info.Mode().Perm()
	}
	f.text, plan.files = newEditText(f.old), append(plan.files, f)
	return f, nil
}

func (plan *editPlan) remove(name string, f *editFile) error {
	if _, err := os.Readlink(plan.p.abs(name)); err == nil {
		return withHint(errors.New("it is a symlink"), "use rm or mv")
	}
	f.exists, f.text = false, new(editText)
	return nil
}

func (plan *editPlan) move(name string, f *editFile, to string) error {
	moved, err := plan.open(to)
	if err != nil || moved == f {
		return err
	}
	if moved.exists {
		return withHint(fmt.Errorf("%s exists already", to), "put *** Delete File for it first")
	}
	moved.exists, moved.text, moved.perm, moved.movedFrom = true, f.text, f.perm, f
	return plan.remove(name, f)
}

// commit writes the files. If one fails, those before it are put back.
func (plan *editPlan) commit() error {
	for i, f := range plan.files {
		err := f.store(f.exists, f.text.String())
		if err == nil {
			continue
		}
		var stuck []string
		for _, f := range slices.Backward(plan.files[:i+1]) {
			if f.store(f.existed, f.old) != nil {
				stuck = append(stuck, f.name)
			}
		}
		if stuck != nil {
			return fmt.Errorf("%w; and %s could not be put back", err, strings.Join(stuck, ", "))
		}
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return nil
}

// store makes the file on disk hold data, or not exist. It leaves alone one that is so already.
func (f *editFile) store(exist bool, data string) error {
	now, err := os.ReadFile(f.path)
	switch info, statErr := os.Stat(f.path); {
	case !exist && (statErr != nil || info.IsDir()), exist && err == nil && string(now) == data:
		return nil
	case !exist:
		return os.Remove(realPath(f.path)) // it may have been made through a dangling symlink
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, cmp.Or(f.perm, 0o666))
	if err != nil {
		return err
	}
	if now == nil && f.perm != 0 {
		file.Chmod(f.perm) // whatever the umask
	}
	// The file grows first, so that a full disk stops the write before it has spoilt a byte.
	shared := min(len(now), len(data))
	if _, err = file.WriteAt([]byte(data[shared:]), int64(shared)); err == nil {
		_, err = file.WriteAt([]byte(data[:shared]), 0)
	}
	if err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return cmp.Or(err, file.Close())
}

// report says what became of each file, with a short diff of those that were changed.
func (plan *editPlan) report() string {
	var out strings.Builder
	for _, f := range plan.files {
		source, name := f, f.name
		if f.movedFrom != nil {
			source, name = f.movedFrom, f.movedFrom.name+" moved to "+f.name
		}
		added, removed, diff := shortDiff(editLines(source.old), editLines(f.text.String()))
		switch {
		case slices.ContainsFunc(plan.files, func(to *editFile) bool { return to.movedFrom == f && !f.exists }):
		case !f.exists:
			fmt.Fprintf(&out, "%s: deleted\n", name)
		case !source.existed:
			fmt.Fprintf(&out, "%s: created, %s\n", name, count(added, "line"))
		case source == f && f.old == f.text.String():
			fmt.Fprintf(&out, "%s: unchanged; the new lines are the same as the old\n", name)
		default:
			fmt.Fprintf(&out, "%s: +%d -%d\n%s", name, added, removed, diff)
		}
	}
	return out.String()
}
