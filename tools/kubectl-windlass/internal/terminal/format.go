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
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	// JSON allows C1 controls in strings, which some terminals act on, and the YAML parser refuses.
	var text strings.Builder
	for _, r := range encoded.String() {
		// YAML has no surrogate pairs, and escapes these itself.
		if r == '\n' || !hidden(r) || f == YAML && utf16.RuneLen(r) == 2 {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	if f == YAML {
		converted, err := yaml.JSONToYAML([]byte(text.String()))
		return string(converted), err
	}
	return text.String(), nil
}
