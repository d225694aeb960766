// What servers offer and return, as text for a model to read. Bytes that are no
// text never reach it: an image is attached, and anything else is saved.

package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// mcpPrompt is all that the system prompt says of MCP.
func mcpPrompt(servers []mcpState) string {
	if len(servers) == 0 {
		return ""
	}
	return "MCP servers: " + strings.Join(mcpNames(servers), ", ") +
		". Use solo mcp list SERVER (its tools), show SERVER TOOL (schema), call SERVER TOOL 'JSON', resources SERVER, read SERVER URI.\n"
}

// mcpStatusText has a line for each server, and below it why it failed and its stderr.
func mcpStatusText(servers []mcpState, forPerson bool) string {
	if len(servers) == 0 {
		return "there are no MCP servers; \"solo mcp add\" adds one\n"
	}
	var rows [][]string
	for _, s := range servers {
		rows = append(rows, []string{s.Name, s.State, oneLine(s.Target, 80), s.Version})
	}
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(columns(rows))) {
		s := servers[i]
		if out.WriteString(line); s.Error != "" {
			fmt.Fprintf(&out, "  %s\n", oneLine(s.Error, 300))
		}
		if !forPerson {
			continue
		}
		for _, line := range s.Stderr {
			fmt.Fprintf(&out, "  | %s\n", line)
		}
		for _, prompt := range s.Prompts {
			fmt.Fprintf(&out, "  /%s\n", strings.TrimSpace(mcpSlash(s.Name, prompt.Name)+" "+prompt.form()))
		}
	}
	return out.String()
}

type mcpTool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// An mcpSchema is the little that solo reads of a JSON schema.
type mcpSchema struct {
	Type       json.RawMessage
	Header     string `json:"x-mcp-header"`
	Required   []string
	Properties map[string]mcpSchema
}

func parseMCPSchema(raw json.RawMessage) (s mcpSchema) {
	json.Unmarshal(raw, &s) // a part of another shape, such as true, stays empty
	return s
}

// String names the tool's arguments too, which often saves asking for its schema.
func (t mcpTool) String() string {
	schema := parseMCPSchema(t.InputSchema)
	names := slices.Clone(schema.Required)
	for _, name := range schema.Required {
		delete(schema.Properties, name)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		names = append(names, name+"?")
	}
	return strings.TrimSpace(fmt.Sprintf("%s(%s) %s", oneLine(t.Name, 1000), oneLine(strings.Join(names, ", "), 200), oneLine(t.Description, 160)))
}

// An mcpResource is a resource, or a template of them.
type mcpResource struct{ URI, URITemplate, Name, Description string }

func (r mcpResource) String() string {
	return strings.TrimSpace(oneLine(r.URI+r.URITemplate, 4000) + "  " + oneLine(cmp.Or(r.Description, r.Name), 160))
}

// An mcpContent is one part of a result, or the contents of a resource.
type mcpContent struct {
	Type, Text, Data, Blob, MimeType string
	mcpResource
	Resource *mcpContent
}

// text returns the part as whole lines. attach reports whether the model will see the bytes as an image.
func (c mcpContent) text(dir string, attach func([]byte) bool) (string, error) {
	encoded := cmp.Or(c.Data, c.Blob)
	switch {
	case c.Resource != nil:
		return c.Resource.text(dir, attach)
	case c.Type == "resource_link":
		return fmt.Sprintf("[resource: %s]\n", c.mcpResource), nil
	case encoded == "":
		return endLine(c.Text), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return "", fmt.Errorf("the server's %s content is not base64", cmp.Or(c.Type, "binary"))
	}
	kind := cmp.Or(oneLine(c.MimeType, 80), "application/octet-stream")
	if attach(data) {
		return fmt.Sprintf("[%s, attached below]\n", kind), nil
	}
	_, subtype, _ := strings.Cut(kind, "/")
	if !madeOf(subtype, "") {
		subtype = "bin"
	}
	path := filepath.Join(dir, randomID(10)+"."+subtype)
	return fmt.Sprintf("[%s, %s, saved as %s]\n", kind, byteSize(int64(len(data))), filepath.ToSlash(path)), writeFile(path, 0o600, data)
}

// An mcpResult is the answer to a tool call, a read or a prompt.
type mcpResult struct {
	Content, Contents []mcpContent
	Messages          []struct{ Content mcpContent }
	StructuredContent json.RawMessage
	IsError           bool
}

