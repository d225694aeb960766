// Pins: values that slash commands chose. They beat everything but a flag.

package main

import "encoding/json"

// pin gives a setting the value that a slash command chose.
func (c *config) pin(name, text string) error {
	s, _ := findFlag(c.settings(), name)
	return c.apply(s, fromPin, text)
}

// overridesServer reports whether this run's choice of server beats any pin.
func (c *config) overridesServer() bool {
	return c.beatsPin(max(c.from["provider"], c.from["endpoint"]))
}

// pinSettings applies the settings that were pinned in an earlier run. A server
// that this run overrides is forgotten, as the conversation moves with it.
func (c *config) pinSettings(pins map[string]string) {
	if c.overridesServer() {
		given, _, _ := cleanEndpoint(c.endpoint)
		if pinned, _, _ := cleanEndpoint(pins["endpoint"]); given != pinned || c.provider != pins["provider"] {
			delete(pins, "provider")
			delete(pins, "endpoint")
		}
	}
	for _, name := range []string{"provider", "endpoint", "timeout"} {
		if value, ok := pins[name]; ok && !c.beatsPin(c.from[name]) {
			c.pin(name, value)
		}
	}
}

// pinParams does the same for the model and its parameters. A pinned name with
// no value was removed.
func (c *config) pinParams(names []string, values map[string]json.RawMessage) {
	for _, name := range names {
		if name == "model" && present(values[name]) && !c.beatsPin(c.from[name]) {
			c.pin(name, jsonText(values[name]))
		} else if !reservedParam(name) && !c.beatsPin(c.params[name].from) {
			c.params[name] = param{values[name], fromPin}
		}
	}
}

// beatsPin reports whether a value from this source outranks one pinned in an
// earlier run. A subagent's environment does: it is how its caller speaks.
func (c *config) beatsPin(from source) bool {
	return from == fromFlag || from == fromEnv && c.caller.Depth > 0
}
