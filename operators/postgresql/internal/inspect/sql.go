package inspect

import (
	"context"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// sampleInterval bounds how often a busy server's figures can cause a status write.
const sampleInterval = 5 * time.Second

// SQL is what a server's queries returned.
type SQL struct {
	Facts
	Figures
}

// Facts are read at every check.
type Facts struct {
	Standby bool
	// Receiving says that a standby's WAL receiver streams.
	Receiving bool
	Version   string
	Major     int32
	Timeline  int64
	// Login is the Digest of the user's stored verifier, if the user and its database exist.
	Login string
	// Replicas counts the standbys that stream from it.
	Replicas int
}

// Figures drift, and are sampled now and then.
type Figures struct {
	LSN         protocol.LSN
	Bytes       int64
	Connections int32
	// Lag is how much WAL each instance, by number, has yet to replay.
	Lag [databasev1.MaxInstances + 1]int64
}

type sample struct {
	SQL
	activity *Activity
	at       time.Time
}

func (c *checker) connect(ctx context.Context) (*pgx.Conn, error) {
	c.releaseSQL()
	c.releaseSQL = func() {}
	address, release, err := c.open(ctx, c.port(c.Address.PostgresPort))
	if err != nil {
		return nil, err
	}
	c.releaseSQL = release
	config, err := postgres.SessionConfig(contract.OperatorRole, "windlass-operator")
	if err != nil {
		return nil, err
	}
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	config.Host, config.Port, config.TLSConfig = parsed.Addr().String(), parsed.Port(), c.tls
	config.RuntimeParams["statement_timeout"] = "2s"
	return pgx.ConnectConfig(ctx, config)
}

const ownReplicas = `pg_stat_replication WHERE state = 'streaming' AND application_name ~ '^windlass_[1-9]_'`

func (c *checker) query(ctx context.Context) (SQL, error) {
	var f Facts
	var verifier string
	err := c.session.QueryRow(ctx, `
		SELECT standby,
		       EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming'),
		       split_part(current_setting('server_version'), ' ', 1), current_setting('server_version_num')::int / 10000,
		       CASE WHEN standby THEN coalesce((SELECT received_tli FROM pg_stat_wal_receiver), 0)
		            ELSE (pg_split_walfile_name(pg_walfile_name(pg_current_wal_lsn()))).timeline_id END,
		       coalesce((SELECT rolpassword FROM pg_authid JOIN pg_database ON datname = rolname WHERE rolname = $1), ''),
		       (SELECT count(*) FROM `+ownReplicas+`)
		FROM pg_is_in_recovery() AS standby`, c.User).
		Scan(&f.Standby, &f.Receiving, &f.Version, &f.Major, &f.Timeline, &verifier, &f.Replicas)
	if err != nil {
		return SQL{}, err
	}
	f.Login = contract.Digest([]byte(verifier))
	if f != c.sampled.Facts || time.Since(c.sampled.at) >= sampleInterval {
		if err := c.sampleFigures(ctx, f.Standby); err != nil {
			return SQL{}, err
		}
		c.sampled.Facts, c.sampled.activity, c.sampled.at = f, c.sampleActivity(ctx), time.Now()
	}
	return c.sampled.SQL, nil
}

func (c *checker) sampleFigures(ctx context.Context, standby bool) error {
	figures := &c.sampled.Figures
	var lag map[int]int64
	err := c.session.QueryRow(ctx, `
		SELECT (lsn - '0/0')::bigint,
		       (SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name NOT LIKE 'windlass-%'),
		       (SELECT json_object_agg(substr(application_name, 10, 1), greatest(lsn - replay_lsn, 0)) FROM `+ownReplicas+`)
		FROM (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) AS position (lsn)`).
		Scan(&figures.LSN, &figures.Connections, &lag)
	for instance := range figures.Lag {
		figures.Lag[instance] = lag[instance]
	}
	if err == nil && !standby {
		// This looks at every file. A server with too many to do that in time is still up, and keeps its last size.
		_ = c.session.QueryRow(ctx, "SELECT sum(pg_database_size(oid))::bigint FROM pg_database").Scan(&figures.Bytes)
	}
	return err
}
