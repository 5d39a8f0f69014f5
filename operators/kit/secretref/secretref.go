// Package secretref reads and watches the users' Secrets that specs name, without caching their content.
package secretref

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
)

const index = "namedSecret"

// Read returns the values of keys in a Secret, in order. A missing Secret or an empty key is an outcome.Stall.
// A final line end is dropped, since echo and editors add one that nobody means to be part of a credential.
func Read(ctx context.Context, uncached client.Reader, namespace, name string, keys ...string) ([]string, error) {
	data, err := ReadAll(ctx, uncached, namespace, name, strings.Join(keys, " and "))
	if err != nil {
		return nil, err
	}
	var values, missing []string
	for _, key := range keys {
		value := strings.TrimSuffix(strings.TrimSuffix(string(data[key]), "\n"), "\r")
		if value == "" {
			missing = append(missing, key)
		}
		values = append(values, value)
	}
	if len(missing) > 0 {
		return nil, outcome.Stall("SecretIncomplete", "Secret %s has no value for %s; add it", name, strings.Join(missing, " and "))
	}
	return values, nil
}

// ReadAll returns a Secret's data. If it is missing, the outcome.Stall says what it should hold.
func ReadAll(ctx context.Context, uncached client.Reader, namespace, name, content string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := uncached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret)
	if apierrors.IsNotFound(err) {
		return nil, outcome.Stall("SecretMissing", "Secret %s does not exist; create it with %s", name, content)
	} else if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	return secret.Data, nil
}

// Watch returns a source that wakes each object of a kind when a Secret that it names changes.
func Watch[O client.Object](ctx context.Context, rt *startup.Runtime, kind O, list client.ObjectList, named func(O) []string) (source.Source, error) {
	err := rt.GetFieldIndexer().IndexField(ctx, kind, index, func(object client.Object) []string {
		typed, _ := object.(O)
		return named(typed)
	})
	if err != nil {
		return nil, err
	}
	// The manager's cache holds only labelled Secrets, so the users' need one of their own.
	names, err := cache.New(rt.GetConfig(), cache.Options{
		HTTPClient: rt.GetHTTPClient(), Scheme: rt.GetScheme(), Mapper: rt.GetRESTMapper(),
		DefaultNamespaces: rt.Options.WatchedNamespaces(), DefaultTransform: keepIdentity,
	})
	if err != nil {
		return nil, err
	}
	users := func(ctx context.Context, secret *metav1.PartialObjectMetadata) (requests []ctrl.Request) {
		found, _ := list.DeepCopyObject().(client.ObjectList)
		if err := rt.GetClient().List(ctx, found, client.InNamespace(secret.Namespace), client.MatchingFields{index: secret.Name}); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not find the users of a Secret", "secret", secret.Name)
		}
		_ = meta.EachListItem(found, func(item runtime.Object) error {
			user, _ := item.(O)
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(user)})
			return nil
		})
		return requests
	}
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	return source.Kind(names, secret, handler.TypedEnqueueRequestsFromMapFunc(users)), rt.Add(names)
}

// keepIdentity drops annotations above all: kubectl apply copies a Secret's data into one.
func keepIdentity(object any) (any, error) {
	if secret, ok := object.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion}
	}
	return object, nil
}
