package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestATimeComesOnceWhenTheClocksGoBack(t *testing.T) {
	first := time.Date(2030, 11, 3, 5, 30, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{"30 1 * * *": 25 * time.Hour, "30 * * * *": time.Hour} {
		if schedule, err := Parse(text, "America/New_York"); err != nil || schedule.Next(first).Sub(first) != want {
			t.Errorf("%s: want the next in %s (%v)", text, want, err)
		}
	}
}

func TestAdvance(t *testing.T) {
	hourly, err := Parse("@hourly", "")
	if err != nil {
		t.Fatal(err)
	}
	at := func(hour, minute int) time.Time { return time.Date(2030, 1, 2, hour, minute, 0, 0, time.UTC) }
	for name, test := range map[string]struct {
		planned, lastRun, now, next time.Time
		due                         bool
	}{
		"new":                     {now: at(9, 10), next: at(10, 0)},
		"early":                   {planned: at(10, 0), now: at(9, 59), next: at(10, 0)},
		"on time":                 {planned: at(10, 0), now: at(10, 0), next: at(11, 0), due: true},
		"hours late":              {planned: at(10, 0), now: at(13, 5), next: at(14, 0), due: true},
		"planned by another spec": {planned: at(9, 30), now: at(9, 31), next: at(10, 0)},
		"the clock was set back":  {planned: at(11, 0), lastRun: at(10, 0), now: at(9, 58), next: at(11, 0)},
	} {
		if due, next := Advance(hourly, test.planned, test.lastRun, test.now); due != test.due || !next.Equal(test.next) {
			t.Errorf("%s: got %t and %s", name, due, next)
		}
	}
}

func TestParse(t *testing.T) {
	wednesday := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, test := range [][3]string{
		{"*/15 * * * *", "", "Wed 12:15"}, {" 0\t9  * * MON-fri\r\n", "", "Thu 09:00"}, {"@Daily", "", "Thu 00:00"},
		{"0 9 * * 7", "", "Sun 09:00"}, {"0 9 * * 7-7", "", "Sun 09:00"}, {"0 9 * * 6-7", "", "Sat 09:00"}, {"0 9 * * *", "America/New_York", "Wed 14:00"}, {"0 0 29 2 *", "", "Sun 00:00"},
		{"0 0 9 * * *", "", "exactly 5 fields"}, {"61 * * * *", "", "above maximum"}, {"@every 1s", "", "five fields"}, {"0 0 30 2 *", "", "never comes"},
		{"TZ=UTC", "", "exactly 5 fields"}, {"", "", "empty"}, {"* * * * *", "Mars/Olympus", "no time zone"}, {"* * * * *", "Local", "no time zone"},
	} {
		var got string
		if schedule, err := Parse(test[0], test[1]); err != nil {
			got = err.Error()
		} else {
			got = schedule.Next(wednesday).UTC().Format("Mon 15:04")
		}
		if !strings.Contains(got, test[2]) {
			t.Errorf("%q: got %s", test, got)
		}
	}
}
