package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// With drainLimit and lastArchiveLimit, these add up to less than a pod's grace period.
const (
	checkpointLimit = 8 * time.Second
	stopLimit       = 15 * time.Second
	// hurriedStopLimit applies to a primary with standbys, where an unclean stop costs only a rewind.
	hurriedStopLimit = 2 * time.Second
)

// sourceLimit is how long a copy that would be costly to start over waits for a silent primary.
const sourceLimit = 10 * time.Second

func (a *agent) perform(lifetime context.Context, w protocol.World, action protocol.Action) (result protocol.Result, err error) {
	ctx, cancel := a.interruptible(lifetime, w)
	defer cancel()
	source := postgres.Source{Address: a.inbox.address(action.Primary.Instance), Host: a.Server.ReadWrite(), Self: w.Self}
	switch action.Kind {
	case protocol.Store:
		err = a.volume.store(action.Record)
	case protocol.Swap:
		err = a.api.swap(lifetime, action.Base, action.Record, a.inbox)
	case protocol.Initialize:
		err = a.initialize(ctx)
	case protocol.Discard:
		err = a.volume.discard()
	case protocol.Clone:
		ctx, cancel := a.whilePrimaryLeads(ctx, w, sourceLimit)
		defer cancel()
		err = a.server.Clone(ctx, source)
	case protocol.Rewind:
		err = a.rewind(ctx, lifetime, w, source)
	case protocol.Fence:
		if a.volume.Damaged {
			return result, fmt.Errorf("%w; delete this instance's volume claim and pod to clone it afresh", postgres.ErrShortWAL)
		}
		result.Position, result.Incomplete, err = a.server.Fence(ctx, w.Server.Mode == protocol.Standby)
	case protocol.Follow:
		if !a.server.Alive() {
			a.monitor.forget()
		}
		err = a.server.Follow(ctx, source, !a.demotion.recent)
	case protocol.Resume, protocol.Promote:
		err = a.becomePrimary(ctx, w, action)
	case protocol.Enforce:
		result.Barrier, err = a.server.Enforce(ctx, action.Commit)
	case protocol.Admit:
		err = a.server.Admit(ctx)
	case protocol.Dismiss:
		err = a.server.Dismiss(ctx)
	case protocol.Publish:
		err = a.api.publish(lifetime, w.Stored)
	case protocol.Stop:
		a.stop(ctx, w.Server)
	case protocol.Kill:
		a.server.Kill()
	case protocol.Wait, protocol.Exit:
	}
	return result, err
}

// becomePrimary leaves a primary that standbys can follow, or no server at all: a promotion cannot be called off.
func (a *agent) becomePrimary(ctx context.Context, w protocol.World, action protocol.Action) (err error) {
	if action.Kind == protocol.Resume {
		err = a.server.Resume(ctx, action.Commit)
	} else {
		err = a.server.Promote(ctx, action.Fork, action.Commit)
	}
	if err == nil {
		err = a.tendPrimary(ctx, w)
	}
	if errors.Is(err, postgres.ErrShortWAL) {
		err = errors.Join(err, a.volume.update(func(s *volumeState) { s.Damaged = true }))
	}
	if err != nil {
		a.server.Kill()
	}
	a.monitor.forget()
	a.promoted = err == nil
	return err
}

func (a *agent) rewind(ctx, lifetime context.Context, w protocol.World, source postgres.Source) error {
	ctx, cancel := a.whilePrimaryLeads(ctx, w, 0)
	defer cancel()
	if err := a.server.PrepareRewind(ctx, source); err != nil {
		return err
	}
	if err := a.volume.update(func(s *volumeState) { s.Rewinding = true }); err != nil {
		return err
	}
	// From here an interruption costs the data, so only a source that stays away interrupts.
	ctx, cancel = a.whilePrimaryLeads(lifetime, w, sourceLimit)
	defer cancel()
	if err := a.server.Rewind(ctx, source); err != nil {
		return err
	}
	return a.volume.update(func(s *volumeState) { s.Rewinding = false })
}

func (a *agent) stop(ctx context.Context, server protocol.Server) {
	if server.Hung >= protocol.HangLimit {
		a.server.Kill()
		return
	}
	if server.Mode == protocol.Primary {
		// Clients are served meanwhile, and the shutdown's own checkpoint then has little left to write.
		ctx, cancel := context.WithTimeout(ctx, checkpointLimit)
		defer cancel()
		if err := a.server.Checkpoint(ctx); err != nil {
			slog.Warn("Stopping without a checkpoint", "error", err)
		}
	}
	a.drain(ctx)
	if a.leaving() {
		a.archiveLastCommits(ctx, server)
	}
	if len(server.Replicas) > 0 {
		a.server.Stop(hurriedStopLimit)
	} else {
		a.server.Stop(stopLimit)
	}
}
