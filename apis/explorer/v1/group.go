package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "explorer.windlass.dev", Version: "v1"}

// AddToScheme registers the group's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &BitcoinBlock{}, &BitcoinBlockList{}, &BitcoinTransaction{}, &BitcoinTransactionList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
