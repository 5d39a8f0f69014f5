package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"windlass.dev/operators/kit/outcome"
)

// ensureRoles gives each role its Secret, attributes and password.
func (p *pass) ensureRoles(ctx context.Context) {
	inParallel(p.roles, func(r *role) {
		if r.task == keep {
			r.stop(p.ensureRole(ctx, r))
		}
	})
	for _, r := range p.roles {
		if due := r.rotatesAt(r.Status.PasswordChangedAt); r.task == keep && !due.IsZero() {
			p.wakeBy(due)
		}
	}
}

func (p *pass) ensureRole(ctx context.Context, r *role) error {
	if r.name == p.appUser {
		return outcome.Stall("NameTaken", "%q is the defaultUser of Postgresql %s, which keeps its password; choose another name", r.name, p.pg.Name)
	}
	live, wanted := p.liveRoles[r.name], attributes{
		login: r.CanLogin(), createDatabases: r.Spec.CreateDatabases, createRoles: r.Spec.CreateRoles, replication: r.Spec.Replication,
		bypassRLS: r.Spec.BypassRLS, superuser: r.Spec.Superuser, connectionLimit: *cmp.Or(r.Spec.ConnectionLimit, new(int32(-1))),
	}
	refusal := p.forbid(wanted.privileged(), "superuser, createRoles, replication or bypassRLS")
	if !r.managed {
		adoption := p.forbid(p.privileged(r.name), fmt.Sprintf("adopting the privileged role %q", r.name))
		if err := errors.Join(refusal, adoption, p.wishesOf(r).refusal); err != nil {
			return err
		}
	} else if refusal != nil {
		// A role that is ours loses what the server no longer allows.
		r.note(refusal)
		wanted.superuser, wanted.createRoles, wanted.replication, wanted.bypassRLS = false, false, false, false
	}
	secret, verifier, err := p.ensureLogin(ctx, r, live)
	if err != nil || r.task == skip {
		return errors.Join(err, p.demote(ctx, r, live))
	}
	if live == nil && !p.reserve(ctx, r.claim) {
		return nil
	}
	if err := p.session.run(ctx, "setting up the role", roleStatements(r.name, live, wanted, verifier)...); err != nil {
		return err
	}
	r.managed, r.Status.Secret, r.Status.PasswordChangedAt = true, secret.Name, changedAt(secret)
	return nil
}

// demote takes forbidden attributes from a role that is otherwise left as it is.
func (p *pass) demote(ctx context.Context, r *role, live *liveRole) error {
	if !r.managed || live == nil || !live.privileged() || p.pg.Spec.AllowPrivilegedRoles {
		return nil
	}
	return p.session.run(ctx, "taking the role's privileges", "ALTER ROLE "+quote(r.name)+" NOSUPERUSER NOCREATEROLE NOREPLICATION NOBYPASSRLS")
}

// roleStatements leaves the password alone if the verifier is empty.
func roleStatements(name string, live *liveRole, wanted attributes, verifier string) []string {
	verb := "ALTER"
	if live == nil {
		verb = "CREATE"
	} else if live.attributes == wanted && !live.expires && (verifier == "" || verifier == live.verifier) {
		return nil
	}
	no := map[bool]string{false: "NO"}
	words := []string{
		verb, "ROLE", quote(name), no[wanted.login] + "LOGIN", no[wanted.createDatabases] + "CREATEDB", no[wanted.createRoles] + "CREATEROLE",
		no[wanted.replication] + "REPLICATION", no[wanted.bypassRLS] + "BYPASSRLS", no[wanted.superuser] + "SUPERUSER",
		fmt.Sprint("CONNECTION LIMIT ", wanted.connectionLimit),
	}
	if verifier != "" {
		words = append(words, "PASSWORD", literal(verifier))
	}
	if live != nil && live.expires {
		words = append(words, "VALID UNTIL 'infinity'")
	}
	return []string{strings.Join(words, " ")}
}

// dropRoles never drops what a role owns: PostgreSQL refuses, and names it.
func (p *pass) dropRoles(ctx context.Context) {
	for _, r := range p.roles {
		if !p.mayDrop(ctx, r.claim) {
			continue
		}
		r.note(p.evict(ctx, r.name))
		// Once the role is gone, its sessions have no name.
		err := p.session.run(ctx, "dropping the role (deletionPolicy Retain keeps it)", "DROP ROLE IF EXISTS "+quote(r.name),
			"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usesysid IS NOT NULL AND usename IS NULL")
		if r.note(err); err == nil {
			r.task = release
		}
	}
}

// evict ends a role's sessions if only their temporary objects keep it from being dropped.
func (p *pass) evict(ctx context.Context, name string) error {
	const dependents = ` FROM pg_shdepend LEFT JOIN pg_database d ON d.oid = dbid
		WHERE refclassid = 'pg_authid'::regclass AND refobjid = (SELECT oid FROM pg_authid WHERE rolname::text = $1)`
	rows, _ := p.session.Query(ctx, "SELECT DISTINCT coalesce(datname::text, '')"+dependents+" ORDER BY 1", name) // CollectRows returns its error.
	databases, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(databases) == 0 || databases[0] == "" { // What is in no database is permanent.
		return explain("reading what the role owns", err)
	}
	for _, database := range databases {
		inside, err := p.connect(ctx, database)
		if err != nil {
			return err
		}
		var permanent bool
		err = inside.QueryRow(ctx, "SELECT count(*) FILTER (WHERE coalesce((pg_identify_object(classid, objid, 0)).schema, '') !~ '^pg_temp') > 0"+
			dependents+" AND datname = current_database()", name).Scan(&permanent)
		if inside.Close(); err != nil || permanent {
			return explain("reading what the role owns", err)
		}
	}
	// Committed first, or a client would be back with another table before the DROP.
	if err := p.session.run(ctx, "barring the role", "ALTER ROLE "+quote(name)+" NOLOGIN"); err != nil {
		return err
	}
	return p.session.run(ctx, "ending the role's sessions", "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity WHERE usename::text = "+literal(name))
}
