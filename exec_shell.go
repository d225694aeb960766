// Which shell runs commands, and how a script of any size reaches it unchanged.

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type shellKind int

const (
	posixShell shellKind = iota
	gitBash              // a POSIX shell on Windows
	cmdShell
	powerShell
	otherShell // fish and the like, by request only
)

type shell struct {
	path string // "" if the machine has none
	kind shellKind
	p    *proc
	cfg  *config
}

func findShell(p *proc, cfg *config) (shell, error) {
	path := defaultShell(p)
	if want := cfg.shell; want != "" && !strings.EqualFold(want, "auto") {
		if path = namedShell(p, want); path == "" {
			return shell{}, withHint(usageError("there is no shell %q", want), "install it, give its full path, or use --shell auto")
		}
	}
	return shell{path, kindOfShell(path), p, cfg}, nil
}

func shellName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

func kindOfShell(path string) shellKind {
	switch name := shellName(path); {
	case slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "ksh93", "mksh", "oksh", "yash", "busybox"}, name):
		return nativePOSIX
	case name == "cmd":
		return cmdShell
	case name == "powershell" || name == "pwsh":
		return powerShell
	}
	return otherShell
}

// calledAs gives a program's argv[0]: BusyBox is a shell only under that name.
func calledAs(path string) string {
	if shellName(path) == "busybox" {
		return "sh"
	}
	return path
}

func (s shell) isPOSIX() bool { return s.kind == posixShell || s.kind == gitBash }

const (
	maxArgument = 100_000   // Linux refuses one argument of 128 KiB
	maxSplit    = 1_000_000 // and all of them together at about twice this
	maxCmdLine  = 8000      // cmd.exe's limit, less its own words
)

// command prepares script to run in the working directory. A script never goes
// on stdin, where a cat in it would eat the lines that follow.
func (s shell) command(script string) (cmd *exec.Cmd, cleanup func(), err error) {
	cleanup = func() {}
	file := func(extension, text string) string {
		path := s.cfg.ownScratch(s.p, "scripts", randomID(12)+extension)
		err, cleanup = writeFile(path, 0o600, []byte(text)), func() { os.Remove(path) }
		return path
	}
	switch {
	case s.path == "":
		return nil, nil, errors.New("there is no shell on this machine; name one with --shell")
	case s.kind == gitBash: // with -c it cuts long text and halves backslashes
		cmd = exec.Command(s.path, filepath.ToSlash(file(".sh", sweepNul(script, s.p.dir))))
	case s.kind == powerShell:
		text := bom + "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false); $ProgressPreference = 'SilentlyContinue'; " +
			script + "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }\n"
		cmd = exec.Command(s.path, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", file(".ps1", text))
	case s.kind == cmdShell && (len(script) > maxCmdLine || strings.Contains(strings.TrimSpace(script), "\n")):
		lines := strings.ReplaceAll(strings.ReplaceAll(script, "\r\n", "\n"), "\n", "\r\n")
		cmd = cmdCommand(s.path, `"`+file(".cmd", "@echo off\r\nchcp 65001>nul\r\n"+lines+"\r\n")+`"`)
	case s.kind == cmdShell:
		cmd = cmdCommand(s.path, "chcp 65001>nul&"+strings.TrimSpace(script))
	case len(script) <= maxArgument:
		if strings.HasPrefix(script, "-") || strings.HasPrefix(script, "+") {
			script = " " + script // not an option of the shell
		}
		cmd = exec.Command(s.path, "-c", script)
	case len(script) <= maxSplit && s.kind == posixShell: // needs no disk
		cmd = exec.Command(s.path, "-c", `IFS=; eval "unset IFS; set --; $*"`, shellName(s.path))
		for script != "" {
			part := head(script, maxArgument)
			cmd.Args, script = append(cmd.Args, part), script[len(part):]
		}
	default:
		cmd = exec.Command(s.path, file(".sh", script))
	}
	cmd.Args[0], cmd.Dir, cmd.Env = calledAs(cmd.Args[0]), s.p.dir, s.p.env
	return cmd, cleanup, err
}

// sweepNul removes the file that "2>nul" makes under Git Bash, which ordinary
// Windows programs cannot delete. Rewriting the script would corrupt a heredoc.
func sweepNul(script, dir string) string {
	if !containsAny(strings.ToLower(script), ">nul", "> nul") {
		return script
	}
	start := shellQuote(filepath.ToSlash(dir))
	return "trap " + shellQuote("rm -f nul NUL; cd "+start+" && rm -f nul NUL") + " EXIT; " + script
}

// runHere runs a script of the user's own, such as a key command, with the
// given streams and solo's terminal. Its failure is an exitStatus.
func (s shell) runHere(ctx context.Context, script string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd, cleanup, err := s.command(script)
	if err != nil {
		return err
	}
	defer cleanup()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, stderr, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { cmd.Process.Kill() })()
	cmd.Wait()
	if status := statusOf(cmd.ProcessState); status != 0 {
		return exitStatus(status)
	}
	return nil
}
