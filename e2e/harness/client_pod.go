package harness

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
)

// StartSQLClient starts a pod with psql and pgbench, in which $URI is the uri of a server's Secret, and returns its name.
func (s *Scope) StartSQLClient(server databasev1.ServerName) string {
	s.Helper()
	name := string(server) + "-client"
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: client
      image: %s
      command: [sleep, infinity]
      env: [{name: URI, valueFrom: {secretKeyRef: {name: %s, key: uri}}}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`, name, s.PostgresImage(18), server.App()))
	s.WaitReady(&corev1.Pod{}, name)
	return name
}

// SQL runs statements through $URI in a pod from StartSQLClient, once the Service takes a connection.
func (s *Scope) SQL(client, statements string) string {
	s.Helper()
	s.Eventually("a connection", Patience, func() error {
		_, err := s.TryExec(client, "sh", "-c", `PGCONNECT_TIMEOUT=2 psql "$URI" -c SELECT`)
		return err
	})
	return s.Exec(client, "sh", "-c", `psql "$URI" -XAtq -c "$0"`, statements)
}
