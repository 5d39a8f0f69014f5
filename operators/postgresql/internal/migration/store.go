package migration

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"windlass.dev/operators/kit/outcome"
)

var errLocked = outcome.Wait("Locked", "another session is migrating this database")

// store is goose's Store and SessionLocker for one file. It keeps to the session that holds the lock,
// where goose would hand a file without a transaction another one, which could outlive the lock.
type store struct {
	history string
	file    file
	locked  *sql.Conn
}

var _ database.StoreExtender = (*store)(nil)

// SessionLock polls: a session that waited in the server would deadlock with CREATE INDEX CONCURRENTLY.
func (s *store) SessionLock(ctx context.Context, conn *sql.Conn) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(lockID), lock.WithLockTimeout(1, 1))
	if err != nil {
		return err
	}
	if err = locker.SessionLock(ctx, conn); err != nil && conn.PingContext(ctx) == nil {
		return errLocked // goose has no error value for it.
	}
	s.locked = conn
	return err
}

func (s *store) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, _ = conn.ExecContext(ctx, "SELECT pg_catalog.pg_advisory_unlock_all()") // The session ends next, which unlocks too.
	return nil
}

func (s *store) session(use func(*pgx.Conn) error) error {
	return s.locked.Raw(func(driver any) error {
		conn, _ := driver.(*stdlib.Conn)
		return use(conn.Conn())
	})
}

func (s *store) Tablename() string { return historyTable }

func (s *store) TableExists(ctx context.Context, db database.DBTxConn) (exists bool, err error) {
	err = db.QueryRowContext(ctx, historyExists).Scan(&exists)
	return exists, err
}

func (s *store) CreateVersionTable(ctx context.Context, db database.DBTxConn) error {
	_, err := db.ExecContext(ctx, createHistory)
	return err
}

// GetMigration repeats the plan's check under the lock: a row for this file or a later one, or a dirty one, bars it.
func (s *store) GetMigration(ctx context.Context, db database.DBTxConn, _ int64) (*database.GetMigrationResult, error) {
	found := &database.GetMigrationResult{IsApplied: true}
	err := db.QueryRowContext(ctx, `SELECT applied_at FROM `+historyTable+` WHERE history = $1 AND (version >= $2 OR dirty)`,
		s.history, s.file.number).Scan(&found.Timestamp)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, database.ErrVersionNotFound
	}
	return found, err
}

// Insert records the file as applied: in its transaction, or over its dirty mark.
func (s *store) Insert(ctx context.Context, _ database.DBTxConn, request database.InsertRequest) error {
	if request.Version == 0 {
		return nil // goose's own first row, which ApplyVersion never reads.
	}
	return s.session(func(conn *pgx.Conn) error { return s.record(ctx, conn, entry{}) })
}

// record writes the file's row. It overwrites only a dirty one, so even without the lock a file cannot commit twice.
func (s *store) record(ctx context.Context, conn *pgx.Conn, e entry) error {
	return writeHistory(ctx, conn, `MERGE INTO `+historyTable+` m USING (SELECT) AS one ON m.history = $1 AND m.version = $2 AND m.dirty
		WHEN MATCHED THEN UPDATE SET dirty = $5, line = nullif($6, 0), failure = nullif($7, ''), applied_at = DEFAULT
		WHEN NOT MATCHED THEN INSERT (history, version, file, checksum, dirty, line) VALUES ($1, $2, $3, $4, $5, nullif($6, 0))`,
		s.history, s.file.number, s.file.name, s.file.checksum, e.Dirty, e.Line, e.Failure)
}

func (s *store) forget(ctx context.Context, conn *pgx.Conn) error {
	return writeHistory(ctx, conn, `DELETE FROM `+historyTable+` WHERE history = $1 AND version = $2 AND dirty`, s.history, s.file.number)
}

// Applying one version calls none of the rest.

func (s *store) Delete(context.Context, database.DBTxConn, int64) error {
	return database.ErrNotImplemented
}

func (s *store) GetLatestVersion(context.Context, database.DBTxConn) (int64, error) {
	return 0, database.ErrNotImplemented
}

func (s *store) ListMigrations(context.Context, database.DBTxConn) ([]*database.ListMigrationsResult, error) {
	return nil, database.ErrNotImplemented
}
