package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// undoPicture describes every file of the tree: its name, mode and bytes.
func (w *world) undoPicture() string {
	var picture strings.Builder
	w.check(filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir(), entry.Name() == sessionName:
			return nil
		}
		info, err := entry.Info()
		content, notLink := os.Readlink(path)
		if notLink != nil {
			content = w.read(path)
		}
		fmt.Fprintf(&picture, "%q %v %q\n", path[len(w.dir):], info.Mode(), content)
		return err
	}))
	return picture.String()
}

func undoRandomCommands(random *rand.Rand) string {
	name := func() string {
		names := []string{"a", "b", "d", "d/a", "d/e", "d/e/f", "s p", "-x", "new\nline", "*", ":(top)é"}
		return shellQuote("./" + names[random.IntN(len(names))])
	}
	var script strings.Builder
	for range 1 + random.IntN(6) {
		a, b, n := name(), name(), random.IntN(10)
		script.WriteString([]string{
			fmt.Sprintf("echo %d >%s", n, a),
			fmt.Sprintf("echo %d >%s", n, a),
			fmt.Sprintf(`printf '%d\r\n\0\377' >>%s`, n, a),
			fmt.Sprintf("test -e %s || (umask 077; echo %d >%[1]s)", a, n),
			fmt.Sprintf("rm -rf %s; mkdir -p %[1]s; echo %d >%[1]s/e", a, n),
			"rm -rf " + a,
			"mv -n " + a + " " + b,
			fmt.Sprintf("rm -rf %s; ln -s %c %[1]s", a, "abd"[n%3]),
			fmt.Sprintf("test -f %s && chmod %cx %[1]s", a, "+-"[n%2]),
			"git add -A; git commit -qm x",
			"git reset -q --hard",
			"git clean -qfd",
			"git stash -u",
		}[random.IntN(13)] + "\n")
	}
	return script.String()
}

func TestUndoRestoresTheTreeAfterRandomCommands(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	seeds := 4
	if os.Getenv("SOLO_TEST_LONG") != "" {
		seeds = 100
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, w := rand.New(rand.NewPCG(5, uint64(seed))), newWorld(t)
			w.write("a", "one\r\n")
			w.write("d/a", "two\n")
			w.write(".gitattributes", "* text=auto\n")
			w.initRepo()
			w.write("b", "untracked")
			e, pictures := w.serve(), []string{w.undoPicture()}
			for range 6 {
				script := undoRandomCommands(random)
				t.Log(script)
				e.then(calls(script), says("done"))
				w.ok("go")
				pictures = append(pictures, w.undoPicture())
			}
			for i := len(pictures) - 2; i >= 0 && !t.Failed(); i-- {
				t.Log(w.ok("undo").stdout)
				wantEqual(t, w.undoPicture(), pictures[i])
			}
			for i := 1; i < len(pictures) && !t.Failed(); i++ {
				t.Log(w.ok("redo").stdout)
				wantEqual(t, w.undoPicture(), pictures[i])
			}
		})
	}
}

func TestUndoAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	w := newWorld(t)
	w.initRepo()
	w.serve(calls("echo x >f; sleep 100"))
	cmd := w.command("go")
	wait := w.start(cmd)
	eventually(t, "the command runs", func() bool { return exists(w.path("f")) })
	wantContains(t, w.solo("undo").stderr, "another solo has this session")
	w.check(cmd.Process.Signal(os.Interrupt))
	wantContains(t, wait().stderr, "1 file changed")
	w.ok("undo")
	wantEqual(t, exists(w.path("f")), false)
}

func TestUndoAfterSoloIsKilled(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	for _, c := range []struct {
		name, flag string
		goesOn     bool
	}{{"at once", "--new", false}, {"with no session", "--no-session", false}, {"after another turn", "--new", true}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.write("a", "old")
			w.initRepo()
			w.write("loose", "untracked")
			e := w.serve(calls("echo new >a; rm loose; echo x >f; sleep 100"))
			cmd := w.command(c.flag, "go")
			wait := w.start(cmd)
			eventually(t, "the command runs", func() bool { data, _ := os.ReadFile(w.path("f")); return len(data) > 0 })
			w.check(cmd.Process.Kill())
			wait()
			w.write("mine", "written later")
			w.check(os.Chtimes(w.path("mine"), time.Time{}, time.Now().Add(time.Minute)))
			if c.goesOn {
				e.then(calls("echo newer >a"), says("done"))
				w.ok("more")
				w.ok("undo")
				wantEqual(t, w.read("a"), "new\n")
			}
			wantContains(t, w.ok("undo").stdout, "spared 1 file, changed since:\n  mine\n")
			wantEqual(t, w.read("a")+", "+w.read("loose")+", "+w.read("mine"), "old, untracked, written later")
			wantEqual(t, exists(w.path("f")), false)
			w.ok("redo")
			wantEqual(t, w.read("a"), "new\n")
		})
	}
}

func TestUndoStoreIsBounded(t *testing.T) {
	t.Parallel()
	needsPOSIX(t) // for sparse files
	w := newWorld(t)
	kept := func() int {
		sweepUndo(w.proc())
		return len(undoEntries(w.path("~/undo/turns")))
	}
	add := func(n int, age time.Duration, size int64) {
		dir := fmt.Sprint("~/undo/turns/", n)
		w.write(dir+"/objects/pack/p", "")
		w.check(os.Truncate(w.path(dir+"/objects/pack/p"), size))
		w.check(os.Chtimes(w.path(dir), time.Time{}, time.Now().Add(-age)))
	}
	add(0, maxUndoAge+time.Hour, 0)
	wantEqual(t, kept(), 0)
	for n := range maxUndoTurns + 5 {
		add(n, time.Duration(n+1)*time.Minute, 0)
	}
	wantEqual(t, kept(), maxUndoTurns)
	add(2, 3*time.Minute, maxUndoStore+1)
	wantEqual(t, kept(), 2)
}

func TestUndoOpensItsStoredFormats(t *testing.T) {
	t.Parallel()
	var record undoRecord
	var stack redoStack
	var last undoPointer
	var open openTurn
	for name, v := range map[string]any{"turn": &record, "redo": &stack, "last": &last, "open": &open} {
		if found, err := readUndoJSON("testdata/undo/"+name+"-1.json", v); !found {
			t.Fatal(name, err)
		}
	}
	wantEqual(t, record.Perms[sideBefore]["key"], 0o600)
	wantEqual(t, open.Before.Tree, open.State.Tree)
	wantEqual(t, open.Before.hides(".env"), true)
	wantEqual(t, stack.Turns[0].Rest[0].Solo.Task, last.Task)
	wantEqual(t, stack.Turns[0].Origin, "http://127.0.0.1:44391")

	w := newWorld(t)
	w.write(undoPointerPath(w.proc()), `{"format": 2}`)
	wantContains(t, w.solo("undo").stderr, "written by a later solo")
}
