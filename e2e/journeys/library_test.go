package journeys

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

const sampleBook, sampleGreeting = "david-copperfield", "hello-world"

func bookManifest(version, name, spec string) string {
	return fmt.Sprintf("apiVersion: library.windlass.dev/%s\nkind: Book\nmetadata: {name: %s}\nspec: %s", version, name, spec)
}

// One feature, so that a restart of the operator serves loans and greetings, and disturbs no conversion.
func TestLibrary(t *testing.T) {
	t.Parallel()
	harness.Run(t, features.New("library").
		Assess("refuses a Book without an author or with a wrong check digit", harness.Step(func(s *harness.Scope) {
			for manifest, want := range map[string]string{
				bookManifest("v1", "a", "{title: Emma}"): "spec.author", bookManifest("v2", "a", "{title: a, authors: [b], isbn: 0-14-043944-8}"): "check digit",
			} {
				if err := s.TryApply(manifest); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), want) {
					s.Errorf("got %v, want a refusal with %q", err, want)
				}
			}
		})).
		Assess("makes the samples Ready", harness.Step(func(s *harness.Scope) {
			s.ApplySample("book.yaml")
			s.ApplySample("greeting.yaml")
			s.WaitReady(&libraryv1.Book{}, sampleBook)
			s.WaitReady(&libraryv1.Greeting{}, sampleGreeting)
		})).
		Assess("keeps the v2 fields through edits as v1", harness.Step(editAsV1)).
		Assess("reports a duplicate ISBN", harness.Step(func(s *harness.Scope) {
			s.Apply(bookManifest("v2", "later", "{title: a, authors: [b], isbn: 978 0 14 043944 1}"))
			s.WaitCondition(&libraryv2.Book{}, "later", "Stalled", metav1.ConditionTrue)
			s.Delete(&libraryv2.Book{}, "later")
		})).
		Assess("greets in a pod, the log and an Event", harness.Step(checkGreeting)).
		Assess("lends no more than the copies, across a restart", harness.Step(lendToACrowd)).
		Assess("lets a loan fall overdue", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: library.windlass.dev/v1\nkind: Loan\nmetadata: {name: brief}\nspec: {book: david-copperfield, borrower: a, period: 2s}")
			awaitLoans(s, map[libraryv1.LoanPhase]int{libraryv1.Overdue: 1}, 2)
		})).
		Assess("comes to rest", harness.Step(func(s *harness.Scope) { s.AssertAtRest(5 * time.Second) })).
		Assess("greets after the restart, on a timer, and at the end", harness.Step(func(s *harness.Scope) {
			s.WaitEvent(sampleGreeting, "Resumed")
			s.Apply("apiVersion: library.windlass.dev/v1\nkind: Greeting\nmetadata: {name: hello-world}\nspec: {message: Again, interval: 1s}")
			s.WaitEvent(sampleGreeting, "Updated")
			s.WaitEvent(sampleGreeting, "Timer")
			s.Delete(&libraryv1.Greeting{}, sampleGreeting)
			s.WaitEvent(sampleGreeting, "Deleted")
			s.WaitGone(&corev1.ConfigMap{}, sampleGreeting+"-greeting")
		})))
}

func editAsV1(s *harness.Scope) {
	s.Apply(bookManifest("v2", sampleBook, "{title: David Copperfield, authors: [Dickens, Tambling], isbn: 0-14-043944-7, copies: 3}"))
	s.Apply(bookManifest("v1", sampleBook, "{title: David Copperfield, author: C. Dickens}"))
	s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var old libraryv1.Book
		s.Get(&old, sampleBook)
		// As kubectl replace does, with a manifest that knows nothing of the annotation.
		old.Annotations, old.Spec.Author = nil, "Charles Dickens"
		return s.Client.Update(s.Context(), &old)
	}))
	var book libraryv2.Book
	s.WaitReady(&book, sampleBook)
	want := libraryv2.BookSpec{Title: "David Copperfield", Authors: []string{"Charles Dickens", "Tambling"}, ISBN: "9780140439441", Copies: new(int32(3))}
	if !reflect.DeepEqual(book.Spec, want) {
		s.Fatalf("got %+v, want %+v", book.Spec, want)
	}
}

