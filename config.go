// The table of settings. One row gives a flag, a SOLO_* variable, a config key,
// a line of help and a completion.

package main

import (
	"encoding/json"
	"sync"
	"time"
)

// A config holds every setting's value, and where it came from.
type config struct {
	provider, endpoint, api, apiKey, model string
	params                                 map[string]param
	toolMode                               string
	noStream, offline, refreshModels       bool
	idleTimeout                            time.Duration
	retries, context                       int
	caFile, dns                            string

	sysprompt, appendSysprompt string
	shell, tmpdir              string
	timeout                    time.Duration
	maxOutput                  int

	session                             string
	newSession, noSession, resume, fork bool
	keepDays                            int

	prompt                           string
	quiet, json, noStdin, listModels bool
	help, version                    bool
	tuiMode, theme                   string

	check               string
	maxChecks, maxTools int
	maxCost             float64
	maxTime             time.Duration

	deny, allow, allowWrite                []string
	confirm, sandbox, sandboxNoNet, noUndo bool

	baseRef                          string
	defaultTTL, maxTTL, maxWorktrees int

	providers, hooks []section

	from      map[string]source // by setting name; absent means the default
	project   string            // the folder that holds, or would hold, .solo/
	saved     savedServer
	fileKeys  []string  // api_key in each config file, used or not, for masking
	typedKeys *sync.Map // by origin, from /api_key; copies of the config share it
	caller    caller    // set in a subagent
	notices   []string  // what was ignored while loading, for the front end to show
}

// A section is the value of a structured key, which the part that uses it decodes.
type section struct {
	file *jsonFile
	at   int // where the value starts in the file
	raw  json.RawMessage
}

// A setting is one row of the table, or one flag of a subcommand.
type setting struct {
	name   string
	arg    string // the value's name in help, or its choices as "a|b"; "" for a switch
	value  any    // where the value goes; see set for the types
	def    string
	alias  string // another spelling of the flag
	alsoAs string // another variable
	traits trait
	help   string
}

type trait int

const (
	harmless trait = 1 << iota // a project may set it without being trusted
	tightens                   // likewise, but only to turn it on, add to it or lower it
	perRun                     // a subagent does not inherit it
	flagOnly                   // it has no variable and no config key
	fileOnly                   // it has no flag and no variable
)

