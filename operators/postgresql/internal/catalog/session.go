package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/connect"
)

// session is a superuser's. It reads only pg_catalog, and names reach it only through quote, literal or format's %I.
type session struct {
	*connect.Session
	mu sync.Mutex
	// wrote is set if the catalog may differ from the last reading.
	wrote bool
}

func (k *keeper) connect(ctx context.Context, database string) (*session, error) {
	opened, err := k.primary.AsOperator(ctx, k.open, database)
	if err != nil {
		return nil, explain(fmt.Sprintf("connecting to database %q", database), err)
	}
	// A database's owner can preset the role. What is reported must outlive a failover, and a lock must not hold up the rest.
	if _, err := opened.Exec(ctx, "SET ROLE NONE; SET synchronous_commit = on; SET lock_timeout = '1s'; SET client_min_messages = error"); err != nil {
		opened.Close()
		return nil, err
	}
	return &session{Session: opened}, nil
}

// run runs statements, if there are any, as one transaction.
func (s *session) run(ctx context.Context, doing string, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrote = true
	return explain(doing, s.PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close())
}

// explain tells what the server refuses from what another try may cure.
func explain(doing string, err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !refused:
		return fmt.Errorf("%s: %w", doing, err)
	// The classes of connections, standbys, rollbacks, resources, objects in use, interventions and concurrent updates.
	case slices.Contains([]string{"08", "25", "40", "53", "55", "57", "XX"}, fmt.Sprintf("%.2s", refusal.Code)):
		return fmt.Errorf("%s: %s", doing, refusal.Message)
	case refusal.Detail != "":
		return outcome.Stall("Refused", "%s: %s (%s)", doing, refusal.Message, strings.ReplaceAll(refusal.Detail, "\n", "; "))
	}
	return outcome.Stall("Refused", "%s: %s", doing, refusal.Message)
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// literal relies on the session's standard_conforming_strings.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
