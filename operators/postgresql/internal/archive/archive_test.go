package archive

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

const segment = wal.SegmentSize

func lineage(timeline uint32, ancestors ...protocol.Position) wal.Lineage {
	return wal.Lineage{Timeline: timeline, Ancestors: ancestors}
}

func TestASuccessorInheritsOnlyItsOwnPast(t *testing.T) {
	left := func(timeline uint32, lsn protocol.LSN) protocol.Position {
		return protocol.Position{Timeline: timeline, LSN: lsn}
	}
	head := Head{Lineage: lineage(2, left(1, 5*segment+100)), Spans: []Span{{Start: segment, End: 9 * segment}}}
	for name, test := range map[string]struct {
		successor wal.Lineage
		end       protocol.LSN
	}{
		"itself":                   {head.Lineage, 9 * segment},
		"a fork after the archive": {lineage(3, left(1, 5*segment+100), left(2, 12*segment)), 9 * segment},
		"a fork within it":         {lineage(3, left(1, 5*segment+100), left(2, 7*segment+8)), 7 * segment},
		"a later sibling":          {lineage(3, left(1, 8*segment)), 5 * segment},
		"an earlier sibling":       {lineage(3, left(1, 3*segment+8)), 3 * segment},
		"a sibling of one place":   {lineage(3, left(1, 5*segment+100)), 5 * segment},
	} {
		if spans := head.Inherit(test.successor); len(spans) != 1 || spans[0].End != test.end {
			t.Errorf("%s: got %v, want an end at %v", name, spans, test.end)
		}
	}
	pastTheFork := Backup{Timeline: 1, Start: 6 * segment, End: 6*segment + 500}
	if windows := head.Windows([]Backup{pastTheFork}); len(windows) > 0 {
		t.Errorf("a deposed primary's backup is in %v", windows)
	}
}

func TestRetentionKeepsWhatARestoreNeeds(t *testing.T) {
	epoch, removed := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		head, backups, now, end := Head{Lineage: lineage(1)}, []Backup(nil), epoch, protocol.LSN(segment)
		period := func() time.Duration { return time.Duration(random.IntN(12)) * time.Hour }
		retention := contract.Retention{Backups: map[string]time.Duration{"a": period(), "b": period()}}
		retention.WAL = max(retention.Backups["a"], retention.Backups["b"])
		for step := range 25 {
			broken := random.IntN(10) == 0
			if now = now.Add(time.Hour); broken {
				end += 2 * segment
			}
			start := end
			end += protocol.LSN(1+random.IntN(3)) * segment
			head = head.Extend(start, end, now)
			backup := Backup{ID: strconv.Itoa(step), Name: string("abc"[random.IntN(3)]), Timeline: 1, Start: end - segment + 40, End: end - 100, EndedAt: now}
			if len(backups) > 0 && !broken && random.IntN(2) == 0 {
				backup.Parent = backups[len(backups)-1].ID
			}
			backups = append(backups, backup)

			pruned := head
			var expired []Backup
			pruned.Spans, expired = head.Expire(backups, retention, now)
			kept := slices.DeleteFunc(slices.Clone(backups), func(b Backup) bool { return slices.ContainsFunc(expired, func(e Backup) bool { return e.ID == b.ID }) })
			for _, gone := range expired {
				if period := retention.Backups[gone.Name]; period == 0 || now.Sub(gone.EndedAt) < period {
					t.Fatalf("seed %d: %+v expired early", seed, gone)
				}
			}
			for _, b := range kept {
				if _, err := (History{}).Chain(Catalog{Backups: kept}, b); err != nil || len(pruned.Windows([]Backup{b})) == 0 {
					t.Fatalf("seed %d: %+v is kept without its base or its WAL: %v", seed, b, err)
				}
			}
			for moment := now.Add(-retention.WAL); !moment.After(now); moment = moment.Add(30 * time.Minute) {
				if reaches(head, backups, moment) && !reaches(pruned, kept, moment) {
					t.Fatalf("seed %d: %v can no longer be restored", seed, moment)
				}
			}
			head, backups, removed = pruned, kept, removed+len(expired)
		}
	}
	if removed == 0 {
		t.Error("nothing ever expired")
	}
}

func reaches(head Head, backups []Backup, moment time.Time) bool {
	return slices.ContainsFunc(head.Windows(backups), func(w Window) bool { return !moment.Before(w.From()) && !moment.After(w.Until) })
}
