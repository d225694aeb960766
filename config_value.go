// How a setting's value is spelled. Flags, variables and config keys all come
// here as text, so they accept the same things and fail in the same words.

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A source is where a value came from. A stronger one has a higher number.
type source int

const (
	fromDefault source = iota
	fromUser
	fromProject
	fromEnv
	fromPin
	fromFlag
)

func (s source) String() string {
	return [...]string{"default", "user config", "project config", "environment", "session", "flag"}[s]
}

func (s setting) key() string      { return strings.ReplaceAll(s.name, "-", "_") }
func (s setting) variable() string { return "SOLO_" + strings.ToUpper(s.key()) }

// choices lists the values that s takes, if it takes only some.
func (s setting) choices() []string {
	if !strings.Contains(s.arg, "|") || s.arg != strings.ToLower(s.arg) {
		return nil
	}
	return strings.Split(s.arg, "|")
}

// repeats reports whether values add up instead of replacing each other.
func (s setting) repeats() bool {
	_, list := s.value.(*[]string)
	return list || s.name == "param"
}

func (s setting) set(text string, from source) (err error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch v := s.value.(type) {
	case *string:
		if choices := s.choices(); choices != nil {
			if text = word; !slices.Contains(choices, word) {
				return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
			}
		} else if s.arg != "TEXT" {
			text = strings.TrimSpace(text)
		}
		*v = text
	case *[]string:
		if !slices.Contains(*v, text) {
			*v = append(*v, text)
		}
	case *bool:
		*v = slices.Contains([]string{"true", "1", "yes", "on"}, word)
		if !*v && !slices.Contains([]string{"false", "0", "no", "off"}, word) {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case *int:
		if *v, err = strconv.Atoi(word); err != nil || *v < 0 {
			return fmt.Errorf("%q is not a whole number from 0 up", text)
		}
	case *float64:
		if *v, err = strconv.ParseFloat(word, 64); err != nil || !(*v >= 0) || math.IsInf(*v, 0) {
			return fmt.Errorf("%q is not a number from 0 up", text)
		}
	case *time.Duration:
		d, err := parseSeconds(word)
		if err != nil {
			return err
		}
		*v = d
	case paramField:
		return v.set(text, from)
	}
	return nil
}

// texts spells the value so that set would accept it: once, or once an item.
func (s setting) texts() []string {
	switch v := s.value.(type) {
	case *string:
		return []string{*v}
	case *[]string:
		return *v
	case *bool:
		return []string{strconv.FormatBool(*v)}
	case *int:
		return []string{strconv.Itoa(*v)}
	case *float64:
		return []string{strconv.FormatFloat(*v, 'f', -1, 64)}
	case *time.Duration:
		return []string{strconv.FormatFloat(v.Seconds(), 'f', -1, 64)}
	case paramField:
		return v.texts()
	}
	return nil
}

// parseSeconds reads "90", "1.5" or "2h". A negative time is none.
func parseSeconds(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(seconds) {
		return time.Duration(min(max(seconds, 0), 1e9) * float64(time.Second)), nil
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number of seconds or a time such as 5m", text)
	}
	return max(d, 0), nil
}

// A param is one parameter of the request. The value null keeps it out.
type param struct {
	value json.RawMessage
	from  source
}

func (p param) isSet() bool { return p.value != nil && string(p.value) != "null" }

// paramValue types a value by its spelling: JSON is itself, the rest a string.
func paramValue(text string) json.RawMessage {
	text = validText(strings.TrimSpace(text))
	var value bytes.Buffer
	if json.Compact(&value, []byte(text)) == nil {
		return value.Bytes()
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return toJSON(n) // .5 and +1 are numbers to people
	}
	if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		text = text[1 : len(text)-1]
	}
	return toJSON(text)
}

// reservedParam reports whether name is a part of the request that solo owns.
func reservedParam(name string) bool {
	return slices.Contains([]string{"", "model", "messages", "stream", "stream_options", "tools", "tool_choice", "solo"}, name)
}

// A paramField is the setting for one parameter or, with no name, for any.
type paramField struct {
	c       *config
	name    string
	numeric bool
}

func (f paramField) set(text string, from source) error {
	name := f.name
	if name == "" {
		var ok bool
		if name, text, ok = strings.Cut(text, "="); !ok {
			return errors.New("the form is NAME=VALUE")
		}
		if name = strings.TrimSpace(name); reservedParam(name) {
			return fmt.Errorf("%q is not a parameter that can be set this way", name)
		}
	}
	value := paramValue(text)
	if f.numeric && json.Unmarshal(value, new(float64)) != nil {
		return fmt.Errorf("%q is not a number, or null", text)
	}
	f.c.params[name] = param{value, from}
	return nil
}

func (f paramField) texts() (texts []string) {
	if f.name != "" {
		return []string{string(f.c.params[f.name].value)}
	}
	table := f.c.settings()
	for _, name := range slices.Sorted(maps.Keys(f.c.params)) {
		hasRow := func(s setting) bool { row, _ := s.value.(paramField); return row.name == name }
		if !slices.ContainsFunc(table, hasRow) {
			texts = append(texts, name+"="+string(f.c.params[name].value))
		}
	}
	return texts
}
