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
	var pods corev1.PodList
	if err := errors.Join(r.removeAll(ctx, pg, &corev1.ServiceList{}), r.listUncached(ctx, pg, &pods)); err != nil {
		return err
	}
	if len(pods.Items) > 0 {
		// Standbys go first, so that the primary finds nobody to hand over to.
		slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
			return strings.Compare(b.Labels[databasev1.RoleLabel], a.Labels[databasev1.RoleLabel])
		})
		return errors.Join(r.removeEach(ctx, &pods), outcome.Wait("Deleting", "waiting for pod %s to stop", pods.Items[0].Name))
	}
	if pg.Spec.DeletionPolicy == databasev1.DeletionPolicyDelete {
		if err := errors.Join(r.removeAll(ctx, pg, &corev1.PersistentVolumeClaimList{}), r.removeAll(ctx, pg, &corev1.ConfigMapList{})); err != nil {
			return err
		}
	}
	return errors.Join(r.Release(ctx, pg), stopped)
}

func (r *reconciler) removeAll(ctx context.Context, pg *databasev1.Postgresql, kind client.ObjectList) error {
	if err := r.listUncached(ctx, pg, kind); err != nil {
		return err
	}
	return r.removeEach(ctx, kind)
}

func (r *reconciler) removeEach(ctx context.Context, list client.ObjectList) error {
	return meta.EachListItem(list, func(item runtime.Object) error {
		child, _ := item.(client.Object)
		return r.Remove(ctx, child)
	})
}
