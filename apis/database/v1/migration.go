package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RetryAnnotation makes a Migration try a file that was rolled back again, each time that its value changes.
const RetryAnnotation = "database.windlass.dev/retry"

// Migration applies numbered SQL files from ConfigMaps to a database, in order and each exactly once, as its owner.
// The history is a table in that database. Deleting a Migration undoes nothing.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=integer,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.pending`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Migration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which files go to which database.
	// +required
	Spec MigrationSpec `json:"spec"`

	// status is what the database's history shows.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status MigrationStatus `json:"status,omitzero"`
}

// MigrationList is a list of Migration objects.
// +kubebuilder:object:root=true
type MigrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Migration `json:"items"`
}

// MigrationSpec says which files go to which database.
// +kubebuilder:validation:XValidation:rule="has(self.database) ? has(oldSelf.database) && self.database == oldSelf.database : !has(oldSelf.database)",message="database cannot change; create another Migration"
// +kubebuilder:validation:XValidation:rule="has(self.history) ? has(oldSelf.history) && self.history == oldSelf.history : !has(oldSelf.history)",message="history cannot change, since every file would run again"
type MigrationSpec struct {
	ServerReference `json:",inline"`

	// database is the database's name in PostgreSQL. Default: the applications' database. It cannot change.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[^\x00]+$`
	// +kubebuilder:validation:XValidation:rule="bytes(self).size() <= 63",message="a PostgreSQL name has at most 63 bytes"
	Database string `json:"database,omitempty"`

	// configMaps hold the files, under keys such as 001_create_orders.sql. The leading numbers alone give the order.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	ConfigMaps []ObjectName `json:"configMaps"`

	// history is the name under which the database records these files. Default: this resource's name.
	// Set it to carry on from a Migration of another name, as in a restored copy. It cannot change.
	// +optional
	History ObjectName `json:"history,omitempty"`
}

// MigrationStatus is what the database's history shows.
type MigrationStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, which is true once every file is applied, and Reconciling or Stalled while it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedDigest identifies the input that the database was last compared with.
	// +optional
	ObservedDigest string `json:"observedDigest,omitempty"`

	MigrationProgress `json:",inline"`

	// failure says where the work stopped.
	// +optional
	Failure *MigrationFailure `json:"failure,omitempty"`
}

// MigrationProgress says how far a database has come.
type MigrationProgress struct {
	// version is the number of the last applied file.
	// +optional
	Version *int64 `json:"version,omitempty"`

	// applied counts the applied files, with those that have since left the ConfigMaps.
	// +optional
	Applied int32 `json:"applied"`

	// pending counts the files that are not applied.
	// +optional
	Pending int32 `json:"pending"`
}

// MigrationFailure says where the work stopped.
type MigrationFailure struct {
	// file is the key in the ConfigMap.
	File string `json:"file"`

	// line is the line of the error, from 1, or else the first line of its statement.
	Line int32 `json:"line"`

	// message is the server's, if it gave one.
	Message string `json:"message"`

	// dirty means that the file ran outside a transaction, and may be partly applied. It is not run again.
	// +optional
	Dirty bool `json:"dirty,omitempty"`
}
