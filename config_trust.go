// A checkout is not trusted. What in it could run a program, move requests or
// loosen a guard counts only while its content is what "solo trust" recorded.

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"
)

// trustPath goes by the project, so a checkout cannot borrow another's trust by a link.
func (p *proc) trustPath(path string) string {
	project, name := filepath.Dir(path), filepath.Base(path)
	if name == "config.json" {
		project = filepath.Dir(project)
	}
	return p.statePath("trust", digest(realPath(project), name))
}

// trusts reports whether text, as readText gave it, is the trusted content of path.
func (p *proc) trusts(path string, text []byte) bool {
	recorded, err := readFile(p.trustPath(path), maxTextFile)
	return err == nil && string(recorded) == trustRecord(path, text)
}

// safeFromProject reports whether a project that is not trusted may give s this value.
func (s setting) safeFromProject(raw json.RawMessage) bool {
	switch {
	case s.ignores(raw):
		return true
	case s.traits&tightens == 0:
		return s.traits&harmless != 0
	case s.arg == "":
		return string(raw) == "true"
	}
	return s.repeats() || s.limitIn(jsonText(raw)) <= s.limitIn(s.texts()[0])
}

// limitIn puts a count, a sum or a time on one scale, on which no limit is the highest.
func (s setting) limitIn(text string) time.Duration {
	limit, _ := parseSeconds(strings.ToLower(strings.TrimSpace(text)))
	if limit == 0 && s.name != "max-checks" || s.name == "timeout" && limit < time.Second {
		return math.MaxInt64
	}
	return limit
}

func trustRecord(path string, text []byte) string {
	return digest(string(text)) + " " + realPath(path) + "\n"
}

func untrustedNotice(path, what string) string {
	return fmt.Sprintf(`%s is not trusted, so %s in it is ignored; read it, then run "solo trust"`, path, what)
}

// approvalsPath names the folder of a project's "always" answers.
func (p *proc) approvalsPath(project string) string {
	return p.statePath("approved", digest(realPath(project)))
}

// approvalPath names the file whose presence lets command run in dir unasked.
func (p *proc) approvalPath(project, dir, command string) string {
	return p.statePath("approved", digest(realPath(project)), digest(realPath(dir), command))
}
