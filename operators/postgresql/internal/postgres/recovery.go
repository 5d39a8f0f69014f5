package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Recovery says how far a base backup is rolled forward. It holds PostgreSQL's own settings.
type Recovery struct {
	Command  string
	Timeline uint32
	Target   map[string]string
}

// ErrTargetNotReached says that the WAL ended first.
var ErrTargetNotReached = errors.New("recovery ended before configured recovery target was reached")

// privateSettings are those of a server that only this process uses, and whose files it syncs when it is done.
// Without hot standby, it needs none of the source's limits but that on prepared transactions.
var privateSettings = map[string]string{
	"listen_addresses": "", "ssl": "off", "fsync": "off", "hot_standby": "off", "autovacuum": "off",
	"synchronous_standby_names": "", "log_checkpoints": "off", "wal_init_zero": "off", "recovery_target_action": "promote",
}

// Recover replays WAL until the data is that of a primary, and leaves it shut down cleanly.
func (s *Server) Recover(ctx context.Context, recovery Recovery) error {
	control, err := s.Control(ctx)
	if err != nil {
		return err
	}
	settings := maps.Clone(privateSettings)
	maps.Copy(settings, recovery.Target)
	settings["restore_command"], settings["recovery_target_timeline"] = recovery.Command, fmt.Sprint(cmp.Or(recovery.Timeline, control.timeline))
	for _, limit := range control.limits {
		if limit.setting == "max_prepared_transactions" || limit.setting == "max_locks_per_transaction" {
			settings[limit.setting] = fmt.Sprint(max(limit.primary, 256))
		}
	}
	s.config.role = role{private: settings}
	err = errors.Join(os.RemoveAll(s.standbySignal()), os.WriteFile(filepath.Join(s.DataDir, "recovery.signal"), nil, 0o600))
	if err := cmp.Or(err, s.start(ctx)); err != nil {
		return err
	}
	defer s.Kill()
	// Each refused connection would be a line in the log.
	err = s.poll(ctx, func() (bool, error) {
		status, _ := os.ReadFile(filepath.Join(s.DataDir, "postmaster.pid")) // It is not there at first.
		return strings.HasSuffix(strings.TrimSpace(string(status)), "\nready"), nil
	})
	if err != nil && strings.Contains(err.Error(), ErrTargetNotReached.Error()) {
		return ErrTargetNotReached
	} else if err == nil {
		s.Stop(time.Hour)
	}
	return err
}

// Reidentify makes cleanly stopped data that of a new server on timeline 1, so that neither its WAL nor its volumes can
// be taken for the source's. No program sets the identifier; pg_createsubscriber also edits the control file.
func (s *Server) Reidentify(ctx context.Context) error {
	const timelineAt, previousTimelineAt = 48, 52 // In pg_control.h, the same in versions 17 and 18.
	path := filepath.Join(s.DataDir, "global", "pg_control")
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	order, table, checksumAt := binary.NativeEndian, crc32.MakeTable(crc32.Castagnoli), 64
	for ; order.Uint32(content[checksumAt:]) != crc32.Checksum(content[:checksumAt], table); checksumAt += 4 {
		if checksumAt > 512 {
			return errors.New("the control file has no valid checksum")
		}
	}
	id := uint64(time.Now().Unix())<<32 | uint64(rand.Uint32())
	order.PutUint64(content, id)
	order.PutUint32(content[timelineAt:], 1)
	order.PutUint32(content[previousTimelineAt:], 1)
	order.PutUint32(content[checksumAt:], crc32.Checksum(content[:checksumAt], table))
	histories, err := s.WAL().HistoriesAfter(0)
	for _, history := range histories {
		err = errors.Join(err, os.Remove(history))
	}
	if err := errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		return err
	}
	// It refuses data that was not shut down cleanly, and starts the WAL anew after all that there was.
	if _, err := run(ctx, "pg_resetwal", "--pgdata", s.DataDir); err != nil {
		return err
	}
	control, err := s.Control(ctx)
	if err == nil && (control.SystemID != fmt.Sprint(id) || control.timeline != 1) {
		err = fmt.Errorf("the control file of PostgreSQL %s has an unknown layout", s.major)
	}
	return err
}

// VerifyBackup checks an unpacked base backup against its manifest.
func VerifyBackup(ctx context.Context, directory, manifest string) error {
	_, err := run(ctx, "pg_verifybackup", "--no-parse-wal", "--quiet", "--exit-on-error", "--manifest-path", manifest, directory)
	return err
}

// CopyLive copies a running server, with the WAL that makes the copy consistent.
func (s *Server) CopyLive(ctx context.Context, source Source) error {
	if _, err := s.writeConfiguration(ctx); err != nil {
		return err
	}
	return s.baseBackup(ctx, source, s.DataDir)
}

// Major is the major version of the programs.
func (s *Server) Major() string { return s.major }

// StartScratch starts an empty server that only this process can reach, and returns its session. Kill ends it.
func (s *Server) StartScratch(ctx context.Context) (*Session, error) {
	s.config.role = role{private: privateSettings}
	if err := initdb(ctx, s.DataDir); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	return &s.session, s.await(ctx, "SELECT true")
}
