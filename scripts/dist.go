//go:build ignore

// Dist writes a release into dist/: an archive for each target, the installers,
// a Homebrew formula and SHA256SUMS. "make dist" runs it, with the build flags
// as its arguments. The same source and the same Go give the same bytes, so
// nothing here may record a time, a user or a path.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const allTargets = `linux/amd64 linux/arm64 linux/arm linux/386 linux/riscv64 linux/ppc64le linux/s390x linux/loong64
	darwin/arm64 darwin/amd64 windows/amd64 windows/arm64 freebsd/amd64`

type release struct {
	tag     string // v1.2.3
	baseURL string // where it will be served, or ""
	flags   []string
	work    string
	extras  []member // what every archive holds beside the binary
}

type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the release's tag")
	targets := flag.String("targets", "", "OS/ARCH pairs (default: all)")
	flag.Parse()
	r := &release{tag: *version, baseURL: strings.TrimRight(os.Getenv("SOLO_BASE_URL"), "/"), flags: flag.Args()}
	if err := r.write(strings.Fields(strings.ReplaceAll(cmp.Or(*targets, allTargets), ",", " "))); err != nil {
		log.Fatal("dist: ", err)
	}
}

func (r *release) check(targets []string) error {
	if !regexp.MustCompile(`^v?[0-9][A-Za-z0-9.+-]*$`).MatchString(r.tag) {
		return fmt.Errorf("%q is not a version; outside git, give one: make dist VERSION=v1.2.3", r.tag)
	}
	// It is written into sh, PowerShell and Ruby, between quotes.
	if !regexp.MustCompile(`^(https?://[A-Za-z0-9._~:/%+\[\]-]+)?$`).MatchString(r.baseURL) {
		return fmt.Errorf("SOLO_BASE_URL %q is not a plain HTTP address", r.baseURL)
	}
	for _, target := range targets {
		if all := strings.Fields(allTargets); !slices.Contains(all, target) {
			return fmt.Errorf("there is no target %q; the targets are %s", target, strings.Join(all, " "))
		}
	}
	return nil
}

// write replaces dist/ only once every file has been made.
func (r *release) write(targets []string) (err error) {
	if err := r.check(targets); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "solo-dist"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	if err := r.makeExtras(); err != nil {
		return err
	}
	files, err := r.archives(slices.Compact(slices.Sorted(slices.Values(targets))))
	if err != nil {
		return err
	}
	files["solo.rb"] = r.formula(files)
	for _, name := range []string{"install.sh", "install.ps1"} {
		script, err := os.ReadFile(filepath.Join("scripts", name))
		if err != nil {
			return err
		}
		files[name] = bytes.Replace(script, []byte("'' # make dist"), []byte("'"+r.baseURL+"' # make dist"), 1)
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	files["SHA256SUMS"] = sums

	err = cmp.Or(os.RemoveAll("dist"), os.Mkdir("dist", 0o755))
	for name, data := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join("dist", name), data, 0o644))
	}
	return err
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// build compiles for the oldest CPU of the target's kind, whatever the builder's own settings.
func (r *release) build(goos, goarch string) (path string, err error) {
	path = filepath.Join(r.work, goos+"_"+goarch+".exe")
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", path}, r.flags, []string{"."})...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOEXPERIMENT=", "GOFIPS140=off", "GOOS="+goos, "GOARCH="+goarch,
		"GOAMD64=v1", "GOARM64=v8.0", "GOARM=6", "GO386=sse2", "GOPPC64=power8", "GORISCV64=rva20u64")
	if _, err := output(cmd); err != nil {
		return "", fmt.Errorf("building for %s/%s: %w", goos, goarch, err)
	}
	return path, nil
}

