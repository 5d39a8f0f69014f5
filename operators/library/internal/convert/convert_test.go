package convert

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

// FuzzRoundTrips runs its seeds in go test, and more with -fuzz.
func FuzzRoundTrips(f *testing.F) {
	for seed := range int64(500) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed int64) {
		filler := randfill.NewWithSeed(seed).NumElements(0, 3).Funcs(
			func(*metav1.TypeMeta, randfill.Continue) {},
			// Any spec that the schema admits.
			func(spec *libraryv2.BookSpec, c randfill.Continue) {
				*spec = libraryv2.BookSpec{
					Title: c.String(0), ISBN: []libraryv2.ISBN{"", "9780140439441", "ISBN 0-8044-2957-x"}[c.Intn(3)],
					Copies: new([]int32{0, 1, c.Int31n(libraryv2.MaxCopies)}[c.Intn(3)]),
				}
				for range 1 + c.Intn(3) {
					spec.Authors = append(spec.Authors, c.String(0)+`"`)
				}
			})

		var hub, hubAgain libraryv2.Book
		var spoke, spokeAgain libraryv1.Book
		filler.Fill(&hub)
		if err := errors.Join(toV1(t.Context(), hub.DeepCopy(), &spoke), toV2(t.Context(), &spoke, &hubAgain)); err != nil || !equality.Semantic.DeepEqual(hub, hubAgain) {
			t.Fatalf("%+v came back as %+v (%v)", hub, hubAgain, err)
		}

		filler.Fill(&spoke.Spec)
		hub.Spec.Title, hub.Spec.Authors[0] = spoke.Spec.Title, spoke.Spec.Author
		if err := toV2(t.Context(), &spoke, &hubAgain); err != nil || !equality.Semantic.DeepEqual(hub, hubAgain) {
			t.Fatalf("an edit through v1 gave %+v (%v), want %+v", hubAgain, err, hub)
		}

		filler.Fill(&spoke)
		if err := errors.Join(toV2(t.Context(), spoke.DeepCopy(), &hub), toV1(t.Context(), &hub, &spokeAgain)); err != nil || !equality.Semantic.DeepEqual(spoke, spokeAgain) {
			t.Fatalf("%+v came back as %+v (%v)", spoke, spokeAgain, err)
		}
	})
}
