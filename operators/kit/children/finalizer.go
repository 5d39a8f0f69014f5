package children

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Finalizer holds a resource back until its operator has cleaned up after it.
const Finalizer = "windlass.dev/cleanup"

// Hold adds the finalizer. If it returns false, the pass must end: owner was stale, and another pass follows.
func (w Writer) Hold(ctx context.Context, owner client.Object) (held bool, err error) {
	return w.editFinalizers(ctx, owner, controllerutil.AddFinalizer)
}

// Release removes the finalizer.
func (w Writer) Release(ctx context.Context, owner client.Object) error {
	_, err := w.editFinalizers(ctx, owner, controllerutil.RemoveFinalizer)
	return err
}

func (w Writer) editFinalizers(ctx context.Context, owner client.Object, edit func(client.Object, string) bool) (bool, error) {
	before, _ := owner.DeepCopyObject().(client.Object)
	if !edit(owner, Finalizer) {
		return true, nil
	}
	err := w.Patch(ctx, owner, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}
