package catalog

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/postgresql/internal/connect"
)

const (
	driftInterval = 20 * time.Second
	retryInterval = 3 * time.Second
	sqlTimeout    = 5 * time.Minute
	// parallelWrites bounds one server's requests to the API server.
	parallelWrites = 8
)

// keeper makes one server's passes. What it remembers only saves work, and bridges the cache's delay.
type keeper struct {
	*reconciler
	target
	session *session
	memos   map[types.UID]*memo
	visits  map[uint32]visit
}

// pass is one comparison of all that is declared with the server.
type pass struct {
	*keeper
	snapshot
	pg        databasev1.Postgresql
	appUser   string
	authority []byte
	databases []*database
	roles     []*role
	// next is when the following pass is due.
	next time.Time
}

func (k *keeper) Close() {
	if k.session != nil {
		k.session.Close()
		k.session = nil
	}
}

// Check makes a pass, and returns the pause before the next.
func (k *keeper) Check(ctx context.Context) time.Duration {
	p := &pass{keeper: k, next: time.Now().Add(driftInterval)}
	claims, err := p.gather(ctx)
	if err != nil {
		return retryInterval
	}
	inParallel(claims, func(c *claim) { p.admit(ctx, c) })
	var obstacle error = &k.obstacle
	if k.obstacle.Reason == "" {
		obstacle = p.converge(ctx)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return 0 // Another keeper has taken over.
	}
	inParallel(claims, func(c *claim) {
		if err := p.report(ctx, c, obstacle); err != nil && ctx.Err() == nil {
			c.unsettled = true
			ctrl.Log.Error(err, "Could not reconcile", "kind", c.kind, "object", client.ObjectKeyFromObject(c.object))
		}
	})
	for _, c := range claims {
		if c.unsettled && k.obstacle.Reason == "" {
			p.wakeBy(time.Now().Add(retryInterval))
		}
	}
	return time.Until(p.next)
}

// converge returns what kept it from finishing. What concerns one resource is noted in its claim.
func (p *pass) converge(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sqlTimeout)
	defer cancel()
	if err := p.observe(ctx); err != nil {
		return err
	}
	// Owners come before their databases, and a role can be dropped only once nothing depends on it.
	for _, step := range []func(context.Context){p.dropDatabases, p.ensureRoles, p.ensureDatabases, p.ensureGroups, p.ensureMemberships, p.visitDatabases, p.dropRoles} {
		step(ctx)
		if p.session.wrote {
			if err := p.readCatalog(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) observe(ctx context.Context) error {
	if err := p.Get(ctx, p.server, &p.pg); err != nil {
		return err
	}
	var authority corev1.Secret
	login, err := connect.AppLogin(ctx, p, &p.pg)
	if err := errors.Join(err, p.Get(ctx, client.ObjectKey{Namespace: p.pg.Namespace, Name: p.pg.Names().Authority()}, &authority)); err != nil {
		return err
	}
	p.appUser, p.authority = login.User, children.PairIn(&authority).Cert
	if p.session != nil && p.readCatalog(ctx) == nil {
		return nil
	}
	p.Close() // It may have ended while it was idle.
	if p.session, err = p.connect(ctx, "postgres"); err != nil {
		return err
	}
	return p.readCatalog(ctx)
}

func (p *pass) wakeBy(moment time.Time) {
	if moment.Before(p.next) {
		p.next = moment
	}
}

func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // None fails.
}
