package migration

import (
	"io"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestStrikes(t *testing.T) {
	results := map[rune]error{
		'c': io.ErrUnexpectedEOF, 't': &pgconn.PgError{Code: "57P01"}, 'r': &pgconn.PgError{Code: "25006"}, 'd': &pgconn.PgError{Code: "40P01"},
	}
	// A space is a restart of the primary.
	for tries, want := range map[string]bool{"tt": false, "ttt": true, "rrr": true, "tt t": false, "c c c": true, "c c t c": false, "dddd": false} {
		var s strikes
		var process time.Time
		for _, try := range tries {
			if try == ' ' {
				process = process.Add(time.Minute)
			} else {
				s, _ = s.after(file{}, process, locate(file{}, statement{line: 1}, results[try]))
			}
		}
		if (s.verdict != nil) != want {
			t.Errorf("%q gave %v", tries, s.verdict)
		}
	}
}
