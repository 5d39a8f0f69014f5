package controller

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

// finalize stops the server before its resource goes, so that applying it again never finds the volumes in use.
// The garbage collector removes the other children.
func (r *reconciler) finalize(ctx context.Context, pg *databasev1.Postgresql) error {
	stopped := outcome.Wait("Deleting", "the server has stopped")
	if !controllerutil.ContainsFinalizer(pg, children.Finalizer) {
		return stopped
	}
	names := pg.Names()
	pods, err := r.listNamed(ctx, pg, &corev1.PodList{}, names.Pods()...)
	if err := errors.Join(err, r.removeNamed(ctx, pg, &corev1.ServiceList{}, names.ReadWrite(), names.ReadOnly())); err != nil {
		return err
	}
	if len(pods) > 0 {
		// Standbys go first, so that the primary finds nobody to hand over to.
		slices.SortFunc(pods, func(a, b client.Object) int {
			return strings.Compare(b.GetLabels()[databasev1.RoleLabel], a.GetLabels()[databasev1.RoleLabel])
		})
		return errors.Join(r.removeEach(ctx, pods), outcome.Wait("Deleting", "waiting for pod %s to stop", pods[0].GetName()))
	}
	if pg.Spec.DeletionPolicy == databasev1.DeletionPolicyDelete {
		if err := errors.Join(
			r.removeNamed(ctx, pg, &corev1.PersistentVolumeClaimList{}, names.Instances()...),
			r.removeNamed(ctx, pg, &corev1.ConfigMapList{}, names.State()),
		); err != nil {
			return err
		}
	}
	return errors.Join(r.Release(ctx, pg), stopped)
}

// listNamed goes by name as well as by label, because a user's copy of a child, such as a cloned claim, keeps the labels.
func (r *reconciler) listNamed(ctx context.Context, pg *databasev1.Postgresql, kind client.ObjectList, names ...string) (found []client.Object, err error) {
	if err := r.listUncached(ctx, pg, kind); err != nil {
		return nil, err
	}
	err = meta.EachListItem(kind, func(item runtime.Object) error {
		if child, _ := item.(client.Object); slices.Contains(names, child.GetName()) {
			found = append(found, child)
		}
		return nil
	})
	return found, err
}

func (r *reconciler) removeNamed(ctx context.Context, pg *databasev1.Postgresql, kind client.ObjectList, names ...string) error {
	found, err := r.listNamed(ctx, pg, kind, names...)
	return errors.Join(err, r.removeEach(ctx, found))
}

func (r *reconciler) removeEach(ctx context.Context, objects []client.Object) error {
	for _, object := range objects {
		if err := r.Remove(ctx, object); err != nil {
			return err
		}
	}
	return nil
}
