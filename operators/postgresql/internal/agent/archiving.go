package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	archiverRestartPause = time.Second
	// lastArchiveLimit is how long a primary whose pod is stopping waits for its last commits to be archived.
	lastArchiveLimit = 3 * time.Second
)

// archiving runs the archiver while this instance is a primary that takes clients.
type archiving struct {
	// order is nil unless the server archives.
	order   *contract.Archiving
	encoded []byte
	process *archiverProcess
	// report outlives a process that dies, so that status says why.
	report    atomic.Pointer[contract.ArchiveReport]
	notBefore time.Duration
}

type archiverProcess struct {
	orders *os.File
	kill   context.CancelFunc
	ended  chan struct{}
}

// send ends a process that takes no orders. Its successor starts with the newest.
func (p *archiverProcess) send(order []byte) {
	_ = p.orders.SetWriteDeadline(time.Now().Add(tick)) // A pipe takes one.
	if _, err := p.orders.Write(order); err != nil {
		p.kill()
	}
}

// takeUpArchiving takes a new order, and reports whether the server's settings change with it.
func (a *agent) takeUpArchiving(encoded []byte) (changed bool) {
	r := &a.archiving
	var order *contract.Archiving
	if bytes.Equal(encoded, r.encoded) || len(encoded) > 0 && json.Unmarshal(encoded, &order) != nil {
		return false
	}
	previous := r.order
	r.order, r.encoded = order, encoded
	if order == nil || previous == nil || !order.Repository.SameButForCredentials(previous.Repository) {
		r.stop()
	} else if r.process != nil {
		r.process.send(encoded)
	}
	a.chores.holdsForArchive = a.chores.holdsForArchive && order != nil
	established := order != nil && order.Established
	a.server.SetArchiving(order != nil, established)
	return order == nil || previous == nil || established != previous.Established
}

func (a *agent) tendArchiver(ctx context.Context, w protocol.World) {
	r := &a.archiving
	switch {
	case r.order == nil || !a.promoted:
		r.stop()
	case r.process != nil && await.Closed(r.process.ended):
		_ = r.process.orders.Close()
		r.process, r.notBefore = nil, w.Now+archiverRestartPause
	case r.process == nil && a.machine.Published() && !w.Leaving && w.Now >= r.notBefore && a.chores.holdsForArchive:
		a.startArchiver(ctx)
	}
}

func (a *agent) startArchiver(ctx context.Context) {
	r := &a.archiving
	input, orders, err := os.Pipe()
	if err != nil {
		slog.Warn("Could not start the archiver", "error", err)
		return
	}
	ctx, kill := context.WithCancel(ctx)
	process, url := &archiverProcess{orders: orders, kill: kill, ended: make(chan struct{})}, r.order.Repository.URL
	go func() {
		defer close(process.ended)
		defer kill()
		defer input.Close()
		err := runArchiver(ctx, "archive", a.server.Layout, input, func(report contract.ArchiveReport) {
			r.report.Store(&report)
			a.inbox.wake()
		})
		if err != nil && ctx.Err() == nil {
			room, _ := a.server.Room()
			r.report.Store(&contract.ArchiveReport{URL: url, Failure: fmt.Sprint(err), Room: contract.Rounded(room.Free)})
		}
	}()
	r.process = process
	process.send(r.encoded)
}

// archiveLastCommits is for a pod that is stopping. If a standby may take over, and archive the rest, clients stay.
func (a *agent) archiveLastCommits(ctx context.Context, server protocol.Server) {
	r := &a.archiving
	if r.process != nil && r.latest().Failure == "" {
		if len(server.Replicas) == 0 {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			_ = a.server.Dismiss(ctx) // The stop ends the sessions anyway.
		}
		_ = r.process.orders.Close()
		select {
		case <-r.process.ended:
		case <-time.After(lastArchiveLimit):
		}
	}
	r.stop()
}

func (r *archiving) stop() {
	if r.process != nil {
		r.process.kill()
		<-r.process.ended
		_ = r.process.orders.Close()
	}
	r.process = nil
	r.report.Store(nil)
}

func (r *archiving) latest() contract.ArchiveReport {
	if report := r.report.Load(); report != nil {
		return *report
	}
	return contract.ArchiveReport{}
}
