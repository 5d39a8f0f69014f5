package validate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/labels"
)

// Only metadata is requested, but RBAC has no verb for that. Without list and watch, nothing can be enumerated.
// +kubebuilder:rbac:groups="",resources=configmaps;persistentvolumeclaims;pods;secrets;serviceaccounts;services,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings;roles,verbs=get

var (
	configMap        = metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}
	disruptionBudget = metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}
	endpointSlice    = metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"}
	pod              = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	role             = metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"}
	roleBinding      = metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding"}
	secret           = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
	service          = metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}
	serviceAccount   = metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}
	volumeClaim      = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}

	namePath = field.NewPath("metadata", "name")
)

// child is an object that an operator would create.
type child struct {
	metav1.TypeMeta
	name string
}

func named(kind metav1.TypeMeta, names ...string) []child {
	children := make([]child, len(names))
	for i, name := range names {
		children[i] = child{kind, name}
	}
	return children
}

// namesAreFree reports each child whose name another object has taken. An object with owner's labels is no
// other: it is a kept volume, or a child of an earlier resource of the same name, and the operator adopts it.
func namesAreFree(ctx context.Context, cluster client.Reader, owner client.Object, kind labels.Kind, children []child) field.ErrorList {
	ours := k8slabels.SelectorFromValidatedSet(kind.For(owner.GetName()))
	problems := make([]field.ErrorList, len(children))
	var lookups sync.WaitGroup
	for i, child := range children {
		lookups.Go(func() { problems[i] = nameIsFree(ctx, cluster, owner, ours, child) })
	}
	lookups.Wait()
	return slices.Concat(problems...)
}

func nameIsFree(ctx context.Context, cluster client.Reader, owner client.Object, ours k8slabels.Selector, child child) field.ErrorList {
	existing := &metav1.PartialObjectMetadata{TypeMeta: child.TypeMeta}
	err := cluster.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: child.name}, existing)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return field.ErrorList{field.InternalError(namePath, fmt.Errorf("looking for %s %s: %w", child.Kind, child.name, err))}
	case ours.Matches(k8slabels.Set(existing.Labels)):
		return nil
	}
	return field.ErrorList{field.Invalid(namePath, owner.GetName(),
		fmt.Sprintf("it needs the name of %s %s, which already exists; choose another name, or delete that %[1]s", child.Kind, child.name))}
}
