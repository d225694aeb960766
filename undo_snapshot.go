// A snapshot is a git tree of the working files, byte for byte. It is made in a
// repository of solo's own, which borrows the user's objects and nothing else:
// their index, refs and stash are not touched, and no hook or filter runs.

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
	undoFormat      = 1
	maxUndoFile     = 32 << 20  // a larger one is left out
	maxUndoBytes    = 256 << 20 // new in one snapshot
	maxUndoNew      = 50_000    // files, likewise
	maxUndoTracked  = 300_000   // files in the user's index
	maxUndoWait     = 30 * time.Second
	maxUndoCameras  = 8 // turns at once in one checkout
	undoCameraLife  = 24 * time.Hour
	undoCameraBytes = 1 << 30
)

type snapshot struct {
	Time   time.Time              `json:"time"`
	Tree   string                 `json:"tree"`
	Perms  map[string]fs.FileMode `json:"perms"`  // where they are not the usual ones; by path, escaped since JSON holds only UTF-8
	Unseen map[string]string      `json:"unseen"` // files, and folders with "/", that it leaves out; for a large file, its size and time
}

// A camera takes the snapshots of one turn. Its folder is a cache, which makes
// the next turn's quick, and can be thrown away whenever it is not locked.
type camera struct {
	p     *proc
	repo  *repo
	dir   string
	lock  *os.File
	own   []string // solo's files and folders in the tree
	usual fs.FileMode
	state cameraState
}

// A cameraState describes the camera's index. It is on disk only while it is true.
type cameraState struct {
	Format  int                    `json:"format"`
	Seeded  time.Time              `json:"seeded"`
	Objects time.Time              `json:"objects"` // changes when git prunes what was borrowed
	Config  []string               `json:"config"`  // the few of the user's settings that count
	Hash    string                 `json:"hash"`
	Tree    string                 `json:"tree"`
	Perms   map[string]fs.FileMode `json:"perms"`
	Bytes   int64                  `json:"bytes"`
	Slow    bool                   `json:"slow"` // a snapshot ran out of time
}

var errUndoSlow = fmt.Errorf("a snapshot of this tree takes over %v", maxUndoWait)

// openCamera takes a camera that no other solo is using. own are paths to leave out.
func openCamera(p *proc, r *repo, own ...string) (_ *camera, err error) {
	var c *camera
	for i := range maxUndoCameras {
		c = newCamera(p, r, i)
		if err = c.tryLock(); err != errLocked {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	for _, path := range own {
		if rel, err := filepath.Rel(realPath(r.root), realPath(path)); err == nil && rel != "." && filepath.IsLocal(rel) {
			c.own = append(c.own, filepath.ToSlash(rel))
		}
	}
	return c, nil
}

func newCamera(p *proc, r *repo, i int) *camera {
	return &camera{p: p, repo: r, dir: p.statePath("undo", "cameras", fmt.Sprint(digest(realPath(r.root)), "-", i))}
}

func (c *camera) tryLock() (err error) {
	c.lock, err = tryLock(filepath.Join(c.dir, "lock"))
	return err
}

// close ends the camera's turn.
func (c *camera) close() {
	removeFile(c.notePath())
	c.lock.Close()
}

func (c *camera) path(elem ...string) string {
	return filepath.Join(c.dir, "git", filepath.Join(elem...))
}

// undoGit returns git for a repository that makeUndoRepo made, at work on root.
func undoGit(p *proc, dir, root string, config ...string) git {
	g := p.git(root)
	g.env = g.env.without("GIT_CONFIG_PARAMETERS", "GIT_LITERAL_PATHSPECS", "GIT_DIFF_OPTS").with("GIT_DIR="+dir, "GIT_WORK_TREE="+root, "GIT_OPTIONAL_LOCKS=1")
	config = append(slices.Clip(config), "core.hooksPath="+filepath.Join(dir, "none"), "core.fsmonitor=", "core.untrackedCache=false", "core.splitIndex=true", "splitIndex.sharedIndexExpire=now",
		"core.sparseCheckout=false", "core.ignoreStat=false", "core.safecrlf=false", "core.quotePath=false", "core.compression=1")
	for i, setting := range config {
		config[i] = shellQuote(setting)
	}
	g.env = g.env.with("GIT_CONFIG_PARAMETERS=" + strings.Join(config, " "))
	return g
}

func (c *camera) git() git { return undoGit(c.p, c.path(), c.repo.root, c.state.Config...) }

// makeUndoRepo makes the least that git takes for a repository.
func makeUndoRepo(dir, hash string) error {
	config := "[core]\nrepositoryformatversion = 0\n"
	if hash == "sha256" {
		config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	var err error
	for _, sub := range []string{"refs", "info", "objects/info", "objects/pack"} {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(dir, sub), 0o777))
	}
	return cmp.Or(err, os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600), os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
}

// undoUsualPerm is what a new folder or program gets under the umask that made the repository at dir.
func undoUsualPerm(dir string) fs.FileMode {
	if info, err := os.Stat(filepath.Join(dir, "refs")); err == nil {
		return info.Mode().Perm()
	}
	return 0o755
}

// take makes a snapshot. Given the turn's first, it leaves out what that left
// out: a file that was ignored then must not look new because a rule has gone.
func (c *camera) take(ctx context.Context, first *snapshot) (s *snapshot, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxUndoWait, errUndoSlow)
	defer cancel()
	if first == nil {
		err = c.load(ctx)
	}
	if err == nil {
		s, err = c.scan(ctx, first)
	}
	if err != nil && context.Cause(ctx) == errUndoSlow {
		c.state.Slow, err = true, errUndoSlow
		c.save()
	}
	return s, err
}

