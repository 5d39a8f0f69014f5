package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// RestoreDrill proves that a server's backups restore, once or on a schedule. It restores them into a scratch server,
// checks that with SQL, reports the time taken, and deletes it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=drill,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Time to ready",type=string,JSONPath=`.status.lastSuccess.timeToReady`
// +kubebuilder:printcolumn:name="Rows",type=integer,JSONPath=`.status.lastSuccess.rows`
// +kubebuilder:printcolumn:name="Last success",type=date,JSONPath=`.status.lastSuccess.completedAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label: use at most 63 characters"
type RestoreDrill struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says whose backups are restored, when, and what must be true of them.
	// +required
	Spec RestoreDrillSpec `json:"spec"`

	// status is what the runs found.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status RestoreDrillStatus `json:"status,omitzero"`
}

// RestoreDrillList is a list of RestoreDrill objects.
// +kubebuilder:object:root=true
type RestoreDrillList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RestoreDrill `json:"items"`
}

// RestoreDrillSpec says whose backups are restored, when, and what must be true of them.
type RestoreDrillSpec struct {
	ServerReference `json:",inline"`
	Timing          `json:",inline"`

	// checks must all hold on the restored data. Every table that the applications' user may read is read as well.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Checks []DrillCheck `json:"checks,omitempty"`

	// timeout fails a run that takes longer, the wait for a first backup included.
	// +optional
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="give a timeout above zero"
	Timeout values.Duration `json:"timeout,omitempty"`
}

// DrillCheck is a query that must return true.
type DrillCheck struct {
	// name stands for the check in messages. Default: its position, from 1.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name,omitempty"`

	// query is one statement that returns one boolean. It runs read-only, as the applications' user.
	// +required
	// +kubebuilder:validation:MaxLength=8192
	// +kubebuilder:validation:Pattern=`^[^\x00]*[^\s\x00][^\x00]*$`
	Query string `json:"query"`

	// database is where it runs. Default: the applications' database.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[^\x00]*$`
	Database string `json:"database,omitempty"`
}

// RestoreDrillStatus is what the runs found.
type RestoreDrillStatus struct {
	RunsStatus `json:",inline"`

	// lastSuccess is the newest run that passed.
	// +optional
	LastSuccess *PassedDrill `json:"lastSuccess,omitempty"`
}

// PassedDrill is a run whose restore worked and whose checks held.
type PassedDrill struct {
	// run is its number.
	Run int64 `json:"run"`
	// completedAt is when the last check ended.
	CompletedAt metav1.Time `json:"completedAt"`
	// timeToReady is the time from creating the scratch server to its being Ready: what a real restore would take.
	TimeToReady metav1.Duration `json:"timeToReady"`
	// restore is the scratch server's status.restore: the backup, the moment of the data, and the restore's own duration.
	// +optional
	Restore *RestoreStatus `json:"restore,omitempty"`
	// tables counts the tables and materialized views that were read.
	Tables int64 `json:"tables"`
	// rows counts their rows.
	Rows int64 `json:"rows"`
}
