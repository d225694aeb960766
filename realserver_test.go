//go:build unix

// The real llama-server and Ollama, serving a model that recites a script. They
// are installed and started only if SOLO_REAL_SERVERS is set.

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// realServer starts one and returns its endpoint. Its model always runs command.
func realServer(t *testing.T, kind string, context int, command string) string {
	if os.Getenv("SOLO_REAL_SERVERS") == "" {
		t.Skip("SOLO_REAL_SERVERS is not set")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	cmd := exec.Command(filepath.Join(reference(t, "realserver"), "serve"), kind, strconv.Itoa(free.Addr().(*net.TCPAddr).Port), strconv.Itoa(context))
	var log bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "PUPPET_COMMAND="+command), &log
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Signal(syscall.SIGTERM)
		if cmd.Wait(); t.Failed() {
			t.Log(tail(log.String(), 3000))
		}
	})
	ready, _ := bufio.NewReader(out).ReadString('\n')
	if !strings.HasPrefix(ready, "ready ") {
		t.Fatal("the server did not start")
	}
	return strings.Fields(ready)[1]
}

const puppetDone = "Done: the command ran.\n"

func TestRealServers(t *testing.T) {
	for _, kind := range []string{"llama", "ollama"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.setenv("SOLO_ENDPOINT="+realServer(t, kind, 32768, "echo ran >>log && cat log"), "SOLO_MODEL=puppet")
			runs := 0
			roundTrip := func(args ...string) ran {
				t.Helper()
				r := w.ok(append(args, "go")...)
				runs++
				wantEqual(t, r.stdout, puppetDone)
				wantEqual(t, w.read("log"), strings.Repeat("ran\n", runs))
				wantEqual(t, strings.Contains(r.stderr, "trying again") || strings.Contains(r.stderr, "cut the prompt"), false)
				return r
			}
			for _, api := range []string{"chat", "responses", "anthropic"} {
				wantContains(t, roundTrip("--no-session", "--api", api).stderr, "I should run a command.")
				roundTrip("--no-session", "--api", api, "--no-stream")
			}
			for _, api := range []string{"chat", "responses", "anthropic", "chat", "anthropic", "responses"} {
				roundTrip("--api", api) // one conversation
			}
			wantEqual(t, len(parseTranscript([]byte(w.read(sessionName))).messages), 1+6*4)
			wantContains(t, w.ok("models", "--refresh-models").stdout, "puppet", "32768")
			if kind == "ollama" {
				wantContains(t, roundTrip("--no-session", "--model", "puppet-nothink").stderr, "does not take reasoning_effort")
				wantEqual(t, strings.Contains(roundTrip("--no-session", "--model", "puppet-nothink").stderr, "does not take"), false)
				wantContains(t, w.solo("--no-session", "--model", "nope", "go").String(), "exit 1", "not found", "solo models")
			}
		})
	}
}

// The model spends a token a byte, so these contexts are four times as tight as they look.
func TestRealServerOverflows(t *testing.T) {
	for _, context := range []int{4096, 8192} {
		t.Run(fmt.Sprint(context), func(t *testing.T) {
			w := newWorld(t)
			w.setenv("SOLO_ENDPOINT="+realServer(t, "llama", context, "echo >>log; seq 1 1500"), "SOLO_MODEL=puppet")
			var notices string
			const tasks = 6
			for i := range tasks {
				r := w.ok("--offline", fmt.Sprint("task number ", i)) // with no listing, only the server's errors tell the size
				wantEqual(t, r.stdout, puppetDone)
				notices += r.stderr
			}
			wantContains(t, notices, "exceeds the available context size", "compacted the conversation")
			wantEqual(t, len(w.read("log")), tasks)
		})
	}
}

func TestRealOllamaCutsThePrompt(t *testing.T) {
	w := newWorld(t)
	w.setenv("SOLO_ENDPOINT="+realServer(t, "ollama", 4096, "true"), "SOLO_MODEL=puppet")
	wantContains(t, w.pipe(strings.Repeat("many words ", 2000), "--max-tools", "1", "-").stderr, "OLLAMA_CONTEXT_LENGTH")
}
