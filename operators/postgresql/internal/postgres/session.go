package postgres

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Session is a superuser's connection that is made when it is needed, and again after it breaks.
type Session struct {
	// Connect opens a connection with a configuration from SessionConfig.
	Connect func(context.Context) (*pgx.Conn, error)
	conn    *pgx.Conn
}

// SessionConfig returns the configuration of a superuser's session that users' settings cannot derail,
// that waits for no standby, and that logs no statement, since one may hold a password's verifier.
func SessionConfig(user, application string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig("host=localhost dbname=postgres sslmode=disable")
	if err != nil {
		return nil, err
	}
	config.User = user
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name": application, "search_path": "pg_catalog", "client_encoding": "UTF8",
		"standard_conforming_strings": "on", "synchronous_commit": "local", "default_transaction_read_only": "off",
		"default_transaction_isolation": "read committed", "jit": "off",
		"statement_timeout": "0", "transaction_timeout": "0", "idle_session_timeout": "0", "lock_timeout": "0",
		"log_statement": "none", "log_min_error_statement": "panic", "log_min_duration_statement": "-1",
		"log_min_duration_sample": "-1", "log_transaction_sample_rate": "0", "pg_stat_statements.track_utility": "off",
	})
	return config, nil
}

// NewSession returns a session over the server's Unix socket.
func (l Layout) NewSession() Session {
	return Session{Connect: func(ctx context.Context) (*pgx.Conn, error) {
		config, err := l.socketConfig()
		if err != nil {
			return nil, err
		}
		return pgx.ConnectConfig(ctx, config)
	}}
}

func (l Layout) socketConfig() (*pgx.ConnConfig, error) {
	config, err := SessionConfig("postgres", "windlass-agent")
	if err == nil {
		config.Host, config.Port = l.RunDir, uint16(l.Port)
	}
	return config, err
}

func (s *Session) open(ctx context.Context) (err error) {
	if s.conn == nil || s.conn.IsClosed() {
		s.conn, err = s.Connect(ctx)
	}
	return err
}

// Exec runs a statement.
func (s *Session) Exec(ctx context.Context, statement string, args ...any) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	_, err := s.conn.Exec(ctx, statement, args...)
	return err
}

// QueryRow runs a query that returns one row.
func (s *Session) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	if err := s.open(ctx); err != nil {
		return failedRow{err}
	}
	return s.conn.QueryRow(ctx, query, args...)
}

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

// collect runs a query and maps its columns to the fields of T by position.
func collect[T any](ctx context.Context, s *Session, query string) ([]T, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	rows, _ := s.conn.Query(ctx, query) // CollectRows returns the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Close drops the connection.
func (s *Session) Close() {
	if s.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		_ = s.conn.Close(ctx) // The socket is closed either way.
		s.conn = nil
	}
}

// Ping checks that the postmaster takes connections. Asking for TLS needs a new backend, but no disk and no free slot.
func (l Layout) Ping(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.socketPath())
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	request, _ := new(pgproto3.SSLRequest).Encode(nil)
	if _, err = conn.Write(request); err == nil {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	return err
}

func (l Layout) socketPath() string {
	return filepath.Join(l.RunDir, fmt.Sprintf(".s.PGSQL.%d", l.Port))
}
