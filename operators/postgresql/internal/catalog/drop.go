package catalog

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
)

// mayDrop is asked just before a DROP. It releases a claim that is only going along with its server or namespace.
func (p *pass) mayDrop(ctx context.Context, c *claim) bool {
	if c.task != drop {
		return false
	}
	going, err := p.serverIsGoing(ctx)
	if err != nil {
		c.note(fmt.Errorf("checking that the server stays, before the DROP: %w", err))
	} else if going {
		c.task = release
	}
	return err == nil && !going
}

// serverIsGoing asks the API server, since a namespace's objects are deleted in no order and the cache lags.
func (p *pass) serverIsGoing(ctx context.Context) (bool, error) {
	var pg databasev1.Postgresql
	if err := p.Uncached.Get(ctx, p.server, &pg); err != nil || pg.DeletionTimestamp != nil || pg.UID != p.pg.UID {
		return true, client.IgnoreNotFound(err)
	}
	// This needs no right on namespaces. Without a name it fails after the namespace's check, and before quotas and policies.
	err := p.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: pg.Namespace}}, client.DryRunAll)
	if terminating := apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause); terminating || apierrors.IsInvalid(err) {
		return terminating, nil
	}
	return false, err
}
