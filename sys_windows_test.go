package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/windows"
)

// heldFile returns a file that says "old" and is open elsewhere for a time,
// shared only as share allows. It needs synctest's clock.
func heldFile(t *testing.T, share uint32, hold time.Duration) string {
	path := filepath.Join(t.TempDir(), "auth.json")
	wantEqual(t, os.WriteFile(path, []byte("old"), 0o600), nil)
	h, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, 0, 0)
	wantEqual(t, err, nil)
	time.AfterFunc(hold, func() { windows.CloseHandle(h) })
	t.Cleanup(func() { time.Sleep(hold) })
	return path
}

func wantOnlyFile(t *testing.T, path, text string) {
	t.Helper()
	data, err := readFile(path, maxTextFile)
	wantEqual(t, err, nil)
	wantEqual(t, string(data), text)
	entries, _ := os.ReadDir(filepath.Dir(path))
	wantEqual(t, len(entries), 1)
}

func TestWriteWaitsForAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := heldFile(t, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, time.Second)
		wantEqual(t, writeFile(path, 0o600, []byte("new")), nil)
		wantOnlyFile(t, path, "new")
	})
}

func TestWriteGivesUpOnAFileThatStaysOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := heldFile(t, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, 3*time.Second)
		wantEqual(t, writeFile(path, 0o600, []byte("new")) != nil, true)
		wantOnlyFile(t, path, "old")
	})
}

func TestRemoveWaitsForAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := heldFile(t, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, time.Second)
		wantEqual(t, removeFile(path), nil)
		wantEqual(t, exists(path), false)
	})
}

func TestBusyFilesThatAreNotWaitedFor(t *testing.T) {
	for _, write := range []func(path string) error{
		func(path string) error { return writeDerived(filepath.Dir(path), filepath.Base(path)) },
		(&session{failing: true}).writeTo,
	} {
		synctest.Test(t, func(t *testing.T) {
			path := heldFile(t, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, time.Millisecond)
			wantEqual(t, write(path) != nil, true)
		})
	}
}

func TestReadWaitsForAFileThatIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantOnlyFile(t, heldFile(t, 0, time.Second), "old")
	})
}

func TestEditDoesNotTakeABusyFileForDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := editFile{path: heldFile(t, 0, time.Second)}
		wantEqual(t, f.store(false, "") != nil, true)
	})
}
