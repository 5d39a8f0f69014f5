package harness

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// PostgresImage returns the image that the installed operator uses for a major version.
// The nodes can run it, so it also suits client pods: it has psql and pgbench, and the user 999.
func (s *Scope) PostgresImage(major int) string {
	s.Helper()
	var operator appsv1.Deployment
	s.In(SystemNamespace).Get(&operator, "postgresql-operator")
	flag := fmt.Sprintf("--postgres-%d-image=", major)
	for _, argument := range operator.Spec.Template.Spec.Containers[0].Args {
		if image, found := strings.CutPrefix(argument, flag); found {
			return image
		}
	}
	s.Fatalf("the operator's Deployment has no argument %s", flag)
	return ""
}
