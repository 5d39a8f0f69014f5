package restore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"path/filepath"
	"sync"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
	"windlass.dev/operators/postgresql/internal/walcall"
)

// replay rolls the data forward. PostgreSQL takes a segment that it cannot get or read for the end of the WAL,
// so this stops it at the first fault, and checks afterwards that it ran off the archive's end and no other.
func (r *restore) replay(ctx context.Context, source source, plan plan) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	socket := filepath.Join(r.layout.RunDir, "wal.socket")
	command, err := walcall.Command(socket)
	err = errors.Join(err, os.RemoveAll(socket))
	if source.head.Timeline > 1 {
		err = errors.Join(err, os.WriteFile(filepath.Join(string(r.layout.WAL()), wal.HistoryName(source.head.Timeline)), source.head.File(), 0o600))
	}
	listener, listenErr := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err := errors.Join(err, listenErr); err != nil {
		return err
	}
	feed := &walFeed{restore: r, source: source, first: wal.SegmentStart(plan.base().Start), end: plan.end, stop: func() {}}
	var serving sync.WaitGroup
	serving.Go(func() {
		fail(walcall.Serve(listener, func(name, path string) (bool, error) { return feed.place(ctx, name, path) }))
	})
	defer func() { fail(nil); _ = listener.Close(); serving.Wait() }()

	recovery := postgres.Recovery{Command: command, Timeline: source.head.Timeline, Target: plan.target}
	err = r.server.Recover(ctx, recovery)
	if errors.Is(err, postgres.ErrTargetNotReached) && feed.checkEnd() == nil {
		// The target is within the window, so nothing was committed between the last WAL and it.
		recovery.Target = nil
		err = r.server.Recover(ctx, recovery)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, postgres.ErrTargetNotReached), err == nil && recovery.Target == nil:
		return feed.checkEnd()
	}
	return err
}

// walFeed serves the segments of one lineage, and none of a timeline past where it was left.
type walFeed struct {
	*restore
	source     source
	first, end protocol.LSN

	// next yields the paths of fetched segments, from the one at on.
	next func() (string, error, bool)
	stop func()
	at   protocol.LSN

	mu       sync.Mutex
	furthest protocol.LSN
}

func (f *walFeed) place(ctx context.Context, name, path string) (found bool, err error) {
	segment, ok := wal.ParseSegmentName(name)
	if !ok {
		return false, nil
	}
	f.mu.Lock()
	f.furthest = max(f.furthest, segment.LSN)
	f.mu.Unlock()
	if segment.LSN < f.first || segment.LSN >= f.end || segment.Timeline != f.source.head.OfSegment(segment.LSN) {
		return false, nil
	}
	if segment.LSN != f.at {
		f.seek(ctx, segment.LSN)
	}
	f.say("replaying WAL: %d%%", (f.furthest-f.first)*20/(f.end-f.first)*5)
	fetched, err, _ := f.next()
	if f.at += wal.SegmentSize; err != nil {
		return false, err
	}
	return true, os.Rename(fetched, filepath.Join(f.layout.DataDir, path))
}

// seek starts fetching from a segment. The fault of one that replay never gets to is no fault of the restore.
func (f *walFeed) seek(ctx context.Context, from protocol.LSN) {
	f.stop()
	ctx, cancel := context.WithCancel(ctx)
	next, stop := iter.Pull2(archive.Ahead(ctx, int((f.end-from)/wal.SegmentSize), archive.Workers()+1, func(index int) (string, error) {
		start := from + protocol.LSN(index)*wal.SegmentSize
		buffer, giveBack := wal.BorrowBuffer()
		defer giveBack()
		content, err := f.source.ReadSegment(ctx, f.source.head.OfSegment(start), start, buffer)
		if err != nil {
			return "", err
		}
		file, err := os.CreateTemp(f.workDir, "segment")
		if err != nil {
			return "", err
		}
		_, err = file.Write(content)
		return file.Name(), errors.Join(err, file.Close())
	}))
	f.next, f.at, f.stop = next, from, func() { cancel(); stop() }
}

// checkEnd names the segment in which replay stopped, unless PostgreSQL asked for the one after the last.
func (f *walFeed) checkEnd() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.furthest >= f.end {
		return nil
	}
	return fmt.Errorf("%w (PostgreSQL could not replay all of it)", f.source.SegmentFault(f.source.head.OfSegment(f.furthest), f.furthest, archive.ErrDamaged))
}
