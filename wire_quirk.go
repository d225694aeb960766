// Servers differ in what they accept, and they change monthly. So solo keeps no
// table of them: it reads each refusal, adapts, and remembers what worked for
// that endpoint and model. What the user asked for is never dropped in silence.

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// quirks are what a server has taught us, by name. Most need no value but "yes".
type quirks map[string]string

const (
	quirkDrop          = "drop " // and the name of a field
	quirkCompletionCap = "max_completion_tokens"
	quirkOutputCap     = "output_cap"     // the most that max_tokens may be
	quirkBudget        = "budget"         // thinking is asked for in tokens
	quirkShortIDs      = "short_ids"      // call ids are nine letters and digits
	quirkAlternate     = "alternate"      // the user may not speak twice running, nor after a result
	quirkFillReasoning = "fill_reasoning" // every reply has a reasoning_content
	quirkTextTools     = "text_tools"
	quirkNoImages      = "no_images"
)

const (
	// forNow marks a quirk that depends on this run, or on how the server was
	// started. It is not saved, and costs one request to learn again.
	forNow    = "for now"
	quirksAge = 30 * 24 * time.Hour
)

func (k quirks) drops(field string) bool { return k[quirkDrop+field] != "" }

// distrust stops sending the reasoning in messages, whose signatures the server
// no longer honours. It reports whether there was any left to stop.
func (c *client) distrust(messages []*message) (found bool) {
	for _, m := range messages {
		if m.Solo.By == c.maker() && !m.refused {
			m.refused, m.wireFor, found = true, "", true
		}
	}
	return found
}

func (c *client) quirksPath() string {
	return c.p.cachePath("quirks", digest(c.Endpoint, c.maker())+".json")
}

func (c *client) loadQuirks() quirks {
	var saved quirks
	info, err := os.Stat(c.quirksPath())
	data, _ := readFile(c.quirksPath(), maxTextFile)
	if err != nil || time.Since(info.ModTime()) > quirksAge || c.cfg.refreshModels || json.Unmarshal(data, &saved) != nil || saved == nil {
		os.Remove(c.quirksPath())
		return quirks{}
	}
	return saved
}

func (c *client) saveQuirks() {
	lasting := maps.Clone(c.quirks)
	maps.DeleteFunc(lasting, func(_, value string) bool { return value == forNow })
	writeFile(c.quirksPath(), 0o600, toJSON(lasting))
}

// adapt learns from a refusal of q and returns nil, or returns the error to
// show. Each quirk is learned once, so asking again cannot go on for ever.
func (c *client) adapt(q *request, e *apiError, emit listener) error {
	learn := func(quirk, value string) bool {
		fresh := c.quirks[quirk] == ""
		if fresh {
			c.quirks[quirk] = value
		}
		return fresh
	}
	refuses := e.says("not support", "unsupported", "not permitted", "unknown", "not allowed", "unexpected", "requires", "no endpoints", "invalid", "deserialize", "multimodal")
	hasImages := slices.ContainsFunc(q.messages, func(m *message) bool { return len(m.Solo.Images) > 0 })
	switch {
	case hasImages && e.status == 413 && learn(quirkNoImages, forNow): // a limit on bytes, not on tokens
		emit.notice("the request is too large with its images (%s); the model gets a note instead", e.message)
	case e.badKey() || e.outOfCredit() || e.overflow() || e.status == 429:
		return c.explain(e)
	case q.tools && e.says("not support tools", "not support tool", "support tool use", "tools param requires", "tool choice requires",
		"tools are not supported", "tools is not supported", "calling is not supported", "calling is not enabled") && learn(quirkTextTools, forNow):
		emit.notice("%s has no tool calling here (%s); going on in text mode", c.Model, e.message)
	case hasImages && e.status != 0 && e.says("image", "vision", "multimodal", "content must be a string") && learn(quirkNoImages, forNow):
		emit.notice("%s did not take the image (%s); it gets a note instead", c.Model, e.message)
	case e.status != 400 && e.status != 422:
		return c.explain(e)
	case e.says("signature", "encrypted content", "encrypted_content", "item with id", "following item") && c.distrust(q.messages):
	case e.says("reasoning_content") && e.says("passed back", "missing") && learn(quirkFillReasoning, "yes"):
	case e.says("reasoning_content", "reasoning_details", "extra_content", "property 'reasoning'", `"assistant","reasoning"`) && refuses && learn(quirkDrop+"echo", "yes"):
	case e.says("tool call id", "tool_call_id", "].id") && e.says("length", "too long") && learn(quirkShortIDs, "yes"):
	case e.says("after role 'tool'", "must alternate") && learn(quirkAlternate, "yes"):
	case e.says("use 'max_completion_tokens'") && learn(quirkCompletionCap, "yes"):
	case (c.API == "anthropic" && e.says("adaptive", "effort", "output_config") || c.API == "gemini" && e.says("thinking level", "thinking_level", "thinkinglevel")) &&
		slices.Contains(q.sent, "reasoning_effort") && learn(quirkBudget, "yes"):
	case !c.cfg.params["max_tokens"].isSet() && outputCap(e) != "" && learn(quirkOutputCap, outputCap(e)):
	default:
		return c.dropField(q, e, emit)
	}
	return nil
}

func outputCap(e *apiError) string {
	if m := regexp.MustCompile(`max_tokens\D+\d+ > (\d+)`).FindStringSubmatch(e.detail); m != nil {
		return m[1]
	}
	return ""
}

// dropField stops sending the field that e names, unless the user set it.
func (c *client) dropField(q *request, e *apiError, emit listener) error {
	named := slices.DeleteFunc(slices.Clone(q.sent), func(name string) bool { return !e.names(name) })
	for _, name := range named {
		if p, isParam := c.cfg.params[name]; p.from == fromDefault && !c.quirks.drops(name) {
			c.quirks[quirkDrop+name] = "yes"
			if slices.ContainsFunc(named, func(other string) bool { return c.cfg.params[other].from != fromDefault }) {
				c.quirks[quirkDrop+name] = forNow // it may only clash with what the user set
			}
			if isParam {
				emit.notice("%s does not take %s; leaving it out", c.Model, name)
			}
			return nil
		}
	}
	if len(named) == 0 {
		return c.explain(e)
	}
	name, p := named[0], c.cfg.params[named[0]]
	return withHint(fmt.Errorf("%s does not take %s=%s (set by %s): %w", c.Model, name, p.value, p.from, e),
		"change it, or leave it out with --param %s=null (in the REPL, /%[1]s null)", name)
}

// names reports whether the error mentions a field, by any name that it goes by.
func (e *apiError) names(field string) bool {
	field = strings.ToLower(field)
	switch field {
	case "reasoning_effort":
		return e.says("reasoning", "thinking", "effort")
	case "max_tokens":
		return e.says("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens")
	}
	spelled := strings.ReplaceAll(regexp.QuoteMeta(field), "_", "_?") // xAI and Gemini use camel case
	return regexp.MustCompile(`\b` + spelled + `\b`).MatchString(e.detail)
}
