package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
)

// planGrants returns the statements that give a database's groups, $1 and $2, exactly their rights: on what is there, and
// by default on what its owners and their members create. $3 are roles about to be dropped, whose defaults would prevent it.
// What belongs to an extension, or to a superuser who does not own the database, can lead out of it, and gets no grant.
// Each statement runs as the object's owner, so a rename in between cannot turn it on someone else's object.
const planGrants = `
	WITH wanted(kind, grantee, rights) AS (VALUES
		('DATABASE', $1::text, 'CONNECT'), ('DATABASE', $2::text, 'CONNECT'), ('SCHEMA', $1, 'USAGE'), ('SCHEMA', $2, 'USAGE'),
		('TABLE', $1, 'SELECT'), ('TABLE', $2, 'DELETE, INSERT, SELECT, UPDATE'), ('SEQUENCE', $1, 'SELECT'), ('SEQUENCE', $2, 'SELECT, USAGE')
	), here AS (SELECT * FROM pg_database WHERE datname = current_database()
	), ordinary AS (SELECT r.oid, rolname FROM pg_authid r, here WHERE NOT rolsuper OR r.oid = datdba
	), schemas AS (
		SELECT * FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND nspowner IN (SELECT oid FROM ordinary)
	), creators AS (
		SELECT o.oid FROM ordinary o WHERE rolname !~ '^pg_' AND rolname::text <> ALL ($3::text[]) AND EXISTS (
			SELECT FROM (SELECT nspowner FROM schemas UNION SELECT datdba FROM here) s WHERE pg_has_role(o.oid, nspowner, 'MEMBER'))
	), objects(kind, prefix, target, owner, acl, covered) AS (
		SELECT 'DATABASE', '', format('DATABASE %I', datname), datdba, datacl, true FROM here
		UNION ALL
		SELECT 'SCHEMA', '', format('SCHEMA %I', nspname), nspowner, nspacl, nspname <> 'windlass_history' FROM schemas -- It holds the migrations' history.
		UNION ALL
		SELECT kind, '', format('%s %I.%I', kind, nspname, relname), relowner, relacl, nspname <> 'windlass_history'
		FROM pg_class c JOIN schemas n ON n.oid = relnamespace, LATERAL (SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END) k(kind)
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relowner IN (SELECT oid FROM ordinary) AND has_schema_privilege(relowner, n.oid, 'USAGE')
		  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
		UNION ALL
		SELECT kind, 'ALTER DEFAULT PRIVILEGES ', kind || 'S', r.oid, defaclacl, r.oid IN (SELECT oid FROM creators)
		FROM (SELECT oid FROM creators UNION SELECT defaclrole FROM pg_default_acl) r
		CROSS JOIN (VALUES ('SCHEMA', 'n'), ('TABLE', 'r'), ('SEQUENCE', 'S')) k(kind, code)
		LEFT JOIN pg_default_acl ON defaclrole = r.oid AND defaclnamespace = 0 AND defaclobjtype::text = code
	)
	SELECT format('SET LOCAL ROLE %I; %sREVOKE ALL ON %s FROM %I CASCADE', pg_get_userbyid(owner), prefix, target, w.grantee) ||
	       CASE WHEN covered THEN format('; %sGRANT %s ON %s TO %I', prefix, rights, target, w.grantee) ELSE '' END
	FROM objects JOIN wanted w USING (kind) JOIN pg_authid g ON g.rolname::text = w.grantee
	WHERE CASE WHEN covered THEN rights END IS DISTINCT FROM (
		SELECT string_agg(privilege_type || CASE WHEN is_grantable THEN '*' ELSE '' END, ', ' ORDER BY privilege_type)
		FROM aclexplode(acl) a WHERE a.grantee = g.oid AND a.grantor = owner)
	ORDER BY prefix DESC, owner, target`

// grantsPerTransaction bounds the locks that one transaction holds.
const grantsPerTransaction = 200

func ensureGrants(ctx context.Context, inside *session, live liveDatabase, leaving []string) (problems error) {
	groups := live.groups()
	rows, _ := inside.Query(ctx, planGrants, groups[0], groups[1], leaving) // CollectRows returns its error.
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return explain("reading the grants", err)
	}
	for some := range slices.Chunk(statements, grantsPerTransaction) {
		problems = errors.Join(problems, inside.run(ctx, "granting access", some...))
	}
	return problems
}
