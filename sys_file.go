// Files are read within a limit, and replaced whole or not at all.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// maxTextFile limits a config file, skill, template or AGENTS.md.
const maxTextFile = 1 << 20

// busyPatience is how long Windows is given to free a file that is open elsewhere.
const busyPatience = 2 * time.Second

const bom = "\ufeff"

var errNoHome = errors.New("there is no home folder; set SOLO_HOME")

// readFile reads a regular file of at most limit bytes.
func readFile(path string, limit int64) (data []byte, err error) {
	err = whenFree(busyPatience, func() error {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a regular file", path)
		case info.Size() > limit:
			return overLimit(path, limit)
		}
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// readText reads a file that a person wrote, without its BOM and with LF line ends.
func readText(path string) ([]byte, error) {
	data, err := readFile(path, maxTextFile)
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is UTF-16 or binary; save it as UTF-8", path)
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(bom)), []byte("\r\n"), []byte("\n")), err
}

// readAll reads r to its end, unless that is more than limit bytes away.
func readAll(r io.Reader, limit int64, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, overLimit(what, limit)
	}
	return data, err
}

// writeFile atomically replaces path, making its folder if need be. A symlink
// there is replaced, not followed.
func writeFile(path string, perm fs.FileMode, chunks ...[]byte) error {
	return writeFileWithin(busyPatience, path, perm, chunks...)
}

// writeFileWithin is writeFile for those who cannot wait as long for a busy file.
func writeFileWithin(patience time.Duration, path string, perm fs.FileMode, chunks ...[]byte) error {
	if path == "" {
		return errNoHome
	}
	temp := path + "." + randomID(8) + ".tmp"
	f, err := openFile(temp, os.O_WRONLY|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 32<<10)
	for _, chunk := range chunks {
		w.Write(chunk) // Flush reports a failure
	}
	if err = cmp.Or(w.Flush(), f.Sync(), f.Close()); err == nil {
		err = whenFree(patience, func() error { return os.Rename(temp, path) })
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}

// removeFile removes path, if it is there.
func removeFile(path string) error {
	return whenFree(busyPatience, func() error {
		if !exists(path) {
			return nil
		}
		return os.Remove(path)
	})
}

// openFile creates or opens path, and its folder. It may be "" for want of a home.
func openFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if path == "" {
		return nil, errNoHome
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag|os.O_CREATE, perm)
}

// realPath resolves the symlinks in as much of an absolute path as exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// removeOld deletes the entries of dir that have been idle for longer than age.
func removeOld(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
