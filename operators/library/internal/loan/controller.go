// Package loan is the controller of Loans. It shows on each what its Book has decided, and keeps its time.
package loan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=library.windlass.dev,resources=loans/status,verbs=update

const bookIndex = "spec.book"

type reconciler struct {
	client client.Client
	events events.EventRecorder
}

// Setup adds the controller, and the index that For needs.
func Setup(ctx context.Context, rt *startup.Runtime) error {
	r := &reconciler{client: rt.GetClient(), events: rt.GetEventRecorder(rt.Name)}
	return errors.Join(
		rt.GetFieldIndexer().IndexField(ctx, &libraryv1.Loan{}, bookIndex, func(loan client.Object) []string {
			return []string{loan.(*libraryv1.Loan).Spec.Book}
		}),
		ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&libraryv1.Loan{}).
			Watches(&libraryv2.Book{}, handler.EnqueueRequestsFromMapFunc(r.waitingFor)).
			Complete(reconcile.AsReconciler(r.client, r)))
}

// For returns a Book's Loans. What they point to is the cache's own, and must not be changed.
func For(ctx context.Context, cache client.Reader, book client.Object) ([]libraryv1.Loan, error) {
	var loans libraryv1.LoanList
	err := cache.List(ctx, &loans, client.InNamespace(book.GetNamespace()), client.MatchingFields{bookIndex: book.GetName()}, client.UnsafeDisableDeepCopy)
	return loans.Items, err
}

// Ticket is the resource version that a Loan had before its first status.
func Ticket(loan *libraryv1.Loan) string { return cmp.Or(loan.Status.Ticket, loan.ResourceVersion) }

func (r *reconciler) waitingFor(ctx context.Context, book client.Object) (requests []ctrl.Request) {
	loans, _ := For(ctx, r.client, book) // The cache fails only while it stops.
	for i := range loans {
		if loans[i].Status.LentAt == nil {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&loans[i])})
		}
	}
	return requests
}

// Reconcile asks to be called again at the moment that the loan falls overdue.
func (r *reconciler) Reconcile(ctx context.Context, loan *libraryv1.Loan) (ctrl.Result, error) {
	before, status := loan.DeepCopy(), &loan.Status
	status.ObservedGeneration, status.Ticket, status.Phase = loan.Generation, Ticket(loan), libraryv1.Waiting
	problem := r.collect(ctx, loan)

	var result ctrl.Result
	if status.LentAt != nil {
		status.DueAt = new(metav1.NewMicroTime(status.LentAt.Add(loan.Spec.Period.Length()).Truncate(time.Microsecond)))
		if left := time.Until(status.DueAt.Time); left > 0 {
			status.Phase, result.RequeueAfter = libraryv1.Active, left
		} else {
			status.Phase, problem = libraryv1.Overdue, outcome.Stall("Overdue", "The copy is overdue; delete this Loan to return it, or lengthen spec.period")
		}
	}
	_, failure := outcome.SetReady(&status.Conditions, loan.Generation, loan.Spec.Borrower+" has a copy", problem)

	written, err := outcome.WriteStatus(ctx, r.client, before, loan)
	if written {
		outcome.Announce(r.events, loan, before.Status.Conditions, status.Conditions)
	}
	if err = errors.Join(failure, err); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

// collect starts the loan if its Book lists it, and else says why not.
func (r *reconciler) collect(ctx context.Context, loan *libraryv1.Loan) error {
	if loan.Status.LentAt != nil {
		return nil
	}
	var book libraryv2.Book
	err := r.client.Get(ctx, client.ObjectKey{Namespace: loan.Namespace, Name: loan.Spec.Book}, &book, client.UnsafeDisableDeepCopy)
	switch {
	case apierrors.IsNotFound(err):
		return outcome.Wait("BookMissing", "Book %s does not exist; create it in this namespace", loan.Spec.Book)
	case err != nil:
		return err
	case !slices.Contains(book.Status.LentTo, libraryv2.Holder{Name: loan.Name, UID: loan.UID}):
		return outcome.Wait("Queued", "Waiting for a copy of Book %s", book.Name)
	}
	loan.Status.LentAt = new(metav1.NowMicro())
	return nil
}
