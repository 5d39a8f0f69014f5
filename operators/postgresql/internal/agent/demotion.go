package agent

import (
	"context"
	"log/slog"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// serviceLag is how long after a successor has published itself the read-write Service may still lead here.
const serviceLag = 2 * time.Second

// demotion keeps a former primary closed to clients for a moment. A pool that reached it through the read-write
// Service would keep the session, and fail every write on it.
type demotion struct {
	recent bool
	// succeededAt is when a successor was first seen to serve.
	succeededAt time.Duration
}

func (a *agent) admitReaders(ctx context.Context, w protocol.World) {
	d := &a.demotion
	if !d.recent || !a.successorServes(w) {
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

func (a *agent) successorServes(w protocol.World) bool {
	leader, ok := w.Leader()
	return ok && a.inbox.peer(leader.Member.Instance).said.Serving
}

// linger keeps the pod of a primary that has handed over until the Service has moved on. Its address refuses a
// connection at once, whereas that of a deleted pod would leave a client waiting for its whole timeout.
func (a *agent) linger(ctx context.Context, w protocol.World) {
	if !a.demotion.recent || !w.Stored.Founded() || w.Stored.Primary == w.Self {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*serviceLag)
	defer cancel()
	for stored := w.Stored; !a.successorServes(w) && await.Pause(ctx, tick); w.Stored = stored {
		w = a.inbox.world()
	}
	await.Pause(ctx, serviceLag*3/4)
}
