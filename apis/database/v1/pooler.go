package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pooler is PgBouncer in front of a server's primary or its standbys. It holds its clients through a switchover.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.instances,statuspath=.status.currentInstances,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Service",type=string,JSONPath=`.spec.service`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.spec.instances`
// +kubebuilder:printcolumn:name="Healthy",type=integer,JSONPath=`.status.healthyInstances`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 58 && self.metadata.name.matches('^[a-z][-a-z0-9]*$')",message="the name becomes part of a Service's name: start it with a letter, and use at most 58 lower-case letters, digits and hyphens"
type Pooler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the pooler that is wanted.
	// +required
	Spec PoolerSpec `json:"spec"`

	// status is what queries through PgBouncer found.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status PoolerStatus `json:"status,omitzero"`
}

// PoolerList is a list of Pooler objects.
// +kubebuilder:object:root=true
type PoolerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Pooler `json:"items"`
}

// PoolerSpec is the pooler that is wanted.
type PoolerSpec struct {
	ServerReference `json:",inline"`
	Pooling         `json:",inline"`

	// instances is the number of PgBouncer pods. Each has pools of its own.
	// +optional
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	Instances int32 `json:"instances,omitempty"`

	// image replaces the operator's. It needs PgBouncer 1.24 or later on its PATH.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image,omitempty"`

	// resources are the requests and limits of each PgBouncer container. Default: requests of 50m CPU and 64Mi.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// Pooling is the part of a Pooler's spec that changes without a restart.
type Pooling struct {
	// service says which of the server's Services this stands in for: "rw" for the primary, "ro" for the standbys.
	// +optional
	// +kubebuilder:default=rw
	Service PooledService `json:"service,omitempty"`

	// mode says how long a client keeps a server connection: for one "transaction", or for its whole "session".
	// A session cannot be held through a switchover.
	// +optional
	// +kubebuilder:default=transaction
	Mode PoolMode `json:"mode,omitempty"`

	// poolSize is the most server connections that one pod opens for each pair of a role and a database.
	// +optional
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	PoolSize int32 `json:"poolSize,omitempty"`

	// maxDatabaseConnections is the most server connections that one pod opens to a database, for all roles together.
	// Default: no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MaxDatabaseConnections int32 `json:"maxDatabaseConnections,omitempty"`

	// maxClients is the most clients that one pod takes.
	// +optional
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=100000
	MaxClients int32 `json:"maxClients,omitempty"`
}

// PooledService is one of a server's Services.
// +kubebuilder:validation:Enum=rw;ro
type PooledService string

// The Services.
const (
	PoolReadWrite PooledService = "rw"
	PoolReadOnly  PooledService = "ro"
)

// PoolMode is PgBouncer's pool_mode.
// +kubebuilder:validation:Enum=transaction;session
type PoolMode string

// PoolerStatus is what queries through PgBouncer found.
type PoolerStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, and Reconciling or Stalled while it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// host is the name that clients connect to, on port 5432.
	// +optional
	Host string `json:"host,omitempty"`

	// currentInstances counts the pods.
	// +optional
	CurrentInstances int32 `json:"currentInstances"`

	// healthyInstances counts the pods through which a query works.
	// +optional
	HealthyInstances int32 `json:"healthyInstances"`

	// selector matches the pods.
	// +optional
	Selector string `json:"selector,omitempty"`
}
