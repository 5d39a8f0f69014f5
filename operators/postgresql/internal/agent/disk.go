package agent

import (
	"context"
	"log/slog"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// tidyInterval spaces out the checkpoints with which a volume that is low on room gives back WAL.
const tidyInterval = 30 * time.Second

// crampedPeriod allows for the room that a crash itself gives back.
const crampedPeriod = 5 * time.Second

// disk stops writes before a volume is full. PostgreSQL then stays up, so it can still be read, archived and cleared out.
type disk struct {
	contract.Disk
	tidyAt, crampedUntil time.Duration
	// unsure says that the server may not match ReadOnly. freeAtGuard is the room when writers were last ended.
	unsure      bool
	freeAtGuard int64
}

func (a *agent) measureDisk(now time.Duration) (full, cramped bool) {
	room, err := a.server.Room()
	if err == nil && room.Exhausted() && !a.server.Alive() && a.server.ClearScratch() == nil {
		room, err = a.server.Room()
	}
	if err != nil {
		return false, false
	}
	a.disk.Total, a.disk.Free, a.disk.Low = room.Total, contract.Rounded(room.Free), room.Low(a.disk.Low)
	if a.disk.Low {
		a.disk.crampedUntil = now + crampedPeriod
	}
	return room.Exhausted(), now < a.disk.crampedUntil
}

func (a *agent) guardDisk(ctx context.Context, w protocol.World) {
	d := &a.disk
	if w.Server.Mode != protocol.Primary && w.Server.Mode != protocol.Standby || w.Server.Hung > 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, choreLimit)
	defer cancel()
	// A standby stores what its primary writes, so the quorum's room counts too.
	roomy := 0
	for _, standby := range w.Stored.Standbys() {
		if !a.inbox.peer(standby.Instance).said.Disk.Low {
			roomy++
		}
	}
	// Some drivers begin every transaction READ WRITE, so writers are ended again while the room still shrinks.
	readOnly := a.promoted && (d.Low || roomy < w.Stored.Quorum)
	if d.freeAtGuard = max(d.freeAtGuard, d.Free); readOnly != d.ReadOnly || d.unsure || readOnly && d.Free < d.freeAtGuard*7/8 {
		err := a.server.SetReadOnly(ctx, readOnly)
		if d.unsure = err != nil; d.unsure {
			slog.Warn("Could not follow the volume's room", "error", err)
			return
		}
		slog.Warn("The room on the volumes changed", "readOnly", readOnly, "free", d.Free)
		d.ReadOnly, d.freeAtGuard = readOnly, d.Free
	}
	if (d.Low || d.ReadOnly) && w.Now >= d.tidyAt {
		d.tidyAt = w.Now + tidyInterval
		go func() {
			session := a.server.NewSession()
			defer session.Close()
			tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyInterval)
			defer cancel()
			_ = session.Exec(tidying, "CHECKPOINT") // The next one may have more luck.
		}()
	}
}
