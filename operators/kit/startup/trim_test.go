package startup

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheCacheKeepsOnlyOurOwnApply(t *testing.T) {
	type entries = []metav1.ManagedFieldsEntry
	ours := metav1.ManagedFieldsEntry{Manager: "us", Operation: metav1.ManagedFieldsOperationApply}
	others := entries{{Manager: "us", Operation: metav1.ManagedFieldsOperationUpdate}, {Manager: "them", Operation: metav1.ManagedFieldsOperationApply}}
	// Nil matters: the API server keeps its own list when an update has none.
	for _, c := range []struct{ given, want entries }{{others, nil}, {append(others[:2:2], ours), entries{ours}}, {entries{ours}, entries{ours}}} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ManagedFields: c.given}}
		if _, err := keepOwnApply("us")(pod); err != nil || !reflect.DeepEqual(pod.ManagedFields, c.want) {
			t.Errorf("%v became %v, %v", c.given, pod.ManagedFields, err)
		}
	}
}