// resultText returns a result as text, and whether it reports a failure. The
// call has had its effect, so what cannot be read does not make it one.
func (m *mcpPool) resultText(raw json.RawMessage, attach func([]byte) bool) (text string, failed bool) {
	var result mcpResult
	if json.Unmarshal(raw, &result) != nil {
		return string(toJSON(raw)) + "\n", result.IsError
	}
	parts := append(result.Content, result.Contents...)
	for _, message := range result.Messages {
		parts = append(parts, message.Content)
	}
	var out strings.Builder
	if present(result.StructuredContent) && !slices.ContainsFunc(parts, func(c mcpContent) bool { return c.Text != "" }) {
		out.Write(append(toJSON(result.StructuredContent), '\n'))
	}
	for _, part := range parts {
		text, err := part.text(m.cfg.ownScratch(m.p, "output"), attach)
		if err != nil {
			text = fmt.Sprintf("[a part is lost: %v]\n", err)
		}
		out.WriteString(text)
	}
	return out.String(), result.IsError
}

type mcpPromptInfo struct {
	Name, Description string
	Arguments         []mcpPromptArgument
}

type mcpPromptArgument struct {
	Name     string
	Required bool
}

func mcpSlash(server, prompt string) string {
	return "mcp__" + extWord(server) + "__" + extWord(prompt)
}

func (p mcpPromptInfo) form() string {
	var words []string
	for _, arg := range p.Arguments {
		if arg.Required {
			words = append(words, extWord(arg.Name))
		} else {
			words = append(words, "["+extWord(arg.Name)+"]")
		}
	}
	return strings.Join(words, " ")
}

// bind gives words to the prompt's arguments: NAME=VALUE by name, and the others
// in order, the last taking all that remain. What none takes is returned.
func (p mcpPromptInfo) bind(text string) (values map[string]string, rest string, err error) {
	values = map[string]string{}
	open := slices.Clone(p.Arguments)
	words := slices.DeleteFunc(templateWords(text), func(word string) bool {
		name, value, named := strings.Cut(word, "=")
		i := slices.IndexFunc(open, func(arg mcpPromptArgument) bool { return named && arg.Name == name })
		if i >= 0 {
			values[name], open = value, slices.Delete(open, i, i+1)
		}
		return i >= 0
	})
	for i, arg := range open {
		switch {
		case len(words) == 0 && arg.Required:
			return nil, "", usageError("the prompt needs its %s", arg.Name)
		case len(words) == 0:
		case i == len(open)-1:
			values[arg.Name], words = strings.Join(words, " "), nil
		default:
			values[arg.Name], words = words[0], words[1:]
		}
	}
	return values, strings.Join(words, " "), nil
}

// prompt fetches a server's prompt, as one task.
func (m *mcpPool) prompt(ctx context.Context, server, name, arg string) (*message, error) {
	reply, err := m.ask(ctx, mcpRequest{Server: server, Method: "prompts/list", Now: true})
	if err != nil {
		return nil, err
	}
	prompts := mcpDecodeAll[mcpPromptInfo](reply.Items)
	names := mapped(prompts, func(p mcpPromptInfo) string { return extWord(p.Name) })
	i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, extWord(name)) })
	if i < 0 {
		return nil, mcpUnknown("prompt", name, names)
	}
	values, rest, err := prompts[i].bind(arg)
	if err != nil {
		return nil, withHint(err, "the form is /%s %s", mcpSlash(server, names[i]), prompts[i].form())
	}
	if reply, err = m.ask(ctx, mcpRequest{Server: server, Method: "prompts/get", Params: mcpParams{Name: prompts[i].Name, Arguments: toJSON(values)}}); err != nil {
		return nil, err
	}
	task := userMessage("")
	text, _ := m.resultText(reply.Result, func(data []byte) bool {
		url := imageURL(data)
		if url == "" || len(data) > maxImage || len(task.Solo.Images) == maxImagesARound {
			return false
		}
		task.Solo.Images = append(task.Solo.Images, url)
		return true
	})
	if task.Content = strings.TrimSpace(text + "\n" + rest); task.Content == "" {
		return nil, fmt.Errorf("the prompt %s is empty", names[i])
	}
	return task, nil
}
