package postgres

import (
	"context"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// Observe asks the server for its mode, its position and its standbys.
func (s *Session) Observe(ctx context.Context) (protocol.Server, error) {
	type row struct {
		Standby       bool
		LSN           protocol.LSN
		Name          string
		Sent, Flushed protocol.LSN
	}
	rows, err := collect[row](ctx, s, `
		SELECT standby, (CASE WHEN standby THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0')::bigint,
		       coalesce(application_name, ''), coalesce(sent_lsn - '0/0', 0)::bigint, coalesce(flush_lsn - '0/0', 0)::bigint
		FROM pg_is_in_recovery() AS standby
		LEFT JOIN pg_stat_replication ON state = 'streaming' AND usename = '`+contract.ReplicationRole+`'
		ORDER BY application_name`)
	if err != nil {
		return protocol.Server{}, err
	}
	if rows[0].Standby {
		return protocol.Server{Mode: protocol.Standby, LSN: rows[0].LSN}, nil
	}
	server := protocol.Server{Mode: protocol.Primary, LSN: rows[0].LSN}
	for _, row := range rows {
		// A standby that has just reconnected can have two senders, and must count once.
		if member, ok := memberNamed(row.Name); ok && !server.Streams(member) {
			server.Replicas = append(server.Replicas, protocol.Replica{Member: member, Sent: row.Sent, Flushed: row.Flushed})
		}
	}
	return server, nil
}
