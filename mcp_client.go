// The protocol, in both its eras. The old one opens with a handshake; in the new
// one every request stands alone. Lists are never kept, so they are never stale.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	mcpNewVersion  = "2026-07-28"
	mcpOldVersions = "2025-11-25 2025-06-18 2025-03-26 2024-11-05"

	mcpProbePatience = 2 * time.Second // some old servers ignore what they do not know
	maxMCPRounds     = 10              // of a request that the server wants asked again
	maxMCPPages      = 1000
)

// An mcpAbout is what a server says of itself at the start.
type mcpAbout struct {
	ProtocolVersion   string
	SupportedVersions []string
	Capabilities      map[string]json.RawMessage
	Instructions      string
}

type mcpParams struct {
	Name         string          `json:"name,omitempty"`
	URI          string          `json:"uri,omitempty"`
	Arguments    json.RawMessage `json:"arguments,omitempty"`
	Cursor       string          `json:"cursor,omitempty"`
	RequestState *string         `json:"requestState,omitempty"`
	Meta         json.RawMessage `json:"_meta,omitempty"`
}

func mcpClientInfo() string { return fmt.Sprintf(`{"name":"solo","version":%s}`, toJSON(version())) }

func (c *mcpConn) isNew() bool { return c.about.ProtocolVersion == mcpNewVersion }

// newRequest makes a request of the new era.
func (c *mcpConn) newRequest(method string, params mcpParams) mcpMessage {
	params.Meta = fmt.Appendf(nil, `{"%[1]sprotocolVersion":%q,"%[1]sclientInfo":%[3]s,"%[1]sclientCapabilities":{}}`, "io.modelcontextprotocol/", mcpNewVersion, mcpClientInfo())
	m := mcpMessage{Method: method, Params: toJSON(params)}
	if _, overHTTP := c.transport.(*mcpHTTP); overHTTP {
		m.header = http.Header{"Mcp-Protocol-Version": {mcpNewVersion}, "Mcp-Method": {method}}
		if name := cmp.Or(params.Name, params.URI); name != "" {
			m.header.Set("Mcp-Name", mcpHeaderValue(name))
		}
	}
	return m
}

// open learns the server's era. Silence may mean an old server or a slow one of
// either era, so the handshake goes ahead while the probe still stands.
func (c *mcpConn) open(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var found mcpAbout
	probed := make(chan struct{})
	go func() {
		defer close(probed)
		result, err := c.exchange(ctx, c.newRequest("server/discover", mcpParams{}))
		json.Unmarshal(result, &found)
		if e, ok := errors.AsType[*mcpError](err); ok && e.Code == mcpBadVersion {
			var data struct{ Supported []string }
			json.Unmarshal(e.Data, &data)
			found.SupportedVersions = slices.DeleteFunc(data.Supported, func(v string) bool { return v == mcpNewVersion })
		}
	}()
	select {
	case <-probed:
	case <-time.After(mcpProbePatience):
		err := c.handshake(ctx)
		if err == nil {
			return nil
		}
		time.AfterFunc(mcpProbePatience, cancel)
		if <-probed; !slices.Contains(found.SupportedVersions, mcpNewVersion) {
			return err
		}
	}
	switch versions := found.SupportedVersions; {
	case slices.Contains(versions, mcpNewVersion):
		c.about, c.about.ProtocolVersion = found, mcpNewVersion
		return nil
	case len(versions) > 0 && !slices.ContainsFunc(versions, mcpIsOld):
		return mcpVersionError(versions...)
	}
	return c.handshake(ctx)
}

func mcpIsOld(version string) bool { return slices.Contains(strings.Fields(mcpOldVersions), version) }

func mcpVersionError(versions ...string) error {
	return withHint(fmt.Errorf("it speaks only MCP %q", oneLine(strings.Join(versions, " "), 100)), "solo speaks %s %s", mcpNewVersion, mcpOldVersions)
}

