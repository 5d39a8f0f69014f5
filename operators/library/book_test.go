package library_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/library"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, &cluster, []string{"library"}, libraryv1.AddToScheme, libraryv2.AddToScheme)
}

// run starts the controllers for one namespace. These tests use Book v2, so they need no conversion.
func run(t *testing.T, namespace string) *testenv.Running {
	t.Helper()
	return cluster.Run(t, "library", testenv.WithFlags(t, library.Component(), "--conversion=false"), namespace)
}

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
	book := createBook(t, cluster.Namespace(t), "david-copperfield", "", 2)
	if book.Status.ObservedGeneration != -1 {
		t.Errorf("a Book that no operator has seen has observedGeneration %d, want -1", book.Status.ObservedGeneration)
	}
	first := run(t, book.Namespace)
	awaitBook(t, book, "Ready: A title by Dickens, Collins")

	book.Spec.Title = "Bleak House"
	testenv.Must(t, cluster.Update(t.Context(), book))
	awaitBook(t, book, "Ready: Bleak House by Dickens")

	book.Status = libraryv2.BookStatus{}
	testenv.Must(t, cluster.Status().Update(t.Context(), book))
	if awaitBook(t, book, "Ready: Bleak House"); *book.Status.Available != 2 {
		t.Errorf("%d copies are available", *book.Status.Available)
	}

	first.Stop()
	if writes := run(t, book.Namespace).WritesDuring(2 * time.Second); len(writes) > 0 {
		t.Errorf("a restarted operator wrote at rest: %v", writes)
	}
}

func TestTheLongestNameAndTitleWork(t *testing.T) {
	t.Parallel()
	book := createBook(t, cluster.Namespace(t), strings.Repeat("n", 253), "", 1)
	book.Spec.Title = strings.Repeat("書", 1024)
	testenv.Must(t, cluster.Update(t.Context(), book))
	run(t, book.Namespace)
	awaitBook(t, book, "書書書")
}

// The schema checks an ISBN in CEL, and the operator in Go.
func TestTheSchemaAndTheOperatorAgreeOnISBNs(t *testing.T) {
	t.Parallel()
	const thirteen = "9780140439441"
	wanted := map[libraryv2.ISBN]string{
		thirteen: thirteen, "978-0-14-043944-1": thirteen, " 0 14 043944 7\r\n": thirteen, "isbn 0140439447": thirteen,
		"ISBN-13: 978\u20110\u201114\u2011043944\u00a01": thirteen, "ISBN:0140439447": thirteen, "080442957x": "9780804429573",
		"ISBN-13 \u200f 978-0140439441": thirteen, "ISBN 10 0140439447": thirteen,
		"9791090636071": "9791090636071", "ISBN 1305271769": "9781305271760",
		"9780140439442": "", "0140439448": "", "014043944": "", "X140439447": "", "9770140439442": "", "978014043944X": "", "a0140439447": "", " ": "",
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		typed := libraryv2.ISBN(fmt.Sprintf("%s%04d-%05d%c", []string{"", "978", "979 "}[dice.IntN(3)], dice.IntN(1e4), dice.IntN(1e5), "0123456789X"[dice.IntN(11)]))
		wanted[typed] = typed.Normal()
	}
	namespace := cluster.Namespace(t)
	for typed, want := range wanted {
		err := cluster.Create(t.Context(), newBook(namespace, "book", typed, 1), client.DryRunAll)
		if typed.Normal() != want || (err == nil) != (want != "") || err != nil && !strings.Contains(err.Error(), "spec.isbn") {
			t.Errorf("%q is %q, want %q; the schema says %v", typed, typed.Normal(), want, err)
		}
	}
}

func TestADuplicateISBNIsReportedUntilItIsNone(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	run(t, namespace)
	first, second := createBook(t, namespace, "z", "0-14-043944-7", 1), createBook(t, namespace, "a", "978 0140439441", 1)
	awaitBook(t, first, "Ready: ")
	awaitBook(t, second, "DuplicateISBN: Book z has the ISBN 9780140439441 too")
	cluster.AwaitEvent(t, second, "DuplicateISBN", "Book z")

	first.Spec.ISBN = "080442957X"
	testenv.Must(t, cluster.Update(t.Context(), first))
	awaitBook(t, second, "Ready: ")
}

func newBook(namespace, name string, isbn libraryv2.ISBN, copies int32) *libraryv2.Book {
	return &libraryv2.Book{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       libraryv2.BookSpec{Title: "A title", Authors: []string{"Dickens", "Collins"}, ISBN: isbn, Copies: &copies},
	}
}

func createBook(t *testing.T, namespace, name string, isbn libraryv2.ISBN, copies int32) *libraryv2.Book {
	t.Helper()
	book := newBook(namespace, name, isbn, copies)
	testenv.Must(t, cluster.Create(t.Context(), book))
	return book
}

// awaitBook waits until "reason: message" of Ready holds the text.
func awaitBook(t *testing.T, book *libraryv2.Book, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(book), book))
		return testenv.ReadySays(book.Status.Conditions, book.Generation, text)
	})
}
