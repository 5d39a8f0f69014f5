package postgres

import (
	"context"
	"strings"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

// ArchiveSlot is the instance number of the slot that holds unarchived WAL. With a slot, unlike archive_mode,
// archiving starts without a restart and costs a server that does not use it nothing.
const ArchiveSlot = 0

// hold is how much WAL is kept for the archive.
type hold int

const (
	holdWithinLimit hold = iota
	// holdSlots lifts max_slot_wal_keep_size.
	holdSlots
	// holdEverything is for a slot that is newer than the archive's end, as after a rewind.
	holdEverything
)

// SetArchiving says whether WAL is archived, and whether that has ever worked. It applies from the next start or Reload.
func (s *Server) SetArchiving(archiving, established bool) {
	if established != s.config.established {
		s.config.hold = map[bool]hold{true: holdEverything}[established]
	}
	s.config.archiving, s.config.established = archiving, established
}

func (c *configuration) addArchiveSettings(settings map[string]string) {
	if c.archiving {
		settings["summarize_wal"] = "on"
	}
	if c.hold != holdWithinLimit {
		settings["max_slot_wal_keep_size"] = "-1"
	}
	if c.hold == holdEverything {
		settings["wal_keep_size"] = "1000TB"
	}
}

// HoldForArchive keeps all WAL from the archive's end on, if that is known. PostgreSQL has one limit for all slots,
// so it is put back only while another slot is past it and the archive's is far from it.
func (s *Server) HoldForArchive(ctx context.Context, archived protocol.LSN) error {
	if !s.config.established {
		return nil
	}
	limit := strings.TrimSpace(s.chosenSettings(s.config.parameters)["max_slot_wal_keep_size"])
	if !strings.HasSuffix(limit, "B") {
		limit += "MB"
	}
	var held protocol.LSN
	var enforce bool
	err := s.session.QueryRow(ctx, `
		SELECT coalesce(min(restart_lsn - '0/0') FILTER (WHERE slot_name = $1), 0)::bigint,
		       coalesce(max(lsn - restart_lsn) > pg_size_bytes($2) AND min(lsn - restart_lsn) FILTER (WHERE slot_name = $1) < pg_size_bytes($2) / 2, false)
		FROM pg_replication_slots, coalesce(CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_lsn() END, pg_last_wal_replay_lsn()) AS lsn
		WHERE invalidation_reason IS NULL`, slotName(ArchiveSlot), limit).Scan(&held, &enforce)
	was := s.config.hold
	switch {
	case err != nil:
		return err
	case held == 0 || wal.SegmentStart(held) > archived && (archived > 0 || was == holdEverything):
		s.config.hold = holdEverything
	case enforce:
		s.config.hold = holdWithinLimit
	default:
		s.config.hold = holdSlots
	}
	if s.config.hold == was {
		return nil
	}
	return s.Reload(ctx)
}

// Sample is a primary's WAL at one moment.
type Sample struct {
	At time.Time
	// Commits changes whenever a transaction ends. Those that had ended by At are before Inserted.
	Commits  string
	Inserted protocol.LSN
	// Safe is how much of Flushed a quorum has, and Held where the archive's slot is.
	Flushed, Safe, Held protocol.LSN
	Timeline            uint32
	Major               int32
}

// SampleWAL takes a sample, after ending the current segment if asked to.
func (s *Session) SampleWAL(ctx context.Context, endSegment bool) (sample Sample, err error) {
	err = s.QueryRow(ctx, `
		WITH moment AS MATERIALIZED (SELECT CASE WHEN $1 THEN pg_switch_wal() ELSE pg_current_wal_insert_lsn() END AS inserted),
		position AS MATERIALIZED (
			SELECT inserted, pg_current_wal_flush_lsn() AS flushed,
			       substring(current_setting('synchronous_standby_names') FROM '^ANY (\d)')::int AS quorum FROM moment)
		SELECT statement_timestamp(), pg_current_snapshot()::text, (inserted - '0/0')::bigint, (flushed - '0/0')::bigint,
		       (CASE WHEN quorum IS NULL THEN flushed ELSE least(flushed, coalesce((
		           SELECT flush_lsn FROM pg_stat_replication WHERE sync_state = 'quorum' AND flush_lsn IS NOT NULL
		           ORDER BY flush_lsn DESC OFFSET quorum - 1 LIMIT 1), '0/0')) END - '0/0')::bigint,
		       coalesce((SELECT restart_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = $2), 0)::bigint,
		       (pg_split_walfile_name(pg_walfile_name(flushed))).timeline_id, current_setting('server_version_num')::int / 10000
		FROM position`, endSegment, slotName(ArchiveSlot)).
		Scan(&sample.At, &sample.Commits, &sample.Inserted, &sample.Flushed, &sample.Safe, &sample.Held, &sample.Timeline, &sample.Major)
	// In an empty segment, the position is after the page's header.
	if sample.At = sample.At.UTC(); sample.Inserted == wal.SegmentStart(sample.Inserted)+wal.SegmentHeader {
		sample.Inserted -= wal.SegmentHeader
	}
	return sample, err
}
