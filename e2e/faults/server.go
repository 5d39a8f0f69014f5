package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
	"windlass.dev/e2e/ledger"
)

// Name is the name of the server under test.
const Name = "shop"

// Server is a Postgresql of three instances with a writer on every node, so that one is always beside the primary.
type Server struct {
	*harness.Scope
	Random *rand.Rand
	// Writers has the one on the control plane first.
	Writers []Writer
}

// StartServer creates the server and its writers.
func StartServer(s *harness.Scope, seed uint64) *Server {
	server := &Server{Scope: s, Random: rand.New(rand.NewPCG(seed, 0))}
	server.apply(3)
	server.WaitWhole()
	server.Writers = StartWriters(s, Name, append([]string{ControlPlane}, Workers...)...)
	return server
}

func (s *Server) apply(instances int) {
	s.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: %s}
spec: {instances: %d, defaultUser: shop, parameters: {max_connections: "200"}}`, Name, instances))
}

// WaitWhole waits until status, the pods and their labels agree that every instance is healthy.
func (s *Server) WaitWhole() (pg databasev1.Postgresql) {
	s.Helper()
	s.Eventually("the server to be whole", harness.Patience, func() error {
		s.WaitReady(&pg, Name)
		if ready := ReadyPods(s.Pods(nil)); ready != int(pg.Spec.Instances) {
			return fmt.Errorf("%d pods are ready", ready)
		}
		if primaries := s.Pods(role(databasev1.RolePrimary)); len(primaries) != 1 || primaries[0].UID != pg.Status.Active.UID {
			return fmt.Errorf("%d pods are labelled primary, and status names %s", len(primaries), pg.Status.Active.Name)
		}
		return nil
	})
	return pg
}

// Pods lists the server's pods that have the labels.
func (s *Server) Pods(labels client.MatchingLabels) []corev1.Pod {
	all := client.MatchingLabels{"app.kubernetes.io/name": "postgresql", "app.kubernetes.io/instance": Name}
	maps.Copy(all, labels)
	return s.Scope.Pods(all)
}

func role(role databasev1.Role) client.MatchingLabels {
	return client.MatchingLabels{databasev1.RoleLabel: string(role)}
}

// ReadyPods counts the pods that are Ready and not being deleted.
func ReadyPods(pods []corev1.Pod) (ready int) {
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
				ready++
			}
		}
	}
	return ready
}

// Inflict runs one fault on the whole server, waits until it is whole again, and returns the longest write outage.
func (s *Server) Inflict(fault Fault) time.Duration {
	s.Helper()
	s.WaitWhole()
	standbys := s.Pods(role(databasev1.RoleStandby))
	s.Random.Shuffle(len(standbys), func(i, j int) { standbys[i], standbys[j] = standbys[j], standbys[i] })
	fault.Run(&Scene{Server: s, primary: &s.Pods(role(databasev1.RolePrimary))[0], standby: &standbys[0], before: s.Writers[0].Reset()})
	s.Writers[0].WaitForStreak(time.Second) // By then the operator has seen any damage.
	s.WaitWhole()
	return s.Writers[0].WaitForStreak(0).LongestGap
}

// Scene is the server as it was before a fault.
type Scene struct {
	*Server
	primary, standby *corev1.Pod
	before           ledger.Report
}

// waitForFailover waits until another PostgreSQL acknowledges commits.
func (s *Scene) waitForFailover() {
	s.Helper()
	s.Writers[0].WaitFor(func(now ledger.Report) bool { return now.Server != s.before.Server })
}

// expectWritesGoOn fails if the primary changes, or if no commit is acknowledged during the fault.
func (s *Scene) expectWritesGoOn() {
	s.Helper()
	from := s.Writers[0].Report().Acknowledged
	if now := s.Writers[0].WaitFor(func(now ledger.Report) bool { return now.Acknowledged > from+25 }); now.Server != s.before.Server {
		s.Fatalf("the primary went from %s to %s", s.before.Server, now.Server)
	}
}

func (s *Scene) linger(limit time.Duration) { time.Sleep(time.Duration(s.Random.Int64N(int64(limit)))) }

func (s *Scene) deletePod(pod *corev1.Pod, options ...client.DeleteOption) {
	s.Must(client.IgnoreNotFound(s.Client.Delete(s.Context(), pod, options...)))
}
