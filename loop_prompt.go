// The system prompt. Every byte of it is paid for in every request, and it is
// fixed when the conversation starts so that providers can cache it.

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const promptCore = `Work until the task is done, then answer briefly. Look before you change anything, and check afterwards. Do nothing destructive that was not asked for.
Each command runs in a fresh shell with no terminal or input: cd and variables do not last. Keep output short. Put scratch files in %s. Leave ` + sessionName + ` alone, and out of searches and commits.
Exit 124 means timed out: pass a larger timeout for a long job and wait for it once, never poll. Start servers in the background, logging to a file.
`

const promptPOSIX = `Write a new file with a quoted heredoc: cat >FILE <<'SOLO_EOF'
Change one with solo edit FILE <<'SOLO_EOF' and one or more blocks, each of these lines:
<<<<<<< SEARCH, the exact old lines (enough to be unique), =======, the new lines, >>>>>>> REPLACE
`

const promptOtherShell = `Change a file by giving solo edit FILE, on stdin, one or more blocks, each of these lines:
<<<<<<< SEARCH, the exact old lines (enough to be unique; none to create the file), =======, the new lines, >>>>>>> REPLACE
`

const promptSubagents = `solo 'TASK' runs a subagent with a fresh context (--fork: a copy of yours) and prints only its answer.
Use it for large, separate jobs; run several at once with & and wait.
`

func (a *agent) systemPrompt() string {
	if a.cfg.sysprompt != "" {
		return strings.TrimSpace(a.cfg.sysprompt + "\n\n" + strings.TrimSpace(a.cfg.appendSysprompt))
	}
	sh := a.runner.shell
	role, scratch, files := "a coding agent in a terminal", "$SOLO_TMPDIR", promptPOSIX
	if a.cfg.caller.Depth > 0 {
		role = "a subagent of another coding agent, which sees only your final answer"
	}
	if !sh.isPOSIX() {
		scratch, files = cmp.Or(map[shellKind]string{cmdShell: "%SOLO_TMPDIR%", powerShell: "$env:SOLO_TMPDIR"}[sh.kind], scratch), promptOtherShell
	}
	prompt := fmt.Sprintf("You are solo, %s. OS: %s. Shell: %s. Directory: %s\n", role, runtime.GOOS, shellName(cmp.Or(sh.path, "none")), filepath.ToSlash(a.p.dir)) +
		fmt.Sprintf(promptCore, scratch) + files + "solo view FILE shows you an image.\n"
	if sh.kind == posixShell && !exists(os.DevNull) {
		prompt += "There is no /dev/null, so & and >/dev/null fail. If a program is missing, try busybox PROGRAM.\n"
	}
	if a.cfg.caller.Depth < maxDepth && !a.cfg.sandboxNoNet {
		prompt += promptSubagents
	}
	if ledgerExists(findRepo(a.p.dir)) {
		prompt += "This repository has a task ledger; to plan work as tasks, see solo task create --help.\n"
	}
	return strings.TrimSpace(prompt + a.extensionPrompt() + "\n" + strings.TrimSpace(a.cfg.appendSysprompt))
}

// appendedLate returns a note with --append-sysprompt, unless that is what was last appended.
func (a *agent) appendedLate() []*message {
	const added = "[Added to your instructions:]"
	text, told := "\n"+validText(a.mask(strings.TrimSpace(a.cfg.appendSysprompt))), ""
	for _, m := range a.sess.messages {
		if m.Role == roleSystem || m.Solo.Kind == kindInstructions && strings.HasPrefix(m.Content, added) {
			told = m.Content
		}
	}
	if text == "\n" || strings.HasSuffix(told, text) {
		return nil
	}
	return []*message{noteMessage(kindInstructions, added+text)}
}

// setSystemPrompt starts a conversation that has none. In one that has, only an
// explicit prompt that differs replaces it; what was signed under the old is void.
func (a *agent) setSystemPrompt() {
	rest := a.sess.messages
	var old string
	if len(rest) > 0 && rest[0].Role == roleSystem {
		if old, rest = rest[0].Content, rest[1:]; a.cfg.sysprompt == "" {
			return
		}
	}
	system := &message{Role: roleSystem, Content: validText(a.mask(a.systemPrompt()))}
	switch {
	case len(a.sess.messages) == 0:
		a.sess.begin(system)
	case system.Content != old:
		a.sess.rewrite(slices.Concat([]*message{system}, mapped(rest, (*message).unsigned)))
		a.meter = meter{}
	}
}
