// Skills, in the Agent Skills format. The prompt holds only each one's name,
// description and path; the model reads the rest when a task calls for it.

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxSkillDescription is the format's 1,024 characters, at their longest.
const maxSkillDescription = 4 << 10

type skill struct {
	name, description, path string
	folder                  extFolder
	manual                  bool // for /skill:NAME only; the model is not told of it
}

// skillFolders lists where skills are kept, weakest first.
func skillFolders(p *proc) (folders []extFolder) {
	if p.home() != "" {
		folders = append(folders, extFolder{path: p.abs("~/.agents/skills")})
	}
	folders = append(folders, extFolder{path: p.configPath("skills")})
	for _, dir := range extProject(p) {
		for _, name := range []string{".claude/skills", ".agents/skills", ".solo/skills"} {
			if f := dir.sub(name); f.path != folders[0].path { // the project may be the home
				folders = append(folders, f)
			}
		}
	}
	return folders
}

// loadSkills returns the skills by name. Of two with one name, the nearer wins.
func loadSkills(p *proc, warn func(error)) []skill {
	skills := map[string]skill{}
	for _, folder := range skillFolders(p) {
		entries, err := folder.list()
		if err != nil {
			warn(fmt.Errorf("ignoring skills: %w", err))
		}
		for _, entry := range entries {
			if s, err := readSkill(p, folder.sub(entry.Name()), entry.IsDir()); err == nil {
				skills[s.name] = s
			} else if !errors.Is(err, fs.ErrNotExist) {
				warn(fmt.Errorf("ignoring a skill: %w", err))
			}
		}
	}
	return extByName(skills)
}

// readSkill fails with fs.ErrNotExist for what is no skill's folder.
func readSkill(p *proc, folder extFolder, isDir bool) (skill, error) {
	if !isDir {
		if info, err := os.Stat(folder.path); err != nil || !info.IsDir() {
			return skill{}, fs.ErrNotExist
		}
		if err := folder.confine(folder.path); err != nil {
			return skill{}, err
		}
	}
	file := "SKILL.md"
	text, err := readSkillStart(folder, file)
	if errors.Is(err, fs.ErrNotExist) {
		file = "skill.md"
		text, err = folder.read(file)
	}
	if err != nil {
		return skill{}, err
	}
	path := extPath(p, filepath.Join(folder.path, file))
	fields, _, err := splitFrontMatter(text)
	if err == nil && fields["description"] == "" {
		err = errors.New(`it must begin with a "description:" between two lines of ---`)
	}
	if err != nil {
		return skill{}, fmt.Errorf("%s: %w", path, err)
	}
	return skill{
		name:        strings.ToLower(extWord(head(cmp.Or(fields["name"], filepath.Base(folder.path)), 256))),
		description: head(fields["description"], maxSkillDescription),
		path:        path,
		folder:      folder,
		manual:      strings.EqualFold(fields["disable-model-invocation"], "true"),
	}, nil
}

// readSkillStart returns at least the front matter. Every start pays for this
// once a skill, so in the usual case the body stays on the disk.
func readSkillStart(folder extFolder, file string) (string, error) {
	path := filepath.Join(folder.path, file)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxTextFile {
		if fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil { // an os.File doubles the system calls
			defer syscall.Close(fd)
			var start [2 << 10]byte
			n, _ := syscall.Read(fd, start[:])
			const closing = "\n---\n"
			if end := bytes.Index(start[:max(n, 0)], []byte(closing)); end > 0 && bytes.HasPrefix(start[:], []byte("---\n")) {
				return validText(string(start[:end+len(closing)])), nil
			}
		}
	}
	return folder.read(file)
}

func skillsPrompt(skills []skill) string {
	var list strings.Builder
	for _, s := range skills {
		if !s.manual {
			fmt.Fprintf(&list, "%s (%s): %s\n", s.name, s.path, s.description)
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "When a task fits a skill, first read its file. Paths in it are relative to its folder.\n" + list.String()
}

// task is what /skill:NAME submits.
func (s skill) task(text string) (string, error) {
	whole, readErr := s.folder.read(filepath.Base(s.path))
	_, body, err := splitFrontMatter(whole)
	return strings.TrimSpace(fmt.Sprintf("Use this skill. Paths in it are relative to its folder.\n<skill path=%q>\n%s\n</skill>\n\n%s", s.path, body, text)), cmp.Or(readErr, err)
}
