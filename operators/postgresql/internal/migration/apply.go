package migration

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// apply applies a file, unless the history bars it by now. It has a session to itself,
// so that it behaves the same whether or not another file ran just before.
func apply(ctx context.Context, config *pgx.ConnConfig, history string, f file) error {
	parsed, err := parse(f)
	if err != nil {
		return err
	}
	err = attempt(ctx, config, &store{history: history, file: f}, parsed)
	if failed, ok := errors.AsType[*failure](err); ok && !parsed.stepwise && failed.needsNoTransaction() {
		parsed.stepwise = true // The first try was rolled back.
		err = attempt(ctx, config, &store{history: history, file: f}, parsed)
	}
	return err
}

func attempt(ctx context.Context, config *pgx.ConnConfig, s *store, parsed script) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	db := stdlib.OpenDB(sessionConfig(config, cancel))
	defer db.Close()

	up := &goose.GoFunc{RunTx: func(ctx context.Context, _ *sql.Tx) error {
		return s.session(func(conn *pgx.Conn) error { return runInTransaction(ctx, conn, s.file, parsed.statements) })
	}}
	if parsed.stepwise {
		up = &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
			return s.session(func(conn *pgx.Conn) error { return runStepwise(ctx, conn, s, parsed.statements) })
		}}
	}
	version := s.file.number + 1 // A file may have the number 0, which goose keeps for itself.
	provider, err := goose.NewProvider(goose.DialectCustom, db, nil, goose.WithStore(s), goose.WithSessionLocker(s),
		goose.WithGoMigrations(goose.NewGoMigration(version, up, nil)), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.ApplyVersion(ctx, version, true)
	if partial, ok := errors.AsType[*goose.PartialError](err); ok && len(parsed.statements) > 0 {
		// What has no line yet failed at the commit, as a deferred constraint does.
		if _, located := errors.AsType[*failure](err); !located {
			return locate(s.file, statement{line: parsed.statements[len(parsed.statements)-1].line}, partial.Err)
		}
	}
	if errors.Is(err, goose.ErrAlreadyApplied) {
		return nil
	}
	return err
}

func sessionConfig(base *pgx.ConnConfig, abort func()) pgx.ConnConfig {
	config := base.Copy()
	config.ConnectTimeout = lookTimeout
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // A file may deallocate prepared statements.
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name": "windlass-migration", "standard_conforming_strings": "on",
		// The session of an operator that is gone must not keep the lock.
		"client_connection_check_interval": "1s", "tcp_keepalives_idle": "10", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "4",
	})
	// A commit whose wait for the standbys is cancelled succeeds, with only this warning to say that a failover could undo it.
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "SyncRepWaitForLSN" {
			abort()
		}
	}
	return *config
}

// runInTransaction leaves the commit to goose, which adds the file's row first. A BEGIN only sets its options.
func runInTransaction(ctx context.Context, conn *pgx.Conn, f file, statements []statement) error {
	for _, s := range statements {
		if commits.MatchString(s.outline) {
			continue
		}
		if err := s.run(ctx, conn); err != nil {
			return locate(f, s, err)
		}
	}
	return nil
}

// runStepwise runs statements as psql would, each once the standbys have the dirty mark with its line.
func runStepwise(ctx context.Context, conn *pgx.Conn, history *store, statements []statement) error {
	idle := func() bool { return conn.PgConn().TxStatus() == 'I' }
	committed := false
	for _, s := range statements {
		if idle() {
			if err := history.record(ctx, conn, entry{Dirty: true, Line: int32(s.line)}); err != nil {
				return locate(history.file, s, err)
			}
		}
		inTransaction := !idle()
		err := s.run(ctx, conn)
		if err == nil {
			committed = committed || idle() && !strings.HasPrefix(s.outline, "SET ") || commits.MatchString(s.outline)
			continue
		}
		err = locate(history.file, s, err)
		failed, ok := errors.AsType[*failure](err)
		if !ok || failed.server == nil {
			return err
		}
		// If any of this fails the mark stays, which is safe.
		_, _ = conn.Exec(ctx, "ROLLBACK")
		// An error with a context arose in code that was running, and may have committed.
		if neverBegan := failed.server.Position > 0 && failed.server.Where == ""; !committed && (inTransaction || neverBegan) {
			_ = history.forget(ctx, conn)
		} else {
			_ = history.record(ctx, conn, entry{Dirty: true, Line: failed.Line, Failure: failed.Message})
		}
		return failed
	}
	if !idle() { // As in a file that runs in a transaction, a missing COMMIT is implied.
		_, err := conn.Exec(ctx, "COMMIT")
		return err
	}
	return nil
}

// run uses the extended protocol, which takes a single statement: no COMMIT can hide from the parser.
func (s statement) run(ctx context.Context, conn *pgx.Conn) (err error) {
	if s.rows != nil {
		_, err = conn.PgConn().CopyFrom(ctx, strings.NewReader(*s.rows), s.text)
	} else {
		_, err = conn.PgConn().ExecParams(ctx, s.text, nil, nil, nil, nil).Close()
	}
	return err
}
