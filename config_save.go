// Changing a config file that a person also edits: their comments, layout and
// other keys stay.

package main

import (
	"encoding/json"
	"strings"
)

// setConfigKeys gives each key its value, or removes it if that is "".
func setConfigKeys(path string, pairs [][2]string) error {
	file, err := readJSONFile(path)
	for _, pair := range pairs {
		if err != nil {
			return err
		}
		key, value := pair[0], json.RawMessage(nil)
		if pair[1] != "" {
			value = toJSON(pair[1])
		}
		for spelled := range file.root().fields() {
			if strings.EqualFold(strings.TrimSpace(spelled), key) {
				key = spelled
			}
		}
		file, err = parseJSONFile(path, file.root().withField(key, value))
	}
	if err != nil {
		return err
	}
	return writeFile(realPath(path), 0o600, file.text)
}
