package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"windlass.dev/operators/kit/outcome"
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
		case !exists && !p.reserve(ctx, d.claim):
			continue
		case !exists:
			// template0 takes no connections, so nobody can hold it up or have left anything in it.
			err = p.session.run(ctx, "creating the database", creation(d.name)+quote(owner)+" TEMPLATE template0")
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
		if d.name == p.appUser {
			p.events.Eventf(d.object, nil, corev1.EventTypeWarning, "Retained", "Delete", "%q belongs to Postgresql %s, and was not dropped", d.name, p.pg.Name)
		} else {
			err = p.dropDatabase(ctx, d.name)
		}
		if d.note(err); err == nil {
			d.task = release
		}
	}
}

// creation is how the statement that creates a database begins.
func creation(name string) string { return "CREATE DATABASE " + quote(name) + " OWNER " }

// dropDatabase also finishes what an operator that was stopped had begun, so the database need not be in the catalog.
func (p *pass) dropDatabase(ctx context.Context, name string) error {
	// A statement runs on after its client has gone.
	err := p.session.run(ctx, "ending the database's creation",
		"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE state = 'active' AND starts_with(query, "+literal(creation(name))+")")
	if err != nil {
		return err
	}
	if err := p.session.run(ctx, "dropping the database (deletionPolicy Retain keeps it)", "DROP DATABASE IF EXISTS "+quote(name)+" WITH (FORCE)"); err != nil {
		return err
	}
	delete(p.liveDatabases, name)
	return p.dropStrayGroups(ctx)
}

// dropStrayGroups drops the groups whose database is gone. One that was granted something elsewhere, by hand, stays.
func (p *pass) dropStrayGroups(ctx context.Context) error {
	inUse := sets.New[string]()
	for _, live := range p.liveDatabases {
		inUse.Insert(live.groups()...)
	}
	for name := range p.liveRoles {
		if !isGroup(name) || inUse.Has(name) {
			continue
		}
		err := p.session.run(ctx, "dropping its groups", "DROP ROLE IF EXISTS "+quote(name))
		if _, refused := errors.AsType[*outcome.Problem](err); err != nil && !refused {
			return err
		}
	}
	return nil
}
