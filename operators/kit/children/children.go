// Package children writes the objects that a resource owns, and never one that it does not.
package children

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/outcome"
)

// Writer writes the children of one kind of resource.
type Writer struct {
	client.Client
	// Uncached sees the objects that lack our label, and those that the cache has not seen yet.
	Uncached client.Reader
	Kind     labels.Kind
}

// NewWriter returns a Writer that uses the manager's clients.
func NewWriter(manager ctrl.Manager, kind labels.Kind) Writer {
	return Writer{Client: manager.GetClient(), Uncached: manager.GetAPIReader(), Kind: kind}
}

// Configuration is what client-go's apply configurations have in common.
type Configuration[C any] interface {
	runtime.ApplyConfiguration
	GetName() *string
	WithLabels(map[string]string) C
	WithOwnerReferences(...*metav1ac.OwnerReferenceApplyConfiguration) C
}

type object[T any] interface {
	*T
	client.Object
}

// Apply labels desired, makes it a child of owner and applies it, unless the live object matches already.
// extract is client-go's function for the kind, such as corev1ac.ExtractService. The API server treats some
// lists and structs as one value; inside those, desired must spell out the defaults, or it never matches.
func Apply[T any, O object[T], C Configuration[C]](
	ctx context.Context, w Writer, owner client.Object, desired C, extract func(O, string) (C, error),
) error {
	reference, err := w.Reference(owner)
	if err != nil {
		return err
	}
	desired.WithOwnerReferences(metav1ac.OwnerReference().
		WithAPIVersion(reference.APIVersion).WithKind(reference.Kind).WithName(reference.Name).
		WithUID(reference.UID).WithController(true))
	return apply(ctx, w, owner, desired, extract, w.Find)
}

// ApplyKept is Apply for an object that outlives the resource, and so has no owner reference.
func ApplyKept[T any, O object[T], C Configuration[C]](
	ctx context.Context, w Writer, owner client.Object, desired C, extract func(O, string) (C, error),
) error {
	return apply(ctx, w, owner, desired, extract, w.FindKept)
}

func apply[T any, O object[T], C Configuration[C]](
	ctx context.Context, w Writer, owner client.Object, desired C, extract func(O, string) (C, error),
	find func(context.Context, client.Object, string, client.Object) (bool, error),
) error {
	desired.WithLabels(w.Kind.For(owner.GetName()))
	live := O(new(T))
	found, err := find(ctx, owner, *desired.GetName(), live)
	if err != nil {
		return err
	}
	if found {
		applied, err := extract(live, w.Kind.Operator)
		if err != nil || equality.Semantic.DeepEqual(applied, desired) {
			return err
		}
	}
	if err := w.Apply(ctx, desired, client.FieldOwner(w.Kind.Operator), client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %s: %w", w.gvk(live).Kind, *desired.GetName(), err)
	}
	return nil
}

// Reference returns the owner reference of owner's children. It does not block the owner's deletion,
// which would take a right on the owner's finalizers from everyone who updates the child.
func (w Writer) Reference(owner client.Object) (metav1.OwnerReference, error) {
	gvk, err := w.GroupVersionKindFor(owner)
	reference := metav1.NewControllerRef(owner, gvk)
	reference.BlockOwnerDeletion = nil
	return *reference, err
}

// Find reads owner's child of the given name. An object of that name that is not owner's is an outcome.Stall.
func (w Writer) Find(ctx context.Context, owner client.Object, name string, into client.Object) (found bool, err error) {
	return w.find(ctx, owner, name, into, func() bool {
		if controller := metav1.GetControllerOf(into); controller != nil {
			return controller.UID == owner.GetUID() || w.labelled(owner, into) && controller.Name == owner.GetName()
		}
		return w.labelled(owner, into) // Orphaned by kubectl delete --cascade=orphan.
	})
}

// FindKept is Find for an object that has no owner reference because it outlives the resource.
func (w Writer) FindKept(ctx context.Context, owner client.Object, name string, into client.Object) (found bool, err error) {
	return w.find(ctx, owner, name, into, func() bool { return w.labelled(owner, into) })
}

func (w Writer) find(ctx context.Context, owner client.Object, name string, into client.Object, ours func() bool) (bool, error) {
	key := client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}
	err := w.Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		err = w.Uncached.Get(ctx, key, into)
	}
	switch {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading %s %s: %w", w.gvk(into).Kind, name, err)
	case !ours():
		return false, outcome.Stall("NameTaken", "%s %s exists and does not belong to this %s; delete it, or choose another name",
			w.gvk(into).Kind, name, w.gvk(owner).Kind)
	}
	return true, nil
}

// Cached returns the cached object of a name if it carries owner's labels, or else nil.
func Cached[T any, O object[T]](ctx context.Context, w Writer, owner client.Object, name string) (O, error) {
	child := O(new(T))
	if err := w.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, child); err != nil || !w.labelled(owner, child) {
		return nil, client.IgnoreNotFound(err)
	}
	return child, nil
}

// ListFor lists the cached objects that carry owner's labels. It looks at all of the namespace's, so prefer Cached where names are known.
func (w Writer) ListFor(ctx context.Context, owner client.Object, into client.ObjectList) error {
	return w.List(ctx, into, client.InNamespace(owner.GetNamespace()), client.MatchingLabels(w.Kind.For(owner.GetName())))
}

// Remove deletes exactly the object that was read, not a successor of the same name.
func (w Writer) Remove(ctx context.Context, child client.Object, options ...client.DeleteOption) error {
	if child.GetDeletionTimestamp() != nil {
		return nil
	}
	err := w.Delete(ctx, child, append(options, client.Preconditions{UID: new(child.GetUID())})...)
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("deleting %s %s: %w", w.gvk(child).Kind, child.GetName(), err)
}

func (w Writer) labelled(owner, child client.Object) bool {
	for key, value := range w.Kind.For(owner.GetName()) {
		if child.GetLabels()[key] != value {
			return false
		}
	}
	return true
}

func (w Writer) gvk(o client.Object) schema.GroupVersionKind {
	gvk, _ := w.GroupVersionKindFor(o) // Only for messages; a kind outside the scheme has failed before this.
	return gvk
}
