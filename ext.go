// Instructions, skills and templates are text, so a checkout's need no trust.
// But they go to the model unasked, so a checkout's link to a file that is not
// its own, such as a private key, is never followed.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An extFolder is a place where such text is kept.
type extFolder struct {
	path string
	root string // of the checkout that it is in; "" for the user's own, whose links may lead anywhere
}

// extProject returns the folders from the repository's root down to the working
// directory; outside git, that alone.
func extProject(p *proc) (folders []extFolder) {
	root := p.dir
	if r := findRepo(p.dir); r != nil {
		root = r.root
	}
	for dir := p.dir; ; dir = filepath.Dir(dir) {
		if folders = append(folders, extFolder{dir, root}); dir == root {
			slices.Reverse(folders)
			return folders
		}
	}
}

func (f extFolder) sub(name string) extFolder { return extFolder{filepath.Join(f.path, name), f.root} }

// list returns the folder's entries that are not hidden. A missing folder has none.
func (f extFolder) list() ([]fs.DirEntry, error) {
	if !exists(f.path) {
		return nil, nil
	}
	if err := f.confine(f.path); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(f.path)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' }), err
}

// read returns a file of the folder, which must itself be known to be in the checkout.
func (f extFolder) read(name string) (string, error) {
	if f.path == "" {
		return "", fs.ErrNotExist
	}
	path := filepath.Join(f.path, name)
	if f.root != "" {
		info, err := os.Lstat(path)
		if err == nil && !info.Mode().IsRegular() {
			err = f.confine(path)
		}
		if err != nil {
			return "", err
		}
	}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) && exists(path) {
		err = fmt.Errorf("%s is a link to nothing", path)
	}
	return validText(strings.ReplaceAll(string(text), "\r", "\n")), err
}

// confine fails if path leads out of the checkout, or into .git, where a
// remote's address may hold a token.
func (f extFolder) confine(path string) error {
	if f.root == "" {
		return nil
	}
	if root, real := realPath(f.root), realPath(path); !within(root, real) || within(filepath.Join(root, ".git"), real) {
		return fmt.Errorf("%s is a link that leads out of the project; copy the text in, or link to it from your own folder", path)
	}
	return nil
}

// extPath spells a path as briefly as a command can use it.
func extPath(p *proc, path string) string {
	if rel, err := filepath.Rel(p.dir, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return filepath.ToSlash(path)
}

// extWord makes a name one word, as a slash command's must be.
func extWord(name string) string { return strings.Join(strings.Fields(plain(name)), "-") }

func extByName[T any](all map[string]T) (sorted []T) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, all[name])
	}
	return sorted
}

// An instructionFile is an AGENTS.md or a CLAUDE.md.
type instructionFile struct{ path, text string }

// loadInstructions returns the user's file, then the project's from the root down.
func loadInstructions(p *proc, warn func(error)) (files []instructionFile) {
	for _, folder := range append([]extFolder{{path: p.configPath()}}, extProject(p)...) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			text, err := folder.read(name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				warn(fmt.Errorf("ignoring instructions: %w", err))
			}
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			if !slices.ContainsFunc(files, func(f instructionFile) bool { return f.text == text }) {
				files = append(files, instructionFile{extPath(p, filepath.Join(folder.path, name)), text})
			}
			break
		}
	}
	return files
}

func instructionsPrompt(files []instructionFile) string {
	if len(files) == 0 {
		return ""
	}
	text := "Follow these. Where they differ, the later file wins.\n"
	for _, f := range files {
		text += fmt.Sprintf("<file path=%q>\n%s\n</file>\n", f.path, f.text)
	}
	return text
}
