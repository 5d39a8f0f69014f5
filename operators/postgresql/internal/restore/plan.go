package restore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

// goal is what a restore is to reach. With no field set, that is the end of the archive.
type goal struct {
	backup string
	time   time.Time
	lsn    protocol.LSN
	hasLSN bool
}

// plan is the backups to unpack, and how far to replay.
type plan struct {
	chain []archive.Backup
	// end is the end of the WAL that may be replayed, and target PostgreSQL's settings for stopping before it.
	end    protocol.LSN
	target map[string]string
	time   time.Time
}

func (p plan) base() archive.Backup { return p.chain[len(p.chain)-1] }

func (s source) plan(g goal) (plan, error) {
	for _, window := range slices.Backward(s.windows()) {
		for _, backup := range slices.Backward(window.Backups) {
			p, reaches := g.from(backup, window, s.head.Last())
			if !reaches {
				continue
			}
			var err error
			p.chain, err = s.Chain(s.catalog, backup)
			return p, err
		}
	}
	return plan{}, s.explain(g)
}

func (g goal) namesOnlyBackup() bool { return g.backup != "" && !g.hasLSN && g.time.IsZero() }

// from plans the way from one backup, if the goal can be reached from it.
func (g goal) from(backup archive.Backup, window archive.Window, last archive.Span) (p plan, reaches bool) {
	p.end = window.End
	switch {
	case g.backup != "" && g.backup != backup.ID && g.backup != backup.Name:
		return p, false
	case g.hasLSN:
		p.target = map[string]string{"recovery_target_lsn": g.lsn.String(), "recovery_target_inclusive": "off"}
		return p, backup.End <= g.lsn && g.lsn <= window.End
	case !g.time.IsZero():
		p.time, p.target = g.time, map[string]string{"recovery_target_time": g.time.UTC().Format("2006-01-02 15:04:05.000000+00")}
		return p, !g.time.Before(backup.EndedAt) && !g.time.After(window.Until)
	case g.backup != "":
		p.time, p.end, p.target = backup.EndedAt, wal.SegmentEnd(backup.End), map[string]string{"recovery_target": "immediate"}
		return p, true
	}
	p.time = window.Until
	return p, window.End == last.End
}

// explain says why no backup reaches the goal.
func (s source) explain(g goal) error {
	windows := s.windows()
	known := slices.ContainsFunc(s.catalog.Backups, func(b archive.Backup) bool { return b.ID == g.backup || b.Name == g.backup })
	var after string
	if g.backup != "" {
		after = ", or before the end of that backup"
	}
	switch {
	case s.catalog.Faults[g.backup] != nil:
		return s.catalog.Faults[g.backup]
	case len(windows) == 0:
		return errors.New(s.describe())
	case g.backup != "" && !known:
		var newest []string
		for _, backup := range s.catalog.Backups[max(0, len(s.catalog.Backups)-5):] {
			newest = append(newest, backup.ID+" of "+backup.Name)
		}
		return fmt.Errorf("there is no complete backup %q; the newest are %s", g.backup, strings.Join(newest, ", "))
	case g.hasLSN:
		last := windows[len(windows)-1]
		return fmt.Errorf("targetLSN %s is outside the archive%s. The newest window runs from %s to %s", g.lsn, after, last.Backups[0].End, last.End)
	case !g.time.IsZero():
		return fmt.Errorf("targetTime %s is outside the archive%s. %s", g.time.UTC().Format(time.RFC3339Nano), after, s.describe())
	case g.backup != "":
		return fmt.Errorf("backup %q is of a timeline that was given up. %s", g.backup, s.describe())
	}
	gap := windows[len(windows)-1].End
	return fmt.Errorf("%w, and no backup follows that break in archiving; to restore what precedes it, set targetTime. %s",
		s.SegmentFault(s.head.OfSegment(gap), gap, archive.ErrMissing), s.describe())
}
