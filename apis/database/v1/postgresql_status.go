package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PostgresqlStatus is what SQL queries found. Figures that drift are refreshed only when they have moved notably.
type PostgresqlStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, and Reconciling or Stalled while it is false. Synchronous says whether commits
	// wait for standbys, and Archiving whether WAL reaches the bucket.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// pgPhase is "up" while the primary answers a query and takes clients, "Failed" when it hangs or needs
	// your help, and "pending" otherwise.
	// +optional
	Phase Phase `json:"pgPhase,omitempty"`

	// active is the primary's pod, while it is up.
	// +optional
	Active *corev1.ObjectReference `json:"active,omitempty"`

	// image is the PostgreSQL image in use.
	// +optional
	Image string `json:"image,omitempty"`

	// version is the primary's PostgreSQL version.
	// +optional
	Version string `json:"version,omitempty"`

	// size is the size of all databases on the primary.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// connections counts the clients of the primary, without Windlass's own.
	// +optional
	Connections *int32 `json:"connections,omitempty"`

	// lastChangeTime is when the phase, the primary, or an instance's role, health or version last changed.
	// +optional
	LastChangeTime *metav1.Time `json:"lastChangeTime,omitempty"`

	// currentInstances counts the instances that exist.
	// +optional
	CurrentInstances int32 `json:"currentInstances"`

	// healthyInstances counts the instances that are healthy.
	// +optional
	HealthyInstances int32 `json:"healthyInstances"`

	// selector matches the server's pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// archive says where the WAL goes, once a Backup has started archiving.
	// +optional
	Archive *ArchiveStatus `json:"archive,omitempty"`

	// restore says where the data came from.
	// +optional
	Restore *RestoreStatus `json:"restore,omitempty"`

	// instances describes each instance.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=9
	Instances []InstanceStatus `json:"instances,omitempty"`
}

// InstanceStatus is what one instance's PostgreSQL says of itself.
type InstanceStatus struct {
	// name is the name of the instance's pod and of its volume claim.
	Name string `json:"name"`

	// node is the Kubernetes node that the pod runs on.
	// +optional
	Node string `json:"node,omitempty"`

	// healthy is true for a primary that takes clients, and for a standby that streams from it.
	Healthy bool `json:"healthy"`

	// message says why the instance is not healthy.
	// +optional
	Message string `json:"message,omitempty"`

	// role is "primary" or "standby". It is absent while the instance answers no query.
	// +optional
	Role Role `json:"role,omitempty"`

	// version is its PostgreSQL version.
	// +optional
	Version string `json:"version,omitempty"`

	// timeline is the WAL timeline that it writes or receives.
	// +optional
	Timeline int64 `json:"timeline,omitempty"`

	// lsn is the WAL position that it has written or replayed.
	// +optional
	LSN string `json:"lsn,omitempty"`

	// lagBytes is how much of the primary's WAL a standby has yet to replay.
	// +optional
	LagBytes *int64 `json:"lagBytes,omitempty"`
}

// Phase sums up whether a server takes clients.
// +kubebuilder:validation:Enum=pending;up;Failed
type Phase string

// The phases.
const (
	PhasePending Phase = "pending"
	PhaseUp      Phase = "up"
	PhaseFailed  Phase = "Failed"
)

// Role is an instance's part in replication.
// +kubebuilder:validation:Enum=primary;standby
type Role string

// The roles.
const (
	RolePrimary Role = "primary"
	RoleStandby Role = "standby"
)

// ConditionSynchronous is true while a commit is acknowledged only once standbys have it.
const ConditionSynchronous = "Synchronous"
