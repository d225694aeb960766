// The installers, against small made-up releases on loopback. release_linux_test.go
// gives them real ones.

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func needsPrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(name + " is not installed")
		}
	}
}

// outputOf runs a program outside the world, and requires that it succeeds.
func (w *world) outputOf(name string, args ...string) string {
	w.t.Helper()
	r := w.start(exec.Command(name, args...))()
	if r.status != 0 {
		w.t.Fatalf("%s %q: %v", name, args, r)
	}
	return strings.TrimSpace(r.stdout)
}

// serveFolder serves the directory, and makes it the release's address.
func (w *world) serveFolder(dir string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	w.t.Cleanup(server.Close)
	w.setenv("SOLO_BASE_URL=" + server.URL)
	return server.URL
}

// fakeRelease writes archives whose solo is a script that prints its version and platform.
func (w *world) fakeRelease(dir, version string, platforms ...string) {
	var sums string
	for _, platform := range platforms {
		program := fmt.Appendf(nil, "#!/bin/sh\necho solo %s %s\n", version, platform)
		if version == "6.6.6" {
			program = append(program, "exit 1\n"...)
		}
		var archive bytes.Buffer
		name := "solo_" + version + "_" + platform
		if strings.HasPrefix(platform, "windows") {
			z, header := zip.NewWriter(&archive), &zip.FileHeader{Name: "solo.exe"}
			header.SetMode(0o755)
			f, _ := z.CreateHeader(header)
			f.Write(program)
			w.check(z.Close())
			name += ".zip"
		} else {
			packer := gzip.NewWriter(&archive)
			t := tar.NewWriter(packer)
			t.WriteHeader(&tar.Header{Name: "solo", Mode: 0o755, Size: int64(len(program))})
			t.Write(program)
			w.check(cmp.Or(t.Close(), packer.Close()))
			name += ".tar.gz"
		}
		w.write(filepath.Join(dir, name), archive.String())
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	w.write(filepath.Join(dir, "SHA256SUMS"), sums)
}

func (w *world) installerText(name string) string {
	text, err := os.ReadFile(filepath.Join("scripts", name))
	w.check(err)
	return string(text)
}

// pipeTo gives script to a shell as curl would.
func (w *world) pipeTo(script string, shell ...string) ran {
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.dir, w.env, strings.NewReader(script)
	return w.start(cmd)()
}

func (w *world) powerShell(script string) ran {
	w.write("~/script.ps1", script)
	w.quietPowerShell()
	return w.pipeTo("", "pwsh", "-NoProfile", "-NonInteractive", "-Command", "Get-Content -Raw ~/script.ps1 | Invoke-Expression")
}

// quietPowerShell keeps it off the network, and its output plain.
func (w *world) quietPowerShell() {
	w.setenv("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "NO_COLOR=1")
}

// pretendMachine makes the installer see the machine that three variables describe.
const pretendMachine = "uname() { [ $1 = -s ] && echo $SYSTEM || echo $CPU; }; sysctl() { echo $ROSETTA; }\n"

// installerWorld has on its PATH only the named programs, and a few that every machine has.
func installerWorld(t *testing.T, programs ...string) *world {
	needsPOSIX(t)
	programs = append(programs, "mkdir", "rm", "mv", "chmod", "tar", "gzip", "tr", "sed")
	needsPrograms(t, programs...)
	w := newWorld(t)
	for _, name := range programs {
		path, _ := exec.LookPath(name)
		w.check(os.Symlink(path, filepath.Join(w.tmp, name)))
	}
	w.setenv("PATH="+w.tmp, "TMPDIR=/nowhere", "SYSTEM=Linux", "CPU=x86_64")
	w.serveFolder(w.dir)
	return w
}

func (w *world) install(pairs ...string) ran {
	inner := *w
	inner.setenv(pairs...)
	return inner.pipeTo(pretendMachine+w.installerText("install.sh"), "sh")
}

func wantRun(t testing.TB, r ran, status int, parts ...string) {
	t.Helper()
	if r.status != status {
		t.Errorf("want exit %d, got %v", status, r)
	}
	wantContains(t, r.stdout+r.stderr, parts...)
}

func (w *world) wantOnly(dir, name string) {
	w.t.Helper()
	if entries, _ := os.ReadDir(w.path(dir)); len(entries) != 1 || entries[0].Name() != name {
		w.t.Errorf("%s holds %v", dir, entries)
	}
}

func TestInstallWithEachTool(t *testing.T) {
	t.Parallel()
	for _, tools := range [][]string{{"dash", "curl", "sha256sum"}, {"bash", "wget", "shasum"}, {"zsh", "curl", "openssl"}} {
		t.Run(tools[0], func(t *testing.T) {
			w := installerWorld(t, tools...)
			w.fakeRelease(".", "1.2.3", "linux_amd64")
			wantRun(t, w.pipeTo(pretendMachine+w.installerText("install.sh"), tools[0]), 0, "solo 1.2.3 linux_amd64", "export PATH='"+w.path("~/.local/bin")+`':"$PATH"`)
			w.wantOnly("~/.local/bin", "solo")
		})
	}
}

func TestInstallDetectsThePlatform(t *testing.T) {
	t.Parallel()
	w := installerWorld(t, "curl", "shasum")
	machines := map[string]string{"Linux aarch64 0": "linux_arm64", "Linux armv7l 0": "linux_arm", "Linux i686 0": "linux_386",
		"Linux loongarch64 0": "linux_loong64", "Linux s390x 0": "linux_s390x", "Darwin x86_64 0": "darwin_amd64",
		"Darwin x86_64 1": "darwin_arm64", "FreeBSD amd64 0": "freebsd_amd64"}
	var platforms []string
	for _, platform := range machines {
		platforms = append(platforms, platform)
	}
	w.fakeRelease(".", "1.2.3", platforms...)
	for machine, platform := range machines {
		words := strings.Fields(machine)
		wantRun(t, w.install("SYSTEM="+words[0], "CPU="+words[1], "ROSETTA="+words[2]), 0, "solo 1.2.3 "+platform+" as")
	}
	wantRun(t, w.install("CPU=mips"), 1, "no solo for linux/mips")
	wantRun(t, w.install("SYSTEM=MINGW64_NT"), 1, "install.ps1")
}

func TestInstallPlacesAndVersions(t *testing.T) {
	t.Parallel()
	w := installerWorld(t, "curl", "shasum")
	w.fakeRelease("releases/latest/download", "2.0.0", "linux_amd64")
	w.fakeRelease("releases/download/v1.2.3", "1.2.3", "linux_amd64")
	base := w.env.get("SOLO_BASE_URL")
	w.setenv("SOLO_BASE_URL=" + base + "/releases/")
	wantRun(t, w.install("PREFIX="+w.path("a b")), 0, "2.0.0", w.path("a b/bin/solo"))
	wantRun(t, w.install("PREFIX=unused", "SOLO_INSTALL_DIR=it's here/", "SOLO_VERSION=1.2.3"), 0, "1.2.3", `it'\''s here':`)
	w.wantOnly("it's here", "solo")
	wantRun(t, w.install("SOLO_INSTALL_DIR=~/bin", "SOLO_VERSION=v1.2.3", "SHELL=/bin/fish"), 0, "1.2.3", "fish_add_path '"+w.path("~/bin"))
	if r := w.install("SOLO_INSTALL_DIR="+w.tmp, "SOLO_VERSION=latest"); r.status != 0 || strings.Contains(r.stdout, "PATH") {
		t.Errorf("the folder is on PATH, but: %v", r)
	}
	wantRun(t, w.install("PATH="+w.tmp+":"+w.path("~/.local/bin")), 0, filepath.Join(w.tmp, "solo")+" comes before it")

	wantRun(t, w.install("SOLO_VERSION=9.9.9"), 1, "cannot download", "v9.9.9")
	wantRun(t, w.install("SOLO_VERSION=9.9.9", "SOLO_BASE_URL="+base+"/releases/latest/download"), 1, "no solo 9.9.9", "check SOLO_VERSION")
	wantRun(t, w.install("SOLO_BASE_URL="), 1, "set SOLO_BASE_URL")
	wantRun(t, w.install("HOME="), 1, "set SOLO_INSTALL_DIR")
	wantRun(t, w.install("SOLO_INSTALL_DIR="+filepath.Join(w.tmp, "solo", "x")), 1, "cannot write")
}

func TestInstallKeepsTheOldBinary(t *testing.T) {
	t.Parallel()
	w := installerWorld(t, "curl", "shasum")
	w.write("~/.local/bin/solo", "old")
	w.fakeRelease(".", "6.6.6", "linux_amd64")
	wantRun(t, w.install(), 1, "does not run here")
	w.fakeRelease(".", "1.2.3", "linux_amd64")
	w.write("solo_1.2.3_linux_amd64.tar.gz", w.read("solo_1.2.3_linux_amd64.tar.gz")+"\x00")
	wantRun(t, w.install(), 1, "does not match its SHA-256")
	wantEqual(t, w.read("~/.local/bin/solo"), "old")
	w.wantOnly("~/.local/bin", "solo")
}

func TestInstallCutShortDoesNothing(t *testing.T) {
	t.Parallel()
	w := installerWorld(t, "curl", "shasum")
	w.fakeRelease(".", "1.2.3", "linux_amd64")
	script := strings.TrimSpace(w.installerText("install.sh"))
	for n := len(script) - 1; n > 0; n -= 1 + (len(script)-n)/20 {
		if r := w.pipeTo(pretendMachine+script[:n], "sh"); r.stdout != "" || exists(w.path("~/.local")) {
			t.Fatalf("cut at byte %d: %v", n, r)
		}
	}
	wantRun(t, w.pipeTo(pretendMachine+script, "sh"), 0, "Installed")
}

// On Linux and macOS PowerShell runs the made-up solo.exe, which is a script.
func TestInstallInPowerShell(t *testing.T) {
	t.Parallel()
	needsPOSIX(t)
	needsPrograms(t, "pwsh")
	w := newWorld(t)
	w.fakeRelease("releases/latest/download", "2.0.0", "windows_amd64", "windows_arm64")
	w.fakeRelease("releases/download/v1.2.3", "1.2.3", "windows_amd64", "windows_arm64")
	w.fakeRelease("releases/download/v6.6.6", "6.6.6", "windows_arm64")
	w.setenv("SOLO_BASE_URL="+w.serveFolder(w.dir)+"/releases", "PROCESSOR_ARCHITECTURE=AMD64", "SOLO_INSTALL_DIR=it's [here]")
	script := w.installerText("install.ps1")
	wantRun(t, w.powerShell(script[:len(script)-2]), 1)
	wantEqual(t, exists(w.path("it's [here]")), false)
	wantRun(t, w.powerShell(script), 0, "solo 2.0.0 windows_amd64", "it''s [here];")
	w.setenv("SOLO_VERSION=v1.2.3", "PROCESSOR_ARCHITEW6432=ARM64")
	wantRun(t, w.powerShell(script), 0, "solo 1.2.3 windows_arm64")
	w.write("releases/download/v1.2.3/solo_1.2.3_windows_arm64.zip", "damaged")
	wantRun(t, w.powerShell(script), 1, "SHA-256")
	w.setenv("SOLO_VERSION=6.6.6")
	wantRun(t, w.powerShell(script), 1, "does not run here")
	wantContains(t, w.read("it's [here]/solo.exe"), "1.2.3 windows_arm64")
	w.wantOnly("it's [here]", "solo.exe")
}
