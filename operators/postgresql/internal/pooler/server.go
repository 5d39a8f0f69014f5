package pooler

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/connect"
)

// server is what a pooler needs of its Postgresql.
type server struct {
	*databasev1.Postgresql
	authority pki.Authority
	login     connect.Login
}

// findServer returns the server if it has credentials yet, and why it cannot serve this pooler, if it cannot.
func (r *reconciler) findServer(ctx context.Context, p *databasev1.Pooler) (*server, error) {
	s := &server{Postgresql: &databasev1.Postgresql{}}
	err := r.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: string(p.Spec.Postgresql)}, s.Postgresql)
	if apierrors.IsNotFound(err) {
		return nil, outcome.Wait("PostgresqlMissing", "there is no Postgresql %s in this namespace; create it", p.Spec.Postgresql)
	} else if err != nil {
		return nil, err
	}
	var stored corev1.Secret
	err = r.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: s.Names().Authority()}, &stored)
	if err == nil {
		s.login, err = connect.AppLogin(ctx, r, s.Postgresql)
	}
	pair := children.PairIn(&stored)
	if _, unusable := pair.TLS(); client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if errors.Join(err, unusable) != nil {
		return nil, outcome.Wait("PostgresqlDown", "Postgresql %s has no credentials yet; see its status", s.Name)
	}
	if s.authority, err = pki.EnsureAuthority(pair, "", time.Now()); err != nil {
		return nil, err
	}
	s.authority.Cert = pair.Cert // Renewing it is for the server's controller.
	switch {
	case s.Spec.Hibernate:
		err = outcome.Wait("PostgresqlDown", "Postgresql %s is hibernating", s.Name)
	case p.Spec.Service == databasev1.PoolReadOnly && s.Spec.Instances < 2:
		err = outcome.Stall("NoStandby", "Postgresql %s has no standby; give it more instances, or set spec.service to rw", s.Name)
	}
	return s, err
}
