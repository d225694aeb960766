// Settings are applied weakest first: default, user config, project config,
// environment, flag. Pins arrive later, with the session.

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

func newConfig() *config {
	return &config{params: map[string]param{}, from: map[string]source{}, typedKeys: new(sync.Map)}
}

// loadConfig is for subcommands: it returns the settings, with the flags in
// args applied, and at most so many other words. own are the subcommand's own flags.
func loadConfig(p *proc, args []string, most int, own ...setting) (*config, []string, error) {
	c := newConfig()
	line, err := splitArgs(append(own, c.settings()...), args, false)
	if err == nil {
		err = c.load(p, line.flags)
	}
	c.showNotices(p)
	return c, line.words, cmp.Or(err, wantWords(line.words, 0, most))
}

func (c *config) load(p *proc, flags []flagValue) error {
	table := c.settings()
	for _, s := range table {
		if s.def != "" {
			s.set(s.def, fromDefault)
		}
	}
	c.project = findProject(p.dir)
	if err := c.loadFile(p, table, p.configPath("config.json"), fromUser); err != nil {
		return err
	}
	if path := c.projectPath("config.json"); path != p.configPath("config.json") {
		if err := c.loadFile(p, table, path, fromProject); err != nil {
			return err
		}
	}
	c.saved = savedServer{c.provider, c.endpoint}
	if err := c.loadEnv(p.env, table); err != nil {
		return err
	}
	for _, f := range flags {
		if err := f.apply(); err != nil {
			return err
		}
		c.from[f.name] = fromFlag
	}
	c.sandbox = c.sandbox || c.sandboxNoNet
	return nil
}

// clone returns a copy that pins can change.
func (c *config) clone() *config {
	copied := *c
	copied.params, copied.from = maps.Clone(c.params), maps.Clone(c.from)
	return &copied
}

func (c *config) projectPath(elem ...string) string {
	return filepath.Join(c.project, ".solo", filepath.Join(elem...))
}

// findProject returns the nearest folder with a .solo in it, from dir up to the
// repository's root; failing that the root, and outside git dir itself.
func findProject(dir string) string {
	r := findRepo(dir)
	for r != nil && dir != r.root && !exists(filepath.Join(dir, ".solo")) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func (c *config) loadFile(p *proc, table []setting, path string, from source) error {
	if !exists(path) {
		return nil
	}
	file, err := readJSONFile(path)
	if err != nil {
		return err
	}
	trusted := from == fromUser || p.trusts(path, file.text)
	var ignored []string
	for key, field := range file.root().fields() {
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")
		i := slices.IndexFunc(table, func(s setting) bool { return s.name == name && s.traits&flagOnly == 0 })
		switch {
		case i < 0:
			c.unknownKey(table, key, name, field)
		case !trusted && !table[i].safeFromProject(field.raw):
			ignored = append(ignored, key)
		default:
			if err := c.loadField(table[i], field, from); err != nil {
				return field.errorf("%s: %v", key, err)
			}
		}
	}
	c.fileKeys = append(c.fileKeys, c.apiKey)
	if ignored != nil {
		c.notices = append(c.notices, untrustedNotice(path, strings.Join(ignored, ", ")))
	}
	return nil
}

func (c *config) unknownKey(table []setting, key, name string, field section) {
	if strings.HasPrefix(key, "$") { // $schema, $comment
		return
	}
	notice := field.errorf("ignoring the unknown key %q", key).Error()
	if s, _ := findFlag(table, name); s.traits&flagOnly != 0 {
		notice = field.errorf("ignoring %q, which is only a flag", key).Error()
	} else if near := nearest(name, mapped(table, setting.key)); near != "" {
		notice += fmt.Sprintf("; did you mean %q?", near)
	}
	c.notices = append(c.notices, notice)
}

func (c *config) loadField(s setting, field section, from source) error {
	var texts []string
	_, isParam := s.value.(paramField)
	sections, structured := s.value.(*[]section)
	switch kind := field.raw[0]; {
	case s.ignores(field.raw):
		return nil
	case kind == '{' && structured:
		*sections = append(*sections, field)
	case kind == '{' && isParam && s.repeats():
		for name, value := range field.fields() {
			texts = append(texts, name+"="+string(value.raw))
		}
	case kind == '[' && s.repeats():
		if json.Unmarshal(field.raw, &texts) != nil {
			return fmt.Errorf("the list must hold strings")
		}
	case kind == '{' || kind == '[' || structured:
		return fmt.Errorf("the value must be %s", cmp.Or(s.arg, "true or false"))
	default:
		texts = []string{jsonText(field.raw)}
	}
	return c.apply(s, from, texts...)
}

// ignores reports a null that changes nothing. For a model parameter, null means "do not send it".
func (s setting) ignores(raw json.RawMessage) bool {
	_, isParam := s.value.(paramField)
	return string(raw) == "null" && (!isParam || s.repeats())
}

func (c *config) loadEnv(env environ, table []setting) error {
	if text := env.get(callerVariable); text != "" && json.Unmarshal([]byte(text), &c.caller) != nil {
		return usageError("%s is for solo's own use; unset it", callerVariable)
	}
	for _, s := range table {
		for _, variable := range []string{s.alsoAs, s.variable()} {
			text := env.get(variable)
			if variable == "" || text == "" || s.traits&(flagOnly|fileOnly) != 0 {
				continue
			}
			texts := []string{text}
			if s.repeats() {
				texts = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
			}
			if err := c.apply(s, fromEnv, texts...); err != nil {
				return usageError("%s: %v", variable, err)
			}
		}
	}
	return nil
}

func (c *config) apply(s setting, from source, texts ...string) error {
	for _, text := range texts {
		if err := s.set(text, from); err != nil {
			return err
		}
	}
	c.from[s.name] = from
	return nil
}

// sourceOf says where a setting's value came from.
func (c *config) sourceOf(s setting) source {
	if f, ok := s.value.(paramField); ok && f.name != "" {
		return c.params[f.name].from
	}
	return c.from[s.name]
}

func (c *config) showNotices(p *proc) {
	for _, notice := range c.notices {
		p.warn("%s", notice)
	}
	c.notices = nil
}
