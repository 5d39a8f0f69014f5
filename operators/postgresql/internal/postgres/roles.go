package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"windlass.dev/operators/postgresql/internal/contract"
)

// One transaction, so that the operator's role shows that all of it is done. The grants are those of pg_rewind.
const createOwnRoles = `
	CREATE ROLE ` + contract.OperatorRole + ` LOGIN SUPERUSER;
	CREATE ROLE ` + contract.ReplicationRole + ` LOGIN REPLICATION;
	GRANT EXECUTE ON FUNCTION pg_ls_dir(text, boolean, boolean), pg_stat_file(text, boolean),
		pg_read_binary_file(text), pg_read_binary_file(text, bigint, bigint, boolean) TO ` + contract.ReplicationRole

// EnsureRoles creates Windlass's roles and the applications' role and database, and sets that role's password.
// An empty verifier leaves the password alone, and an empty user all three.
func (s *Server) EnsureRoles(ctx context.Context, user, verifier string) error {
	var hasOwnRoles, hasUser, hasPassword, hasDatabase bool
	err := s.session.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_authid WHERE rolname = $3),
		       EXISTS (SELECT FROM pg_authid WHERE rolname = $1),
		       EXISTS (SELECT FROM pg_authid WHERE rolname = $1 AND rolpassword = $2),
		       EXISTS (SELECT FROM pg_database WHERE datname = $1)`,
		user, verifier, contract.OperatorRole).Scan(&hasOwnRoles, &hasUser, &hasPassword, &hasDatabase)
	name := pgx.Identifier{user}.Sanitize()
	for _, step := range []struct {
		done      bool
		statement string
	}{
		{hasOwnRoles, createOwnRoles},
		{hasUser || user == "", "CREATE ROLE " + name + " LOGIN"},
		{hasPassword || verifier == "", "ALTER ROLE " + name + " PASSWORD '" + strings.ReplaceAll(verifier, "'", "''") + "'"},
		{hasDatabase || user == "", "CREATE DATABASE " + name + " OWNER " + name + " TEMPLATE template0"},
	} {
		if err == nil && !step.done {
			err = s.session.Exec(ctx, step.statement)
		}
	}
	if err != nil {
		return fmt.Errorf("setting up the user and its database: %w", err)
	}
	return nil
}
