// Package v2 holds the second version of Book, which is the one that is stored.
// +kubebuilder:object:generate=true
// +groupName=library.windlass.dev
package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "library.windlass.dev", Version: "v2"}

// AddToScheme registers the group's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Book{}, &BookList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
