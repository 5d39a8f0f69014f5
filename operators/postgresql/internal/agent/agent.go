// Package agent runs one instance: it shows the protocol the world, and carries out what the protocol decides.
// It needs the API server only to change the record, and the operator not at all.
package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// maxLag is how many bytes of WAL a standby may have yet to replay and still serve reads.
const maxLag = 64 << 20

// Options say which instance an agent runs, and where.
type Options struct {
	Server                              databasev1.ServerName
	Instance                            int
	Namespace, PodUID, PodIP, Node      string
	VolumeDir, RunDir                   string
	Kubeconfig, Listen                  string
	PostgresPort, AgentPort, HealthPort int
	Memory                              postgres.Memory
}

func (o Options) address() contract.Address {
	return contract.Address{PodUID: o.PodUID, IP: cmp.Or(o.Listen, o.PodIP), PostgresPort: o.PostgresPort, AgentPort: o.AgentPort}
}

// agent belongs to the goroutine in loop. The others reach it through inbox, monitor and outbox.
type agent struct {
	Options
	leaving func() bool
	machine protocol.Machine
	volume  *volume
	server  *postgres.Server
	api     *api
	inbox   *inbox
	monitor *monitor
	outbox  *outbox

	// promoted is set while the running postmaster is one that this agent made a primary.
	promoted bool
	demotion demotion
	retries  retries
	chores   chores

	archiving archiving
	restoring restoring
	disk      disk
}

// Run runs the instance until leaving is done and the server has stopped.
func Run(leaving context.Context, o Options) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(leaving))
	defer cancel()
	postgres.ReapOrphans()
	a := &agent{Options: o, leaving: func() bool { return leaving.Err() != nil }, inbox: newInbox(ctx)}
	context.AfterFunc(leaving, a.inbox.wake)

	var err error
	layout := postgres.Layout{DataDir: filepath.Join(o.VolumeDir, "data"), RunDir: o.RunDir, Listen: cmp.Or(o.Listen, "*"), Port: o.PostgresPort}
	if a.server, err = postgres.NewServer(ctx, layout); err != nil {
		return err
	}
	a.server.OnExit, a.server.Memory = a.inbox.wake, o.Memory
	defer a.server.Kill()
	defer a.archiving.stop()
	a.monitor = newMonitor(a.server, a.inbox)
	a.outbox = newOutbox(a.monitor)
	if err := serveHealth(ctx, o, a.outbox); err != nil {
		return err
	}
	if a.volume, err = openVolume(leaving, o.VolumeDir, a.server); err != nil {
		return err
	}
	if err := a.server.SettleUpgrade(); err != nil {
		return err
	}
	if a.api, err = newAPI(o); err != nil {
		return err
	}
	if err := servePeers(ctx, o, a.inbox, a.outbox); err != nil {
		return err
	}
	a.api.watch(ctx, a.inbox)
	a.monitor.start(ctx, o.VolumeDir)
	listenToPeers(ctx, o.Instance, a.inbox)
	a.loop(ctx)
	return nil
}

func (a *agent) loop(ctx context.Context) {
	for {
		if !a.takeUpSettings(ctx) {
			if a.leaving() {
				return
			}
			a.inbox.sleep()
			continue
		}
		w := a.world(ctx)
		action := a.machine.Step(w)
		a.tendArchiver(ctx, w)
		a.announce(w, action)
		switch {
		case action.Kind == protocol.Exit:
			a.linger(ctx, w)
			return
		case action.Kind == protocol.Wait || a.retries.tooSoon(action.Kind, w.Now) || action.Kind == protocol.Initialize && a.restoring.holdsBack():
			a.admitReaders(ctx, w)
			a.guardDisk(ctx, w)
			a.doChores(ctx, w)
			a.restartInTurn(ctx, w)
			a.inbox.sleep()
		default:
			a.machine.Done(w, action, a.attempt(ctx, w, action))
		}
	}
}

