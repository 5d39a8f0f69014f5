package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// volumeFormat is the version of volumeState that this agent writes, and the newest that it reads.
const volumeFormat = 1

// volumeState is kept beside the data directory, where no clone or rewind copies it.
type volumeState struct {
	Format int `json:"format"`
	// ID names this copy of the data.
	ID      string          `json:"id"`
	HasData bool            `json:"hasData"`
	Record  protocol.Record `json:"record"`
	// Unclaimed is set from initdb until a record names the data.
	Unclaimed bool `json:"unclaimed,omitempty"`
	// Origin is set if the unclaimed data was restored.
	Origin protocol.Origin `json:"origin,omitzero"`
	// Rewinding is set while the data is unusable.
	Rewinding bool `json:"rewinding,omitempty"`
	// Damaged data is kept for a person to look at, and has no vote.
	Damaged bool `json:"damaged,omitempty"`
	// Parameters are the last that the server ran with.
	Parameters map[string]string `json:"parameters,omitempty"`
}

// volume is an instance's persistent volume, locked by this agent.
type volume struct {
	volumeState
	path     string
	server   *postgres.Server
	systemID string
	// lock is not inherited by the server's processes.
	lock *os.File
}

// LockVolume waits until nothing else uses a volume. The lock is held by the file being open.
func LockVolume(ctx context.Context, directory string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(directory, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	// A pod that was deleted by force may still be running.
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		slog.Info("Waiting for another agent to let go of the volume")
		if !errors.Is(err, syscall.EWOULDBLOCK) || !await.Pause(ctx, 250*time.Millisecond) {
			return nil, fmt.Errorf("locking the volume: %w", err)
		}
	}
}

func openVolume(ctx context.Context, directory string, server *postgres.Server) (*volume, error) {
	lock, err := LockVolume(ctx, directory)
	if err != nil {
		return nil, err
	}
	v := &volume{path: filepath.Join(directory, "agent.json"), server: server, lock: lock}
	content, err := os.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		return v, v.update(func(s *volumeState) { s.ID = newVolumeID() })
	}
	if err == nil {
		err = json.Unmarshal(content, &v.volumeState)
	}
	if err == nil && v.Format > volumeFormat {
		err = errors.New("a newer Windlass wrote it; upgrade the operator")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", v.path, err)
	}
	return v, nil
}

func newVolumeID() string { return strings.ToLower(rand.Text()[:12]) }

// update changes the state on disk, and only then in memory.
func (v *volume) update(change func(*volumeState)) error {
	next := v.volumeState
	change(&next)
	next.Format = volumeFormat
	content, err := json.Marshal(next)
	if err == nil {
		err = postgres.WriteDurably(v.path, content)
	}
	if err == nil {
		v.volumeState = next
	}
	return err
}

// refresh notices data that has come or gone.
func (v *volume) refresh(ctx context.Context) error {
	switch present := v.server.HasData(); {
	case v.Rewinding:
		slog.Warn("A rewind was cut short, which leaves the data unusable")
		return v.discard()
	case v.HasData && !present:
		slog.Warn("The data is gone")
		return v.disown()
	case present && v.systemID == "":
		control, err := v.server.Control(ctx)
		if err != nil {
			return err
		}
		v.systemID = control.SystemID
		return v.update(func(s *volumeState) { s.HasData = true })
	}
	return nil
}

func (v *volume) data() protocol.Data {
	switch {
	case v.Rewinding || !v.server.HasData():
		return protocol.NoData
	case v.Unclaimed:
		return protocol.Unclaimed
	case v.server.IsStandby():
		return protocol.Replicated
	}
	return protocol.Writable
}

func (v *volume) store(record protocol.Record) error {
	return v.update(func(s *volumeState) { s.Record, s.Unclaimed = record, false })
}

// disown gives up the copy's identity, and with it the vote. It deletes nothing.
func (v *volume) disown() error {
	v.server.Kill()
	v.systemID = ""
	return v.update(func(s *volumeState) { s.ID, s.HasData, s.Damaged = newVolumeID(), false, false })
}

// discard disowns first, so that no crash leaves an empty volume with a vote.
func (v *volume) discard() error {
	if err := v.disown(); err != nil {
		return err
	}
	if err := v.server.Discard(); err != nil {
		return err
	}
	return v.update(func(s *volumeState) { s.Rewinding, s.Unclaimed = false, false })
}
