// A camera's index begins as a copy of the user's, so that a first snapshot
// need not read every file. What git holds of a file is not always its bytes
// (line endings, LFS), so each entry that may differ is made again.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const maxUndoIndex = 64 << 20

func (c *camera) seed(ctx context.Context) error {
	// This also fails where git does not trust the repository.
	out, err := c.p.git(c.repo.root).pipe(ctx, nil, "config", "--local", "--includes", "--list", "-z")
	if err != nil {
		return err
	}
	for _, entry := range splitNUL(out) {
		switch key, value, _ := strings.Cut(entry, "\n"); key {
		case "extensions.objectformat":
			c.state.Hash = value
		case "core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode", "core.excludesfile":
			c.state.Config = append(c.state.Config, key+"="+cmp.Or(value, "true"))
		}
	}
	if err := cmp.Or(os.RemoveAll(c.path()), makeUndoRepo(c.path(), c.state.Hash), c.copyIndex(),
		os.WriteFile(c.path("objects", "info", "alternates"), []byte(filepath.ToSlash(filepath.Join(c.repo.common, "objects"))+"\n"), 0o600)); err != nil {
		return err
	}
	c.usual = undoUsualPerm(c.path())
	doubtful, err := c.doubtful(ctx)
	if err == nil { // from here on no attribute can change a file's bytes
		err = os.WriteFile(c.path("info", "attributes"), []byte("* -text -filter -ident !eol !working-tree-encoding\n"), 0o600)
	}
	if err != nil {
		return err
	}
	present := slices.DeleteFunc(slices.Clone(doubtful), func(path string) bool {
		dir := filepath.Dir(filepath.Join(realPath(c.repo.root), path))
		return c.isOwn(path) || realPath(dir) != dir
	})
	if present, _, err = c.weigh(present, map[string]string{}); err != nil {
		return err
	}
	return c.update(ctx, present, doubtful)
}

func (c *camera) copyIndex() error {
	entries, _ := os.ReadDir(c.repo.gitDir)
	for _, entry := range entries {
		if name := entry.Name(); name == "index" || strings.HasPrefix(name, "sharedindex.") {
			info, err := entry.Info()
			data, unread := readFile(filepath.Join(c.repo.gitDir, name), maxUndoIndex)
			if err = cmp.Or(err, unread); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return err
			}
			// By its time git knows which entries were written too lately to be believed.
			if err := cmp.Or(os.WriteFile(c.path(name), data, 0o600), os.Chtimes(c.path(name), info.ModTime(), info.ModTime())); err != nil {
				return err
			}
		}
	}
	return nil
}

// doubtful returns the paths whose entries may not be the bytes on disk: those
// that are filtered, of another size, in conflict, hidden from git, or no files.
func (c *camera) doubtful(ctx context.Context) (paths []string, _ error) {
	g := c.git()
	out, err := g.pipe(ctx, nil, "ls-files", "-z", "--stage", "-v")
	entries := splitNUL(out) // "H MODE OBJECT STAGE\tPATH"
	if err != nil {
		return nil, err
	}
	if len(entries) > maxUndoTracked {
		return nil, fmt.Errorf("the repository has over %d files", maxUndoTracked)
	}
	var objects []byte
	for _, entry := range entries {
		objects = append(append(objects, strings.SplitN(entry, " ", 4)[2]...), '\n')
	}
	out, err = g.pipe(ctx, objects, "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(string(out), "\n")
	for i, entry := range entries {
		_, path, _ := strings.Cut(entry, "\t")
		info, err := os.Lstat(filepath.Join(c.repo.root, path))
		if err != nil || !strings.HasPrefix(entry, "H 1") || info.IsDir() || c.isOwn(path) || sizes[i] != strconv.FormatInt(info.Size(), 10) {
			paths = append(paths, path)
		} else {
			c.notePerm(path, info)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	out, err = g.pipe(ctx, nil, "ls-files", "-z", "--", ".", ":(exclude,attr:!filter !working-tree-encoding)")
	return slices.Compact(slices.Sorted(slices.Values(append(paths, splitNUL(out)...)))), err
}
