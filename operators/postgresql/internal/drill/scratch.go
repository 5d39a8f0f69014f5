package drill

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

// runAnnotation says which run a scratch server was restored for.
const runAnnotation = "database.windlass.dev/drill-run"

func runID(d *databasev1.RestoreDrill) string {
	return fmt.Sprintf("%s/%d", d.UID, d.Status.LastRun.Number)
}

// ensureScratch returns this run's scratch server. It is created once, so later changes to the source do not disturb it.
func (r *reconciler) ensureScratch(ctx context.Context, d *databasev1.RestoreDrill) (*databasev1.Postgresql, error) {
	scratch := &databasev1.Postgresql{}
	found, err := r.Find(ctx, d, string(d.Scratch()), scratch)
	switch {
	case err != nil:
		return nil, err
	case found && scratch.DeletionTimestamp == nil && scratch.Annotations[runAnnotation] == runID(d):
		return scratch, nil
	case found:
		return nil, cmp.Or(r.Remove(ctx, scratch), outcome.Wait(reasonRestoring, "waiting for the last Postgresql %s to go", scratch.Name))
	}
	source, err := r.source(ctx, d)
	if err != nil {
		return nil, err
	}
	if err := r.volumeIsFree(ctx, d); err != nil {
		return nil, err
	}
	claims, err := r.claimsOf(ctx, d.Namespace, source.Names())
	if err != nil {
		return nil, err
	}
	owner, err := r.Reference(d)
	if err != nil {
		return nil, err
	}
	scratch.Spec, scratch.ObjectMeta = scratchSpec(source, claims), metav1.ObjectMeta{
		Namespace: d.Namespace, Name: string(d.Scratch()), Labels: r.Kind.For(d.Name),
		Annotations: map[string]string{runAnnotation: runID(d)}, OwnerReferences: []metav1.OwnerReference{owner},
	}
	return scratch, r.Create(ctx, scratch)
}

// source returns the drill's server once it has something to restore.
func (r *reconciler) source(ctx context.Context, d *databasev1.RestoreDrill) (*databasev1.Postgresql, error) {
	source := &databasev1.Postgresql{}
	switch err := r.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: string(d.Spec.Postgresql)}, source); {
	case apierrors.IsNotFound(err):
		return nil, outcome.Wait("PostgresqlMissing", "Postgresql %s does not exist; create it", d.Spec.Postgresql)
	case err != nil:
		return nil, err
	case source.Status.Archive == nil || source.Status.Archive.Window == nil:
		return nil, outcome.Wait("NoBackup", "Postgresql %s has no complete backup yet; it needs a Backup", source.Name)
	}
	return source, nil
}

// volumeIsFree refuses a volume that was kept: a restore leaves its data alone, so the run would prove nothing and then delete it.
func (r *reconciler) volumeIsFree(ctx context.Context, d *databasev1.RestoreDrill) error {
	claims, err := r.claimsOf(ctx, d.Namespace, d.Scratch())
	if len(claims) > 0 {
		return outcome.Stall("NameTaken", "the volume claim %s is left from another server; delete it", claims[0].Name)
	}
	return err
}

// claimsOf leaves out those that are being deleted.
func (r *reconciler) claimsOf(ctx context.Context, namespace string, server databasev1.ServerName) (claims []*corev1.PersistentVolumeClaim, err error) {
	for _, name := range server.Instances() {
		claim := &corev1.PersistentVolumeClaim{}
		if err := r.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, claim); client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil && claim.DeletionTimestamp == nil {
			claims = append(claims, claim)
		}
	}
	return claims, nil
}

func scratchSpec(source *databasev1.Postgresql, claims []*corev1.PersistentVolumeClaim) databasev1.PostgresqlSpec {
	spec, archive := source.Spec, source.Status.Archive
	return databasev1.PostgresqlSpec{
		Instances: 1, DeletionPolicy: databasev1.DeletionPolicyDelete,
		DefaultUser: cmp.Or(spec.DefaultUser, spec.DefaultUserAlias), Image: cmp.Or(source.Status.Image, spec.Image),
		Storage: spec.Storage.ForCopyOf(claims...), Parameters: spec.Parameters, Resources: spec.Resources, Tolerations: spec.Tolerations,
		Restore: &databasev1.Restore{Source: archive.Destination, BucketAccess: archive.BucketAccess, History: archive.History},
	}
}

func (r *reconciler) removeScratch(ctx context.Context, d *databasev1.RestoreDrill) error {
	var servers databasev1.PostgresqlList
	err := r.ListFor(ctx, d, &servers)
	for _, server := range servers.Items {
		if server.Name == string(d.Scratch()) {
			err = r.Remove(ctx, &server)
		}
	}
	return err
}
