// Package ledger is the client of the fault tests and benchmarks. It commits numbered rows, times the gaps between
// acknowledgements, and can tell whether any acknowledged row is missing.
package ledger

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// Port is where cmd/ledger answers.
	Port = 8080
	// Table must exist before a Writer starts.
	Table = "CREATE TABLE IF NOT EXISTS ledger (writer text, id bigint, PRIMARY KEY (writer, id))"

	writeInterval     = 20 * time.Millisecond
	callTimeout       = 500 * time.Millisecond
	reconnectInterval = 50 * time.Millisecond
)

// Report is what a Writer has seen.
type Report struct {
	Acknowledged int
	// LongestGap is the longest time between two acknowledgements since the last Reset.
	LongestGap time.Duration
	// Streak is how long ago the last gap of more than a quarter of a second ended, or 0 during one.
	Streak time.Duration
	// ReadOnly counts the writes that reached a standby.
	ReadOnly int
	// Server is the address and the start time of the PostgreSQL that acknowledged last.
	Server string
}

// Writer writes through one connection at a time.
type Writer struct {
	Name   string
	Config *pgx.ConnConfig

	mu                sync.Mutex
	acknowledged      []int64
	last, streakBegan time.Time
	longestGap        time.Duration
	server            string
	readOnly          int
}

const (
	hiccup              = 250 * time.Millisecond
	readOnlyTransaction = "25006"
)

// Run writes until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	for id := int64(0); ctx.Err() == nil; time.Sleep(reconnectInterval) {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		conn, err := pgx.ConnectConfig(call, w.Config)
		if cancel(); err != nil {
			continue
		}
		for pace := time.Tick(writeInterval); err == nil; <-pace {
			id++
			err = w.write(ctx, conn, id)
		}
		_ = conn.PgConn().Conn().Close()
	}
}

func (w *Writer) write(ctx context.Context, conn *pgx.Conn, id int64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// Scan reads on to the server's ReadyForQuery, which follows the commit.
	var server string
	err := conn.QueryRow(ctx, "INSERT INTO ledger VALUES ($1, $2) RETURNING concat(host(inet_server_addr()), ' since ', pg_postmaster_start_time())",
		w.Name, id).Scan(&server)
	w.mu.Lock()
	defer w.mu.Unlock()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == readOnlyTransaction {
		w.readOnly++
	}
	if err != nil {
		return err
	}
	now := time.Now()
	if !w.last.IsZero() {
		w.longestGap = max(w.longestGap, now.Sub(w.last))
	}
	if now.Sub(w.last) > hiccup {
		w.streakBegan = now
	}
	w.acknowledged, w.last, w.server = append(w.acknowledged, id), now, server
	return nil
}

// Report returns what the writer has seen.
func (w *Writer) Report() Report {
	w.mu.Lock()
	defer w.mu.Unlock()
	report := Report{Acknowledged: len(w.acknowledged), LongestGap: w.longestGap, Server: w.server, ReadOnly: w.readOnly}
	if time.Since(w.last) <= hiccup {
		report.Streak = time.Since(w.streakBegan)
	}
	return report
}

// Reset starts a new measurement of the longest gap.
func (w *Writer) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.longestGap = 0
}

// Lost counts the acknowledged rows that the server lacks.
func (w *Writer) Lost(ctx context.Context) (lost int, err error) {
	w.mu.Lock()
	acknowledged := w.acknowledged
	w.mu.Unlock()
	conn, err := pgx.ConnectConfig(ctx, w.Config)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, "SELECT count(*) FROM (SELECT unnest($1::bigint[]) EXCEPT SELECT id FROM ledger WHERE writer = $2) AS lost",
		acknowledged, w.Name).Scan(&lost)
	return lost, err
}
