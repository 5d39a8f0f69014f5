package harness

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
)

// SQLClient is a pod with psql and pgbench, in which $URI is the uri of a server's Secret.
type SQLClient struct {
	Name   string
	Server databasev1.ServerName
	Image  string
	// Secret replaces the server's own, if it is set.
	Secret string
	// Node is optional. Script is what the pod runs.
	Node, Script string
}

// ApplySQLClient creates the pod. It stays on a node that is lost.
func (s *Scope) ApplySQLClient(pod SQLClient) {
	s.Helper()
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  nodeName: %q
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  tolerations: [{effect: NoExecute, operator: Exists}]
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: client
      image: %s
      command: [sh, -c, %q]
      env: [{name: URI, valueFrom: {secretKeyRef: {name: %s, key: uri}}}]
      resources: {requests: {cpu: 100m}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`, pod.Name, pod.Node, pod.Image, pod.Script, cmp.Or(pod.Secret, pod.Server.App())))
}

// StartSQLClient starts an idle SQLClient, and returns its name.
func (s *Scope) StartSQLClient(server databasev1.ServerName) string {
	s.Helper()
	name := string(server) + "-client"
	s.ApplySQLClient(SQLClient{Name: name, Server: server, Image: s.PostgresImage(18), Script: "exec sleep infinity"})
	s.WaitReady(&corev1.Pod{}, name)
	return name
}

// SQL runs statements through $URI in an SQLClient, once the Service takes a connection.
func (s *Scope) SQL(client, statements string) string {
	s.Helper()
	s.Eventually("a connection", Patience, func() error {
		_, err := s.TryExec(client, "sh", "-c", `PGCONNECT_TIMEOUT=2 psql "$URI" -c SELECT`)
		return err
	})
	return s.Exec(client, "sh", "-c", `psql "$URI" -XAtq -c "$0"`, statements)
}
