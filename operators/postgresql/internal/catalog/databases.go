package catalog

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

func (p *pass) ensureDatabases(ctx context.Context) {
	for _, d := range p.databases {
		if d.task != keep {
			continue
		}
		owner := cmp.Or(string(d.Spec.Owner), p.appUser)
		var err error
		switch live, exists := p.liveDatabases[d.name]; {
		case p.liveRoles[owner] == nil:
			err = roleMissing(owner)
		case !exists:
			// template0 takes no connections, so nobody can hold it up or have left anything in it.
			err = p.session.run(ctx, "creating the database", fmt.Sprintf("CREATE DATABASE %s OWNER %s TEMPLATE template0", quote(d.name), quote(owner)))
		case live.owner != owner:
			err = p.session.run(ctx, "changing the owner", fmt.Sprintf("ALTER DATABASE %s OWNER TO %s", quote(d.name), quote(owner)))
		}
		if !d.stop(err) {
			d.managed, d.Status.Owner = true, owner
		}
	}
}

func (p *pass) dropDatabases(ctx context.Context) {
	for _, d := range p.databases {
		if !p.mayDrop(ctx, d.claim) {
			continue
		}
		var err error
		if live, exists := p.liveDatabases[d.name]; d.name == p.appUser {
			p.events.Eventf(d.object, nil, corev1.EventTypeWarning, "Retained", "Delete", "%q belongs to Postgresql %s, and was not dropped", d.name, p.pg.Name)
		} else if exists {
			err = p.dropDatabase(ctx, d.name, live)
		}
		if d.note(err); err == nil {
			d.task = release
		}
	}
}

func (p *pass) dropDatabase(ctx context.Context, name string, live liveDatabase) error {
	if err := p.session.run(ctx, "dropping the database (deletionPolicy Retain keeps it)", "DROP DATABASE IF EXISTS "+quote(name)+" WITH (FORCE)"); err != nil {
		return err
	}
	groups := live.groups()
	return p.session.run(ctx, "dropping its groups", "DROP ROLE IF EXISTS "+quote(groups[0])+", "+quote(groups[1]))
}
