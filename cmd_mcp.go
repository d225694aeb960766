// solo mcp: how the model, or a person, uses MCP servers. Stdout holds only what
// the server gave, so that it can be piped.

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

type mcpVerb struct {
	name, args, help string
	least, most      int
	run              func(*mcpCommand, []string) error
}

func mcpVerbs() []mcpVerb {
	return []mcpVerb{
		{"list", "[SERVER]", "the servers, or one server's tools", 0, 1, (*mcpCommand).list},
		{"show", "SERVER TOOL", "a tool's description and schema, as JSON", 2, 2, (*mcpCommand).show},
		{"call", "SERVER TOOL [JSON|-]", "call a tool; - reads the arguments from stdin", 2, 3, (*mcpCommand).call},
		{"resources", "SERVER", "its resources and their templates", 1, 1, (*mcpCommand).resources},
		{"read", "SERVER URI", "print a resource", 2, 2, (*mcpCommand).read},
		{"add", "SERVER URL", "add a server by its address, or by -- COMMAND [ARGS]", 2, 1 << 20, (*mcpCommand).add},
		{"remove", "SERVER", "remove a server", 1, 1, (*mcpCommand).remove},
	}
}

func mcpVerbNames() []string { return mapped(mcpVerbs(), func(v mcpVerb) string { return v.name }) }

func mcpHelp() string {
	return "Verbs:\n" + columns(mapped(mcpVerbs(), func(v mcpVerb) []string { return []string{"  " + v.name + " " + v.args, v.help} }))
}

type mcpCommand struct {
	*mcpPool
	ctx           context.Context
	json, project bool
	env, headers  []string
}

func (c *mcpCommand) flags() []setting {
	return []setting{
		{name: "json", value: &c.json, help: "print the server's own JSON"},
		{name: "project", value: &c.project, help: "add to, or remove from, the project's .mcp.json"},
		{name: "env", arg: "NAME=VALUE", alias: "e", value: &c.env, help: "add: a variable for the command; repeatable"},
		{name: "header", arg: "NAME:VALUE", alias: "H", value: &c.headers, help: "add: a header for the address; repeatable"},
	}
}

func runMCP(p *proc, args []string) error {
	c := new(mcpCommand)
	words, err := parseFlags(args, 0, len(args), c.flags()...)
	if err != nil {
		return withHint(err, "see solo mcp --help; put -- before a server's command")
	}
	if len(words) == 0 {
		words = []string{"list"}
	}
	i := slices.Index(mcpVerbNames(), words[0])
	if i < 0 {
		return badWords("%q is not one of %s", words[0], commaList(mcpVerbNames()))
	}
	verb := mcpVerbs()[i]
	if err := wantWords(words[1:], verb.least, verb.most); err != nil {
		return badWords("%v: %s takes %s", err, verb.name, verb.args)
	}
	cfg := newConfig()
	if err := cfg.load(p, nil); err != nil {
		return err
	}
	ctx, stop := untilStopped()
	defer stop()
	c.ctx, c.mcpPool = ctx, &mcpPool{p: p, cfg: cfg, trees: newSupervisor(p), warn: func(err error) { p.warn("%v", err) }, conceal: func(...string) {}}
	defer c.trees.close(false)
	defer c.close()
	return verb.run(c, words[1:])
}

func (c *mcpCommand) request(server, method string, params mcpParams) (mcpReply, error) {
	if server == "" {
		return mcpReply{}, usageError("the server's name is empty")
	}
	reply, err := c.ask(c.ctx, mcpRequest{Server: server, Method: method, Params: params})
	if reply.Restarted {
		c.p.warn("%s was connected afresh, so it may have lost its earlier state", server)
	}
	return reply, err
}

// print leaves a server's text exact, but for a terminal.
func (c *mcpCommand) print(w io.Writer, text string) error {
	if isTerminal(w) {
		text = plain(text)
	}
	_, err := io.WriteString(w, text)
	return err
}

// printJSON indents for a person; the model pays for each space.
func (c *mcpCommand) printJSON(v any) error {
	data := toJSON(v)
	if indented := new(bytes.Buffer); isTerminal(c.p.stdout) && json.Indent(indented, data, "", "  ") == nil {
		data = indented.Bytes()
	}
	return c.print(c.p.stdout, string(data)+"\n")
}

func printMCPList[T fmt.Stringer](c *mcpCommand, items []json.RawMessage, what string) error {
	if c.json {
		return c.printJSON(neverNil(items))
	}
	if len(items) == 0 {
		c.p.warn("the server has no %s", what)
	}
	var lines strings.Builder
	for _, item := range mcpDecodeAll[T](items) {
		fmt.Fprintln(&lines, item)
	}
	return c.print(c.p.stdout, lines.String())
}

func (c *mcpCommand) list(words []string) error {
	if len(words) == 0 {
		all, err := c.ask(c.ctx, mcpRequest{})
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(neverNil(all.Servers))
		}
		return c.print(c.p.stdout, mcpStatusText(all.Servers, false))
	}
	reply, err := c.request(words[0], "tools/list", mcpParams{})
	if err != nil {
		return err
	}
	if notes := strings.TrimSpace(reply.Instructions); notes != "" && !c.json {
		defer c.print(c.p.stdout, "\nThe server says:\n"+notes+"\n")
	}
	return printMCPList[mcpTool](c, reply.Items, "tools")
}

