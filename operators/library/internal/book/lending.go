package book

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/library/internal/loan"
)

func bookOf(_ context.Context, object client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: object.(*libraryv1.Loan).Spec.Book}}}
}

// lend decides who holds the copies. The decision is one field of one object, and the API server refuses a write
// that was made from an old version of it. So no stale cache, restart or second operator can lend a copy twice.
func (r *reconciler) lend(ctx context.Context, book *libraryv2.Book) error {
	loans, err := loan.For(ctx, r.client, book)
	if err != nil {
		return err
	}
	cached := map[types.UID]bool{}
	for i := range loans {
		cached[loans[i].UID] = true
	}
	// A copy counts as returned on the API server's word only.
	for _, holder := range book.Status.LentTo {
		if cached[holder.UID] {
			continue
		}
		var latest libraryv1.Loan
		if err := r.uncached.Get(ctx, client.ObjectKey{Namespace: book.Namespace, Name: holder.Name}, &latest); client.IgnoreNotFound(err) != nil {
			return err
		}
		if latest.UID == holder.UID {
			loans = append(loans, latest)
		}
	}
	allot(&book.Status, ptr.Deref(book.Spec.Copies, libraryv2.DefaultCopies), loans)
	return nil
}

// allot keeps the holders that still exist, and gives the free copies to those who have waited longest.
func allot(status *libraryv2.BookStatus, copies int32, loans []libraryv1.Loan) {
	slices.SortFunc(loans, inOrderOfArrival)
	listed := map[types.UID]bool{}
	for _, holder := range status.LentTo {
		listed[holder.UID] = true
	}
	// A Loan keeps its copy if the Book is deleted and created again.
	holds := func(loan *libraryv1.Loan) bool { return listed[loan.UID] || loan.Status.LentAt != nil }
	free, waiting := copies, int32(0)
	for i := range loans {
		if holds(&loans[i]) {
			free--
		}
	}
	status.LentTo = nil
	for i := range loans {
		switch loan := &loans[i]; {
		case holds(loan):
		case loan.DeletionTimestamp != nil:
			continue
		case free > 0:
			free--
		default:
			waiting++
			continue
		}
		status.LentTo = append(status.LentTo, libraryv2.Holder{Name: loans[i].Name, UID: loans[i].UID})
	}
	status.Available, status.Waiting = new(max(free, 0)), &waiting
}

// inOrderOfArrival needs the ticket because creation times are whole seconds.
func inOrderOfArrival(a, b libraryv1.Loan) int {
	byTicket, _ := resourceversion.CompareResourceVersion(loan.Ticket(&a), loan.Ticket(&b)) // An odd one leaves it to the names.
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), byTicket, cmp.Compare(a.Name, b.Name))
}
