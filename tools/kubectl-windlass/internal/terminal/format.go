package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"sigs.k8s.io/yaml"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	YAML Format = "yaml"
	DOT  Format = "dot"
)

// Encode returns a value as YAML, or else as JSON.
func (f Format) Encode(value any) (string, error) {
	if f == YAML {
		encoded, err := yaml.Marshal(value)
		return string(encoded), err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	// JSON allows C1 controls in strings, and some terminals act on them.
	var text strings.Builder
	for _, r := range encoded.String() {
		if r == '\n' || !hidden(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String(), nil
}
