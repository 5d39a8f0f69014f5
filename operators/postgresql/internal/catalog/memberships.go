package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

// group names the role that holds a database's grants for readers or writers, so that giving access is one GRANT
// however many tables there are. The OID stays with a database that is renamed, restored or upgraded.
func (d liveDatabase) group(level databasev1.AccessLevel) string {
	return fmt.Sprintf("windlass_%s_%d", level, d.oid)
}

func (d liveDatabase) groups() []string {
	return []string{d.group(databasev1.AccessReader), d.group(databasev1.AccessWriter)}
}

func isGroup(name string) bool {
	return strings.HasPrefix(name, "windlass_reader_") || strings.HasPrefix(name, "windlass_writer_")
}

// wishes are the memberships that a role can have now, and why it cannot have the others.
type wishes struct {
	memberOf []string
	actsAs   map[string]string
	// granted are the databases in which it relies on a group.
	granted          []liveDatabase
	refusal, missing error
}

func (p *pass) wishesOf(r *role) wishes {
	w := wishes{actsAs: map[string]string{}}
	join := func(name, what string) bool {
		err := p.forbid(p.privileged(name), fmt.Sprintf("%s %q, which is privileged,", what, name))
		if w.refusal = errors.Join(w.refusal, err); err == nil && !slices.Contains(w.memberOf, name) {
			w.memberOf = append(w.memberOf, name)
		}
		return err == nil
	}
	for _, name := range r.Spec.MemberOf {
		if p.liveRoles[string(name)] == nil {
			w.missing = errors.Join(w.missing, roleMissing(string(name)))
		} else {
			join(string(name), "membership in")
		}
	}
	for _, access := range r.Spec.Access {
		name, level := string(access.Database), access.Level.Normal()
		switch live, exists := p.liveDatabases[name]; {
		case name == "postgres" && name != p.appUser:
			w.refusal = errors.Join(w.refusal, outcome.Stall("Refused", "the database postgres is reserved; give access to another"))
		case !exists:
			w.missing = errors.Join(w.missing, outcome.Wait("DatabaseMissing", "PostgreSQL has no database %q; declare a Database of that name", name))
		case level != databasev1.AccessOwner:
			if join(live.group(level), "membership in") {
				w.granted = append(w.granted, live)
			}
		// Acting as the owner makes the tables that it creates the owner's.
		case live.owner != r.name && join(live.owner, "Owner access as"):
			w.actsAs[name] = live.owner
		}
	}
	return w
}

func roleMissing(name string) error {
	return outcome.Wait("RoleMissing", "PostgreSQL has no role %q; declare a DatabaseRole of that name", name)
}

// ensureGroups creates the groups of each database that has a reader or a writer.
func (p *pass) ensureGroups(ctx context.Context) {
	created := map[string]bool{}
	for _, r := range p.roles {
		if r.task != keep {
			continue
		}
		for _, live := range p.wishesOf(r).granted {
			for _, name := range live.groups() {
				if p.liveRoles[name] == nil && !created[name] {
					created[name] = true
					r.note(p.session.run(ctx, "creating a group", "CREATE ROLE "+quote(name)))
				}
			}
		}
	}
}

// revokeForbidden takes privileged memberships from a role that is otherwise left as it is.
func (p *pass) revokeForbidden(ctx context.Context, name string, live *liveRole) error {
	var revokes []string
	for _, m := range live.memberships {
		if p.privileged(m.of) {
			revokes = append(revokes, m.revoke(name))
		}
	}
	return p.session.run(ctx, "revoking memberships", revokes...)
}

func (m membership) revoke(member string) string {
	return fmt.Sprintf("REVOKE %s FROM %s GRANTED BY %s CASCADE", quote(m.of), quote(member), quote(m.grantor))
}

func (p *pass) ensureMemberships(ctx context.Context) {
	for _, r := range p.roles {
		if live := p.liveRoles[r.name]; r.task == leave && r.managed && live != nil && !p.pg.Spec.AllowPrivilegedRoles {
			r.note(p.revokeForbidden(ctx, r.name, live))
		}
		if r.task != keep {
			continue
		}
		live, w := p.liveRoles[r.name], p.wishesOf(r)
		if live == nil {
			r.stop(errors.New("the role has just been dropped"))
			continue
		}
		r.note(errors.Join(w.refusal, w.missing))
		revokes, grants := membershipStatements(r.name, live, w)
		// Apart, so that a grant that the server refuses keeps no right alive.
		r.note(p.session.run(ctx, "revoking memberships", revokes...))
		r.note(p.session.run(ctx, "granting memberships", grants...))
	}
}

func membershipStatements(name string, live *liveRole, w wishes) (revokes, grants []string) {
	has := map[string]bool{}
	for _, m := range live.memberships {
		switch {
		case slices.Contains(w.memberOf, m.of) && m.inherit && m.set && !m.admin:
			has[m.of] = true
		case live.createRoles && m.admin && !m.inherit && !m.set: // PostgreSQL gives this to a role's creator.
		default:
			revokes = append(revokes, m.revoke(name))
		}
	}
	for _, of := range w.memberOf {
		if !has[of] {
			grants = append(grants, fmt.Sprintf("GRANT %s TO %s WITH INHERIT TRUE, SET TRUE", quote(of), quote(name)))
		}
	}
	for _, database := range slices.Sorted(maps.Keys(live.actsAs)) {
		if w.actsAs[database] == "" {
			revokes = append(revokes, fmt.Sprintf("ALTER ROLE %s IN DATABASE %s RESET role", quote(name), quote(database)))
		}
	}
	for _, database := range slices.Sorted(maps.Keys(w.actsAs)) {
		if owner := w.actsAs[database]; live.actsAs[database] != owner {
			grants = append(grants, fmt.Sprintf("ALTER ROLE %s IN DATABASE %s SET role = %s", quote(name), quote(database), literal(owner)))
		}
	}
	return revokes, grants
}
