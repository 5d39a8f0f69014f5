package book

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/outcome"
)

const isbnIndex = "isbn"

func indexByISBN(ctx context.Context, manager ctrl.Manager) error {
	return manager.GetFieldIndexer().IndexField(ctx, &libraryv2.Book{}, isbnIndex, func(book client.Object) []string {
		if isbn := book.(*libraryv2.Book).Spec.ISBN.Normal(); isbn != "" {
			return []string{isbn}
		}
		return nil
	})
}

// withISBNOf returns the namespace's Books of one ISBN. They are the cache's own, and must not be changed.
func (r *reconciler) withISBNOf(ctx context.Context, book *libraryv2.Book) ([]libraryv2.Book, error) {
	var books libraryv2.BookList
	err := r.client.List(ctx, &books, client.InNamespace(book.Namespace), client.MatchingFields{isbnIndex: book.Spec.ISBN.Normal()}, client.UnsafeDisableDeepCopy)
	return books.Items, err
}

// namesakes is called with a Book as it was and as it is, so those that shared its old ISBN are woken too.
func (r *reconciler) namesakes(ctx context.Context, book client.Object) (requests []ctrl.Request) {
	books, _ := r.withISBNOf(ctx, book.(*libraryv2.Book)) // The cache fails only while it stops.
	for i := range books {
		if books[i].UID != book.GetUID() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&books[i])})
		}
	}
	return requests
}

// checkISBN reports every Book of an ISBN but the one that was catalogued under it, or else came first.
func (r *reconciler) checkISBN(ctx context.Context, book *libraryv2.Book) error {
	books, err := r.withISBNOf(ctx, book)
	if err != nil || len(books) < 2 {
		return err
	}
	catalogued := slices.DeleteFunc(slices.Clone(books), func(other libraryv2.Book) bool {
		return other.Status.ISBN != book.Status.ISBN || !meta.IsStatusConditionTrue(other.Status.Conditions, outcome.Ready)
	})
	if len(catalogued) > 0 {
		books = catalogued
	}
	first := slices.MinFunc(books, func(a, b libraryv2.Book) int {
		byVersion, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), byVersion)
	})
	if first.UID == book.UID {
		return nil
	}
	return outcome.Stall("DuplicateISBN", "Book %s has the ISBN %s too; raise its spec.copies and delete this one, or correct spec.isbn", first.Name, book.Status.ISBN)
}