func (r *release) makeExtras() error {
	host, err := r.build(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return err
	}
	keep := func(data []byte, failure error) []byte {
		err = errors.Join(err, failure)
		return data
	}
	// Go, x/sys and x/term share one licence text, and a packaged Go may not have its copy.
	module := keep(output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys")))
	notices := slices.Concat([]byte("solo holds parts of Go, golang.org/x/sys and golang.org/x/term:\n\n"),
		keep(os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "LICENSE"))), []byte("\n\n"), keep(os.ReadFile("assets/roots.txt")))
	r.extras = []member{
		{"LICENSE", 0o644, keep(os.ReadFile("LICENSE"))},
		{"NOTICES", 0o644, notices},
		{"solo.1", 0o644, keep(output(exec.Command(host, "man")))},
	}
	for _, c := range [][2]string{{"bash", "solo.bash"}, {"zsh", "_solo"}, {"fish", "solo.fish"}, {"powershell", "solo.ps1"}} {
		script := keep(output(exec.Command(host, "completion", c[0])))
		r.extras = append(r.extras, member{"completions/" + c[1], 0o644, script})
	}
	return err
}

// archives makes several at once, since linking and packing each use one core.
func (r *release) archives(targets []string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	var mu sync.Mutex
	var running sync.WaitGroup
	places := make(chan struct{}, min(runtime.NumCPU(), 4))
	for _, target := range targets {
		places <- struct{}{}
		running.Go(func() {
			name, data, failure := r.archive(target)
			<-places
			mu.Lock()
			defer mu.Unlock()
			files[name], err = data, errors.Join(err, failure)
		})
	}
	running.Wait()
	return files, err
}

func (r *release) version() string { return strings.TrimPrefix(r.tag, "v") }

func (r *release) stem(goos, goarch string) string {
	return fmt.Sprintf("solo_%s_%s_%s", r.version(), goos, goarch)
}

func (r *release) archive(target string) (name string, data []byte, err error) {
	goos, goarch, _ := strings.Cut(target, "/")
	path, err := r.build(goos, goarch)
	if err != nil {
		return "", nil, err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	program, extension, pack := "solo", ".tar.gz", packTar
	if goos == "windows" {
		program, extension, pack = "solo.exe", ".zip", packZip
	}
	name = r.stem(goos, goarch) + extension
	data, err = pack(append([]member{{program, 0o755, binary}}, r.extras...))
	fmt.Printf("dist/%s: %.2f MB, of a binary of %.2f MB\n", name, float64(len(data))/1e6, float64(len(binary))/1e6)
	return name, data, err
}

// stamp is every member's time: a fixed one that zip can hold.
func stamp() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func packTar(members []member) ([]byte, error) {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	w := tar.NewWriter(packer)
	for _, m := range members {
		if err := w.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: stamp()}); err != nil {
			return nil, err
		}
		w.Write(m.data) // Close reports a failure
	}
	err := cmp.Or(w.Close(), packer.Close())
	return out.Bytes(), err
}

func packZip(members []member) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: stamp()}
		header.SetMode(m.mode)
		f, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		f.Write(m.data) // Close reports a failure
	}
	err := w.Close()
	return out.Bytes(), err
}

const formulaText = `class Solo < Formula
  desc "Terminal coding agent in one small binary"
  version "%s"
  license "MIT"

  base = %s
%s
  def install
    bin.install "solo"
    man1.install "solo.1"
    bash_completion.install "completions/solo.bash" => "solo"
    zsh_completion.install "completions/_solo"
    fish_completion.install "completions/solo.fish"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/solo --version")
  end
end
`

func (r *release) formula(files map[string][]byte) []byte {
	base := `ENV.fetch("HOMEBREW_SOLO_BASE_URL")` // brew hides variables that lack its prefix
	if strings.HasSuffix(r.baseURL, "/releases") {
		base = `"` + r.baseURL + "/download/v" + r.version() + `"`
	} else if r.baseURL != "" {
		base = `"` + r.baseURL + `"`
	}
	var systems string
	for _, system := range [][2]string{{"darwin", "macos"}, {"linux", "linux"}} {
		var cpus string
		for _, cpu := range [][2]string{{"arm64", "arm"}, {"amd64", "intel"}} {
			name := r.stem(system[0], cpu[0]) + ".tar.gz"
			if data, built := files[name]; built {
				cpus += fmt.Sprintf("    on_%s do\n      url \"#{base}/%s\"\n      sha256 \"%x\"\n    end\n", cpu[1], name, sha256.Sum256(data))
			}
		}
		if cpus != "" {
			systems += fmt.Sprintf("\n  on_%s do\n%s  end\n", system[1], cpus)
		}
	}
	return fmt.Appendf(nil, formulaText, r.version(), base, systems)
}
