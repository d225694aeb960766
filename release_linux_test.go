// The real release. SOLO_TEST_DIST names the folder that "make dist" wrote.

package main

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const maxReleaseSize = 8_500_000 // of linux/amd64

func releaseFolder(t *testing.T) string {
	t.Parallel()
	dist := os.Getenv("SOLO_TEST_DIST")
	if dist == "" {
		t.Skip("SOLO_TEST_DIST is not set")
	}
	return dist
}

// finishTask has a copy of solo do a task over HTTPS, with a command and a subagent.
func (w *world) finishTask(binary string) {
	w.t.Helper()
	e := w.serve(calls("echo made >result.txt; solo 'say hello'"), says("hello"), says("done"))
	w.write("~/ca.pem", e.secure(nil).pem)
	cmd := exec.Command(binary, "--ca-file", "~/ca.pem", "--new", "make it")
	cmd.Dir, cmd.Env = w.dir, w.env
	if r := w.start(cmd)(); r.status != 0 || r.stdout != "done\n" {
		w.t.Fatal(r)
	}
	wantContains(w.t, e.request(3).results()[0], "hello")
	wantEqual(w.t, w.read("result.txt"), "made\n")
	wantContains(w.t, w.read(sessionName), `"done"`)
}

// With SOLO_TEST_BINARY, this tries an installed copy or another CPU's.
func TestBinaryFinishesATask(t *testing.T) {
	t.Parallel()
	newWorld(t).finishTask(soloBinary())
}

func TestReleaseArchives(t *testing.T) {
	dist, w := releaseFolder(t), newWorld(t)
	w.outputOf("sh", "-c", `cd "$0" && sha256sum --check --strict SHA256SUMS`, dist)
	archives, _ := filepath.Glob(filepath.Join(dist, "solo_*"))
	wantEqual(t, len(archives), 13)
	sums, formula := w.read(filepath.Join(dist, "SHA256SUMS")), w.read(filepath.Join(dist, "solo.rb"))
	for _, archive := range archives {
		name := filepath.Base(archive)
		words := strings.Split(strings.TrimSuffix(strings.TrimSuffix(name, ".zip"), ".tar.gz"), "_")
		version, goos, goarch := words[1], words[2], words[3]
		dir := w.path(name)
		binary := filepath.Join(dir, "solo")
		w.check(os.Mkdir(dir, 0o755))
		if goos == "windows" {
			z, err := zip.OpenReader(archive)
			w.check(err)
			w.check(os.CopyFS(dir, z))
			z.Close()
			binary += ".exe"
		} else {
			w.outputOf("tar", "-xzf", archive, "-C", dir)
		}
		for file, text := range map[string]string{"LICENSE": "MIT", "NOTICES": "Mozilla Public License", "solo.1": roff(version),
			"completions/solo.bash": "complete ", "completions/_solo": "#compdef", "completions/solo.fish": "complete ", "completions/solo.ps1": "Completer"} {
			wantContains(t, w.read(filepath.Join(dir, file)), text)
		}
		info, err := buildinfo.ReadFile(binary)
		w.check(err)
		wantContains(t, info.String(), "GOOS="+goos+"\n", "GOARCH="+goarch+"\n", "CGO_ENABLED=0\n", "-trimpath=true\n")
		sum := sums[strings.Index(sums, "  "+name)-64:][:64]
		if slices.Contains([]string{"linux", "darwin"}, goos) && slices.Contains([]string{"amd64", "arm64"}, goarch) {
			wantContains(t, formula, name+"\"\n      sha256 \""+sum)
		}
		if goos == "linux" {
			checkLinuxBinary(w, binary, goarch)
		}
	}
}

func checkLinuxBinary(w *world, binary, goarch string) {
	f, err := elf.Open(binary)
	w.check(err)
	defer f.Close()
	if !isStatic(binary) || f.Section(".symtab") != nil {
		w.t.Errorf("linux/%s is not static, or not stripped", goarch)
	}
	if size := len(w.read(binary)); goarch == "amd64" && size > maxReleaseSize {
		w.t.Errorf("linux/amd64 has %d bytes, over the limit of %d", size, maxReleaseSize)
	}
}

func TestReleaseInstalls(t *testing.T) {
	dist := releaseFolder(t)
	for name, line := range map[string]string{
		"dash":    `curl -fsSL "$SOLO_BASE_URL/install.sh" | dash`,
		"busybox": `busybox --install -s "$TMPDIR"; PATH=$TMPDIR; wget -qO- "$SOLO_BASE_URL/install.sh" | sh`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.serveFolder(dist)
			installed := w.path("~/.local/bin/solo")
			wantRun(t, w.pipeTo(line, "sh"), 0, "Installed solo v")
			good := digest(w.read(installed))

			archives, _ := filepath.Glob(filepath.Join(dist, "*_linux_"+runtime.GOARCH+".tar.gz"))
			for _, file := range []string{"SHA256SUMS", "install.sh"} {
				w.write("~/damaged/"+file, w.read(filepath.Join(dist, file)))
			}
			archive := []byte(w.read(archives[0]))
			archive[len(archive)/2] ^= 1
			w.write("~/damaged/"+filepath.Base(archives[0]), string(archive))
			w.serveFolder(w.path("~/damaged"))
			wantRun(t, w.pipeTo(line, "sh"), 1, "does not match its SHA-256")
			wantEqual(t, digest(w.read(installed)), good)
			w.wantOnly("~/.local/bin", "solo")
			w.finishTask(installed)
		})
	}
}
