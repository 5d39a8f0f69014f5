package integration

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// writer commits numbered rows through the read-write Service, and remembers which were acknowledged.
type writer struct {
	f    *fixture
	stop func()

	count        atomic.Int64
	acknowledged []int64
}

func (f *fixture) startWriter() *writer {
	f.sql("CREATE TABLE IF NOT EXISTS ledger (id bigint PRIMARY KEY)")
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	w := &writer{f: f, stop: func() { cancel(); running.Wait() }}
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			w.writeUntilError(ctx)
		}
	})
	f.Cleanup(w.stop)
	w.waitForCommits()
	return w
}

func (w *writer) writeUntilError(ctx context.Context) {
	uri, err := w.f.uri()
	if err != nil {
		return
	}
	conn, err := pgx.Connect(ctx, uri+"&connect_timeout=2")
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	for {
		id := time.Now().UnixNano()
		call, cancel := context.WithTimeout(ctx, 2*time.Second)
		_, err := conn.Exec(call, "INSERT INTO ledger VALUES ($1)", id)
		if cancel(); err != nil {
			return
		}
		w.acknowledged = append(w.acknowledged, id)
		w.count.Add(1)
		time.Sleep(10 * time.Millisecond)
	}
}

func (w *writer) waitForCommits() {
	w.f.Helper()
	goal := w.count.Load() + 5
	w.f.eventually(func() error {
		if count := w.count.Load(); count < goal {
			return fmt.Errorf("writes stand still at %d", count)
		}
		return nil
	})
}

func (w *writer) expectNothingLost() {
	w.f.Helper()
	w.waitForCommits()
	w.stop()
	conn := w.f.connect()
	defer conn.Close(w.f.Context())
	var lost int
	w.f.must(conn.QueryRow(w.f.Context(), "SELECT count(*) FROM (SELECT unnest($1::bigint[]) EXCEPT TABLE ledger)", w.acknowledged).Scan(&lost))
	if lost > 0 {
		w.f.Errorf("%d of %d acknowledged commits are lost", lost, len(w.acknowledged))
	}
}
