// Package v1 holds the types of the database.windlass.dev API group.
// +kubebuilder:object:generate=true
// +groupName=database.windlass.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "database.windlass.dev", Version: "v1"}

// AddToScheme registers the group's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Postgresql{}, &PostgresqlList{}, &Backup{}, &BackupList{}, &RestoreDrill{}, &RestoreDrillList{})
	scheme.AddKnownTypes(GroupVersion, &Pooler{}, &PoolerList{})
	scheme.AddKnownTypes(GroupVersion, &Migration{}, &MigrationList{})
	scheme.AddKnownTypes(GroupVersion, &Database{}, &DatabaseList{}, &DatabaseRole{}, &DatabaseRoleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
