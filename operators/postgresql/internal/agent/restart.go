package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// restartInTurn restarts a standby whose parameters need that, in place. Standbys go from the highest number down, each
// once all the others serve with the same settings. The operator then restarts the primary.
func (a *agent) restartInTurn(ctx context.Context, w protocol.World) {
	if !a.chores.pendingRestart || w.Server.Mode != protocol.Standby || w.Leaving || w.Stored.Request != (protocol.Request{}) || !a.hasTurn(w) {
		return
	}
	// A restartpoint first, so that the stop and the start are both short.
	checkpoint, cancel := context.WithTimeout(ctx, checkpointLimit)
	defer cancel()
	checkpoint, interrupt := a.whilePrimaryLeads(checkpoint, w, 0)
	defer interrupt()
	if err := a.server.Checkpoint(checkpoint); err != nil && !errors.Is(checkpoint.Err(), context.DeadlineExceeded) {
		return
	}
	// Two can find that they need a restart at different moments. Each says that it is going, and then looks again.
	a.outbox.edit(func(status *contract.Status) { status.Serving, status.PendingRestart = false, true })
	a.drain(ctx)
	await.Pause(ctx, tick/2)
	now := a.inbox.world()
	if now.Stored = w.Stored; a.hasTurn(now) {
		slog.Info("Restarting for new parameters")
		a.server.Stop(hurriedStopLimit)
	}
}

func (a *agent) hasTurn(w protocol.World) bool {
	leader, led := w.Leader()
	return led && !slices.ContainsFunc(w.Stored.Wanted, func(instance int) bool {
		other := a.inbox.peer(instance)
		ahead := instance > a.Instance && instance != leader.Member.Instance
		return instance != a.Instance && (!other.Alive(w.Now) || !other.said.Serving || other.said.Settings != a.chores.applied || ahead && other.said.PendingRestart)
	})
}
