// Package schedule reads cron schedules.
package schedule

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // The images have no zone files.

	"github.com/robfig/cron/v3"
)

// Schedule gives the first time after another at which something is due.
type Schedule = cron.Schedule

// sunday is a 7 among the days of the week, alone or as the end of a range. crontab takes it, and the library does not.
var sunday = regexp.MustCompile(`(^|,)(?:7|(\w+)-7)(,|$)`)

// Parse reads five fields, or a name such as @daily, in a time zone. An empty zone is UTC.
func Parse(text, zone string) (Schedule, error) {
	location, err := time.LoadLocation(strings.TrimSpace(zone))
	if err != nil || location == time.Local {
		return nil, fmt.Errorf("%q is no time zone; give one such as Europe/Paris", zone)
	}
	fields := strings.Fields(strings.ToLower(text))
	if len(fields) == 5 {
		fields[4] = sunday.ReplaceAllStringFunc(fields[4], func(days string) string {
			return strings.Replace(strings.Replace(strings.Replace(days, "7-7", "7", 1), "-7", "-6,0", 1), "7", "0", 1)
		})
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	spec, isCalendar := parsed.(*cron.SpecSchedule)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; give minute, hour, day, month and weekday, as in \"*/15 9-17 * * mon-fri\"", err)
	case !isCalendar:
		return nil, fmt.Errorf("%q is not a time of day; give five fields, as in \"*/15 * * * *\"", text)
	}
	if spec.Location = location; spec.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q never comes; check the day and the month", text)
	}
	return wallClock{spec}, nil
}

// Advance reports whether the time that was planned has come, and plans the next. Either of planned and lastRun may be zero.
func Advance(calendar Schedule, planned, lastRun, now time.Time) (due bool, next time.Time) {
	// The schedule may have been changed since the time was planned.
	due = !planned.IsZero() && !now.Before(planned) && calendar.Next(planned.Add(-time.Second)).Equal(planned)
	// A clock that is set back must not bring a time round again.
	if now.Before(lastRun) {
		now = lastRun
	}
	return due, calendar.Next(now)
}

// wallClock passes over a daily time that comes a second time because the clocks go back.
type wallClock struct{ *cron.SpecSchedule }

func (w wallClock) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	next := w.SpecSchedule.Next(after)
	for w.Hour&everyHour != everyHour && !next.IsZero() && next.In(w.Location).Hour() == next.Add(-time.Hour).In(w.Location).Hour() {
		next = w.SpecSchedule.Next(next)
	}
	return next
}
