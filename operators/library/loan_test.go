package library_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/testenv"
)

func newLoan(namespace, name string) *libraryv1.Loan {
	return &libraryv1.Loan{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: libraryv1.LoanSpec{Book: "book", Borrower: name}}
}

func awaitLoan(t *testing.T, loan *libraryv1.Loan, phase libraryv1.LoanPhase, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(loan), loan); err != nil || loan.Status.Phase != phase {
			return errors.Join(err, fmt.Errorf("loan %s is %s", loan.Name, loan.Status.Phase))
		}
		return testenv.ReadySays(loan.Status.Conditions, loan.Generation, text)
	})
}

func merge(t *testing.T, object client.Object, patch string) {
	t.Helper()
	testenv.Must(t, cluster.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// The test is the borrowers. It sees every version of every Loan, and returns each copy once all are out.
func TestNoCopyIsLentTwiceAndNobodyIsPassedOver(t *testing.T) {
	t.Parallel()
	const copies, loans = 5, 200
	book := createBook(t, cluster.Namespace(t), "book", "", copies)
	// Two operators at once are worse than any restart.
	operator, rival := run(t, book.Namespace), run(t, book.Namespace)
	// The API server ends a watch that falls behind in a burst.
	var none libraryv1.LoanList
	testenv.Must(t, cluster.List(t.Context(), &none, client.InNamespace(book.Namespace)))
	changes, err := toolswatch.NewRetryWatcherWithContext(t.Context(), none.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return cluster.Watch(ctx, &libraryv1.LoanList{}, &client.ListOptions{Namespace: book.Namespace, Raw: &options})
		},
	})
	testenv.Must(t, err)
	defer changes.Stop()
	var creating sync.WaitGroup
	defer creating.Wait()
	for i := range loans {
		creating.Go(func() {
			if err := cluster.Create(t.Context(), newLoan(book.Namespace, fmt.Sprint("loan-", i))); err != nil {
				t.Error(err)
			}
		})
	}

	var queue []*libraryv1.Loan
	active := map[string]bool{}
	for returned := 0; returned < loans; {
		var change watch.Event
		select {
		case change = <-changes.ResultChan():
		case <-time.After(time.Minute):
			t.Fatalf("after %d returns, nothing happens; %v hold a copy", returned, active)
		}
		loan, ok := change.Object.(*libraryv1.Loan)
		if !ok {
			t.Fatalf("the watch ended with %v", change.Object)
		}
		switch {
		case change.Type == watch.Added:
			queue = append(queue, loan)
		case change.Type == watch.Modified && loan.Status.Phase == libraryv1.Active:
			active[loan.Name] = true
		}
		if len(active) > copies {
			t.Fatalf("%v hold a copy", active)
		}
		if len(queue)+returned < loans || len(active) < min(copies, len(queue)) {
			continue
		}
		// Requests that overlap may be stored in another order than that of their creation times.
		slices.SortStableFunc(queue, func(a, b *libraryv1.Loan) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		if returned >= 2*copies && !active[queue[0].Name] {
			t.Fatalf("%s has waited longest, and %v hold a copy", queue[0].Name, active)
		}
		for len(active) >= min(copies, len(queue)) && len(queue) > 0 {
			first := slices.IndexFunc(queue, func(loan *libraryv1.Loan) bool { return active[loan.Name] })
			testenv.Must(t, cluster.Delete(t.Context(), queue[first]))
			delete(active, queue[first].Name)
			queue, returned = slices.Delete(queue, first, first+1), returned+1
		}
		if returned%40 == 20 {
			rival.Stop()
			operator.Stop()
			operator = run(t, book.Namespace)
		}
	}
	testenv.Eventually(t, func() error {
		if awaitBook(t, book, "Ready"); *book.Status.Available != copies || *book.Status.Waiting != 0 {
			return fmt.Errorf("%d are available, and %d wait", *book.Status.Available, *book.Status.Waiting)
		}
		return nil
	})
}

func TestLoansFollowTheirBookAndTheClock(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	operator := run(t, namespace)
	first, second, third := newLoan(namespace, "z"), newLoan(namespace, "y"), newLoan(namespace, "x")
	for _, loan := range []*libraryv1.Loan{first, second, third} {
		testenv.Must(t, cluster.Create(t.Context(), loan))
	}
	awaitLoan(t, third, libraryv1.Waiting, "BookMissing: Book book does not exist")
	book := createBook(t, namespace, "book", "", 1)
	awaitLoan(t, first, libraryv1.Active, "z has a copy")
	awaitLoan(t, second, libraryv1.Waiting, "Queued")
	if period := first.Status.DueAt.Sub(first.Status.LentAt.Time); period != 14*24*time.Hour {
		t.Errorf("the period is %s", period)
	}
	awaitLoan(t, third, libraryv1.Waiting, "Queued")
	time.Sleep(time.Second) // A pass on an old version may still lose its write.
	if writes := operator.WritesDuring(time.Second); len(writes) > 0 {
		t.Errorf("at rest, the operator wrote %v", writes)
	}

	merge(t, first, `{"spec": {"period": "3 S"}}`)
	if awaitLoan(t, first, libraryv1.Overdue, "delete this Loan"); time.Since(first.Status.LentAt.Time) < 3*time.Second {
		t.Error("overdue before its time")
	}
	merge(t, first, `{"spec": {"period": "1d"}}`)
	awaitLoan(t, first, libraryv1.Active, "")

	// The new Book has two copies, of which one is out.
	testenv.Must(t, cluster.Delete(t.Context(), book))
	book = createBook(t, namespace, "book", "", 2)
	awaitLoan(t, second, libraryv1.Active, "")
	merge(t, book, `{"spec": {"copies": 1}}`)
	testenv.Must(t, cluster.Delete(t.Context(), first))
	testenv.Eventually(t, func() error {
		if awaitBook(t, book, "Ready"); len(book.Status.LentTo) != 1 || book.Status.LentTo[0].Name != "y" || *book.Status.Available != 0 || *book.Status.Waiting != 1 {
			return fmt.Errorf("the status is %+v", book.Status)
		}
		return nil
	})
	testenv.Must(t, cluster.Delete(t.Context(), second))
	awaitLoan(t, third, libraryv1.Active, "")
}
