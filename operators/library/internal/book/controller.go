// Package book is the controller of Books.
package book

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=library.windlass.dev,resources=books,verbs=list;watch
// +kubebuilder:rbac:groups=library.windlass.dev,resources=books/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type reconciler struct {
	client client.Client
	events events.EventRecorder
}

// Setup adds the controller to the operator.
func Setup(rt *startup.Runtime) error {
	r := &reconciler{client: rt.GetClient(), events: rt.GetEventRecorder(rt.Name)}
	// No predicate on the generation: a status that someone else changed must be put right too.
	return ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&libraryv1.Book{}).Complete(reconcile.AsReconciler(r.client, r))
}

// Reconcile brings a Book's status up to date with its spec. It writes nothing if it is already.
func (r *reconciler) Reconcile(ctx context.Context, book *libraryv1.Book) (ctrl.Result, error) {
	before := book.DeepCopy()

	book.Status.ObservedGeneration = book.Generation
	entry := fmt.Sprintf("%s by %s is in the catalogue", book.Spec.Title, book.Spec.Author)
	result, failure := outcome.SetReady(&book.Status.Conditions, book.Generation, entry, nil)

	written, err := outcome.WriteStatus(ctx, r.client, before, book)
	if written {
		outcome.Announce(r.events, book, before.Status.Conditions, book.Status.Conditions)
	}
	return result, errors.Join(failure, err)
}
