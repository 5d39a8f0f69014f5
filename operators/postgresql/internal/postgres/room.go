package postgres

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"windlass.dev/operators/postgresql/internal/wal"
)

// Room is the size of a volume, and what is left of it, in bytes.
type Room struct{ Total, Free int64 }

// Room measures the volume.
func (l Layout) Room() (Room, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(filepath.Dir(l.DataDir), &stat)
	return Room{Total: int64(stat.Blocks * uint64(stat.Bsize)), Free: int64(stat.Bavail * uint64(stat.Bsize))}, err
}

// Exhausted reports whether there is too little room for PostgreSQL to start and write a checkpoint.
func (r Room) Exhausted() bool { return r.Free < wal.SegmentSize+4<<20 }

// Low reports whether writes should stop while PostgreSQL can still run. Once they have, it takes more room to go on.
func (r Room) Low(wasLow bool) bool {
	reserve := min(max(r.Total/20, 3*wal.SegmentSize), 1<<30)
	if wasLow {
		reserve += reserve / 2
	}
	return r.Free < reserve
}

// ClearScratch deletes what a stopped server left behind, which it would itself do only once it had room to start.
func (l Layout) ClearScratch() error {
	return errors.Join(os.RemoveAll(filepath.Join(l.DataDir, "base", "pgsql_tmp")), os.RemoveAll(l.DataDir+".new"), os.RemoveAll(l.DataDir+".old"))
}

// SetReadOnly makes new transactions read-only by default, or undoes that. It ends the sessions that are writing.
func (s *Server) SetReadOnly(ctx context.Context, readOnly bool) error {
	s.config.readOnly = readOnly
	if err := s.Reload(ctx); err != nil || !readOnly {
		return err
	}
	return s.session.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND client_addr IS NOT NULL AND backend_xid IS NOT NULL`)
}
