// The scratch folder, which commands know as $SOLO_TMPDIR.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// scratchDir names the scratch folder, which may not exist yet. In a shared
// temp folder another user could have taken the name, or planted a link there.
func (c *config) scratchDir(p *proc) string {
	if c.tmpdir != "" {
		return p.abs(c.tmpdir)
	}
	dir := filepath.Join(p.abs(p.tempDir()), "solo")
	for _, dir := range []string{dir, fmt.Sprintf("%s-%d", dir, os.Getuid()), dir + "-" + randomID(8)} {
		c.tmpdir = dir
		os.Mkdir(dir, 0o700)
		if info, err := os.Lstat(dir); err != nil || info.IsDir() && ownedByUser(info) {
			break
		}
	}
	return c.tmpdir
}

// ownScratch names a file of solo's own in the scratch folder. That may be a
// folder of the user's, so what solo cleans up is kept apart from everything else.
func (c *config) ownScratch(p *proc, elem ...string) string {
	return filepath.Join(c.scratchDir(p), ".solo-own", filepath.Join(elem...))
}

// programDirs lists, best first, where to keep something that later runs will
// execute. A sandboxed command can write the scratch folder, but not the state.
func (c *config) programDirs(p *proc, name string) []string {
	return slices.DeleteFunc([]string{p.statePath(name), c.ownScratch(p, name)}, func(dir string) bool { return dir == "" })
}
