package journeys

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/e2e-framework/pkg/features"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/e2e/harness"
)

func TestBook(t *testing.T) {
	t.Parallel()
	const name = "david-copperfield"
	const header = "apiVersion: library.windlass.dev/v1\nkind: Book\nmetadata: {name: " + name + "}\n"
	harness.Run(t, features.New("book").
		Assess("is refused without an author", harness.Step(func(s *harness.Scope) {
			err := s.TryApply(header + "spec: {title: David Copperfield}")
			if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "spec.author") {
				s.Fatalf("got %v, want a refusal that names spec.author", err)
			}
		})).
		Assess("becomes Ready", harness.Step(func(s *harness.Scope) {
			s.ApplySample("book.yaml")
			s.WaitReady(&libraryv1.Book{}, name)
		})).
		Assess("follows an edit", harness.Step(func(s *harness.Scope) {
			s.Apply(header + "spec: {title: David Copperfield, author: Charles Dickens}")
			var book libraryv1.Book
			s.WaitReady(&book, name)
			if book.Status.ObservedGeneration != 2 {
				s.Fatalf("observedGeneration is %d, want 2", book.Status.ObservedGeneration)
			}
		})).
		Assess("comes to rest", harness.Step(func(s *harness.Scope) { s.AssertAtRest(10 * time.Second) })).
		Assess("can be deleted", harness.Step(func(s *harness.Scope) {
			s.Delete(&libraryv1.Book{}, name)
			s.WaitGone(&libraryv1.Book{}, name)
		})))
}