func (c *mcpCommand) show(words []string) error {
	reply, err := c.request(words[0], "tools/list", mcpParams{})
	if err != nil {
		return err
	}
	var names []string
	for i, tool := range mcpDecodeAll[mcpTool](reply.Items) {
		if names = append(names, tool.Name); tool.Name == words[1] {
			return c.printJSON(reply.Items[i])
		}
	}
	return mcpUnknown("tool", words[1], names)
}

func (c *mcpCommand) call(words []string) (err error) {
	arguments := []byte(append(words, "{}")[2])
	if string(arguments) == "-" {
		arguments, err = unlessStopped(c.ctx, func() ([]byte, error) { return readAll(c.p.stdin, maxMessage, "the JSON on stdin") })
		if err != nil {
			return err
		}
	}
	arguments = bytes.TrimSpace(bytes.TrimPrefix(arguments, []byte(bom)))
	if err := json.Unmarshal(arguments, new(json.RawMessage)); err != nil || arguments[0] != '{' {
		return withHint(usageError("the arguments must be one JSON object: %v", cmp.Or(err, fmt.Errorf("%s is not", oneLine(string(arguments), 40)))),
			`write '{"name": "value"}', or give - and the JSON on stdin`)
	}
	return c.printResult(words[0], "tools/call", mcpParams{Name: words[1], Arguments: arguments})
}

func (c *mcpCommand) read(words []string) error {
	return c.printResult(words[0], "resources/read", mcpParams{URI: words[1]})
}

// printResult puts a tool's error on stderr, where a jq in the pipe cannot eat it.
func (c *mcpCommand) printResult(server, method string, params mcpParams) error {
	reply, err := c.request(server, method, params)
	if err != nil {
		return err
	}
	if c.json {
		var result mcpResult
		if json.Unmarshal(reply.Result, &result); result.IsError {
			err = exitStatus(statusFailed)
		}
		return cmp.Or(c.printJSON(reply.Result), err)
	}
	text, failed := c.resultText(reply.Result, func(data []byte) bool { return showImage(c.ctx, c.p, "", data) == nil })
	if failed {
		c.print(c.p.stderr, cmp.Or(text, "solo: the tool failed, and gave no reason\n"))
		return exitStatus(statusFailed)
	}
	return c.print(c.p.stdout, text)
}

func (c *mcpCommand) resources(words []string) error {
	var items []json.RawMessage
	for _, method := range []string{"resources/list", "resources/templates/list"} {
		reply, err := c.request(words[0], method, mcpParams{})
		if err != nil {
			return err
		}
		items = append(items, reply.Items...)
	}
	return printMCPList[mcpResource](c, items, "resources")
}

func (c *mcpCommand) add(words []string) error {
	entry := mcpEntry{Command: words[1]}
	for _, arg := range words[2:] {
		entry.Args = append(entry.Args, mcpValue(arg))
	}
	if scheme, _, _ := strings.Cut(strings.ToLower(words[1]), "://"); scheme == "http" || scheme == "https" {
		entry.Type, entry.URL, entry.Command = "http", words[1], ""
	}
	var envErr, headerErr error
	entry.Env, envErr = mcpPairs(c.env, "=")
	entry.Headers, headerErr = mcpPairs(c.headers, ":")
	switch err := cmp.Or(envErr, headerErr, entry.check(words[0])); {
	case err != nil:
		return usageError("%v", err)
	case entry.URL != "" && len(entry.Args)+len(entry.Env) > 0:
		return usageError("an address takes --header, but no arguments and no --env")
	case entry.URL == "" && len(entry.Headers) > 0:
		return usageError("a command takes --env, but no --header")
	}
	return c.edit(words[0], toJSON(entry), "added %s to %s\n")
}

func mcpPairs(texts []string, separator string) (map[string]mcpValue, error) {
	pairs := map[string]mcpValue{}
	for _, text := range texts {
		name, value, ok := strings.Cut(text, separator)
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("the form is NAME%sVALUE", separator) // the text may be a key
		}
		pairs[name] = mcpValue(strings.TrimSpace(value))
	}
	return pairs, nil
}

func (c *mcpCommand) remove(words []string) error {
	return c.edit(words[0], nil, "removed %s from %s\n")
}

// edit changes a config file. A person's own change keeps the project's file
// trusted, but never makes trusted what was there before.
func (c *mcpCommand) edit(name string, entry json.RawMessage, report string) error {
	path := c.p.configPath("mcp.json")
	if c.project {
		path = mcpProjectFile(c.cfg)
		if err := extProject(c.p)[0].confine(path); err != nil {
			return err
		}
	} else if path == "" {
		return errNoHome
	}
	if lock, err := waitLock(c.ctx, c.p.statePath("mcp.lock")); err == nil {
		defer lock.Close()
	}
	info, missing := os.Stat(path)
	before, after, err := editMCPFile(realPath(path), name, entry) // it may be a link to another agent's
	if err != nil {
		return err
	}
	if missing == nil {
		os.Chmod(path, info.Mode().Perm())
	}
	if c.project && (c.cfg.caller.Depth > 0 || missing == nil && !c.p.trusts(path, before) ||
		writeFile(c.p.trustPath(path), 0o600, []byte(trustRecord(path, after))) != nil) {
		defer c.p.warn("%s", untrustedNotice(path, "every server"))
	}
	return c.print(c.p.stdout, fmt.Sprintf(report, name, path))
}
