// Package book is the controller of Books. It catalogues them, and decides which Loans hold their copies.
package book

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=library.windlass.dev,resources=books,verbs=list;watch
// +kubebuilder:rbac:groups=library.windlass.dev,resources=books/status,verbs=update
// +kubebuilder:rbac:groups=library.windlass.dev,resources=loans,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type reconciler struct {
	client   client.Client
	uncached client.Reader
	events   events.EventRecorder
}

// Setup adds the controller to the operator.
func Setup(ctx context.Context, rt *startup.Runtime) error {
	r := &reconciler{client: rt.GetClient(), uncached: rt.GetAPIReader(), events: rt.GetEventRecorder(rt.Name)}
	return errors.Join(indexByISBN(ctx, rt), ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).
		// No predicate here: a status that someone else changed must be put right too.
		For(&libraryv2.Book{}).
		Watches(&libraryv2.Book{}, handler.EnqueueRequestsFromMapFunc(r.namesakes), builder.WithPredicates(specChanged)).
		Watches(&libraryv1.Loan{}, handler.EnqueueRequestsFromMapFunc(bookOf), builder.WithPredicates(specChanged)).
		Complete(reconcile.AsReconciler(r.client, r)))
}

// specChanged is GenerationChangedPredicate, but for one case: after a gap in a watch, an object that was deleted and
// created again arrives as an update.
var specChanged = predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
	return update.ObjectOld.GetGeneration() != update.ObjectNew.GetGeneration() || update.ObjectOld.GetUID() != update.ObjectNew.GetUID()
}}

// Reconcile brings a Book's status up to date. It writes nothing if it is already.
func (r *reconciler) Reconcile(ctx context.Context, book *libraryv2.Book) (ctrl.Result, error) {
	before := book.DeepCopy()

	book.Status.ObservedGeneration, book.Status.ISBN = book.Generation, book.Spec.ISBN.Normal()
	problems := errors.Join(r.checkISBN(ctx, book), r.lend(ctx, book))
	entry := fmt.Sprintf("%s by %s is in the catalogue", book.Spec.Title, strings.Join(book.Spec.Authors, ", "))
	result, failure := outcome.SetReady(&book.Status.Conditions, book.Generation, entry, problems)

	written, err := outcome.WriteStatus(ctx, r.client, before, book)
	// An Event for each new Book would double the writes of an import.
	if written && problems != nil {
		outcome.Announce(r.events, book, before.Status.Conditions, book.Status.Conditions)
	}
	return result, errors.Join(failure, err)
}
