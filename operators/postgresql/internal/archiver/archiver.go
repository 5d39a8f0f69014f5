// Package archiver runs beside a primary: it ships the WAL, and takes the backups.
package archiver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"sync"
	"time"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

// Run carries out the orders that come from the agent, and answers with reports. Only the credentials of the
// repository can change. When the orders end, it archives the last commits and returns.
func Run(ctx context.Context, layout postgres.Layout, orders io.Reader, reports io.Writer) error {
	var order contract.Archiving
	decoder := json.NewDecoder(orders)
	if err := decoder.Decode(&order); err != nil {
		return err
	}
	board := &board{encoder: json.NewEncoder(reports), report: contract.ArchiveReport{URL: order.Repository.URL}}
	control, controlErr := layout.Control(ctx)
	folder, openErr := archive.Open(ctx, order.Repository)
	ship := newShipper(layout, folder.History(control.SystemID), order, board, errors.Join(controlErr, openErr))
	shipped := make(chan struct{})
	go func() {
		defer close(shipped)
		ship.run(ctx)
	}()

	var job contract.Job
	stopJob, credentials := func() {}, order.Repository.Credentials
	for more := true; more; more = decoder.Decode(&order) == nil {
		if !maps.Equal(order.Repository.Credentials, credentials) {
			if ship.broken != nil {
				return ship.broken // The agent starts another, with the new ones.
			}
			if credentials = order.Repository.Credentials; folder.Reopen(ctx, order.Repository) != nil {
				slog.Warn("Keeping the old credentials, since the new ones are incomplete")
			}
		}
		if order.Job != nil {
			ship.update(func(now *state) { now.retention = order.Job.Retention })
		}
		if order.Job == nil || order.Job.Token != job.Token {
			stopJob()
			job = contract.Job{}
			if order.Job != nil {
				job, stopJob = *order.Job, startJob(ctx, ship, *order.Job)
			}
		}
		order = contract.Archiving{}
	}
	ship.finish <- time.Now()
	stopJob()
	<-shipped
	return nil
}

func startJob(ctx context.Context, ship *shipper, order contract.Job) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		j := &job{Job: order, shipper: ship, history: ship.history.Patient()}
		result, err := j.run(ctx)
		switch {
		case ctx.Err() != nil:
			return // The next primary takes it again, or nobody wants it.
		case err != nil:
			slog.Warn("Backup failed", "backup", order.Name, "error", err)
			result.Failure = err.Error()
		default:
			slog.Info("Backup complete", "backup", order.Name, "id", result.ID, "ms", result.Duration.Milliseconds())
		}
		j.report(result)
	})
	return func() { cancel(); running.Wait() }
}

// board holds the report, and sends it whenever it changes.
type board struct {
	mu      sync.Mutex
	report  contract.ArchiveReport
	encoder *json.Encoder
}

func (b *board) update(change func(*contract.ArchiveReport)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.report
	if change(&b.report); b.report != before {
		_ = b.encoder.Encode(b.report) // If the agent is gone, the orders end too.
	}
}
