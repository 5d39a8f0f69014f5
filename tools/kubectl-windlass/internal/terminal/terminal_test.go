package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"café ✓ 東京":             "café ✓ 東京",
		"\x1b[2J\x1b]0;title\a": `\x1b[2J\x1b]0;title\a`,
		"a\rb\nc\td\b":          `a\rb c d\b`,
		"\u009b31m \u202eevil":  `\u009b31m \u202eevil`,
		"\x9b31m":               "\ufffd31m",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTable(t *testing.T) {
	var table Table
	table.Add("a heading that widens nothing")
	table.Add("├─ é", "", "x\ty", "")
	table.Add("b", "", "long", "last")
	if got, want := table.String(), "a heading that widens nothing\n├─ é  x y\nb     long  last\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEncodingsHoldNoControlCode(t *testing.T) {
	const text = "a&b \x1b[2J \u009b \x7f \U000e0001"
	encoded, err := JSON.Encode(text)
	var decoded string
	if err != nil || json.Unmarshal([]byte(encoded), &decoded) != nil || decoded != text || Clean(strings.TrimSpace(encoded))+"\n" != encoded {
		t.Errorf("JSON is %q: %v", encoded, err)
	}
	if encoded, err = YAML.Encode(text); err != nil || strings.ContainsAny(encoded, "\x1b\u009b\x7f") {
		t.Errorf("YAML is %q: %v", encoded, err)
	}
}
