package startup

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
)

// keepOwnApply drops the managed fields that nothing reads, which can be half of an object. What stays is the record of
// the component's own apply. An Update of an object that has one must clear it, or the other managers' records are lost.
func keepOwnApply(manager string) toolscache.TransformFunc {
	return func(cached any) (any, error) {
		if object, ok := cached.(metav1.Object); ok && object.GetManagedFields() != nil {
			entries := object.GetManagedFields()
			own := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
				return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
			})
			if own < 0 {
				object.SetManagedFields(nil)
			} else if len(entries) > 1 {
				object.SetManagedFields([]metav1.ManagedFieldsEntry{entries[own]})
			}
		}
		return cached, nil
	}
}