func checkGreeting(s *harness.Scope) {
	s.Delete(&corev1.ConfigMap{}, sampleGreeting+"-greeting")
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: reader}
spec:
  %s
      volumeMounts: [{name: greeting, mountPath: /greeting}]
  volumes: [{name: greeting, configMap: {name: hello-world-greeting}}]`, idlePodSpec(s, "  ")))
	s.WaitReady(&corev1.Pod{}, "reader")
	if got := s.Exec("reader", "cat", "/greeting/message"); got != "Hello, World!" {
		s.Errorf("the pod reads %q", got)
	}
	s.WaitEvent(sampleGreeting, "Created")
	log, err := s.Clientset.CoreV1().Pods(harness.SystemNamespace).GetLogs(s.OperatorPod(libraryv1.Operator).Name, &corev1.PodLogOptions{}).DoRaw(s.Context())
	if err != nil || !strings.Contains(string(log), `"message":"Hello, World!"`) {
		s.Errorf("the operator's log lacks the message (%v)", err)
	}
	s.Delete(&corev1.Pod{}, "reader")
}

// idlePodSpec ends inside its container. Its lines after the first get the indent.
func idlePodSpec(s *harness.Scope, indent string) string {
	return strings.ReplaceAll(`terminationGracePeriodSeconds: 0
securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
containers:
  - name: idle
    image: `+s.PostgresImage(17)+`
    command: [sleep, infinity]
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`, "\n", "\n"+indent)
}

func lendToACrowd(s *harness.Scope) {
	const loans = 200
	var creating sync.WaitGroup
	operator := s.OperatorPod(libraryv1.Operator)
	for i := range loans {
		creating.Go(func() {
			loan := &libraryv1.Loan{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("loan-", i)},
				Spec:       libraryv1.LoanSpec{Book: sampleBook, Borrower: "a"},
			}
			if err := s.Client.Create(s.Context(), loan); err != nil {
				s.Error(err)
			}
		})
	}
	s.Must(s.Client.Delete(s.Context(), operator))
	creating.Wait()
	awaitLoans(s, map[libraryv1.LoanPhase]int{libraryv1.Active: 3, libraryv1.Waiting: loans - 3}, 0)

	var book libraryv2.Book
	s.Get(&book, sampleBook)
	s.Delete(&libraryv1.Loan{}, book.Status.LentTo[0].Name)
	awaitLoans(s, map[libraryv1.LoanPhase]int{libraryv1.Active: 3, libraryv1.Waiting: loans - 4}, 0)
	s.Must(s.Client.DeleteAllOf(s.Context(), &libraryv1.Loan{}, client.InNamespace(s.Namespace)))
	awaitLoans(s, map[libraryv1.LoanPhase]int{}, 3)
}

func awaitLoans(s *harness.Scope, want map[libraryv1.LoanPhase]int, available int32) {
	s.Helper()
	s.Eventually(fmt.Sprint("the loans to be ", want), harness.Patience, func() error {
		var loans libraryv1.LoanList
		var book libraryv2.Book
		s.Must(s.Client.List(s.Context(), &loans, client.InNamespace(s.Namespace)))
		s.Get(&book, sampleBook)
		got := map[libraryv1.LoanPhase]int{}
		for _, loan := range loans.Items {
			got[loan.Status.Phase]++
		}
		if got[libraryv1.Active] > 3 {
			s.Fatalf("the loans are %v", got)
		}
		if !reflect.DeepEqual(got, want) || *book.Status.Available != available {
			return fmt.Errorf("they are %v, with %d available", got, *book.Status.Available)
		}
		return nil
	})
}
