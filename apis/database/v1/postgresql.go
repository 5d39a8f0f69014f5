package v1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Postgresql is a PostgreSQL server: one primary and any standbys, with its volumes, Services and credentials.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pg,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.instances,statuspath=.status.currentInstances,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.pgPhase`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.spec.instances`
// +kubebuilder:printcolumn:name="Healthy",type=integer,JSONPath=`.status.healthyInstances`
// +kubebuilder:printcolumn:name="Primary",type=string,JSONPath=`.status.active.name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.status.size`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Connections",type=integer,JSONPath=`.status.connections`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 50 && self.metadata.name.matches('^[a-z][-a-z0-9]*$')",message="the name becomes part of Service names: start it with a letter, and use at most 50 lower-case letters, digits and hyphens"
type Postgresql struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the server that is wanted. Every field is optional.
	// +optional
	// +kubebuilder:default={}
	Spec PostgresqlSpec `json:"spec,omitzero"`

	// status is what SQL queries found.
	// +optional
	// +kubebuilder:default={observedGeneration:-1,pgPhase:pending}
	Status PostgresqlStatus `json:"status,omitzero"`
}

// PostgresqlList is a list of Postgresql objects.
// +kubebuilder:object:root=true
type PostgresqlList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Postgresql `json:"items"`
}

// PostgresqlSpec is the server that is wanted.
// +kubebuilder:validation:XValidation:rule="!has(self.defaultUser) || !has(self.defaultuser) || self.defaultUser == self.defaultuser",message="defaultUser and defaultuser are two spellings of one field; give one"
// +kubebuilder:validation:XValidation:rule="(has(self.defaultUser) ? self.defaultUser : has(self.defaultuser) ? self.defaultuser : 'app') == (has(oldSelf.defaultUser) ? oldSelf.defaultUser : has(oldSelf.defaultuser) ? oldSelf.defaultuser : 'app')",message="defaultUser cannot change, since it names the database that holds the data"
// +kubebuilder:validation:XValidation:rule="!has(self.password) || !has(self.passwordSecret)",message="give password or passwordSecret, not both"
type PostgresqlSpec struct {
	// defaultUser is the role that applications log in as. It owns a database of the same name, and is no
	// superuser unless it is "postgres". Any characters work, up to 63 bytes. It cannot change.
	// Default: that of the server that is restored, or else "app".
	// +optional
	DefaultUser RoleName `json:"defaultUser,omitempty"`

	// defaultuser is another spelling of defaultUser.
	// +optional
	DefaultUserAlias RoleName `json:"defaultuser,omitempty"`

	// password is defaultUser's password. Whoever can read this resource can read it; passwordSecret avoids that.
	// With neither field, a password is generated. It is always in the Secret <name>-app.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1000
	// +kubebuilder:validation:XValidation:rule=`!self.contains('\u0000')`,message="a password cannot hold a NUL character"
	Password string `json:"password,omitempty"`

	// passwordSecret names a Secret in this namespace whose key "password" holds defaultUser's password.
	// The author of this resource must be allowed to read it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	PasswordSecret string `json:"passwordSecret,omitempty"`

	// instances is the number of PostgreSQL pods: one primary, and standbys. With three or more, a commit is
	// acknowledged only once a majority has it.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9
	Instances int32 `json:"instances,omitempty"`

	// version is PostgreSQL's major version. Default: 18 for a new server, and afterwards that of its data.
	// Raising it upgrades the data, with the server stopped.
	// +optional
	// +kubebuilder:validation:Enum=17;18
	Version int32 `json:"version,omitempty"`

	// image replaces the operator's image for the version. It needs PostgreSQL 17 or 18 on its PATH and a user with
	// uid 999, as the official Debian images have. Default: the image that the server last ran.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image,omitempty"`

	// storage describes each instance's volume.
	// +optional
	// +kubebuilder:default={}
	Storage Storage `json:"storage,omitzero"`

	// parameters are postgresql.conf settings. The server checks them before use, and keeps its last good ones if it
	// refuses any. Those that Windlass's guarantees rest on, and those that run commands, are refused.
	// +optional
	// +kubebuilder:validation:MaxProperties=200
	Parameters map[string]ParameterValue `json:"parameters,omitempty"`

	// accessRules say who may log in from where. The first that matches decides; if none does, a password over TLS will do.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	AccessRules []AccessRule `json:"accessRules,omitempty"`

	// allowPrivilegedRoles lets a DatabaseRole or a Database ask for what amounts to a superuser's rights.
	// +optional
	AllowPrivilegedRoles bool `json:"allowPrivilegedRoles,omitempty"`

	// hibernate stops every pod and keeps the data. Unsetting it starts them again.
	// +optional
	Hibernate bool `json:"hibernate,omitempty"`

	// resources are the requests and limits of each PostgreSQL container. Default: requests of 100m CPU and 256Mi.
	// If they give memory, the memory parameters default to shares of it.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// tolerations are added to each pod.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// affinity is set on each pod. Pods also spread over nodes and zones, as far as it lets them.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// restore fills a new server from a bucket, or from a live server. It never replaces data that the volumes have.
	// +optional
	Restore *Restore `json:"restore,omitempty"`

	// stopArchiving ends the WAL archiving that the first Backup started, and frees the server for another destination.
	// No backup is taken while it is set.
	// +optional
	StopArchiving bool `json:"stopArchiving,omitempty"`

	// deletionPolicy says what deleting this resource does to the volumes. Retain keeps them, so that applying it
	// again brings the data back. Delete removes them.
	// +optional
	// +kubebuilder:default=Retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// RoleName is the name of a PostgreSQL role.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="bytes(self).size() <= 63",message="PostgreSQL allows a name 63 bytes"
// +kubebuilder:validation:XValidation:rule=`!self.contains('\u0000')`,message="a name cannot hold a NUL character"
// +kubebuilder:validation:XValidation:rule="!self.startsWith('pg_') && !self.startsWith('windlass_') && !(self in ['public', 'none', 'template0', 'template1'])",message="public, none, template0, template1 and names that start with pg_ or windlass_ are reserved"
type RoleName string

// Storage describes an instance's volume.
// +kubebuilder:validation:XValidation:rule="!has(self.maxSize) || !quantity(string(self.maxSize)).isLessThan(quantity(string(self.size)))",message="maxSize cannot be less than size"
type Storage struct {
	// size is the volume's size, at least 256Mi. It can grow if the storage class allows that, and never shrinks.
	// +optional
	// +kubebuilder:default="1Gi"
	// +kubebuilder:validation:XValidation:rule="!quantity(string(self)).isLessThan(quantity('256Mi'))",message="PostgreSQL needs at least 256Mi; give a unit, as in 10Gi"
	// +kubebuilder:validation:XValidation:rule="!quantity(string(self)).isLessThan(quantity(string(oldSelf)))",message="a volume cannot shrink"
	Size *resource.Quantity `json:"size,omitempty"`

	// maxSize lets the volumes grow by themselves, up to this size, once one is 80% full.
	// +optional
	MaxSize *resource.Quantity `json:"maxSize,omitempty"`

	// storageClassName is the class of volumes created from now on. Default: the cluster's default class.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// DeletionPolicy says what becomes of the volumes of a deleted Postgresql.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyRetain DeletionPolicy = "Retain"
	DeletionPolicyDelete DeletionPolicy = "Delete"
)

// User returns the name of the applications' role and database.
func (s *PostgresqlSpec) User() string {
	return string(cmp.Or(s.DefaultUser, s.DefaultUserAlias, "app"))
}
