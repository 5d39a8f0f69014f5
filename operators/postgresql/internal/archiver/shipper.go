package archiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

const (
	// switchAfter is how long a commit waits for its segment to fill. Each switch costs the rest of 16 MiB.
	switchAfter  = 30 * time.Second
	pollInterval = 250 * time.Millisecond
	retryPause   = time.Second
	// batch is how many segments go up between two heads.
	batch = 32
)

// shipper uploads the segments that the archive's replication slot holds.
type shipper struct {
	layout  postgres.Layout
	history archive.History
	board   *board
	// broken is why it can never work.
	broken error
	poke   chan struct{}
	finish chan time.Time

	// These belong to run.
	session postgres.Session
	// covered is the latest sample whose commits are all archived, and pending the oldest that has others.
	covered, pending postgres.Sample
	witnessed        bool

	// writing is held from reading head until its successor is stored.
	writing sync.Mutex
	mu      sync.Mutex
	state
}

// state is what a shipper shares with the backups and the watchdog.
type state struct {
	head    archive.Head
	catalog archive.Catalog
	// stored says that the bucket has this timeline's head.
	stored bool
	// failure is that of the last round, and silence that of the last check.
	failure, silence error
	flushed          protocol.LSN
	// wanted is a moment that a backup waits for the archive to reach.
	wanted time.Time
	// caughtUp is the last moment whose commits were all archived, or else the start.
	caughtUp time.Time
	// retention is that of the newest order.
	retention contract.Retention
}

func newShipper(layout postgres.Layout, history archive.History, order contract.Archiving, board *board, broken error) *shipper {
	return &shipper{
		layout: layout, history: history, board: board, broken: broken, session: layout.NewSession(),
		poke: make(chan struct{}, 1), finish: make(chan time.Time, 1),
		state: state{head: archive.Head{Server: order.Server, User: order.User}, caughtUp: time.Now()},
	}
}

func (s *shipper) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.session.Close()
	go s.watch(ctx)
	var finishAt time.Time
	for busy := false; ; {
		select {
		case finishAt = <-s.finish:
		default:
		}
		finishing := !finishAt.IsZero()
		more, err := s.round(ctx, finishing)
		if err != nil && fmt.Sprint(err) != fmt.Sprint(s.snapshot().failure) {
			slog.Warn("Archiving failed", "error", err)
		}
		s.update(func(now *state) { now.failure = err })
		wait := pollInterval
		switch {
		case finishing && (!more || s.covered.At.After(finishAt)):
			return
		case more:
			busy = true
			continue
		case err != nil:
			wait = retryPause
		case time.Now().Before(s.snapshot().wanted.Add(time.Second)):
			wait = 5 * time.Millisecond
		case busy:
			busy = false
			debug.FreeOSMemory()
		}
		select {
		case finishAt = <-s.finish:
		case <-s.poke:
		case <-time.After(wait):
		}
	}
}

// round archives one batch, and reports whether it got anywhere.
func (s *shipper) round(ctx context.Context, finishing bool) (more bool, err error) {
	if s.broken != nil {
		return false, s.broken
	}
	sample, err := s.session.SampleWAL(ctx, false)
	if err != nil {
		return false, err
	}
	s.update(func(now *state) { now.flushed = sample.Flushed })
	if s.snapshot().head.Timeline == 0 {
		if err := s.resume(ctx, sample); err != nil {
			return false, err
		}
	}
	now := s.snapshot()
	if s.pending.At.IsZero() && sample.Commits != s.covered.Commits {
		s.pending = sample
	}
	start := s.nextSegment(now.head, sample)
	// While the store fails or lags, a switch would only fill the volume.
	overdue := sample.At.Sub(s.pending.At) >= switchAfter || finishing || !now.stored || now.wanted.After(s.covered.At)
	if overdue && !s.pending.At.IsZero() && start >= wal.SegmentStart(sample.Flushed) {
		if sample, err = s.session.SampleWAL(ctx, true); err != nil {
			return false, err
		}
		s.pending = sample
	}
	// WAL that no quorum has may yet be given up. A primary that is stopping may have lost its standbys already.
	end := wal.SegmentStart(sample.Safe)
	if finishing {
		end = wal.SegmentStart(sample.Flushed)
	}
	end = max(start, min(end, start+batch*wal.SegmentSize))
	if err := s.upload(ctx, now.head.Lineage, start, end); err != nil {
		return false, err
	}
	covered, pending := s.covered, s.pending
	switch {
	case sample.Inserted <= end || sample.Commits == s.covered.Commits:
		covered, pending = sample, postgres.Sample{}
	case !s.pending.At.IsZero() && s.pending.Inserted <= end:
		covered, pending = pending, postgres.Sample{}
	}
	if err := s.record(ctx, start, end, covered.At, finishing); err != nil {
		return false, err
	}
	s.covered, s.pending = covered, pending
	s.update(func(now *state) {
		if covered.At.After(now.caughtUp) {
			now.caughtUp = covered.At
		}
	})
	return end > start, nil
}

