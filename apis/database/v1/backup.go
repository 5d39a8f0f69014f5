package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// Backup backs a Postgresql up to a bucket, once or on a schedule. The first one also starts WAL archiving,
// which lets the server be restored to any later moment. Deleting it deletes nothing in the bucket.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pgbackup,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.status.lastSuccess.size`
// +kubebuilder:printcolumn:name="Last success",type=date,JSONPath=`.status.lastSuccess.completedAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what is backed up, where to and when.
	// +required
	Spec BackupSpec `json:"spec"`

	// status is what has been backed up.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupStatus `json:"status,omitzero"`
}

// BackupList is a list of Backup objects.
// +kubebuilder:object:root=true
type BackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Backup `json:"items"`
}

// BackupSpec says what is backed up, where to and when.
// +kubebuilder:validation:XValidation:rule="has(self.credentialsSecret) || has(self.ambientIdentity) && self.ambientIdentity",message="give credentialsSecret, or set ambientIdentity to use the pods' cloud identity"
type BackupSpec struct {
	ServerReference `json:",inline"`

	// type is Full, or Incremental for the pages that changed since the last backup. An incremental backup that
	// has nothing to build on is a full one, and so is every 30th of a chain.
	// +optional
	// +kubebuilder:default=Full
	Type BackupType `json:"type,omitempty"`

	// destination is where the backups and the WAL go. A server has one at a time.
	// +required
	Destination Destination `json:"destination"`

	BucketAccess `json:",inline"`
	Timing       `json:",inline"`

	// retention is how far back a restore must reach, such as 14d. After each backup, those of this Backup that such a
	// restore does not need are deleted. Default: nothing is ever deleted.
	// +optional
	Retention values.Duration `json:"retention,omitempty"`
}

// ServerReference names a Postgresql.
type ServerReference struct {
	// postgresql names the server, in this namespace. It cannot change.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="postgresql cannot change; create another resource"
	Postgresql ObjectName `json:"postgresql"`
}

// Timing says when something runs.
type Timing struct {
	// schedule is five cron fields, such as "30 2 * * *". Without one, it runs once.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(@[[:alpha:]]+|\S+(\s+\S+){4})?\s*$')`,message="give five fields: minute, hour, day, month and weekday; or remove the schedule to run once"
	Schedule string `json:"schedule,omitempty"`

	// timeZone is that of the schedule, such as Europe/Paris. Default: UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// suspend starts no further run.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// BackupType says whether a backup stands alone.
// +kubebuilder:validation:Enum=Full;Incremental
type BackupType string

// The backup types.
const (
	BackupFull        BackupType = "Full"
	BackupIncremental BackupType = "Incremental"
)

// BackupStatus is what has been backed up.
type BackupStatus struct {
	RunsStatus `json:",inline"`

	// progress is how much of the database the running backup has read, such as "40%".
	// +optional
	Progress string `json:"progress,omitempty"`

	// lastSuccess is the newest complete backup.
	// +optional
	LastSuccess *CompletedBackup `json:"lastSuccess,omitempty"`

	// window is what the server's archive can be restored to. A one-off Backup keeps the one that it ended with.
	// +optional
	Window *Window `json:"window,omitempty"`
}

// RunsStatus is the status of something that runs once or on a schedule.
type RunsStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready. Without a schedule, the run ends with Complete or Failed.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// lastRun is the run that is under way, or the last one.
	// +optional
	LastRun *Run `json:"lastRun,omitempty"`

	// nextRunAt is the schedule's next time.
	// +optional
	NextRunAt *metav1.Time `json:"nextRunAt,omitempty"`
}

// The conditions that a run without a schedule ends with.
const (
	ConditionComplete = "Complete"
	ConditionFailed   = "Failed"
)

// Run is one run.
type Run struct {
	// number counts the runs, from 1.
	Number int64 `json:"number"`
	// startedAt is when it fell due.
	StartedAt metav1.MicroTime `json:"startedAt"`
	// endedAt is absent while it is under way.
	// +optional
	EndedAt *metav1.MicroTime `json:"endedAt,omitempty"`
	// failure says why it failed.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// CompletedBackup is a backup that is whole in the bucket, with the WAL that it needs.
type CompletedBackup struct {
	// id is its folder in the bucket. restore.backup takes it.
	ID string `json:"id"`
	// history is the history that it belongs to.
	History string `json:"history"`
	// type is what was taken.
	Type BackupType `json:"type"`
	// completedAt is the first moment that it can be restored to.
	CompletedAt metav1.MicroTime `json:"completedAt"`
	// duration is how long it took.
	Duration metav1.Duration `json:"duration"`
	// size is what it takes up in the bucket.
	Size resource.Quantity `json:"size"`
	// databaseSize is the size of the data that it restores.
	DatabaseSize resource.Quantity `json:"databaseSize"`
	// note says why an incremental backup was a full one, or why old ones could not be deleted.
	// +optional
	Note string `json:"note,omitempty"`
}

// Window is a span of time, to any moment of which a server can be restored.
type Window struct {
	// from is the end of the oldest backup that unbroken WAL follows.
	From metav1.MicroTime `json:"from"`
	// to is refreshed only when WAL has been archived. While archiving works, the archive is within a minute of now.
	To metav1.MicroTime `json:"to"`
}