func (a *agent) world(ctx context.Context) protocol.World {
	if err := a.volume.refresh(ctx); err != nil {
		a.retries.fail(protocol.Discard, err, a.inbox.now())
	}
	w := a.inbox.world()
	w.Self, w.Stored = protocol.Member{Instance: a.Instance, Volume: a.volume.ID}, a.volume.Record
	w.SystemID, w.Data, w.Leaving = a.volume.systemID, a.volume.data(), a.leaving()
	w.Origin, w.Founder = a.volume.Origin, a.restoring.founder()
	w.Full, w.Cramped = a.measureDisk(w.Now)
	if w.Data == protocol.Writable {
		a.demotion = demotion{recent: true}
	}
	if !a.server.Alive() {
		a.promoted, a.chores.pendingRestart, a.chores.applied, a.chores.dueAt = false, false, "", 0
		a.fallBack(ctx)
		if err := a.server.LastWords(); err != nil {
			slog.Warn("The server ended by itself", "error", err)
			a.retries.fail(protocol.Follow, err, w.Now)
		}
		return w
	}
	w.Server = a.monitor.latest()
	if w.Server.Mode == protocol.Stopped {
		w.Server.Mode = protocol.Starting
	}
	if a.promoted {
		w.Server.Mode, w.Server.OldestLSN = protocol.Primary, a.chores.oldestLSN
	}
	return w
}

func (a *agent) announce(w protocol.World, action protocol.Action) {
	serving := a.machine.Published()
	if leader, ok := w.Leader(); ok && w.Server.Mode == protocol.Standby {
		serving = !a.demotion.recent && leader.Server.Streams(w.Self) && leader.Server.LSN <= w.Server.LSN+maxLag
	}
	if serving && a.retries.failure != "" && action.Kind == protocol.Wait {
		a.retries = retries{}
	}
	a.outbox.put(contract.Status{
		Report: a.machine.Report(w), Serving: serving && !w.Leaving, Activity: activity(action), Failure: a.retries.failure,
		Settings: a.chores.applied, Refusal: a.chores.refusal, PendingRestart: a.chores.pendingRestart, Slots: a.chores.slots,
		Archive: a.archiving.latest(), Restore: a.restoring.report, Accepted: a.chores.accepted, Raised: a.chores.raised, Disk: a.disk.Disk,
		Upkeep: a.chores.failure,
	})
}

func activity(action protocol.Action) string {
	if action.Kind == protocol.Wait || action.Why == "" {
		return action.Why
	}
	return string(action.Kind) + ": " + action.Why
}

// attempt carries an action out, and logs it.
func (a *agent) attempt(ctx context.Context, w protocol.World, action protocol.Action) protocol.Result {
	began := time.Now()
	result, err := a.perform(ctx, w, action)
	result.Failed = err != nil
	log := slog.With("action", action.Kind, "why", action.Why, "epoch", w.Stored.Epoch, "ms", time.Since(began).Milliseconds())
	if err != nil {
		if !errors.Is(err, errSuperseded) {
			log.Warn("Action failed", "error", err)
		}
		a.retries.fail(action.Kind, err, a.inbox.now())
		return result
	}
	a.retries.succeed(action.Kind)
	if action.Kind != protocol.Publish || !a.machine.Published() {
		log.Info("Action done")
		a.monitor.hurry()
	}
	return result
}

// interruptible returns a context that ends when waiting any longer would hold up something more urgent.
func (a *agent) interruptible(ctx context.Context, w protocol.World) (context.Context, context.CancelFunc) {
	return cancelWhen(ctx, func() bool {
		return a.inbox.newestEpoch() > w.Stored.Epoch || a.leaving() && !w.Leaving || a.monitor.hung() >= protocol.RestartLimit
	})
}

// whilePrimaryLeads returns a context that ends once the primary has been away for longer than grace.
// This member's vote may be needed to replace it.
func (a *agent) whilePrimaryLeads(ctx context.Context, w protocol.World, grace time.Duration) (context.Context, context.CancelFunc) {
	seen := w.Now
	return cancelWhen(ctx, func() bool {
		now := a.inbox.world()
		now.Stored = w.Stored
		if _, ok := now.Leader(); ok {
			seen = now.Now
		}
		return now.Now-seen > grace
	})
}

func cancelWhen(ctx context.Context, condition func() bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for await.Pause(ctx, 20*time.Millisecond) && !condition() { // The conditions do the work.
		}
	}()
	return ctx, cancel
}
