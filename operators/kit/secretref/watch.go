package secretref

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"windlass.dev/operators/kit/startup"
)

// Watch returns a source that wakes each object of a kind when a Secret that it names changes.
func Watch[O client.Object](ctx context.Context, rt *startup.Runtime, kind O, list client.ObjectList, named func(O) []string) (source.Source, error) {
	return watch(ctx, rt, "Secret", kind, list, named)
}

// WatchConfigMaps is Watch for ConfigMaps.
func WatchConfigMaps[O client.Object](ctx context.Context, rt *startup.Runtime, kind O, list client.ObjectList, named func(O) []string) (source.Source, error) {
	return watch(ctx, rt, "ConfigMap", kind, list, named)
}

func watch[O client.Object](ctx context.Context, rt *startup.Runtime, watched string, kind O, list client.ObjectList, named func(O) []string) (source.Source, error) {
	index := "named" + watched
	err := rt.GetFieldIndexer().IndexField(ctx, kind, index, func(object client.Object) []string {
		typed, _ := object.(O)
		return named(typed)
	})
	if err != nil {
		return nil, err
	}
	identities, err := rt.Identities()
	if err != nil {
		return nil, err
	}
	users := func(ctx context.Context, changed *metav1.PartialObjectMetadata) (requests []ctrl.Request) {
		found, _ := list.DeepCopyObject().(client.ObjectList)
		if err := rt.GetClient().List(ctx, found, client.InNamespace(changed.Namespace), client.MatchingFields{index: changed.Name}); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not find the users of an object", "kind", watched, "name", changed.Name)
		}
		_ = meta.EachListItem(found, func(item runtime.Object) error {
			user, _ := item.(O)
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(user)})
			return nil
		})
		return requests
	}
	object := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: watched}}
	return source.Kind(identities, object, handler.TypedEnqueueRequestsFromMapFunc(users)), nil
}
