// Which server the settings choose. An address, a dialect and a key variable
// belong together, so a weaker source never lends them to a stronger one's host.

package main

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	defaultProvider = "kilo"
	defaultModel    = "kilo-auto/free"
)

// A provider is a preset, or an entry under "providers" in config.
type provider struct {
	Endpoint   string               `json:"endpoint"`
	API        string               `json:"api"`
	Headers    map[string]string    `json:"headers"`
	KeyEnv     string               `json:"key_env"`
	KeyCommand string               `json:"key_command"`
	KeyHeader  string               `json:"key_header"` // if not the dialect's own
	Model      string               `json:"model"`
	Models     map[string]modelInfo `json:"models"`

	name string // "" for an address that no provider has
}

// A modelInfo is what is known of a model. Prices are US dollars a million tokens.
type modelInfo struct {
	ID         string   `json:"id"`
	Context    int      `json:"context,omitempty"`
	Input      *float64 `json:"input,omitempty"`
	Output     *float64 `json:"output,omitempty"`
	Cached     *float64 `json:"cached,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
	Loaded     bool     `json:"loaded,omitempty"` // Context is how the server was started, so it may change any time
}

func presets() []provider {
	const google = "https://generativelanguage.googleapis.com/v1beta"
	return []provider{
		{name: "kilo", Endpoint: "https://api.kilo.ai/api/openrouter", KeyEnv: "KILO_API_KEY", Model: defaultModel},
		{name: "openai", Endpoint: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY", API: "responses"},
		{name: "anthropic", Endpoint: "https://api.anthropic.com/v1", KeyEnv: "ANTHROPIC_API_KEY", API: "anthropic"},
		{name: "google", Endpoint: google, KeyEnv: "GEMINI_API_KEY GOOGLE_API_KEY", API: "gemini"},
		{name: "gemini", Endpoint: google + "/openai", KeyEnv: "GEMINI_API_KEY GOOGLE_API_KEY"},
		{name: "openrouter", Endpoint: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"},
		{name: "xai", Endpoint: "https://api.x.ai/v1", KeyEnv: "XAI_API_KEY"},
		{name: "deepseek", Endpoint: "https://api.deepseek.com", KeyEnv: "DEEPSEEK_API_KEY"},
		{name: "groq", Endpoint: "https://api.groq.com/openai/v1", KeyEnv: "GROQ_API_KEY"},
		{name: "mistral", Endpoint: "https://api.mistral.ai/v1", KeyEnv: "MISTRAL_API_KEY"},
		{name: "together", Endpoint: "https://api.together.ai/v1", KeyEnv: "TOGETHER_API_KEY"},
		{name: "azure", KeyEnv: "AZURE_OPENAI_API_KEY", KeyHeader: "api-key", API: "responses"},
		{name: "ollama", Endpoint: "http://localhost:11434/v1"},
		{name: "ollama-cloud", Endpoint: "https://ollama.com/v1", KeyEnv: "OLLAMA_API_KEY"},
		{name: "llamacpp", Endpoint: "http://localhost:8080/v1"},
		{name: "lmstudio", Endpoint: "http://localhost:1234/v1"},
		{name: "vllm", Endpoint: "http://localhost:8000/v1"},
	}
}

// allProviders returns the presets, changed and followed by the user's own.
func (c *config) allProviders() ([]provider, error) {
	all := presets()
	for _, group := range c.providers {
		for name, entry := range group.fields() {
			name = strings.ToLower(strings.TrimSpace(name))
			i := slices.IndexFunc(all, func(v provider) bool { return v.name == name })
			if i < 0 {
				i, all = len(all), append(all, provider{name: name})
			}
			if err := all[i].decode(entry); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (v *provider) decode(entry section) (err error) {
	keys := []string{"endpoint", "api", "headers", "key_env", "key_command", "key_header", "model", "models"}
	for key, field := range entry.fields() {
		if !slices.Contains(keys, strings.ToLower(key)) {
			return field.errorf("a provider has no key %q; its keys are %s", key, strings.Join(keys, ", "))
		}
	}
	if err := entry.decode(v); err != nil {
		return err
	}
	api, _ := findFlag(newConfig().settings(), "api")
	if api.value = &v.API; v.API != "" {
		err = api.set(v.API, fromUser)
	}
	if err == nil && v.Endpoint != "" {
		v.Endpoint, _, err = cleanEndpoint(v.Endpoint)
	}
	if err != nil {
		return entry.errorf("%v", err)
	}
	return nil
}

// keyVariables lists the variables that may hold the provider's key, best first.
func (v provider) keyVariables() []string { return strings.Fields(v.KeyEnv) }

func (v provider) origin() string { return originOf(v.Endpoint) }

// target resolves the settings to one provider, with its Endpoint and API set.
// Its Model is "" if nothing names one.
func (c *config) target() (provider, error) {
	all, err := c.allProviders()
	if err != nil {
		return provider{}, err
	}
	name, endpoint, api, model := c.choice()
	var suffixAPI string
	if endpoint != "" {
		if endpoint, suffixAPI, err = cleanEndpoint(endpoint); err != nil {
			return provider{}, err
		}
	} else if name == "" {
		name = defaultProvider
	}
	v := provider{Model: defaultModel}
	if i := slices.IndexFunc(all, func(v provider) bool { return v.name == name || name == "" && v.serves(endpoint) }); i >= 0 {
		v = all[i]
	} else if name != "" {
		return v, withHint(usageError("there is no provider %q", name), "the providers are %s", strings.Join(providerNames(all), ", "))
	}
	if c.strayEndpoint(v, endpoint) {
		return v, withHint(usageError("--provider %s is %s, but SOLO_ENDPOINT is %s", name, v.origin(), originOf(endpoint)),
			"unset the variable or, to send that provider's key there, give the address as --endpoint")
	}
	if len(v.Models) == 1 && v.Model == "" {
		v.Model = slices.Collect(maps.Keys(v.Models))[0]
	}
	v.Endpoint, v.API, v.Model = cmp.Or(endpoint, v.Endpoint), cmp.Or(api, suffixAPI, v.API, "chat"), cmp.Or(model, v.Model)
	if v.Endpoint == "" {
		return v, withHint(usageError("the provider %s has no address", name), "give --endpoint; for Azure, https://RESOURCE.openai.azure.com/openai/v1")
	}
	return v, nil
}

// strayEndpoint reports that a variable, perhaps set long ago, would send the key
// of a provider named just now to somebody else's host.
func (c *config) strayEndpoint(v provider, endpoint string) bool {
	return c.from["provider"] == fromFlag && c.from["endpoint"] == fromEnv && endpoint != "" && endpoint != c.caller.Endpoint &&
		v.Endpoint != "" && originOf(endpoint) != v.origin() && !isLocal(endpoint)
}

func providerNames(all []provider) []string {
	return mapped(all, func(v provider) string { return v.name })
}

func (v provider) serves(endpoint string) bool {
	if v.name == "azure" && v.Endpoint == "" {
		return strings.HasSuffix(originOf(endpoint), ".openai.azure.com")
	}
	return v.Endpoint == strings.Replace(endpoint, "//127.0.0.1:", "//localhost:", 1) || v.Endpoint == endpoint
}

// choice returns the four settings that say where requests go, less those
// that were meant for some other server.
func (c *config) choice() (name, endpoint, api, model string) {
	name, endpoint, api, model = strings.ToLower(c.provider), c.endpoint, c.api, c.model
	if from := c.caller; from.Depth > 0 && endpoint == from.Endpoint {
		if c.from["provider"] < fromEnv || name == from.Provider {
			return from.Provider, endpoint, cmp.Or(c.since("api", fromEnv, api), from.API), model
		}
		if endpoint = ""; model == from.Model {
			model = ""
		}
	}
	chosen := max(c.from["provider"], c.from["endpoint"])
	if chosen == fromFlag {
		chosen = fromEnv // both are given for this run, so they go together
	}
	if c.leftSaved() {
		api = c.since("api", chosen, api)
		if c.from["provider"] >= chosen {
			model = c.since("model", fromEnv, model)
		}
	} else if chosen <= fromEnv && c.saved != (savedServer{}) {
		return name, endpoint, api, model
	}
	return c.since("provider", chosen, name), c.since("endpoint", chosen, endpoint), api, model
}

// since returns value if its setting comes from least or a stronger source.
func (c *config) since(setting string, least source, value string) string {
	if c.from[setting] < least {
		return ""
	}
	return value
}

// A savedServer is the server that the config files name.
type savedServer struct{ provider, endpoint string }

// leftSaved reports that this run names a server other than the one in config.
func (c *config) leftSaved() bool {
	now, _, _ := cleanEndpoint(c.endpoint)
	was, _, _ := cleanEndpoint(c.saved.endpoint)
	return c.saved != savedServer{} && (!strings.EqualFold(c.provider, c.saved.provider) || now != was)
}

func defaultOrigin() string {
	all := presets()
	return all[slices.IndexFunc(all, func(v provider) bool { return v.name == defaultProvider })].origin()
}

// usesDefault reports that nothing chose where requests go.
func (c *config) usesDefault() bool { return c.provider == "" && c.endpoint == "" }

// cleanEndpoint turns an address as people type it into a base URL. If it ended
// in a dialect's own path, that dialect is returned too.
func cleanEndpoint(text string) (endpoint, api string, err error) {
	text = strings.TrimSpace(text)
	typed := text
	if !strings.Contains(text, "://") {
		if text = "http://" + typed; !isLocal(text) {
			text = "https://" + typed
		}
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", "", withHint(usageError("the endpoint %q is not an HTTP address", typed), "it looks like https://api.example.com/v1 or localhost:11434/v1")
	}
	if u.User != nil {
		return "", "", withHint(usageError("the endpoint holds a user name or password"), "give the key as SOLO_API_KEY, or as a header under \"providers\" in config")
	}
	u.Host, u.Path, u.Fragment = strings.ToLower(u.Host), strings.TrimRight(u.Path, "/"), ""
	for suffix, dialect := range map[string]string{"/chat/completions": "chat", "/responses": "responses", "/messages": "anthropic"} {
		if base, ok := strings.CutSuffix(u.Path, suffix); ok {
			u.Path, api = base, dialect
			break
		}
	}
	return u.String(), api, nil
}

// isLocal reports whether an address is on this machine or its own network.
func isLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(u.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

// originOf returns an address's scheme, host and port, in one spelling.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}
