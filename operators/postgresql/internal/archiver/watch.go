package archiver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

const (
	checkInterval = 5 * time.Second
	lagLimit      = time.Minute
)

var errLagging = errors.New("the archive is over a minute behind: WAL is written faster than the store takes it")

// watch notices a store that has failed while the server is idle, or that hangs amid an upload.
func (s *shipper) watch(ctx context.Context) {
	session := s.layout.NewSession()
	defer session.Close()
	for s.broken == nil && await.Pause(ctx, checkInterval) {
		check, cancel := context.WithTimeout(ctx, checkInterval)
		var err error
		if now := s.snapshot(); now.stored {
			err = s.history.CheckHead(check, now.head.Timeline)
		} else {
			_, err = s.history.Histories(check)
		}
		cancel()
		var sample postgres.Sample
		if err != nil {
			sample, _ = session.SampleWAL(ctx, false) // Without it, the figure stays.
		}
		s.update(func(now *state) { now.silence, now.flushed = err, max(now.flushed, sample.Flushed) })
	}
}

func (s *shipper) snapshot() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// update changes the state, and reports it.
func (s *shipper) update(change func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
	s.board.update(func(report *contract.ArchiveReport) {
		*report = contract.ArchiveReport{URL: report.URL, Job: report.Job}
		last := s.head.Last()
		if s.stored {
			report.History, report.End, report.To = s.history.ID, last.End, last.Until.UnixMicro()
			if windows := s.head.Windows(s.catalog.Backups); len(windows) > 0 && windows[len(windows)-1].End == last.End {
				report.From = windows[len(windows)-1].From().UnixMicro()
			}
		}
		failure := cmp.Or(s.silence, s.failure)
		if failure == nil && time.Since(s.caughtUp) > lagLimit {
			failure = errLagging
		}
		if failure != nil {
			room, _ := s.layout.Room()
			report.Failure, report.Room = failure.Error(), contract.Rounded(room.Free)
			if last.End > 0 {
				report.Unarchived = contract.Rounded(int64(max(s.flushed, last.End) - last.End))
			}
		}
	})
}

// await waits until the state passes a test. It gives up once archiving has failed for as long as the patience.
func (s *shipper) await(ctx context.Context, patience time.Duration, reached func(state) bool) error {
	for worked := time.Now(); ; {
		now := s.snapshot()
		failure := cmp.Or(now.silence, now.failure)
		switch {
		case reached(now):
			return nil
		case failure == nil:
			worked = time.Now()
		case s.broken != nil || time.Since(worked) > patience:
			return failure
		}
		if !await.Pause(ctx, 5*time.Millisecond) {
			return errors.Join(ctx.Err(), failure)
		}
	}
}

// hurry asks for every commit up to a moment to be archived now.
func (s *shipper) hurry(until time.Time) {
	s.update(func(now *state) { now.wanted = until })
	select {
	case s.poke <- struct{}{}:
	default:
	}
}
