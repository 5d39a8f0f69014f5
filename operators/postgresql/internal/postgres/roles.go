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

// createLookup starts from nothing, so that no object of these names can belong to anyone else. It ends with the body.
const createLookup = `
	DROP SCHEMA IF EXISTS ` + contract.PoolerRole + ` CASCADE;
	CREATE SCHEMA ` + contract.PoolerRole + `;
	GRANT CONNECT ON DATABASE postgres TO ` + contract.PoolerRole + `;
	GRANT USAGE ON SCHEMA ` + contract.PoolerRole + ` TO ` + contract.PoolerRole + `;
	CREATE FUNCTION ` + contract.PoolerLookup + `(text) RETURNS TABLE (role text, verifier text)
		LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS `

// noVerifier is well formed, and no password leads to its keys of zeros. It stands in for every refusal: given no row
// for a role that it has seen before, PgBouncer takes an empty password, and given a null, the text "md5".
const noVerifier = "SCRAM-SHA-256$4096:AAAAAAAAAAAAAAAAAAAAAA==$" +
	"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="

// lookupBody tells only poolers, and only of roles that could log in themselves. Of those that are or can become
// a superuser it yields the applications' alone.
func lookupBody(user string) string {
	return `
	SELECT $1, coalesce((SELECT a.rolpassword FROM pg_authid a
		WHERE session_user = '` + contract.PoolerRole + `' AND a.rolname = $1 AND a.rolcanlogin
		AND starts_with(a.rolpassword, 'SCRAM-SHA-256$') AND (a.rolvaliduntil IS NULL OR a.rolvaliduntil > now())
		AND a.rolname NOT IN ('` + contract.OperatorRole + `', '` + contract.ReplicationRole + `', '` + contract.PoolerRole + `')
		AND (a.rolname = ` + literal(user) + `
			OR NOT EXISTS (SELECT FROM pg_authid s WHERE s.rolsuper AND pg_has_role(a.oid, s.oid, 'MEMBER')))
	), '` + noVerifier + `')`
}

// literal means the same whatever standard_conforming_strings is where the text is parsed.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

// EnsureRoles creates Windlass's roles and the applications' role and database, and sets that role's password.
// An empty verifier leaves the password alone, and an empty user all three.
func (s *Server) EnsureRoles(ctx context.Context, user, verifier string) error {
	var hasOwnRoles, hasUser, hasPassword, hasDatabase, hasPooler, hasLookup bool
	err := s.session.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_authid WHERE rolname = $3),
		       EXISTS (SELECT FROM pg_authid WHERE rolname = $1),
		       EXISTS (SELECT FROM pg_authid WHERE rolname = $1 AND rolpassword = $2),
		       EXISTS (SELECT FROM pg_database WHERE datname = $1),
		       EXISTS (SELECT FROM pg_authid WHERE rolname = $4),
		       EXISTS (SELECT FROM pg_proc p JOIN pg_authid a ON a.oid = proowner
		               WHERE p.oid = to_regprocedure($5) AND prosrc = $6 AND rolsuper AND EXISTS (
		                   SELECT FROM pg_authid WHERE rolname = $4 AND has_schema_privilege(oid, pronamespace, 'USAGE')))`,
		user, verifier, contract.OperatorRole, contract.PoolerRole, contract.PoolerLookup+"(text)", lookupBody(user),
	).Scan(&hasOwnRoles, &hasUser, &hasPassword, &hasDatabase, &hasPooler, &hasLookup)
	name := pgx.Identifier{user}.Sanitize()
	for _, step := range []struct {
		done      bool
		statement string
	}{
		{hasOwnRoles, createOwnRoles},
		{hasPooler, "CREATE ROLE " + contract.PoolerRole + " LOGIN"},
		{hasLookup, createLookup + literal(lookupBody(user))},
		{hasUser || user == "", "CREATE ROLE " + name + " LOGIN"},
		{hasPassword || verifier == "", "ALTER ROLE " + name + " PASSWORD " + literal(verifier)},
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
