package bench

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

// product is all that differs between the operators. The driver is the same for both.
type product struct {
	// name is also that of its server, which has a Service <name>-rw and a Secret <name>-app.
	name       string
	kind       metav1.TypeMeta
	spec       func(instances int, image string) string
	pods       client.MatchingLabels
	roleLabel  string
	switchover func(s *harness.Scope, pod string)
	// reconfigure has a merge patch that sets max_connections for each way in which the product can roll that out.
	reconfigure []string
}

func (p product) manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s", p.kind.APIVersion, p.kind.Kind, name, spec)
}

const volumeSize = "8Gi"

var windlass = product{
	name: "windlass",
	kind: metav1.TypeMeta{APIVersion: databasev1.GroupVersion.String(), Kind: "Postgresql"},
	spec: func(instances int, _ string) string {
		return fmt.Sprintf("{instances: %d, version: 17, storage: {size: %s}, deletionPolicy: Delete}", instances, volumeSize)
	},
	pods:        client.MatchingLabels{"app.kubernetes.io/name": "postgresql", "app.kubernetes.io/instance": "windlass"},
	roleLabel:   databasev1.RoleLabel,
	switchover:  func(s *harness.Scope, pod string) { faults.Switchover(s, "windlass", pod) },
	reconfigure: []string{`{"spec": {"parameters": {"max_connections": "%d"}}}`},
}

var peerKind = metav1.TypeMeta{APIVersion: "postgresql.cnpg.io/v1", Kind: "Cluster"}

// peer is CloudNativePG, tuned for safety and for speed: quorum commit, quorum failover and short timers.
var peer = product{
	name: "cnpg",
	kind: peerKind,
	spec: func(instances int, image string) string {
		quorum := ""
		if instances > 1 {
			quorum = "synchronous: {method: any, number: 1, failoverQuorum: true}"
		}
		return fmt.Sprintf(`
  instances: %d
  imageName: %s
  postgresUID: 999
  postgresGID: 999
  storage: {size: %s}
  smartShutdownTimeout: 0
  primaryUpdateMethod: switchover
  primaryLease: {leaseDurationSeconds: 3, renewDeadlineSeconds: 2, retryPeriodSeconds: 1}
  probes: {startup: {periodSeconds: 1}, readiness: {periodSeconds: 1}}
  postgresql:
    parameters: {wal_retrieve_retry_interval: 200ms}
    %s`, instances, image, volumeSize, quorum)
	},
	pods:      client.MatchingLabels{"cnpg.io/cluster": "cnpg", "cnpg.io/podRole": "instance"},
	roleLabel: "cnpg.io/instanceRole",
	// This is the change that its kubectl plugin makes.
	switchover: func(s *harness.Scope, pod string) {
		cluster := &metav1.PartialObjectMetadata{TypeMeta: peerKind, ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "cnpg"}}
		patch := fmt.Appendf(nil, `{"status": {"targetPrimary": %q, "targetPrimaryTimestamp": %q, "phase": "Switchover in progress"}}`,
			pod, time.Now().UTC().Format(metav1.RFC3339Micro))
		s.Must(s.Client.Status().Patch(s.Context(), cluster, client.RawPatch(types.MergePatchType, patch)))
	},
	reconfigure: []string{
		`{"spec": {"primaryUpdateMethod": "restart", "postgresql": {"parameters": {"max_connections": "%d"}}}}`,
		`{"spec": {"primaryUpdateMethod": "switchover", "postgresql": {"parameters": {"max_connections": "%d"}}}}`,
	},
}

// server is one product's server in a namespace of its own.
type server struct {
	product
	*harness.Scope
	writer faults.Writer
}

func (s *server) object() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: s.kind, ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.name}}
}

// create applies the server, and returns how long it took until all its pods were Ready.
func (s *server) create(instances int) time.Duration {
	manifest := s.manifest(s.name, s.spec(instances, s.PostgresImage(17)))
	began := time.Now()
	for s.Apply(manifest); faults.ReadyPods(s.Pods(s.pods)) < instances; time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > harness.Patience {
			s.Fatalf("%s did not become ready", s.name)
		}
	}
	return time.Since(began)
}

// remove deletes the server, and waits until its volumes are gone, so that their removal slows no later run.
func (s *server) remove() {
	s.Must(s.Client.Delete(s.Context(), s.object()))
	awaitNoVolumes(s.Scope)
}

func awaitNoVolumes(s *harness.Scope) {
	s.Eventually("the volumes to go", 4*harness.Patience, func() error {
		var volumes corev1.PersistentVolumeList
		err := s.Client.List(s.Context(), &volumes)
		for _, volume := range volumes.Items {
			if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace == s.Namespace {
				return fmt.Errorf("%s exists", claim.Name)
			}
		}
		return err
	})
}

// settle waits until two standbys stream and have caught up, by the server's own SQL, and returns the primary and one of them.
func (s *server) settle() (primary, standby *corev1.Pod) {
	s.Eventually(s.name+" to settle", 2*harness.Patience, func() error {
		pods := s.Pods(s.pods)
		primary, standby = nil, nil
		for index, pod := range pods {
			if pod.Labels[s.roleLabel] == "primary" {
				primary = &pods[index]
			} else {
				standby = &pods[index]
			}
		}
		if ready := faults.ReadyPods(pods); ready != 3 || primary == nil || standby == nil {
			return fmt.Errorf("%d pods are ready", ready)
		}
		streaming, err := s.TryExec(primary.Name, "psql", "-XAtc",
			"SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'quorum' AND pg_current_wal_lsn() - replay_lsn < 1e6")
		if err == nil && streaming != "2" {
			return fmt.Errorf("%s standbys have caught up", streaming)
		}
		return err
	})
	return primary, standby
}

// replaceRestartedPods keeps the kubelet's delay before a second restart of a container out of the figures.
func (s *server) replaceRestartedPods() {
	s.settle()
	for _, pod := range s.Pods(s.pods) {
		if pod.Status.ContainerStatuses[0].RestartCount > 0 {
			s.Must(s.Client.Delete(s.Context(), &pod))
			s.settle()
		}
	}
}
