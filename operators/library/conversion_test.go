package library_test

import (
	"fmt"
	"net"
	"os"
	"reflect"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/library"
)

func applyFile(t *testing.T, c *testenv.Cluster, path, more string) {
	t.Helper()
	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	testenv.Must(t, testenv.ApplyYAML(t.Context(), c, "", string(content)+more))
}

// upgrade installs today's chart over the CRD of a release that had only v1, and starts the operator.
func upgrade(t *testing.T, c *testenv.Cluster) *testenv.Running {
	t.Helper()
	address, chart := testenv.FreeAddress(), testenv.RepositoryPath("deploy/charts/library")
	applyFile(t, c, chart+"/generated/crds/library.windlass.dev_books.yaml",
		fmt.Sprintf("  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://%s/convert'}}}\n", address))
	for _, file := range []string{"generated/crds/library.windlass.dev_loans.yaml", "generated/crds/library.windlass.dev_greetings.yaml", "files/v2-fields-policy.yaml"} {
		applyFile(t, c, chart+"/"+file, "")
	}
	testenv.Eventually(t, func() error {
		served, err := c.RESTMapper().RESTMappings(libraryv2.GroupVersion.WithKind("Book").GroupKind(), "v2")
		if err != nil || len(served) == 0 {
			return fmt.Errorf("v2 is not served: %w", err)
		}
		return c.List(t.Context(), &libraryv1.GreetingList{})
	})
	t.Setenv("POD_NAMESPACE", testenv.SystemNamespace)
	host, port, _ := net.SplitHostPort(address)
	component := testenv.WithFlags(t, library.Component(), "--webhook-host", host, "--webhook-port", port, "--drain=0")
	return testenv.Launch(t, c.AsChart(t, "library"), component, startup.Options{})
}

func TestBooksOfBothVersionsAreOneAndTheSame(t *testing.T) {
	c, err := testenv.Start(nil, libraryv1.AddToScheme, libraryv2.AddToScheme, apiextensionsv1.AddToScheme)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, c.Environment.Stop()) })
	applyFile(t, c, "testdata/books-v1-only.yaml", "")
	key := client.ObjectKey{Namespace: "default", Name: "old"}
	old := &libraryv1.Book{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Annotations: map[string]string{"shelf": "3"}},
		Spec:       libraryv1.BookSpec{Title: "Emma", Author: "Austen, Jane"},
	}
	testenv.Eventually(t, func() error { return c.Create(t.Context(), old) })

	operator := upgrade(t, c)
	var book libraryv2.Book
	expect := func(want libraryv2.BookSpec) {
		t.Helper()
		testenv.Eventually(t, func() error {
			book = libraryv2.Book{}
			if err := c.Get(t.Context(), key, &book); err != nil {
				return err
			}
			return testenv.ReadySays(book.Status.Conditions, book.Generation, "Ready")
		})
		if !reflect.DeepEqual(book.Spec, want) || book.UID != old.UID || !reflect.DeepEqual(book.Annotations, map[string]string{"shelf": "3"}) {
			t.Fatalf("got %+v, want %+v", book, want)
		}
	}
	expect(libraryv2.BookSpec{Title: "Emma", Authors: []string{"Austen, Jane"}, Copies: new(int32(1))})

	want := libraryv2.BookSpec{Title: "Emma", Authors: []string{"Austen", "Stafford"}, ISBN: "0-14-143958-0", Copies: new(int32(0))}
	book.Spec = want
	testenv.Must(t, c.Update(t.Context(), &book))
	testenv.Must(t, c.Patch(t.Context(), old, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"author": "J. Austen"}}`))))
	want.Authors = []string{"J. Austen", "Stafford"}
	expect(want)
	for _, want.Title = range []string{"Emma, annotated", "Emma, revised"} {
		testenv.Must(t, testenv.ApplyYAML(t.Context(), c, key.Namespace,
			"apiVersion: library.windlass.dev/v1\nkind: Book\nmetadata: {name: old}\nspec: {author: J. Austen, title: '"+want.Title+"'}"))
		expect(want)
	}

	testenv.Eventually(t, func() error { // The API server loads a policy in the background.
		testenv.Must(t, c.Get(t.Context(), key, old))
		old.Annotations = nil
		if err := c.Update(t.Context(), old, client.DryRunAll); !strings.Contains(fmt.Sprint(err), "this would change authors, isbn or copies") {
			return fmt.Errorf("replacing the Book without its v2 fields: %w", err)
		}
		return nil
	})
	odd := &libraryv1.Book{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "odd"}, Spec: old.Spec}
	odd.Annotations = map[string]string{libraryv1.V2Annotation: `{"copies": -1}`}
	if err := c.Create(t.Context(), odd); !strings.Contains(fmt.Sprint(err), "is not as it was read") {
		t.Errorf("a made-up annotation got %v", err)
	}

	// Its status has stored the old Book as v2, so it needs no operator to be read or deleted.
	operator.Stop()
	expect(want)
	testenv.Must(t, c.DeleteAllOf(t.Context(), &libraryv2.Book{}, client.InNamespace(key.Namespace)))
}
