package v1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Database is a database of a Postgresql, with its owner, schemas and extensions. One that exists is adopted.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pgdb,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Postgresql",type=string,JSONPath=`.spec.postgresql`
// +kubebuilder:printcolumn:name="Database",type=string,JSONPath=`.status.name`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.status.owner`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || self.metadata.name.size() <= 63",message="PostgreSQL allows a name 63 bytes; give spec.name"
// +kubebuilder:validation:XValidation:rule="!((has(self.spec.name) ? self.spec.name : self.metadata.name) in ['postgres', 'template0', 'template1'])",message="the databases postgres, template0 and template1 are reserved"
// +kubebuilder:validation:XValidation:rule="(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : oldSelf.metadata.name)",message="spec.name cannot change; create another resource"
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the database that is wanted.
	// +required
	Spec DatabaseSpec `json:"spec"`

	// status is what the server's catalog shows.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status DatabaseStatus `json:"status,omitzero"`
}

// DatabaseList is a list of Database objects.
// +kubebuilder:object:root=true
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

// DatabaseSpec is the database that is wanted.
type DatabaseSpec struct {
	CatalogEntry `json:",inline"`

	// owner is the PostgreSQL name of the role that owns it. Default: the server's defaultUser.
	// +optional
	Owner OwnerName `json:"owner,omitempty"`

	// schemas are created. Taking one off the list drops nothing.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Schemas []Schema `json:"schemas,omitempty"`

	// extensions are installed in this order. Taking one off the list drops nothing.
	// Those that PostgreSQL does not mark as trusted need the server's allowPrivilegedRoles.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Extensions []Extension `json:"extensions,omitempty"`
}

// CatalogEntry is what the specs of a Database and a DatabaseRole share.
type CatalogEntry struct {
	ServerReference `json:",inline"`

	// name is the name in PostgreSQL, exactly as written. It cannot change. Default: metadata.name.
	// +optional
	Name Identifier `json:"name,omitempty"`

	// deletionPolicy says what deleting this resource does in PostgreSQL: Retain nothing, and Delete a DROP.
	// +optional
	// +kubebuilder:default=Retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Identifier is a name in PostgreSQL, without quotes. Letter case and spaces count.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="bytes(self).size() <= 63",message="PostgreSQL allows a name 63 bytes"
// +kubebuilder:validation:XValidation:rule=`!self.contains('\u0000')`,message="a name cannot hold a NUL character"
type Identifier string

// OwnerName is the name of a role that can be given a database or a schema.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="bytes(self).size() <= 63",message="PostgreSQL allows a name 63 bytes"
// +kubebuilder:validation:XValidation:rule=`!self.contains('\u0000')`,message="a name cannot hold a NUL character"
// +kubebuilder:validation:XValidation:rule="!self.startsWith('pg_') && !self.startsWith('windlass_')",message="names that start with pg_ or windlass_ are reserved"
type OwnerName string

// Schema is a schema of a database.
// +kubebuilder:validation:XValidation:rule="!self.name.startsWith('pg_') && self.name != 'information_schema'",message="information_schema and names that start with pg_ are reserved"
type Schema struct {
	// name is the schema's name.
	// +required
	Name Identifier `json:"name"`

	// owner is the role that owns it. Default: the database's owner.
	// +optional
	Owner OwnerName `json:"owner,omitempty"`
}

// Extension is an extension that the server's image has.
// +kubebuilder:validation:XValidation:rule="!has(self.schema) || !self.schema.startsWith('pg_') && self.schema != 'information_schema'",message="information_schema and names that start with pg_ are reserved"
type Extension struct {
	// name is as in pg_available_extensions, in any letter case.
	// +required
	Name Identifier `json:"name"`

	// version is installed, or updated to. Default: the image's default at first, and then the installed one.
	// +optional
	Version Identifier `json:"version,omitempty"`

	// schema holds its objects. Default: the one that the extension demands, or else public.
	// +optional
	Schema Identifier `json:"schema,omitempty"`
}

// CatalogStatus is what the statuses of a Database and a DatabaseRole share.
type CatalogStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, and Reconciling or Stalled while it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// name is the name in PostgreSQL. It is set once that exists and this resource manages it.
	// +optional
	Name string `json:"name,omitempty"`
}

// DatabaseStatus is what the server's catalog shows.
type DatabaseStatus struct {
	CatalogStatus `json:",inline"`

	// owner is the role that owns the database.
	// +optional
	Owner string `json:"owner,omitempty"`
}

// SQLName returns the database's name in PostgreSQL.
func (d *Database) SQLName() string { return cmp.Or(string(d.Spec.Name), d.Name) }