// handshake opens a connection of the old era.
func (c *mcpConn) handshake(ctx context.Context) error {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{},"clientInfo":%s}`, strings.Fields(mcpOldVersions)[0], mcpClientInfo())
	result, err := c.exchange(ctx, mcpMessage{Method: "initialize", Params: params})
	if err != nil {
		return err
	}
	if json.Unmarshal(result, &c.about); !mcpIsOld(c.about.ProtocolVersion) {
		return mcpVersionError(c.about.ProtocolVersion)
	}
	if t, overHTTP := c.transport.(*mcpHTTP); overHTTP {
		t.setHeader("Mcp-Protocol-Version", c.about.ProtocolVersion)
	}
	return c.transport.send(ctx, mcpMessage{Method: "notifications/initialized"})
}

// request returns the result of one request, in either era.
func (c *mcpConn) request(ctx context.Context, method string, params mcpParams) (json.RawMessage, error) {
	if !c.isNew() {
		return c.exchange(ctx, mcpMessage{Method: method, Params: toJSON(params)})
	}
	mirrored, err := c.mirror(ctx, method, params)
	if err != nil {
		return nil, err
	}
	for range maxMCPRounds {
		m := c.newRequest(method, params)
		maps.Copy(m.header, mirrored)
		result, err := c.exchange(ctx, m)
		var more struct {
			ResultType    string
			RequestState  *string
			InputRequests map[string]struct{ Method string }
		}
		if json.Unmarshal(result, &more); more.ResultType != "input_required" {
			return result, err
		}
		for _, wanted := range more.InputRequests {
			return nil, fmt.Errorf("it needs %s, which solo does not support", wanted.Method)
		}
		params.RequestState = more.RequestState
	}
	return nil, fmt.Errorf("it had no result after being asked %d times", maxMCPRounds)
}

// mirrors reports whether tools' arguments may be wanted as headers.
func (c *mcpConn) mirrors() bool {
	_, overHTTP := c.transport.(*mcpHTTP)
	return overHTTP && c.isNew()
}

func (c *mcpConn) mirror(ctx context.Context, method string, params mcpParams) (http.Header, error) {
	if method != "tools/call" || !c.mirrors() {
		return nil, nil
	}
	items, err := c.pages(ctx, "tools/list")
	for _, tool := range mcpDecodeAll[mcpTool](items) {
		if tool.Name == params.Name {
			return mcpParamHeaders(tool.InputSchema, params.Arguments)
		}
	}
	return nil, err
}

// list returns all that a list method gives, but for tools that cannot be called.
func (c *mcpConn) list(ctx context.Context, method string) ([]json.RawMessage, error) {
	items, err := c.pages(ctx, method)
	if method != "tools/list" || !c.mirrors() {
		return items, err
	}
	return slices.DeleteFunc(items, func(item json.RawMessage) bool {
		var tool mcpTool
		json.Unmarshal(item, &tool)
		_, invalid := mcpParamHeaders(tool.InputSchema, nil)
		if invalid != nil {
			fmt.Fprintf(c.log, "solo: leaving out the tool %s: %v\n", tool.Name, invalid)
		}
		return invalid != nil
	}), err
}

// pages follows a list to its end. A server without the method has nothing of the kind.
func (c *mcpConn) pages(ctx context.Context, method string) (items []json.RawMessage, err error) {
	var params mcpParams
	for pages, size := 0, 0; pages < maxMCPPages && size <= maxMessage; pages++ {
		result, err := c.request(ctx, method, params)
		if e, ok := errors.AsType[*mcpError](err); ok && e.Code == mcpNoMethod {
			return items, nil
		}
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools, Prompts, Resources, ResourceTemplates []json.RawMessage
			NextCursor                                   string
		}
		if json.Unmarshal(result, &page) != nil {
			return nil, fmt.Errorf("its list is malformed: %s", oneLine(string(result), 200))
		}
		items = append(items, slices.Concat(page.Tools, page.Prompts, page.Resources, page.ResourceTemplates)...)
		if page.NextCursor == "" {
			return items, nil
		}
		params.Cursor, size = page.NextCursor, size+len(result)
	}
	return nil, fmt.Errorf("its list is over the limit of %d pages or %s", maxMCPPages, byteSize(maxMessage))
}

// mcpDecodeAll keeps whatever can be read of each item, so that one odd tool spoils nothing.
func mcpDecodeAll[T any](items []json.RawMessage) []T {
	all := make([]T, len(items))
	for i, item := range items {
		json.Unmarshal(item, &all[i])
	}
	return all
}
