// Package convert turns a Book of one version into the other. v2 is the hub: each further version would need only
// its own two functions, to v2 and back.
package convert

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

// Setup serves the conversion at /convert.
func Setup(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &libraryv2.Book{}).
		WithConverter(conversion.NewHubSpokeConverter(&libraryv2.Book{}, conversion.NewSpokeConverter(&libraryv1.Book{}, toV1, toV2))).
		Complete()
}

// v2Fields is what v1 has no field for. It travels in an annotation, and so comes back with an edit through v1.
type v2Fields struct {
	OtherAuthors []string       `json:"otherAuthors,omitempty"`
	ISBN         libraryv2.ISBN `json:"isbn,omitempty"`
	Copies       *int32         `json:"copies,omitempty"`
}

func (f v2Fields) valid() bool {
	return f.Copies != nil && *f.Copies >= 0 && *f.Copies <= libraryv2.MaxCopies && (f.ISBN == "" || f.ISBN.Normal() != "") &&
		len(f.OtherAuthors) < libraryv2.MaxAuthors && !slices.ContainsFunc(f.OtherAuthors, func(name string) bool { return strings.TrimSpace(name) == "" })
}

func toV1(_ context.Context, from *libraryv2.Book, to *libraryv1.Book) error {
	to.ObjectMeta, to.Spec.Title, to.Status = withoutAnnotation(from.ObjectMeta), from.Spec.Title, from.Status
	fields := v2Fields{ISBN: from.Spec.ISBN}
	// Server-side apply also converts objects from which it has removed fields.
	if authors := from.Spec.Authors; len(authors) > 0 {
		to.Spec.Author, fields.OtherAuthors = authors[0], authors[1:]
	}
	if ptr.Deref(from.Spec.Copies, libraryv2.DefaultCopies) != libraryv2.DefaultCopies {
		fields.Copies = from.Spec.Copies
	}
	text, err := json.Marshal(fields)
	if string(text) != "{}" {
		metav1.SetMetaDataAnnotation(&to.ObjectMeta, libraryv1.V2Annotation, string(text))
	}
	return err
}

func toV2(_ context.Context, from *libraryv1.Book, to *libraryv2.Book) error {
	fields := v2Fields{Copies: new(int32(libraryv2.DefaultCopies))}
	// What is written as v1 has not met the schema of v2.
	if text, found := from.Annotations[libraryv1.V2Annotation]; found {
		if json.Unmarshal([]byte(text), &fields) != nil || !fields.valid() {
			return fmt.Errorf("the annotation %s of Book %s is not as it was read; change those fields through v2", libraryv1.V2Annotation, from.Name)
		}
	}
	to.ObjectMeta, to.Status = withoutAnnotation(from.ObjectMeta), from.Status
	to.Spec = libraryv2.BookSpec{
		Title: from.Spec.Title, Authors: append([]string{from.Spec.Author}, fields.OtherAuthors...), ISBN: fields.ISBN, Copies: fields.Copies,
	}
	return nil
}

func withoutAnnotation(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.Annotations = maps.Clone(meta.Annotations)
	delete(meta.Annotations, libraryv1.V2Annotation)
	return meta
}
