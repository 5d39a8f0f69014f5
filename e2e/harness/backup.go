package harness

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	databasev1 "windlass.dev/apis/database/v1"
)

// Archive is where a server backs up to: a folder in BucketName, and the Secret that opens it.
type Archive struct {
	Server       databasev1.ServerName
	Path, Secret string
}

// URL is the destination.
func (a Archive) URL() string { return "s3://" + BucketName + "/" + a.Path }

// ApplyBackup applies a one-off Backup.
func (s *Scope) ApplyBackup(name string, kind databasev1.BackupType, to Archive) {
	s.Helper()
	s.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: Backup
metadata: {name: %s}
spec: {postgresql: %s, type: %s, destination: %q, credentialsSecret: %s}`, name, to.Server, kind, to.URL(), to.Secret))
}

// CompletedBackup returns the result of a one-off Backup, or nil while it has none.
// One that has failed, or was not of the type asked for, ends the test.
func (s *Scope) CompletedBackup(name string) *databasev1.CompletedBackup {
	s.Helper()
	var backup databasev1.Backup
	s.Get(&backup, name)
	switch status := backup.Status; {
	case meta.IsStatusConditionTrue(status.Conditions, databasev1.ConditionFailed):
		s.Fatalf("Backup %s failed: %v", name, status.Conditions)
	case !meta.IsStatusConditionTrue(status.Conditions, databasev1.ConditionComplete):
		return nil
	case status.LastSuccess.Type != backup.Spec.Type:
		s.Fatalf("Backup %s was %s: %s", name, status.LastSuccess.Type, status.LastSuccess.Note)
	}
	return backup.Status.LastSuccess
}