func (c *config) settings() []setting {
	return []setting{
		{name: "provider", arg: "NAME", value: &c.provider, help: "a preset, or one of your own providers"},
		{name: "endpoint", arg: "URL", value: &c.endpoint, help: "the API's base address (default: the provider's)"},
		{name: "api", arg: "chat|responses|anthropic|gemini", value: &c.api, help: "the wire dialect (default: the provider's)"},
		{name: "api-key", arg: "KEY", value: &c.apiKey, help: "the key; ps shows flags to other users, so prefer the variable"},
		{name: "model", arg: "ID", value: &c.model, alias: "m", traits: harmless, help: "the model (default: kilo-auto/free; for a local preset, the first that it lists)"},
		{name: "reasoning-effort", arg: "LEVEL", value: paramField{c, "reasoning_effort", false}, def: "high", alsoAs: "SOLO_REASON", traits: harmless, help: "how hard the model thinks; null sends nothing"},
		{name: "temperature", arg: "N", value: paramField{c, "temperature", true}, def: "0.7", alsoAs: "SOLO_TEMP", traits: harmless, help: "sampling temperature; the default is sent on the chat dialect only"},
		{name: "max-tokens", arg: "N", value: paramField{c, "max_tokens", true}, traits: harmless, help: "the longest reply, in tokens"},
		{name: "top-p", arg: "N", value: paramField{c, "top_p", true}, traits: harmless, help: "nucleus sampling"},
		{name: "param", arg: "NAME=VALUE", value: paramField{c: c}, help: "any other request parameter; repeatable"},
		{name: "tool-mode", arg: "native|text", value: &c.toolMode, def: "native", traits: harmless, help: "text is for models with no tool calling"},
		{name: "context", arg: "TOKENS", value: &c.context, traits: harmless, help: "the model's context size (default: what the endpoint lists)"},
		{name: "no-stream", value: &c.noStream, traits: harmless, help: "ask for whole replies"},
		{name: "idle-timeout", arg: "SECONDS", value: &c.idleTimeout, def: "600", traits: harmless, help: "how long the server may stay silent; 0 for no limit"},
		{name: "retries", arg: "N", value: &c.retries, def: "6", traits: harmless, help: "how often a failed request is tried again"},
		{name: "offline", value: &c.offline, traits: harmless, help: "fetch no model listing, and check nothing in setup"},
		{name: "refresh-models", value: &c.refreshModels, traits: flagOnly, help: "fetch the model listing even if it is cached"},
		{name: "ca-file", arg: "FILE", value: &c.caFile, help: "more root certificates, in PEM"},
		{name: "dns", arg: "ADDR", value: &c.dns, help: "a name server, for machines with no resolv.conf"},

		{name: "sysprompt", arg: "TEXT", value: &c.sysprompt, traits: harmless, help: "replace the system prompt"},
		{name: "append-sysprompt", arg: "TEXT", value: &c.appendSysprompt, traits: harmless, help: "add to the system prompt"},
		{name: "shell", arg: "SHELL", value: &c.shell, def: "auto", help: "the shell that runs commands"},
		{name: "timeout", arg: "SECONDS", value: &c.timeout, def: "120", traits: tightens, help: "time limit of a command; below 1, none"},
		{name: "max-output", arg: "BYTES", value: &c.maxOutput, def: "65536", traits: tightens, help: "how much of a command's output the model gets; 0 for all"},
		{name: "tmpdir", arg: "DIR", value: &c.tmpdir, help: "the scratch folder (default: solo in the temp folder)"},

		{name: "session", arg: "FILE|ID", value: &c.session, traits: perRun, help: "use this session (default: .solo_sess.json here)"},
		{name: "new", value: &c.newSession, traits: perRun | harmless, help: "archive the session and start another"},
		{name: "no-session", value: &c.noSession, traits: perRun | harmless, help: "neither load nor save a session"},
		{name: "continue", value: &c.resume, alias: "resume", traits: perRun | harmless, help: "resume this directory's newest session, forks included"},
		{name: "fork", value: &c.fork, traits: flagOnly, help: "start from a copy of the conversation (in a subagent, the caller's)"},
		{name: "keep-days", arg: "N", value: &c.keepDays, def: "30", help: "remove archives and forks idle this long; 0 keeps them"},

		{name: "prompt", arg: "TEXT", value: &c.prompt, alias: "p", traits: perRun, help: "run this task and exit"},
		{name: "no-stdin", value: &c.noStdin, traits: perRun | harmless, help: "leave stdin unread"},
		{name: "quiet", value: &c.quiet, alias: "q", traits: perRun, help: "print only the answer, notices and errors"},
		{name: "json", value: &c.json, traits: perRun, help: "write events to stdout as JSON lines"},
		{name: "tui-mode", arg: "auto|inline|scrollback|fullscreen", value: &c.tuiMode, def: "auto", traits: harmless, help: "how the REPL draws"},
		{name: "theme", arg: "NAME", value: &c.theme, help: "dark, light, or a file in themes/ (default: the terminal's palette)"},

		{name: "check", arg: "CMD", value: &c.check, traits: perRun, help: "a task is done only when this command passes"},
		{name: "max-checks", arg: "N", value: &c.maxChecks, def: "3", traits: tightens, help: "how often the check may run"},
		{name: "max-tools", arg: "N", value: &c.maxTools, traits: tightens, help: "stop a task after this many commands"},
		{name: "max-cost", arg: "USD", value: &c.maxCost, traits: tightens, help: "stop a task that has cost this much"},
		{name: "max-time", arg: "SECONDS", value: &c.maxTime, traits: tightens, help: "stop a task after this long; 90m and 2h work too"},

		{name: "deny", arg: "REGEX", value: &c.deny, traits: tightens, help: "refuse commands that match; repeatable"},
		{name: "allow", arg: "REGEX", value: &c.allow, help: "run only commands that match (with --confirm, ask about the rest); repeatable"},
		{name: "confirm", value: &c.confirm, traits: tightens, help: "ask before each command"},
		{name: "sandbox", value: &c.sandbox, traits: tightens, help: "let commands write only to the project and scratch folders (Linux)"},
		{name: "sandbox-no-net", value: &c.sandboxNoNet, traits: tightens, help: "the sandbox, with TCP blocked too"},
		{name: "allow-write", arg: "PATH", value: &c.allowWrite, help: "one more place that the sandbox may write; repeatable"},
		{name: "no-undo", value: &c.noUndo, help: "take no snapshots"},

		{name: "list-models", value: &c.listModels, traits: flagOnly, help: "the same as solo models"},
		{name: "help", value: &c.help, alias: "h", traits: flagOnly, help: "print this help"},
		{name: "version", value: &c.version, traits: flagOnly, help: "print the version"},

		{name: "providers", arg: "OBJECT", value: &c.providers, traits: fileOnly, help: "your own providers, by name"},
		{name: "hooks", arg: "OBJECT", value: &c.hooks, traits: fileOnly, help: "programs to run around commands and turns"},
		{name: "base-ref", arg: "REF", value: &c.baseRef, traits: fileOnly | harmless, help: "ledger: what task branches start from (default: the checked-out branch)"},
		{name: "default-ttl-sec", arg: "N", value: &c.defaultTTL, def: "3600", traits: fileOnly | harmless, help: "ledger: how long a reservation lasts"},
		{name: "max-ttl-sec", arg: "N", value: &c.maxTTL, def: "86400", traits: fileOnly | harmless, help: "ledger: the longest reservation"},
		{name: "max-worktrees", arg: "N", value: &c.maxWorktrees, def: "32", traits: fileOnly | harmless, help: "ledger: how many tasks may be held at once"},
	}
}
