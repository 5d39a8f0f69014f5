package restore

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"windlass.dev/operators/postgresql/internal/postgres"
)

// posixOffset is an offset after a zone's name, as in UTC+2, which PostgreSQL takes to be west of Greenwich.
var posixOffset = regexp.MustCompile(`(?i)[a-z]{3}\s*[+-]\s*[0:]*[1-9][\d:]*\s*$`)

// readTime has PostgreSQL read a time, since nothing else knows all of its spellings.
func (r *restore) readTime(ctx context.Context, text string) (time.Time, error) {
	layout := r.layout
	layout.DataDir = filepath.Join(r.workDir, "scratch")
	scratch, err := postgres.NewServer(ctx, layout)
	if err != nil {
		return time.Time{}, err
	}
	defer scratch.Kill()
	session, err := scratch.StartScratch(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return parseTime(ctx, session, text)
}

// parseTime refuses a text whose meaning depends on a session's settings.
func parseTime(ctx context.Context, session *postgres.Session, text string) (time.Time, error) {
	read := func(zone, order string) (moment time.Time, ok bool) {
		err := session.Exec(ctx, "SELECT set_config('timezone', $1, false), set_config('datestyle', $2, false)", zone, order)
		return moment, err == nil && session.QueryRow(ctx, "SELECT $1::text::timestamptz", text).Scan(&moment) == nil
	}
	order := "MDY"
	moment, ok := read("0", order)
	switch dayFirst, dayFirstOK := read("0", "DMY"); {
	case !ok && !dayFirstOK:
		return moment, fmt.Errorf("targetTime %q is no time; write it as in 2027-01-31T14:30:00Z", text)
	case !ok:
		moment, order = dayFirst, "DMY"
	case dayFirstOK && !dayFirst.Equal(moment):
		return moment, fmt.Errorf("targetTime %q could be either of two moments; write the year first, as in 2027-01-31T14:30:00Z", text)
	}
	switch elsewhere, _ := read("5", order); {
	case !elsewhere.Equal(moment):
		return moment, fmt.Errorf("targetTime %q has no time zone; add one, such as Z, +01:00 or Europe/Paris", text)
	case posixOffset.MatchString(text):
		return moment, fmt.Errorf("targetTime %q has an offset that people and PostgreSQL read with opposite signs; give the offset alone, as in +02:00", text)
	case moment.Year() < 2000:
		return moment, fmt.Errorf("targetTime %q is outside the archive", text)
	}
	return moment, nil
}
