package startup

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Identities returns the cache for watching users' objects by metadata, since the manager's holds only labelled ones.
// All controllers share it, so each kind is watched once. Call it during Setup.
func (rt *Runtime) Identities() (cache.Cache, error) {
	if rt.identities != nil {
		return rt.identities, nil
	}
	identities, err := cache.New(rt.GetConfig(), cache.Options{
		HTTPClient: rt.GetHTTPClient(), Scheme: rt.GetScheme(), Mapper: rt.GetRESTMapper(),
		DefaultNamespaces: rt.Options.WatchedNamespaces(), DefaultTransform: keepIdentity,
	})
	if err != nil {
		return nil, err
	}
	rt.identities = identities
	return identities, rt.Add(identities)
}

// keepIdentity drops annotations above all: kubectl apply copies an object's data into one.
func keepIdentity(object any) (any, error) {
	if o, ok := object.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion}
	}
	return object, nil
}
