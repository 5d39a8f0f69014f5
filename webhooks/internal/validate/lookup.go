package validate

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Only metadata is requested, but RBAC has no verb for that. Without list and watch, Secrets cannot be enumerated.
// +kubebuilder:rbac:groups="",resources=configmaps;secrets;serviceaccounts;services,verbs=get
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims;pods,verbs=list
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings;roles,verbs=get

var (
	configMap        = childKind{apiVersion: "v1", name: "ConfigMap"}
	disruptionBudget = childKind{apiVersion: "policy/v1", name: "PodDisruptionBudget"}
	endpointSlice    = childKind{apiVersion: "discovery.k8s.io/v1", name: "EndpointSlice"}
	pod              = childKind{apiVersion: "v1", name: "Pod", numbered: true}
	role             = childKind{apiVersion: "rbac.authorization.k8s.io/v1", name: "Role"}
	roleBinding      = childKind{apiVersion: "rbac.authorization.k8s.io/v1", name: "RoleBinding"}
	secret           = childKind{apiVersion: "v1", name: "Secret"}
	service          = childKind{apiVersion: "v1", name: "Service"}
	serviceAccount   = childKind{apiVersion: "v1", name: "ServiceAccount"}
	volumeClaim      = childKind{apiVersion: "v1", name: "PersistentVolumeClaim", numbered: true}
)

// pageSize bounds the memory that one request takes in a large namespace.
const pageSize = 500

type childKind struct {
	apiVersion, name string
	// numbered kinds are listed, since a resource can have hundreds of them.
	numbered bool
}

// fromWatchCache spares a read the trip to etcd, at the price of a few milliseconds' lag. So nothing is refused on
// such a read alone, and what slips past it the operator reports.
func fromWatchCache() *metav1.GetOptions { return &metav1.GetOptions{ResourceVersion: "0"} }

// find returns the metadata of those of the named objects that exist.
func (k childKind) find(ctx context.Context, cluster client.Reader, namespace string, names []string) ([]metav1.PartialObjectMetadata, error) {
	if k.numbered {
		return k.list(ctx, cluster, namespace, names)
	}
	var found []metav1.PartialObjectMetadata
	for _, name := range names {
		object := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: k.apiVersion, Kind: k.name}}
		key := client.ObjectKey{Namespace: namespace, Name: name}
		err := cluster.Get(ctx, key, &object, &client.GetOptions{Raw: fromWatchCache()})
		if err == nil {
			err = cluster.Get(ctx, key, &object)
		}
		if err == nil {
			found = append(found, object)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return found, nil
}

func (k childKind) list(ctx context.Context, cluster client.Reader, namespace string, names []string) ([]metav1.PartialObjectMetadata, error) {
	var found []metav1.PartialObjectMetadata
	for next := ""; ; {
		page := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: k.apiVersion, Kind: k.name + "List"}}
		if err := cluster.List(ctx, &page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}
		for _, object := range page.Items {
			if slices.Contains(names, object.Name) {
				found = append(found, object)
			}
		}
		if next = page.Continue; next == "" {
			return found, nil
		}
	}
}
