package metrics

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/outcome"
)

// unobserved is the reason of a resource whose status is not about its current spec yet.
const unobserved = "Unobserved"

var (
	ofResource = Labels{"kind", "name", "reason"}

	ready   = ofResource.Gauge("windlass_resource_ready", "Whether the resource is Ready, with that condition's reason.")
	stalled = ofResource.Gauge("windlass_resource_stalled", "Whether the resource is Stalled, so that only its owner can put it right.")
)

// Readiness reports whether each object of a kind is Ready or Stalled.
func Readiness[O client.Object](emptyList client.ObjectList, conditions func(O) []metav1.Condition) Source {
	kind := reflect.TypeFor[O]().Elem().Name()
	return Each(emptyList, func(_ context.Context, object O, series Series) {
		current, reason := conditions(object), unobserved
		if found := meta.FindStatusCondition(current, outcome.Ready); found != nil && found.ObservedGeneration == object.GetGeneration() {
			reason = found.Reason
		} else {
			current = nil
		}
		series = series.With(kind, object.GetName(), reason)
		series.SetBool(ready, meta.IsStatusConditionTrue(current, outcome.Ready))
		series.SetBool(stalled, meta.IsStatusConditionTrue(current, outcome.Stalled))
	})
}
