// What an endpoint says of its models. Names, sizes and prices change monthly,
// so they come from its own listing, kept for a day, or from the user's config.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	listingAge     = 24 * time.Hour
	listingTimeout = 15 * time.Second
	maxPages       = 100
)

// A listedModel has every field in which some server gives a size or a price.
type listedModel struct {
	ID, Name, Slug, Visibility string
	Methods                    []string `json:"supportedGenerationMethods"`

	ContextLength    int `json:"context_length"`
	ContextWindow    int `json:"context_window"`
	MaxContextLength int `json:"max_context_length"`
	MaxInputTokens   int `json:"max_input_tokens"`
	InputTokenLimit  int
	MaxModelLen      int `json:"max_model_len"`
	LoadedLength     int `json:"loaded_context_length"`
	Meta             struct {
		Context int `json:"n_ctx"`
	}
	Owner string `json:"owned_by"`

	Pricing struct {
		Prompt, Completion json.RawMessage // dollars a token
		CacheRead          json.RawMessage `json:"input_cache_read"`
		CacheWrite         json.RawMessage `json:"input_cache_write"`
		Input, Output      json.RawMessage // dollars a million
	}
	XPrompt     json.RawMessage `json:"prompt_text_token_price"` // xAI: a hundredth of a cent a million
	XCached     json.RawMessage `json:"cached_prompt_text_token_price"`
	XCompletion json.RawMessage `json:"completion_text_token_price"`
}

func (m listedModel) info() modelInfo {
	price := func(raw json.RawMessage, scale float64) *float64 {
		if n := number(raw); n != nil {
			return new(*n * scale)
		}
		return nil
	}
	loaded := cmp.Or(m.LoadedLength, m.Meta.Context, m.MaxModelLen)
	return modelInfo{
		ID:         strings.TrimPrefix(cmp.Or(m.ID, m.Slug, m.Name), "models/"),
		Context:    max(cmp.Or(loaded, m.ContextLength, m.ContextWindow, m.MaxContextLength, m.MaxInputTokens, m.InputTokenLimit), 0),
		Input:      cmp.Or(price(m.Pricing.Prompt, 1e6), price(m.Pricing.Input, 1), price(m.XPrompt, 1e-4)),
		Output:     cmp.Or(price(m.Pricing.Completion, 1e6), price(m.Pricing.Output, 1), price(m.XCompletion, 1e-4)),
		Cached:     cmp.Or(price(m.Pricing.CacheRead, 1e6), price(m.XCached, 1e-4)),
		CacheWrite: price(m.Pricing.CacheWrite, 1e6),
		Loaded:     loaded > 0 || m.Owner == "library", // the latter is Ollama
	}
}

type listingPage struct {
	Data, Models  []listedModel
	HasMore       bool   `json:"has_more"`
	LastID        string `json:"last_id"`
	NextPageToken string
}

func (c *client) fetchPage(ctx context.Context, address string) (page listingPage, err error) {
	data, err := c.get(ctx, address)
	if err != nil {
		return page, c.explain(err)
	}
	if decodeEvent(data, &page) != nil {
		return page, fmt.Errorf("%s is not a list of models: %s", address, oneLine(string(data), 100))
	}
	if page.Data == nil {
		page.Data = page.Models
		decodeEvent(data, &page.Data) // Together sends a bare list
	}
	return page, nil
}

func (c *client) fetchModels(ctx context.Context) (models []modelInfo, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, listingTimeout, errors.New("the model listing took too long"))
	defer cancel()
	first := map[string]string{"anthropic": "?limit=1000", "gemini": "?pageSize=1000"}[c.API]
	for query, pages := first, 0; pages < maxPages; pages++ {
		page, err := c.fetchPage(ctx, c.url("/models"+query))
		if err != nil {
			return nil, err
		}
		for _, m := range page.Data {
			if info := m.info(); info.ID != "" && cmp.Or(m.Visibility, "list") == "list" && (m.Methods == nil || slices.Contains(m.Methods, "generateContent")) {
				models = append(models, info)
			}
		}
		next := "after_id=" + url.QueryEscape(page.LastID)
		if page.NextPageToken != "" {
			next = "pageToken=" + url.QueryEscape(page.NextPageToken)
		} else if !page.HasMore || page.LastID == "" {
			break
		}
		if query = "?" + next; first != "" {
			query = first + "&" + next
		}
	}
	return c.addLoadedSizes(ctx, models), nil
}

