// What a solo started by a command inherits. Settings travel as the variables
// that anyone could set, so SOLO_MODEL=x solo ... changes one. Keys never do.

package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const callerVariable = "SOLO_CALLER"

// A caller describes the agent whose command started this process.
type caller struct {
	Depth    int    `json:"depth"` // 0 when there is none
	Dir      string `json:"dir"`   // the working directory of the tree's root
	Provider string `json:"provider,omitempty"`
	Endpoint string `json:"endpoint"`
	API      string `json:"api"`
	Model    string `json:"model"`

	// SOLO_API_KEY is inherited like any variable. A digest tells it from a new
	// one, and it goes only to the origin that it was given for.
	EnvKey    string `json:"env_key,omitempty"`
	KeyOrigin string `json:"key_origin,omitempty"`
}

// export returns the environment of commands, with from as their caller.
func (c *config) export(p *proc, from caller) environ {
	drop := []string{"SOLO_PROVIDER", "SOLO_API"} // they belong to this endpoint, and from has them
	var pairs []string
	for _, s := range c.settings() {
		switch {
		case s.traits&perRun != 0:
			drop = append(drop, s.variable())
		case s.traits&(flagOnly|fileOnly) != 0, c.sourceOf(s) == fromDefault && !s.repeats():
		case slices.Contains([]string{"provider", "api", "api-key", "endpoint", "model", "tmpdir"}, s.name):
		default:
			texts := slices.Clone(s.texts())
			for i, text := range texts {
				if s.arg == "PATH" || s.arg == "FILE" || s.arg == "SHELL" && filepath.Base(text) != text {
					texts[i] = p.abs(text) // the command may change directory
				} else if s.arg == "REGEX" {
					texts[i] = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text)
				}
			}
			// Of two spellings the weaker is used, so that a command can set either.
			if drop = append(drop, s.variable(), s.alsoAs); len(texts) > 0 {
				pairs = append(pairs, cmp.Or(s.alsoAs, s.variable())+"="+strings.Join(texts, "\n"))
			}
		}
	}
	return p.env.without(drop...).with(pairs...).with(
		"SOLO_ENDPOINT="+from.Endpoint,
		"SOLO_MODEL="+from.Model,
		"SOLO_TMPDIR="+filepath.ToSlash(c.scratchDir(p)),
		"SOLO_DEPTH="+strconv.Itoa(from.Depth),
		callerVariable+"="+string(toJSON(from)),
	)
}
