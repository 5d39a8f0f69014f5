package library_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/library"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, []string{"library"}, libraryv1.AddToScheme) }

func TestSchemaRefusesABookWithoutTitleOrAuthor(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	for name, test := range map[string]struct{ spec, want string }{
		"no spec":             {``, "spec: Required"},
		"empty spec":          {`spec: {}`, "spec.title: Required"},
		"no title":            {`spec: {author: Dickens}`, "spec.title: Required"},
		"no author":           {`spec: {title: Emma}`, "spec.author: Required"},
		"empty title":         {`spec: {title: "", author: Dickens}`, "a title cannot be blank"},
		"empty author":        {`spec: {title: Emma, author: ""}`, "an author cannot be blank"},
		"white space":         {`spec: {title: " \t\n", author: Dickens}`, "a title cannot be blank"},
		"Unicode white space": {`spec: {title: Emma, author: "\u00a0\u3000"}`, "an author cannot be blank"},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := "apiVersion: library.windlass.dev/v1\nkind: Book\nmetadata: {name: book}\n" + test.spec
			err := testenv.ApplyYAML(t.Context(), cluster, namespace, manifest)
			if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want a refusal with %q", err, test.want)
			}
		})
	}
}

func TestStatusFollowsTheSpec(t *testing.T) {
	t.Parallel()
	book := createBook(t, "david-copperfield", "David Copperfield")
	if book.Status.ObservedGeneration != -1 {
		t.Errorf("a Book that no operator has seen has observedGeneration %d, want -1", book.Status.ObservedGeneration)
	}
	cluster.Run(t, "library", library.Component(), book.Namespace)
	awaitReady(t, book, "David Copperfield by Dickens")
	awaitEvent(t, book)

	book.Spec.Title = "Bleak House"
	testenv.Must(t, cluster.Update(t.Context(), book))
	awaitReady(t, book, "Bleak House by Dickens")

	book.Status.Conditions = nil
	testenv.Must(t, cluster.Status().Update(t.Context(), book))
	awaitReady(t, book, "Bleak House by Dickens")
}

func TestTheLongestNameAndTitleWork(t *testing.T) {
	t.Parallel()
	book := createBook(t, strings.Repeat("n", 253), strings.Repeat("書", 1024))
	cluster.Run(t, "library", library.Component(), book.Namespace)
	awaitReady(t, book, "書書書")
	awaitEvent(t, book)
}

func TestARestartedOperatorWritesNothing(t *testing.T) {
	t.Parallel()
	book := createBook(t, "hard-times", "Hard Times")
	first := cluster.Run(t, "library", library.Component(), book.Namespace)
	awaitReady(t, book, "Hard Times")
	first.Stop()

	second := cluster.Run(t, "library", library.Component(), book.Namespace)
	if writes := second.WritesDuring(2 * time.Second); len(writes) > 0 {
		t.Errorf("wrote at rest: %v", writes)
	}
}

func createBook(t *testing.T, name, title string) *libraryv1.Book {
	t.Helper()
	book := &libraryv1.Book{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace(t), Name: name},
		Spec:       libraryv1.BookSpec{Title: title, Author: "Dickens"},
	}
	testenv.Must(t, cluster.Create(t.Context(), book))
	return book
}

func awaitReady(t *testing.T, book *libraryv1.Book, message string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(book), book))
		ready := meta.FindStatusCondition(book.Status.Conditions, outcome.Ready)
		if ready == nil || ready.Status != metav1.ConditionTrue || !strings.Contains(ready.Message, message) ||
			ready.ObservedGeneration != book.Generation || book.Status.ObservedGeneration != book.Generation {
			return fmt.Errorf("generation %d has status %+v", book.Generation, book.Status)
		}
		return nil
	})
}

func awaitEvent(t *testing.T, book *libraryv1.Book) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var events eventsv1.EventList
		testenv.Must(t, cluster.List(t.Context(), &events, client.InNamespace(book.Namespace),
			client.MatchingFields{"regarding.name": book.Name, "reason": outcome.Ready}))
		if len(events.Items) == 0 {
			return errors.New("the Book has no Ready event")
		}
		return nil
	})
}
