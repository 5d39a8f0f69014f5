package restore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"windlass.dev/operators/postgresql/internal/pgtest"
	"windlass.dev/operators/postgresql/internal/postgres"
)

func TestSpellingsOfATime(t *testing.T) {
	bin, directory := pgtest.Bin(t, 18), pgtest.Directory(t)
	layout := postgres.Layout{DataDir: filepath.Join(directory, "data"), RunDir: directory, Port: 5432}
	control := func(args ...string) {
		command := pgtest.Command(bin, filepath.Join(bin, "pg_ctl"), append(args, "-D", layout.DataDir, "-l", os.DevNull)...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	control("init", "-o", "--username=postgres --auth=trust --no-sync")
	control("start", "-o", "-h '' -k "+directory)
	defer control("stop", "-m", "immediate")
	session := layout.NewSession()
	defer session.Close()

	want := time.Date(2027, 1, 31, 14, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2027-01-31T14:30:00Z", "2027-01-31t14:30:00.000000000z", "2027-01-31T20:00:00+05:30", "2027-01-31 14:30:00+00", "2027-01-31 09:30-0500",
		" 2027-01-31   14:30 utc\r\n", "2027-01-31 15:30 Europe/Paris", "20270131T143000Z", "Sun Jan 31 06:30:00 2027 PST", "31.01.2027 15:30:00 CET",
		"01/31/2027 14:30:00 GMT", "January 31, 2027 2:30 PM UTC", "2027-01-31 14:30:00 UTC+0", "Sun, 31 Jan 2027 16:30:00 +0200",
	} {
		if got, err := parseTime(t.Context(), &session, text); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"2027-01-31 14:30:00": "no time zone", "2027-01-31": "no time zone", "yesterday": "no time zone", "02/01/2027 10:00 UTC": "either of two",
		"2027-01-31 16:30 UTC+2": "opposite signs", "2027-02-30T00:00:00Z": "is no time", "infinity": "is no time", "'; SELECT 1; --": "is no time",
	} {
		if got, err := parseTime(t.Context(), &session, text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, %v; want %q", text, got, err, cause)
		}
	}
}
