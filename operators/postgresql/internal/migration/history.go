package migration

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"windlass.dev/operators/kit/outcome"
)

const (
	// historySchema is a name that no role may have, so it is on nobody's search_path.
	historySchema = "windlass_history"
	historyTable  = historySchema + ".migrations"
	// lockID is the advisory lock of all Migrations of a database: "windlass" in ASCII.
	lockID = 0x77696e646c617373

	// createHistory takes back what the owner's default privileges give away.
	createHistory = `CREATE SCHEMA IF NOT EXISTS ` + historySchema + `;
		CREATE TABLE ` + historyTable + ` (
			history text, version bigint, file text NOT NULL, checksum text NOT NULL,
			applied_at timestamptz NOT NULL DEFAULT pg_catalog.now(),
			dirty boolean NOT NULL, line integer, failure text,
			PRIMARY KEY (history, version));
		DO $$ DECLARE other text; BEGIN
			FOR other IN SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::pg_catalog.regrole::text END
				FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace, pg_catalog.aclexplode(relacl || nspacl)
				WHERE c.oid = '` + historyTable + `'::pg_catalog.regclass AND grantee NOT IN (relowner, nspowner)
			LOOP
				EXECUTE 'REVOKE ALL ON SCHEMA ` + historySchema + ` FROM ' || other || ' CASCADE';
				EXECUTE 'REVOKE ALL ON ` + historyTable + ` FROM ' || other || ' CASCADE';
			END LOOP;
		END $$`
	historyExists = `SELECT pg_catalog.to_regclass('` + historyTable + `') IS NOT NULL`
)

// entry is a file's row in the history. Line and Failure say where a dirty one stopped.
type entry struct {
	Version        int64
	File, Checksum string
	Dirty          bool
	Line           int32
	Failure        string
}

// readHistory returns a history's entries in order.
func readHistory(ctx context.Context, conn *pgx.Conn, history string) ([]entry, error) {
	// Whoever owns the schema could have their triggers run as the database's owner.
	var stranger string
	err := conn.QueryRow(ctx, `SELECT pg_catalog.pg_get_userbyid(nspowner) FROM pg_catalog.pg_namespace
		WHERE nspname = $1 AND NOT pg_catalog.pg_has_role(nspowner, 'USAGE')`, historySchema).Scan(&stranger)
	if err == nil {
		return nil, outcome.Stall("HistoryForeign", "schema %s belongs to role %q; give it and the table %s to the database's owner", historySchema, stranger, historyTable)
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	var exists bool
	if err := conn.QueryRow(ctx, historyExists).Scan(&exists); err != nil || !exists {
		return nil, err
	}
	rows, _ := conn.Query(ctx, `SELECT version, file, checksum, dirty, coalesce(line, 1), coalesce(failure, '')
		FROM `+historyTable+` WHERE history = $1 ORDER BY version`, history) // CollectRows returns the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[entry])
}

// writeHistory runs a statement in the open transaction, or else in its own. Whatever a file has set,
// it runs as the owner, and the commit waits for the standbys and says so if it gives up.
func writeHistory(ctx context.Context, conn *pgx.Conn, statement string, args ...any) error {
	batch := &pgx.Batch{}
	own := conn.PgConn().TxStatus() == 'I'
	if own {
		batch.Queue("BEGIN")
	}
	batch.Queue("SET LOCAL ROLE NONE")
	batch.Queue("SET LOCAL synchronous_commit = on")
	batch.Queue("SET LOCAL client_min_messages = warning")
	batch.Queue(statement, args...)
	if own {
		batch.Queue("COMMIT")
	}
	return errors.Join(conn.SendBatch(ctx, batch).Close(), ctx.Err())
}
