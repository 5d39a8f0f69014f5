package agent

import (
	"context"
	"log/slog"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// serviceLag is how long after a successor takes clients the read-write Service may still lead here.
const serviceLag = 2 * time.Second

// demotion keeps a former primary closed to clients for a moment. A pool that reached it through the read-write
// Service would keep the session, and fail every write on it.
type demotion struct {
	recent bool
	// succeededAt is when a successor was first seen to take clients.
	succeededAt time.Duration
}

func (a *agent) admitReaders(ctx context.Context, w protocol.World) {
	d := &a.demotion
	if leader, ok := w.Leader(); !d.recent || !ok || !leader.Admitting {
		d.succeededAt = 0
		return
	}
	if d.succeededAt == 0 {
		d.succeededAt = w.Now
	}
	if w.Now-d.succeededAt < serviceLag || w.Server.Mode != protocol.Standby || w.Server.Hung > 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, choreLimit)
	defer cancel()
	if err := a.server.Admit(ctx); err != nil {
		slog.Warn("Could not let readers in", "error", err)
		return
	}
	d.recent = false
}