// resume takes over the archive from the newest head, whichever primary wrote it.
func (s *shipper) resume(ctx context.Context, sample postgres.Sample) error {
	lineage, err := s.layout.WAL().Lineage(sample.Timeline)
	if err != nil {
		return err
	}
	catalog, _ := s.history.Catalog(ctx, archive.Catalog{}) // The next backup reports what is wrong with it.
	newest, err := s.history.Head(ctx)
	spans := newest.Inherit(lineage)
	if errors.Is(err, archive.ErrMissing) || errors.Is(err, archive.ErrDamaged) {
		newest = archive.Head{}
		spans, err = s.history.Survey(ctx, lineage, catalog.Backups)
	}
	if err != nil {
		return err
	}
	if newest.Timeline > sample.Timeline || len(spans) > 0 && spans[len(spans)-1].End > sample.Flushed {
		return errors.New("the archive goes further than this server, which must be a copy of an older volume; use another destination")
	}
	s.update(func(now *state) {
		now.head.Lineage, now.head.Spans, now.head.Major = lineage, spans, sample.Major
		now.catalog, now.stored = catalog, newest.Timeline == sample.Timeline
	})
	return nil
}

// nextSegment is where the archive ends, unless that WAL is gone, as after a break in archiving.
func (s *shipper) nextSegment(head archive.Head, sample postgres.Sample) protocol.LSN {
	end, held := head.Last().End, wal.SegmentStart(cmp.Or(sample.Held, sample.Flushed))
	if end >= held {
		return end
	}
	if _, err := os.Stat(s.layout.WAL().SegmentPath(head.OfSegment(end), end)); end == 0 || errors.Is(err, fs.ErrNotExist) {
		return held
	}
	return end
}

func (s *shipper) upload(ctx context.Context, lineage wal.Lineage, start, end protocol.LSN) error {
	began := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	for _, err = range archive.Ahead(ctx, int((end-start)/wal.SegmentSize), archive.Workers()+1, func(index int) (protocol.LSN, error) {
		content, giveBack := wal.BorrowBuffer()
		defer giveBack()
		segment := start + protocol.LSN(index)*wal.SegmentSize
		timeline := lineage.OfSegment(segment)
		if err := readSegment(s.layout.WAL().SegmentPath(timeline, segment), content); err != nil {
			return segment, err
		}
		return segment, s.history.WriteSegment(ctx, timeline, segment, content)
	}) {
		if err != nil {
			break
		}
	}
	if err == nil && end > start {
		slog.Info("Archived WAL", "segments", uint64(end-start)/wal.SegmentSize, "end", end.String(), "ms", time.Since(began).Milliseconds())
	}
	return err
}

func readSegment(path string, into []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.ReadFull(file, into); err != nil {
		return err
	}
	// PostgreSQL renames a segment before it writes over it.
	_, err = os.Stat(path)
	return err
}

// record stores the head after new segments, and now and then to say that an idle server has had no commit.
func (s *shipper) record(ctx context.Context, start, end protocol.LSN, covered time.Time, finishing bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	now := s.snapshot()
	until := now.head.Last().Until
	fresher := covered.Sub(until) >= switchAfter || (finishing || now.wanted.After(until)) && covered.After(until)
	if end > start || now.stored && fresher && start == now.head.Last().End {
		if len(now.head.Spans) > 0 && start != now.head.Last().End {
			slog.Warn("The archive has a gap, and needs a new backup", "from", now.head.Last().End.String(), "to", start.String())
		}
		if err := s.store(ctx, now.head.Extend(start, end, covered)); err != nil {
			return err
		}
	}
	if now = s.snapshot(); now.stored && !s.witnessed {
		if err := s.history.WriteTimeline(ctx, now.head); err != nil {
			return err
		}
		s.witnessed = true
	}
	return nil
}

func (s *shipper) store(ctx context.Context, head archive.Head) error {
	err := s.history.WriteHead(ctx, head)
	if err == nil {
		s.update(func(now *state) { now.head, now.stored, now.silence = head, true, nil })
	}
	return err
}
