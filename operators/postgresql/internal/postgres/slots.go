package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"windlass.dev/operators/postgresql/internal/protocol"
)

func slotName(instance int) string { return "windlass_" + strconv.Itoa(instance) }

// KeepSlots keeps one replication slot for each of the instances, and returns the oldest WAL that each holds.
// Slots are not replicated, so a standby keeps its own, and moves them as far as advanceTo says, but not past its
// last restartpoint: an instance that is rewound replays from the last checkpoint that the two have in common.
// The archive's slot needs no such bound.
// Moving a slot does not move the xmin that a former primary's slots hold, which would stop vacuum, so those are made anew.
func (s *Server) KeepSlots(ctx context.Context, instances []int, advanceTo map[int]protocol.LSN) (map[int]protocol.LSN, error) {
	type slot struct {
		Instance       int
		Oldest         protocol.LSN
		Active, Spoilt bool
	}
	slots, err := collect[slot](ctx, &s.session, `
		SELECT right(slot_name, 1)::int, coalesce(restart_lsn - '0/0', 0)::bigint, active,
		       invalidation_reason IS NOT NULL OR pg_is_in_recovery() AND coalesce(xmin, catalog_xmin) IS NOT NULL
		FROM pg_replication_slots WHERE slot_name ~ '^windlass_[0-9]$'`)
	if err != nil {
		return nil, err
	}
	held := map[int]protocol.LSN{}
	for _, slot := range slots {
		if !slot.Active && (slot.Spoilt || !slices.Contains(instances, slot.Instance)) {
			err = errors.Join(err, s.session.Exec(ctx, "SELECT pg_drop_replication_slot($1)", slotName(slot.Instance)))
			continue
		}
		held[slot.Instance] = slot.Oldest
		if target := advanceTo[slot.Instance]; !slot.Active && target > slot.Oldest {
			err = errors.Join(err, s.session.Exec(ctx, `
				SELECT pg_replication_slot_advance($1, least($2::pg_lsn, bound))
				FROM (SELECT CASE WHEN $4 THEN $2::pg_lsn ELSE redo_lsn END AS bound FROM pg_control_checkpoint())
				WHERE bound > $3::pg_lsn AND (NOT pg_is_in_recovery() OR pg_last_wal_replay_lsn() > $3::pg_lsn)`,
				slotName(slot.Instance), target.String(), slot.Oldest.String(), slot.Instance == ArchiveSlot))
		}
	}
	for _, instance := range instances {
		if _, exists := held[instance]; !exists {
			err = errors.Join(err, s.session.Exec(ctx, "SELECT pg_create_physical_replication_slot($1, immediately_reserve => true)", slotName(instance)))
		}
	}
	return held, err
}
