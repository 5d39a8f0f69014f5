package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

// writers is the operator's number of workers.
const writers = 8

// TestBooks stops the operator, lets a bare client write every Book's status, and then has the operator write them all again.
func TestBooks(t *testing.T) {
	s := harness.Connect(t, harness.DevelopmentCluster).NewScope(t)
	t.Cleanup(func() { scaleLibrary(context.Background(), s, 1) })
	var rows []row
	var text strings.Builder
	text.WriteString("| Books | Operator | Bare client | Ratio | Target | Operator's memory |\n|---|---|---|---|---|---|\n")
	for _, count := range []int{1000, 5000, 10000} {
		scaleLibrary(t.Context(), s, 0)
		s.Eventually("the operator to stop", harness.Patience, func() error {
			if pods := s.In(harness.SystemNamespace).Pods(client.MatchingLabels{"app.kubernetes.io/name": libraryv1.Operator}); len(pods) > 0 {
				return fmt.Errorf("%d pods are left", len(pods))
			}
			return nil
		})
		books := stock(s, count)
		began := time.Now()
		inParallel(s, count, func(i int) error {
			books[i].Status = libraryv2.BookStatus{ObservedGeneration: 1, ISBN: string(books[i].Spec.ISBN), Available: new(int32(0)), Waiting: new(int32(0))}
			meta.SetStatusCondition(&books[i].Status.Conditions, metav1.Condition{Type: "Ready", Status: "True", Reason: "Bare", Message: books[i].Spec.Title})
			return s.Client.Status().Update(s.Context(), books[i])
		})
		bare := float64(count) / time.Since(began).Seconds()

		scaleLibrary(t.Context(), s, 1)
		operator, memory := reconcileRate(s, count)
		for _, book := range stock(s, count) {
			if *book.Status.Available != 1 {
				t.Fatalf("Book %s has %+v", book.Name, book.Status)
			}
		}
		fmt.Fprintf(&text, "| %d | %.0f /s | %.0f /s | %.2f | ≥ 0.5 %s | %.0f MiB |\n", count, operator, bare, operator/bare, verdicts[operator >= bare/2], memory)
		rows = append(rows, row{Name: fmt.Sprint(count), Runs: map[string][]float64{windlass.name: {operator}, "bare": {bare}, "MiB": {memory}}})
		writeReport(t, "books", rows, map[string]string{".md": text.String()})
	}
}

func scaleLibrary(ctx context.Context, s *harness.Scope, replicas int32) {
	named := metav1.ObjectMeta{Namespace: harness.SystemNamespace, Name: libraryv1.Operator}
	scale := &autoscalingv1.Scale{ObjectMeta: named, Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	s.Must(s.Client.SubResource("scale").Update(ctx, &appsv1.Deployment{ObjectMeta: named}, client.WithSubResourceBody(scale)))
}

// stock returns the namespace's Books, after adding those that it lacks.
func stock(s *harness.Scope, count int) []*libraryv2.Book {
	var list libraryv2.BookList
	s.Must(s.Client.List(s.Context(), &list, client.InNamespace(s.Namespace)))
	books := make([]*libraryv2.Book, count)
	inParallel(s, count, func(i int) error {
		if i < len(list.Items) {
			books[i] = &list.Items[i]
			return nil
		}
		books[i] = &libraryv2.Book{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("book-", i)},
			Spec:       libraryv2.BookSpec{Title: fmt.Sprint("Collected works, volume ", i), Authors: []string{"Anonymous"}},
		}
		for check := 0; books[i].Spec.ISBN.Normal() == ""; check++ {
			books[i].Spec.ISBN = libraryv2.ISBN(fmt.Sprintf("978%09d%d", i, check))
		}
		return s.Client.Create(s.Context(), books[i])
	})
	return books
}

func inParallel(s *harness.Scope, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(writers)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	s.Must(group.Wait())
}

// reconcileRate counts from the start of the operator's process, so it includes the filling of its cache.
func reconcileRate(s *harness.Scope, count int) (perSecond, residentMiB float64) {
	var metrics string
	s.Eventually("every status to be written", 2*harness.Patience, func() (err error) {
		if metrics, err = operatorMetrics(s, libraryv1.Operator); err != nil {
			return err
		}
		// Each pass that wrote is followed by one that finds nothing to do.
		if !strings.Contains(metrics, `controller="book"`) || number(s, `controller_runtime_reconcile_total\{controller="book",result="success"\} (\S+)`, metrics) < float64(2*count) {
			return errors.New("it is busy")
		}
		return nil
	})
	took := float64(time.Now().UnixMilli())/1000 - number(s, `\nprocess_start_time_seconds (\S+)`, metrics)
	return float64(count) / took, number(s, `\nprocess_resident_memory_bytes (\S+)`, metrics) / (1 << 20)
}
