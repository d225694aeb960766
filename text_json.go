// JSON on the way out, and single values on the way in.

package main

import (
	"bytes"
	"encoding/json"
	"errors"
)

// toJSON encodes one of solo's own values on one line, with <, > and & as they are.
func toJSON(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err) // a defect: v has a type or raw part that is not JSON
	}
	return buf.Bytes()[:buf.Len()-1]
}

// joinJSON encodes values as the items of a list, without its brackets.
func joinJSON[T any](values []T) []byte {
	list := toJSON(values)
	return list[1 : len(list)-1]
}

// decodeStrictly is json.Unmarshal where a misspelt key must not be ignored.
func decodeStrictly(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(v); err != nil || !dec.More() {
		return err
	}
	return errors.New("there is more after the object")
}

// present reports that a field has a value other than null or "".
func present(field json.RawMessage) bool {
	return len(field) > 0 && string(field) != "null" && string(field) != `""`
}

// jsonText gives a JSON string's content, and any other value as it is written.
func jsonText(raw json.RawMessage) string {
	text := string(raw)
	json.Unmarshal(raw, &text) // leaves text alone unless raw is a string
	return text
}

// number reads a JSON number from 0 up, quoted or not; anything else gives nil.
func number(raw json.RawMessage) (n *float64) {
	if json.Unmarshal([]byte(jsonText(raw)), &n) != nil || n == nil || *n < 0 || *n > 1e12 {
		return nil
	}
	return n
}
