// Which MCP servers there are: the "mcpServers" of the user's mcp.json and of a
// trusted project's .mcp.json. The files are shared with other agents, so keys
// that solo does not know are left alone, and one bad entry spoils no other.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"
	"unicode"
)

const mcpStartLimit = 60 * time.Second

// An mcpEntry is one server as it is written.
type mcpEntry struct {
	Type           string              `json:"type,omitempty"`
	Command        string              `json:"command,omitempty"`
	Args           []mcpValue          `json:"args,omitempty"`
	Env            map[string]mcpValue `json:"env,omitempty"`
	Cwd            string              `json:"cwd,omitempty"`
	URL            string              `json:"url,omitempty"`
	Headers        map[string]mcpValue `json:"headers,omitempty"`
	Disabled       bool                `json:"disabled,omitempty"`
	StartupTimeout float64             `json:"startup_timeout,omitempty"`
}

// An mcpValue is text, which people also write as 8080 or true.
type mcpValue string

func (v *mcpValue) UnmarshalJSON(raw []byte) error {
	if raw[0] == '{' || raw[0] == '[' {
		return errors.New("args, env and headers hold only text")
	}
	if present(raw) {
		*v = mcpValue(jsonText(raw))
	}
	return nil
}

// An mcpConfig is an entry with its variables expanded.
type mcpConfig struct {
	mcpEntry
	name, file string
	unset      string // a variable that it needs and that has no value
	keys       secrets
}

func mcpProjectFile(cfg *config) string { return filepath.Join(cfg.project, ".mcp.json") }

// loadMCPConfig returns the servers by name. The project's beat the user's.
// A file that cannot be read, perhaps in mid-edit, keeps the servers that it last gave.
func loadMCPConfig(p *proc, cfg *config, last []mcpConfig, warn func(error)) []mcpConfig {
	all := map[string]mcpConfig{}
	for i, path := range []string{p.configPath("mcp.json"), mcpProjectFile(cfg)} {
		if !exists(path) {
			continue
		}
		file, err := readJSONFile(path)
		if err != nil {
			warn(fmt.Errorf("ignoring MCP servers: %w", err))
			for _, c := range last {
				if c.file == path {
					all[c.name] = c
				}
			}
			continue
		}
		servers, found := mcpServersIn(file)
		dir := p.dir
		switch inProject := i == 1; {
		case len(strings.Trim(string(servers.raw), "{} \t\n")) == 0:
			continue
		case !found:
			warn(servers.errorf(`ignoring the file: its servers must be inside "mcpServers": { }`))
			continue
		case inProject && !p.trusts(path, file.text):
			warn(errors.New(untrustedNotice(path, "every server")))
			continue
		case inProject:
			dir = cfg.project
		}
		for name, field := range servers.fields() {
			c := mcpConfig{name: strings.TrimSpace(name), file: path}
			delete(all, c.name)
			if err := field.decode(&c.mcpEntry); err != nil {
				warn(fmt.Errorf("ignoring the MCP server %q: %w", name, err))
			} else if err := c.check(c.name); err != nil && !c.Disabled {
				warn(fmt.Errorf("ignoring the MCP server %q: %w", name, field.errorf("%v", err)))
			} else if !c.Disabled {
				c.expand(&proc{env: p.env, dir: dir})
				all[c.name] = c
			}
		}
	}
	return extByName(all)
}

// mcpServersIn finds the object of servers; VS Code's name for it is "servers".
// If there is none, it returns the file's root.
func mcpServersIn(file *jsonFile) (_ section, found bool) {
	for key, field := range file.root().fields() {
		if key = strings.ToLower(strings.TrimSpace(key)); (key == "mcpservers" || key == "servers") && field.raw[0] == '{' {
			return field, true
		}
	}
	return file.root(), false
}

func (e *mcpEntry) check(name string) error {
	e.Command, e.URL = strings.TrimSpace(e.Command), strings.TrimSpace(e.URL)
	switch {
	case name == "" || name[0] == '-' || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("the name must be one line, and not begin with -")
	case strings.EqualFold(strings.TrimSpace(e.Type), "sse"):
		return errors.New("the old HTTP+SSE transport is not supported; use the server's Streamable HTTP address, which often ends in /mcp")
	case (e.Command == "") == (e.URL == ""):
		return errors.New(`it needs either a "command" or a "url"`)
	}
	return nil
}

// expand puts in the variables, and notes which values are keys.
func (c *mcpConfig) expand(p *proc) {
	fill := func(text string) string {
		return expandVariables(text, func(written string) string {
			name := strings.TrimPrefix(written, "env:")
			value := p.env.get(name)
			if value == "" && strings.Contains(text, "${"+written+"}") {
				c.unset = max(c.unset, name) // the same one each time, though maps have no order
			}
			c.noteKey(name, value)
			return value
		})
	}
	c.Command, c.URL, c.Cwd = fill(c.Command), fill(c.URL), p.abs(fill(c.Cwd))
	for i, arg := range c.Args {
		c.Args[i] = mcpValue(fill(string(arg)))
	}
	for _, pairs := range []map[string]mcpValue{c.Env, c.Headers} {
		for name, value := range pairs {
			pairs[name] = mcpValue(fill(string(value)))
			c.noteKey(name, string(pairs[name]))
		}
	}
}

// noteKey goes by how a name ends. Masking every value would hide paths and
// common words from the model, and KEY_FILE or AUTH_MODE is no secret.
func (c *mcpConfig) noteKey(name, value string) {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, ending := range []string{"key", "token", "secret", "password", "_pass", "_pat", "auth", "authorization", "cookie"} {
		if strings.HasSuffix(name, ending) {
			c.keys = c.keys.with(strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic "))
		}
	}
}

// target says what the server is, leaving out the parts that may hold a key.
func (c *mcpConfig) target() string {
	if u, err := url.Parse(c.URL); err == nil && u.Host != "" {
		return originOf(c.URL)
	}
	return cmp.Or(c.Command, "(a bad address)")
}

func (c *mcpConfig) startLimit() time.Duration {
	if c.StartupTimeout <= 0 {
		return mcpStartLimit
	}
	return time.Duration(min(c.StartupTimeout, 1e9) * float64(time.Second))
}

// editMCPFile sets a server in the file, or removes it if entry is nil, and
// returns the text before and after. Everything else in the file stays.
func editMCPFile(path, name string, entry json.RawMessage) (before, after []byte, err error) {
	file, err := readJSONFile(path)
	if err != nil {
		return nil, nil, err
	}
	before = file.text
	servers, found := mcpServersIn(file)
	if !found {
		for key, field := range servers.fields() {
			if key == "mcpServers" {
				return nil, nil, field.errorf("mcpServers must be an object, in { }")
			}
		}
		if file, err = parseJSONFile(path, servers.withField("mcpServers", []byte("{}"))); err != nil {
			return nil, nil, err
		}
		servers, _ = mcpServersIn(file)
	}
	there := false
	for key := range servers.fields() {
		there = there || key == name
	}
	switch {
	case there && entry != nil:
		return nil, nil, withHint(fmt.Errorf("%s already has a server %q", path, name), "remove it first, or choose another name")
	case !there && entry == nil:
		return nil, nil, withHint(fmt.Errorf("%s has no server %q", path, name), "--project chooses the project's file, and solo mcp list shows the names")
	}
	after = servers.withField(name, entry)
	return before, after, writeFile(path, 0o600, after)
}
