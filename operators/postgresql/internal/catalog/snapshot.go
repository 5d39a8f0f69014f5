package catalog

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// snapshot is one reading of the catalogs that all databases share.
type snapshot struct {
	liveRoles     map[string]*liveRole
	liveDatabases map[string]liveDatabase
}

type attributes struct {
	login, createDatabases, createRoles, replication, bypassRLS, superuser bool
	connectionLimit                                                        int32
}

type liveRole struct {
	attributes
	verifier string
	expires  bool
	// systemGrants is set if it was granted a built-in function or table, such as pg_read_file, or a parameter.
	systemGrants bool
	memberships  []membership
	// actsAs is the role that its sessions start as, by database.
	actsAs map[string]string
}

type membership struct {
	of, grantor         string
	admin, inherit, set bool
}

type liveDatabase struct {
	oid   uint32
	owner string
}

// One statement, so that all of it is of one moment. Built-in objects have OIDs below 16384.
const readRoles = `
	SELECT rolname::text, rolcanlogin, rolcreatedb, rolcreaterole, rolreplication, rolbypassrls, rolsuper, rolconnlimit,
	       coalesce(rolpassword, ''), coalesce(rolvaliduntil < 'infinity', false),
	       r.oid IN (SELECT refobjid FROM pg_shdepend WHERE deptype = 'a' AND
	                 (classid IN ('pg_proc'::regclass, 'pg_class'::regclass) AND objid < 16384 OR classid = 'pg_parameter_acl'::regclass)),
	       s.acts_as, coalesce(pg_get_userbyid(m.roleid)::text, ''), coalesce(pg_get_userbyid(m.grantor)::text, ''),
	       m.admin_option IS TRUE, m.inherit_option IS TRUE, m.set_option IS TRUE
	FROM pg_authid r
	LEFT JOIN pg_auth_members m ON m.member = r.oid
	LEFT JOIN (SELECT setrole, json_object_agg(datname, substr(item, 6)) AS acts_as
	           FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) item
	           WHERE item LIKE 'role=%' GROUP BY setrole) s ON s.setrole = r.oid
	ORDER BY r.oid, m.roleid, m.grantor`

func (p *pass) readCatalog(ctx context.Context) error {
	p.snapshot, p.session.wrote = snapshot{map[string]*liveRole{}, map[string]liveDatabase{}}, false
	var (
		name string
		r    liveRole
		m    membership
		d    liveDatabase
	)
	rows, _ := p.session.Query(ctx, readRoles) // ForEachRow returns its error.
	_, rolesErr := pgx.ForEachRow(rows, []any{
		&name, &r.login, &r.createDatabases, &r.createRoles, &r.replication, &r.bypassRLS, &r.superuser, &r.connectionLimit,
		&r.verifier, &r.expires, &r.systemGrants, &r.actsAs, &m.of, &m.grantor, &m.admin, &m.inherit, &m.set,
	}, func() error {
		if p.liveRoles[name] == nil {
			p.liveRoles[name] = new(r)
		}
		if r.actsAs = nil; m.of != "" {
			p.liveRoles[name].memberships = append(p.liveRoles[name].memberships, m)
		}
		return nil
	})
	rows, _ = p.session.Query(ctx, "SELECT datname::text, oid, pg_get_userbyid(datdba)::text FROM pg_database")
	_, err := pgx.ForEachRow(rows, []any{&name, &d.oid, &d.owner}, func() error { p.liveDatabases[name] = d; return nil })
	return errors.Join(rolesErr, err)
}
