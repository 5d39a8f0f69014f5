package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Restore says where a new server's data comes from. Without a target, it is all that the source holds.
// +kubebuilder:validation:XValidation:rule="has(self.source) != has(self.postgresql)",message="give source to restore from a bucket, or postgresql to clone a live server"
// +kubebuilder:validation:XValidation:rule="!has(self.source) || has(self.credentialsSecret) || has(self.ambientIdentity) && self.ambientIdentity",message="give credentialsSecret, or set ambientIdentity to use the pods' cloud identity"
// +kubebuilder:validation:XValidation:rule="!has(self.targetTime) || !has(self.targetLSN)",message="give targetTime or targetLSN, not both"
// +kubebuilder:validation:XValidation:rule="has(self.source) || !has(self.targetTime) && !has(self.targetLSN) && !has(self.backup) && !has(self.history)",message="a clone is of the present; to reach back, give the source of its backups"
type Restore struct {
	// source is the destination that the backups went to.
	// +optional
	Source Destination `json:"source,omitempty"`

	BucketAccess `json:",inline"`

	// postgresql names a live server in this namespace to clone. The author must be allowed to read its Secrets.
	// +optional
	Postgresql ObjectName `json:"postgresql,omitempty"`

	// history chooses among the servers that have backed up to source. Status lists them if there are several.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	History string `json:"history,omitempty"`

	// backup is a backup's id, or the name of a Backup for its newest. Without a target, the restore ends where it does.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Backup string `json:"backup,omitempty"`

	// targetTime is the moment to restore to, with its zone, in any spelling that PostgreSQL or RFC 3339 has.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`\S`
	TargetTime string `json:"targetTime,omitempty"`

	// targetLSN is the WAL position to stop before, such as 0/3000060.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*[[:xdigit:]]{1,8}/[[:xdigit:]]{1,8}\s*$')`,message="give an LSN as PostgreSQL prints it, such as 0/3000060"
	TargetLSN string `json:"targetLSN,omitempty"`
}

// RestoreStatus says where the data came from.
type RestoreStatus struct {
	// version is the backup's major version, while the pods change to it.
	// +optional
	Version int32 `json:"version,omitempty"`
	// history is the one that was restored.
	// +optional
	History string `json:"history,omitempty"`
	// backup is the id of the backup that the restore began with.
	// +optional
	Backup string `json:"backup,omitempty"`
	// time is the moment that the data is of.
	// +optional
	Time *metav1.MicroTime `json:"time,omitempty"`
	// duration is how long it took to fetch, verify and recover the data.
	// +optional
	Duration *metav1.Duration `json:"duration,omitempty"`
}

// ArchiveStatus says where the server's WAL goes, and how far it has got.
type ArchiveStatus struct {
	// destination is that of the first Backup.
	Destination  Destination `json:"destination"`
	BucketAccess `json:",inline"`

	// history is the server's folder under the destination. It is set once archiving has worked, and from then on the
	// destination stays until spec.stopArchiving is set.
	// +optional
	History string `json:"history,omitempty"`
	// lsn is the end of the archived WAL.
	// +optional
	LSN string `json:"lsn,omitempty"`
	// window is what can be restored. It is absent until a backup is complete.
	// +optional
	Window *Window `json:"window,omitempty"`
	// unarchived is the WAL that waits on the primary's volume while archiving fails.
	// +optional
	Unarchived *resource.Quantity `json:"unarchived,omitempty"`
	// room is the space left on that volume while archiving fails.
	// +optional
	Room *resource.Quantity `json:"room,omitempty"`
}

// ConditionArchiving is true while the server's WAL reaches the bucket.
const ConditionArchiving = "Archiving"
