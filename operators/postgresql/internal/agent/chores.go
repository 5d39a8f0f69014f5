package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	choreInterval = 2 * time.Second
	choreLimit    = 3 * time.Second
	// lastingFailures is how many rounds in a row must fail before status says so. A change of primary can cost a few.
	lastingFailures = 5
)

// chores is the state of the upkeep that the protocol has no say in.
type chores struct {
	// secret is the last one taken up, and reloaded whether the running server has it.
	secret   *secret
	settings contract.Settings
	reloaded bool
	// hadData says that the parameters were checked against data.
	hadData bool
	dueAt   time.Duration
	// involved are the instances that have a slot here, the archive included.
	involved []int
	// holdsForArchive says that a primary has the archive's slot.
	holdsForArchive bool
	failures        int

	failure                string
	applied, refusal       string
	accepted               map[string]string
	pendingRestart, raised bool
	slots                  map[int]protocol.LSN
	oldestLSN              protocol.LSN
}

// takeUpSettings hands new certificates and parameters to the server, and reports whether there are any yet.
func (a *agent) takeUpSettings(ctx context.Context) bool {
	c, latest := &a.chores, a.inbox.secret.Load()
	hasData := a.server.HasData()
	if latest == nil || latest == c.secret && hasData == c.hadData {
		return c.secret != nil
	}
	var settings contract.Settings
	if err := json.Unmarshal(latest.settings, &settings); err != nil {
		slog.Warn("Ignoring unreadable settings", "error", err)
		a.inbox.secret.CompareAndSwap(latest, c.secret)
		return c.secret != nil
	}
	a.restoring.takeUp(latest.restore)
	if a.takeUpArchiving(latest.archiving) {
		c.reloaded, c.dueAt = false, 0
	}
	if previous := c.secret; previous != nil && hasData == c.hadData && bytes.Equal(previous.settings, latest.settings) && bytes.Equal(previous.identity.Cert, latest.identity.Cert) {
		c.secret = latest
		return true
	}
	c.secret, c.settings, c.hadData, c.reloaded, c.dueAt, c.refusal = latest, settings, hasData, false, 0, ""
	a.restoring.retryAt = time.Time{}
	a.server.SetCredentials(latest.authority, latest.identity)
	a.server.SetAccessRules(settings.AccessRules)
	c.accepted = nil
	if err := a.server.SetParameters(ctx, settings.Parameters, a.lastGoodParameters(), settings.VolumeBytes); err != nil {
		a.refuseParameters(err)
	}
	return true
}

func (a *agent) doChores(ctx context.Context, w protocol.World) {
	c := &a.chores
	answers := w.Server.Mode == protocol.Primary || w.Server.Mode == protocol.Standby
	due := w.Now >= c.dueAt || !slices.Equal(c.involved, a.otherInstances(w.Stored))
	if !answers || !due || w.Server.Hung > 0 || w.Stored.Electing {
		return
	}
	c.dueAt, c.involved = w.Now+choreInterval, a.otherInstances(w.Stored)
	ctx, interrupt := a.interruptible(ctx, w)
	defer interrupt()
	ctx, cancel := context.WithTimeout(ctx, choreLimit)
	defer cancel()

	var err error
	if !c.reloaded {
		err = a.server.Reload(ctx)
		c.reloaded = err == nil
	}
	if a.promoted {
		err = errors.Join(err, a.tendPrimary(ctx, w))
	} else {
		err = errors.Join(err, a.tendStandby(ctx, w))
	}
	pending, pendingErr := a.server.PendingRestart(ctx)
	if err = errors.Join(err, pendingErr); err != nil {
		slog.Warn("Upkeep failed", "error", err)
		// A server that is merely slow is the monitor's to report.
		if c.failures++; c.failures >= lastingFailures && ctx.Err() == nil {
			c.failure = err.Error()
		}
		return
	}
	c.failures, c.failure = 0, ""
	c.applied, c.pendingRestart = contract.Digest(c.secret.settings), pending
	if c.raised = a.server.Raised(); c.raised {
		c.dueAt = w.Now + choreInterval/8
	}
	if !pending && c.refusal == "" {
		a.keepParameters(c.settings.Parameters)
	}
	a.inbox.wake()
}

// tendPrimary keeps what standbys and applications need in order to connect.
func (a *agent) tendPrimary(ctx context.Context, w protocol.World) error {
	c := &a.chores
	slots, slotsErr := a.keepSlots(ctx, w, map[int]protocol.LSN{postgres.ArchiveSlot: a.archiving.latest().End})
	oldest, walErr := a.server.WAL().Oldest()
	c.slots, c.oldestLSN, c.holdsForArchive = slots, oldest, slotsErr == nil && a.archiving.order != nil
	return errors.Join(slotsErr, walErr, a.server.EnsureRoles(ctx, c.settings.User, c.settings.Verifier))
}

// tendStandby keeps as much WAL for the others as the primary does, in case it is promoted.
func (a *agent) tendStandby(ctx context.Context, w protocol.World) error {
	a.chores.slots = nil
	advanceTo := map[int]protocol.LSN{}
	if leader, ok := w.Leader(); ok {
		said := a.inbox.peer(leader.Member.Instance).said
		maps.Copy(advanceTo, said.Slots)
		advanceTo[leader.Member.Instance], advanceTo[postgres.ArchiveSlot] = w.Server.LSN, said.Archive.End
	}
	_, err := a.keepSlots(ctx, w, advanceTo)
	return err
}

func (a *agent) keepSlots(ctx context.Context, w protocol.World, advanceTo map[int]protocol.LSN) (map[int]protocol.LSN, error) {
	slots, err := a.server.KeepSlots(ctx, a.otherInstances(w.Stored), advanceTo)
	return slots, errors.Join(err, a.server.HoldForArchive(ctx, advanceTo[postgres.ArchiveSlot]))
}

func (a *agent) otherInstances(record protocol.Record) (instances []int) {
	if a.archiving.order != nil {
		instances = append(instances, postgres.ArchiveSlot)
	}
	for instance := 1; instance <= databasev1.MaxInstances; instance++ {
		if instance != a.Instance && record.Involves(instance) {
			instances = append(instances, instance)
		}
	}
	return instances
}
