package v1

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// RotateAnnotation on a DatabaseRole asks for a new generated password each time that its value changes.
const RotateAnnotation = "database.windlass.dev/rotate-password"

// DatabaseRole is a role of a Postgresql, with its password, memberships and access. One that exists is adopted.
// Its login is in the Secret <name>-role.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pgrole,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.status.name`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.status.secret`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Password age",type=date,JSONPath=`.status.passwordChangedAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label: use at most 63 characters"
// +kubebuilder:validation:XValidation:rule="!(has(self.spec.name) ? self.spec.name : self.metadata.name).matches('^(pg_|windlass_|(postgres|public|none)$)')",message="the roles postgres, public and none, and names that start with pg_ or windlass_, are reserved"
// +kubebuilder:validation:XValidation:rule="(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : oldSelf.metadata.name)",message="spec.name cannot change; create another resource"
type DatabaseRole struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the role that is wanted.
	// +required
	Spec DatabaseRoleSpec `json:"spec"`

	// status is what the server's catalog shows.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status DatabaseRoleStatus `json:"status,omitzero"`
}

// DatabaseRoleList is a list of DatabaseRole objects.
// +kubebuilder:object:root=true
type DatabaseRoleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DatabaseRole `json:"items"`
}

// DatabaseRoleSpec is the role that is wanted.
// +kubebuilder:validation:XValidation:rule="!has(self.passwordSecret) || !has(self.rotateEvery)",message="only a generated password rotates by itself; give passwordSecret or rotateEvery, not both"
// +kubebuilder:validation:XValidation:rule="self.login || !has(self.passwordSecret) && !has(self.rotateEvery)",message="a role without login has no password; remove passwordSecret and rotateEvery"
type DatabaseRoleSpec struct {
	CatalogEntry `json:",inline"`

	// login is false for a role that only has members. That gets no Secret.
	// +optional
	// +kubebuilder:default=true
	Login *bool `json:"login,omitempty"`

	// passwordSecret names a Secret whose key "password" holds the password. The author must be allowed to read it.
	// While it is missing, the role is left as it is. Default: a generated password.
	// +optional
	PasswordSecret ObjectName `json:"passwordSecret,omitempty"`

	// rotateEvery replaces the generated password when it is this old, such as 30d. Open sessions go on.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="give a time above zero, or remove rotateEvery"
	RotateEvery values.Duration `json:"rotateEvery,omitempty"`

	// access gives rights on all that a database holds, now and later.
	// +optional
	// +listType=map
	// +listMapKey=database
	// +kubebuilder:validation:MaxItems=64
	Access []Access `json:"access,omitempty"`

	// memberOf are the PostgreSQL names of the roles whose rights it has. Any other membership is revoked.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(name, !name.startsWith('windlass_'))",message="roles that start with windlass_ are reserved; use access"
	MemberOf []Identifier `json:"memberOf,omitempty"`

	// connectionLimit is the most sessions that it may have on an instance. Default: no limit.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	ConnectionLimit *int32 `json:"connectionLimit,omitempty"`

	// createDatabases is PostgreSQL's CREATEDB.
	// +optional
	CreateDatabases bool `json:"createDatabases,omitempty"`

	// createRoles is CREATEROLE. It needs the server's allowPrivilegedRoles.
	// +optional
	CreateRoles bool `json:"createRoles,omitempty"`

	// replication is REPLICATION. It needs the server's allowPrivilegedRoles.
	// +optional
	Replication bool `json:"replication,omitempty"`

	// bypassRLS is BYPASSRLS. It needs the server's allowPrivilegedRoles.
	// +optional
	BypassRLS bool `json:"bypassRLS,omitempty"`

	// superuser is SUPERUSER. It needs the server's allowPrivilegedRoles.
	// +optional
	Superuser bool `json:"superuser,omitempty"`
}

// Access is a role's rights in one database.
// +kubebuilder:validation:XValidation:rule="!(self.database in ['template0', 'template1'])",message="template0 and template1 are reserved"
type Access struct {
	// database is its name in PostgreSQL. It needs no Database resource.
	// +required
	Database Identifier `json:"database"`

	// level is Reader to select; Writer to insert, update and delete too; or Owner to act as the database's owner.
	// +required
	Level AccessLevel `json:"level"`
}

// AccessLevel is Owner, Writer or Reader, in any letter case.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="self.trim().lowerAscii() in ['owner', 'writer', 'reader']",message="give Owner, Writer or Reader"
type AccessLevel string

// The access levels, as Normal spells them.
const (
	AccessOwner  AccessLevel = "owner"
	AccessWriter AccessLevel = "writer"
	AccessReader AccessLevel = "reader"
)

// Normal returns the level's one spelling.
func (l AccessLevel) Normal() AccessLevel {
	return AccessLevel(strings.ToLower(strings.TrimSpace(string(l))))
}

// DatabaseRoleStatus is what the server's catalog shows.
type DatabaseRoleStatus struct {
	CatalogStatus `json:",inline"`

	// secret names the Secret that holds the role's login, with the keys of <postgresql>-app.
	// +optional
	Secret string `json:"secret,omitempty"`

	// passwordChangedAt is when the password in that Secret was set.
	// +optional
	PasswordChangedAt *metav1.Time `json:"passwordChangedAt,omitempty"`
}

// SQLName returns the role's name in PostgreSQL.
func (r *DatabaseRole) SQLName() string { return cmp.Or(string(r.Spec.Name), r.Name) }

// CanLogin reports whether the role has a login.
func (r *DatabaseRole) CanLogin() bool { return r.Spec.Login == nil || *r.Spec.Login }