// addLoadedSizes asks Ollama and LM Studio for the context that a model was
// loaded with, which their listings leave out and which is often small.
func (c *client) addLoadedSizes(ctx context.Context, models []modelInfo) []modelInfo {
	path := "/api/ps"
	if c.name == "lmstudio" {
		path = "/api/v0/models"
	} else if c.name != "ollama" && !(isLocal(c.Endpoint) && slices.ContainsFunc(models, func(m modelInfo) bool { return m.Loaded && m.Context == 0 })) {
		return models
	}
	page, _ := c.fetchPage(ctx, c.origin()+path)
	for i, m := range models {
		models[i].Loaded = true
		for _, loaded := range page.Data {
			if loaded.info().ID == m.ID {
				models[i].Context = cmp.Or(loaded.LoadedLength, loaded.ContextLength)
			}
		}
	}
	return models
}

func (c *client) listingPath() string {
	return c.p.cachePath("models", digest(c.Endpoint, c.API)+".json")
}

// cachedModels returns the listing on disk, and whether it is still fresh.
func (c *client) cachedModels() (models []modelInfo, fresh bool) {
	info, err := os.Stat(c.listingPath())
	data, _ := readFile(c.listingPath(), maxMessage)
	if err != nil || json.Unmarshal(data, &models) != nil {
		return nil, false
	}
	return models, time.Since(info.ModTime()).Abs() < listingAge
}

// models returns the listing, with the user's own entries laid over it. If it
// cannot be fetched, the error comes with whatever is known.
func (c *client) models(ctx context.Context, refresh bool) ([]modelInfo, error) {
	models, fresh := c.cachedModels()
	var err error
	if (refresh || !fresh) && !c.cfg.offline {
		var fetched []modelInfo
		if fetched, err = c.fetchModels(ctx); err == nil {
			models = fetched
			writeFile(c.listingPath(), 0o600, toJSON(models))
		}
	}
	return c.withConfigured(models), err
}

// modelIDs reads only the cache: Tab must never wait for the network.
func (c *client) modelIDs() []string {
	cached, _ := c.cachedModels()
	return mapped(c.withConfigured(cached), func(m modelInfo) string { return m.ID })
}

func (c *client) withConfigured(models []modelInfo) []modelInfo {
	for _, id := range slices.Sorted(maps.Keys(c.Models)) {
		i := slices.IndexFunc(models, func(m modelInfo) bool { return m.ID == id })
		if i < 0 {
			i, models = len(models), append(models, modelInfo{})
		}
		own, listed := c.Models[id], models[i]
		models[i] = modelInfo{id, cmp.Or(own.Context, listed.Context), cmp.Or(own.Input, listed.Input), cmp.Or(own.Output, listed.Output),
			cmp.Or(own.Cached, listed.Cached), cmp.Or(own.CacheWrite, listed.CacheWrite), listed.Loaded}
	}
	return models
}

// find returns the entry for the client's model.
func (c *client) find(models []modelInfo) modelInfo {
	for _, m := range models {
		if m.ID == c.Model || m.ID == c.Model+":latest" {
			return m
		}
	}
	if len(models) == 1 && models[0].Loaded { // llama-server answers to any name
		return models[0]
	}
	return modelInfo{}
}

// onlyModel names a model when nothing else has: a local server's first. Among a
// hosted provider's, any guess could be a costly one.
func (c *client) onlyModel(ctx context.Context) (string, error) {
	if isLocal(c.Endpoint) {
		models, err := c.models(ctx, true)
		if len(models) > 0 {
			return models[0].ID, nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", withHint(usageError("no model is chosen for %s", c.name), `give --model ("solo models --provider %s" lists them), or run "solo setup"`, c.name)
}

// cost prices u, or returns nil if a price that it needs is not known. Cached
// tokens with no price of their own cost what others do.
func (m modelInfo) cost(u usage) *float64 {
	if m.Input == nil || m.Output == nil || u.Input+u.Output == 0 && *m.Input+*m.Output > 0 {
		return nil
	}
	fresh := max(u.Input-u.Cached-u.Written, 0)
	return new((float64(fresh)**m.Input + float64(u.Cached)**cmp.Or(m.Cached, m.Input) +
		float64(u.Written)**cmp.Or(m.CacheWrite, m.Input) + float64(u.Output)**m.Output) / 1e6)
}
