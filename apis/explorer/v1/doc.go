// Package v1 holds the types of the explorer.windlass.dev API group. They are read from Bitcoin nodes at each
// request and stored nowhere, so they have no CRD, no spec and no status.
// +kubebuilder:object:generate=true
// +groupName=explorer.windlass.dev
// +k8s:openapi-gen=true
// +k8s:openapi-model-package=dev.windlass.explorer.v1
package v1
