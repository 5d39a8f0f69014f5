package inspect

import (
	"context"

	databasev1 "windlass.dev/apis/database/v1"
)

// Activity is sampled with the Figures. It is for metrics alone, and wakes no reconciler.
type Activity struct {
	// Slots are the connections in use, Windlass's own included. At SlotLimit, only superusers get another.
	Slots, SlotLimit   int64
	Commits, Rollbacks int64
	// OldestTransaction is in seconds.
	OldestTransaction float64
	// XIDAge is how many transactions ago the oldest unfrozen row may have been written.
	XIDAge int64
	// ReplayDelay is how many seconds each standby that streams, by number, replays behind.
	ReplayDelay [databasev1.MaxInstances + 1]float64
}

// sampleActivity returns nil if the query fails, which alone does not make the server down.
func (c *checker) sampleActivity(ctx context.Context) *Activity {
	var a Activity
	var delays map[int]float64
	// replay_lag keeps its last value for a while after the standby has caught up.
	err := c.session.QueryRow(ctx, `
		SELECT slots, current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
		                - current_setting('reserved_connections')::int,
		       commits, rollbacks, oldest, (SELECT max(age(datfrozenxid)) FROM pg_database),
		       (SELECT json_object_agg(substr(application_name, 10, 1), coalesce(extract(epoch FROM replay_lag), 0))
		        FROM `+ownReplicas+` AND replay_lsn < sent_lsn)
		FROM (SELECT count(*), coalesce(extract(epoch FROM now() - min(xact_start)), 0)::float8
		      FROM pg_stat_activity WHERE backend_type = 'client backend') AS clients (slots, oldest),
		     (SELECT sum(pg_stat_get_db_xact_commit(oid))::bigint, sum(pg_stat_get_db_xact_rollback(oid))::bigint
		      FROM pg_database WHERE datname <> 'postgres') AS totals (commits, rollbacks)`).
		Scan(&a.Slots, &a.SlotLimit, &a.Commits, &a.Rollbacks, &a.OldestTransaction, &a.XIDAge, &delays)
	if err != nil {
		return nil
	}
	for instance := range a.ReplayDelay {
		a.ReplayDelay[instance] = delays[instance]
	}
	return &a
}
