package values

import (
	"testing"
	"time"
)

func TestLength(t *testing.T) {
	for text, want := range map[Duration]time.Duration{
		"": 0, "500ms": 500 * time.Millisecond, "1H 30 m": 90 * time.Minute, "1.5d": 36 * time.Hour, "99999d99999d": longest,
	} {
		if got := text.Length(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
