// The rescue shell: a chroot with solo and a static BusyBox, and no /proc, /tmp,
// /dev, /etc, home or PATH.

package main

import (
	"crypto/x509"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type rescueShell struct {
	*world
	readOnly, noNetwork bool
	vars                []string
}

func isStatic(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return !slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC })
}

// newRescueShell makes the world's directory the root.
func newRescueShell(t *testing.T) *rescueShell {
	t.Parallel()
	s := &rescueShell{world: newWorld(t)}
	busybox, _ := exec.LookPath("busybox")
	if !isStatic(busybox) || !isStatic(soloBinary()) || exec.Command("unshare", "-Urmn", "true").Run() != nil {
		t.Skip("needs a static busybox, a static solo, unshare and user namespaces")
	}
	for name, source := range map[string]string{"solo": soloBinary(), "bin/busybox": busybox} {
		s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
		s.outputOf("cp", source, s.path(name))
	}
	s.check(os.Symlink("busybox", s.path("bin/sh")))
	return s
}

func (s *rescueShell) solo(args ...string) ran {
	s.t.Helper()
	namespaces, script := "-Urm", `exec env -i "$@"`
	if s.noNetwork {
		namespaces += "n"
	}
	if s.readOnly {
		script = `mount --bind -o ro "$0" "$0" && ` + script
	}
	chroot := s.outputOf("sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; command -v chroot")
	return s.start(exec.Command("unshare", slices.Concat([]string{namespaces, "sh", "-c", script, s.dir}, s.vars, []string{chroot, s.dir, "/solo"}, args)...))()
}

func rescueTask(s *rescueShell) {
	t := s.t
	e := s.serve(
		calls("test ! -e /proc && test ! -e /dev && test ! -e /etc && echo bare", "echo mended >/note; busybox cat /note", "busybox seq 50000"),
		calls("solo 'count the programs'"),
		calls("busybox ls /bin | busybox wc -l"), says("there are two"),
		says("all done"))
	front := e.secure(nil)
	s.write("ca.pem", front.pem)
	s.vars = []string{"SOLO_API_KEY=the-rescue-key"}
	r := s.solo("--endpoint", "https://model.test:"+front.port+"/v1", "--dns", s.serveNames(false), "--ca-file", "ca.pem", "--model", "m", "mend it")
	if r.status != 0 || r.stdout != "all done\n" {
		t.Fatal(r)
	}
	results := e.request(-1).results()
	wantContains(t, results[0], "bare\n")
	wantContains(t, e.request(1).messages[0].Content, "no /dev/null")
	wantContains(t, results[1], map[bool]string{false: "mended\n", true: "Read-only file system"}[s.readOnly])
	wantContains(t, results[2], "bytes cut", "\n50000\n")
	wantContains(t, results[3], "there are two")
	wantContains(t, e.request(4).results()[0], "2\n")
	wantEqual(t, e.request(4).header.Get("Authorization"), "Bearer the-rescue-key")
	wantEqual(t, exists(s.path(sessionName)), !s.readOnly)
}

func TestRescueTask(t *testing.T) { rescueTask(newRescueShell(t)) }

func TestRescueTaskWithNoLinkToBusyBox(t *testing.T) {
	s := newRescueShell(t)
	s.check(os.Rename(s.path("bin/sh"), s.path("bin/other")))
	rescueTask(s)
}

func TestRescueTaskOnAReadOnlyDisk(t *testing.T) {
	s := newRescueShell(t)
	s.readOnly = true
	rescueTask(s)
}

// No test can get a certificate from a real root. One that only claims such an
// issuer is refused in words that show whether solo knew the root.
func TestRescueUsesBuiltInRoots(t *testing.T) {
	s := newRescueShell(t)
	roots := builtInRoots()
	root := roots[slices.IndexFunc(roots, func(c *x509.Certificate) bool { return c.Subject.CommonName == "ISRG Root X2" })]
	front := s.serve().secure(func(_, issuer *x509.Certificate) { issuer.RawSubject = root.RawSubject })
	args := []string{"--endpoint", "https://localhost:" + front.port + "/v1", "hi"}
	wantContains(t, s.solo(args...).stderr, `candidate authority certificate "ISRG Root X2"`)

	s.write("etc/ssl/cert.pem", s.serve().secure(nil).pem)
	if r := s.solo(args...); !strings.Contains(r.stderr, "unknown authority") || strings.Contains(r.stderr, "ISRG") {
		t.Errorf("the system has roots of its own, but: %v", r)
	}
}

func TestRescueAsTermux(t *testing.T) {
	s := newRescueShell(t)
	front := s.serve(says("hello")).secure(nil)
	s.write("usr/etc/tls/cert.pem", front.pem)
	s.write("usr/etc/resolv.conf", "nameserver "+s.serveNames(false)+"\n")
	s.vars = []string{"PREFIX=/usr"}
	wantEqual(t, s.solo("--endpoint", "https://model.test:"+front.port+"/v1", "hi").stdout, "hello\n")
}

func TestRescueDoctor(t *testing.T) {
	s := newRescueShell(t)
	s.readOnly, s.noNetwork = true, true
	r := s.solo("doctor", "--endpoint", "https://model.test/v1")
	wantEqual(t, doctorVerdicts(r), "config:warn shell:ok scratch:warn lookup:FAIL tls:skip key:skip model:skip git:warn")
	wantContains(t, r.stdout, "SOLO_HOME", "--tmpdir", "--dns")
}
