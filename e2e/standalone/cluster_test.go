package standalone

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

const clusterName = "windlass-standalone"

func newCluster(t *testing.T) *harness.Cluster {
	t.Helper()
	// A run that was killed may have left components installed.
	runTool(t, "cluster", "down")
	t.Cleanup(func() { runTool(t, "cluster", "down") })
	runTool(t, "cluster", "up")
	return harness.ConnectThrough(t, runTool(t, "cluster", "kubeconfig"), clusterName)
}

// deploy installs or upgrades a component as `make deploy` does.
func deploy(s *harness.Scope, component string, helmFlags ...string) {
	s.Helper()
	runTool(s, "deploy", append([]string{component, ""}, helmFlags...)...)
}

// undeploy uninstalls a component and waits until its pods are gone.
func undeploy(s *harness.Scope, component string) {
	s.Helper()
	runTool(s, "undeploy", component)
	waitForPods(s, component, 0)
}

func waitForPods(s *harness.Scope, component string, count int) []corev1.Pod {
	s.Helper()
	var pods []corev1.Pod
	s.Eventually(fmt.Sprintf("%d pods of %s", count, component), harness.Patience, func() error {
		pods = s.In(harness.SystemNamespace).Pods(client.MatchingLabels{"app.kubernetes.io/instance": component})
		if len(pods) != count {
			return fmt.Errorf("there are %d", len(pods))
		}
		return nil
	})
	return pods
}

// runTool runs a script of tools/ on the throwaway cluster and returns its output.
func runTool(tb testing.TB, name string, arguments ...string) string {
	tb.Helper()
	return harness.RunTool(tb, clusterName, name, arguments...)
}