func (c *camera) save() error { return os.WriteFile(c.path("state.json"), toJSON(c.state), 0o600) }

// spoil makes the next turn start afresh, unless save is called.
func (c *camera) spoil() { removeFile(c.path("state.json")) }

// load picks up the index of an earlier turn, or seeds a new one.
func (c *camera) load(ctx context.Context) error {
	var objects time.Time
	if info, err := os.Stat(filepath.Join(c.repo.common, "objects", "info")); err == nil {
		objects = info.ModTime()
	}
	data, _ := os.ReadFile(c.path("state.json"))
	s := &c.state
	if json.Unmarshal(data, s) != nil || s.Format != undoFormat || time.Since(s.Seeded) > undoCameraLife || !s.Objects.Equal(objects) || s.Bytes > undoCameraBytes {
		*s = cameraState{Format: undoFormat, Seeded: time.Now(), Objects: objects, Perms: map[string]fs.FileMode{}}
		return c.seed(ctx)
	}
	if s.Slow {
		return errUndoSlow
	}
	c.reopen()
	return nil
}

func (c *camera) reopen() {
	c.usual = undoUsualPerm(c.path())
	os.Remove(c.path("index.lock")) // of a git that was stopped
}

// scan brings the index up to date with the working tree.
func (c *camera) scan(ctx context.Context, first *snapshot) (*snapshot, error) {
	os.Remove(c.path("info", "exclude"))
	if rules, err := readFile(filepath.Join(c.repo.common, "info", "exclude"), maxTextFile); err == nil {
		os.WriteFile(c.path("info", "exclude"), rules, 0o600)
	}
	out, err := c.git().pipe(ctx, nil, "status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	s := &snapshot{Time: time.Now(), Unseen: map[string]string{}}
	var changed, gone []string
	for _, entry := range splitNUL(out) {
		switch status, path := entry[1], entry[3:]; {
		case status == ' ', c.isOwn(path):
		case status == '!', strings.HasSuffix(path, "/"), status == '?' && first.hides(path):
			s.Unseen[path] = "" // ignored, or another repository
		case status == 'D':
			gone = append(gone, path)
		default:
			changed = append(changed, path)
		}
	}
	// An index goes on holding a file that new rules ignore, so new rules need a new one.
	isRules := func(path string) bool { return filepath.Base(path) == ".gitignore" }
	if c.state.Tree != "" && slices.ContainsFunc(changed, isRules) {
		if c.state.Seeded = (time.Time{}); first == nil {
			c.spoil()
			return c.take(ctx, nil)
		}
	}
	changed, unfit, err := c.weigh(changed, s.Unseen)
	if err != nil {
		return nil, err
	}
	if first == nil { // at a turn's end they stay as they were, lest they look deleted
		gone = append(gone, unfit...)
	}
	if c.reviewPerms() || len(changed)+len(gone) > 0 || c.state.Tree == "" {
		c.spoil()
		if err := c.update(ctx, changed, gone); err != nil {
			return nil, err
		}
		if c.state.Tree, err = c.git().run(ctx, "write-tree"); err == nil {
			err = c.save()
		}
	}
	s.Tree, s.Perms = c.state.Tree, maps.Clone(c.state.Perms)
	return s, err
}

// weigh parts the files that can be kept from those that cannot, and adds the latter to unseen.
func (c *camera) weigh(paths []string, unseen map[string]string) (fit, unfit []string, err error) {
	if len(paths) > maxUndoNew {
		return nil, nil, fmt.Errorf("over %d files are new or changed", maxUndoNew)
	}
	var total int64
	for _, path := range paths {
		full := filepath.Join(c.repo.root, path)
		info, err := os.Lstat(full)
		switch {
		case err != nil:
			unseen[path], unfit = "", append(unfit, path)
		case info.Mode().IsRegular() && (info.Size() > maxUndoFile || !undoReadable(full)), info.Mode().Type()&^fs.ModeSymlink != 0:
			unseen[path], unfit = fmt.Sprint(info.Size(), info.ModTime().UnixNano()), append(unfit, path)
		default:
			total, fit = total+info.Size(), append(fit, path)
			c.notePerm(path, info)
		}
	}
	if c.state.Bytes += total; total > maxUndoBytes {
		return nil, nil, fmt.Errorf("over %s of files are new or changed", byteSize(maxUndoBytes))
	}
	return fit, unfit, nil
}

func undoReadable(path string) bool {
	f, err := os.Open(path)
	return err == nil && f.Close() == nil
}

// notePerm keeps what git would forget: a private file must not come back public.
func (c *camera) notePerm(path string, info fs.FileInfo) {
	if perm := info.Mode().Perm(); info.Mode().IsRegular() && perm != c.usual&^0o111 && (perm != c.usual || perm&0o100 == 0) {
		c.state.Perms[url.QueryEscape(path)] = perm
	} else if len(c.state.Perms) > 0 {
		delete(c.state.Perms, url.QueryEscape(path))
	}
}

// reviewPerms looks again at the files with unusual permissions, since git does
// not report a change in those, and reports whether any has changed.
func (c *camera) reviewPerms() (changed bool) {
	for key, perm := range c.state.Perms {
		path, _ := url.QueryUnescape(key)
		if info, err := os.Lstat(filepath.Join(c.repo.root, path)); err != nil {
			delete(c.state.Perms, key)
		} else {
			c.notePerm(path, info)
		}
		changed = changed || c.state.Perms[key] != perm
	}
	return changed
}

// update takes gone out of the index, and then puts changed in.
func (c *camera) update(ctx context.Context, changed, gone []string) (err error) {
	if len(gone) > 0 {
		_, err = c.git().pipe(ctx, []byte(strings.Join(gone, "\x00")), "update-index", "--force-remove", "-z", "--stdin")
	}
	if len(changed) > 0 && err == nil {
		_, err = c.git().pipe(ctx, []byte(strings.Join(changed, "\x00")), "update-index", "--add", "--replace", "--remove", "-z", "--stdin")
	}
	return err
}

// isOwn reports a path that solo itself writes: sessions, worktrees of tasks, state.
func (c *camera) isOwn(path string) bool {
	return containsAny("/"+path, "/"+sessionName, "/.solo/worktrees/") || slices.ContainsFunc(c.own, func(own string) bool {
		rest, ok := strings.CutPrefix(path, own)
		return ok && (rest == "" || rest[0] == '/' || rest[0] == '.' && strings.HasSuffix(rest, ".tmp"))
	})
}

// hides reports whether s leaves path out. A nil snapshot hides nothing.
func (s *snapshot) hides(path string) bool {
	for s != nil && path != "" {
		if _, ok := s.Unseen[path]; ok {
			return true
		}
		path = path[:strings.LastIndexByte(path[:len(path)-1], '/')+1]
	}
	return false
}
