package standalone

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

const clusterName = "windlass-standalone"

// newCluster builds the packages while a cluster starts, and loads their images into it.
func newCluster(t *testing.T) (*harness.Cluster, release) {
	t.Helper()
	r := release{folder: filepath.Join(t.TempDir(), "dist"), kubeconfig: runTool(t, "cluster", "kubeconfig")}
	built := make(chan error, 1)
	go func() { built <- r.build(t) }()
	// A run that was killed may have left components installed.
	runTool(t, "cluster", "down")
	t.Cleanup(func() { runTool(t, "cluster", "down") })
	runTool(t, "cluster", "up")
	mirrorStockImages(t)
	must(t, <-built)
	r.assertChecksums(t)
	r.assertChartsHoldNoTests(t)
	for _, archive := range r.glob(t, "images/*.tar") {
		r.run(t, "kind", "load", "image-archive", "--name", clusterName, archive)
	}
	r.run(t, "kubectl", "apply", "--filename", "manifests/namespace.yaml")
	return harness.ConnectThrough(t, r.kubeconfig, clusterName), r
}

// mirrorStockImages gives the node PostgreSQL and PgBouncer only under their names in the private registry.
func mirrorStockImages(t *testing.T) {
	t.Helper()
	docker := func(arguments ...string) string { return release{}.run(t, "docker", arguments...) }
	offline := strings.HasPrefix(docker("inspect", "--format", "{{.Config.Image}}", clusterName+"-control-plane"), "offline.local/")
	var mirrored []string
	for stock, standIn := range map[string]string{
		"postgres:18-trixie":                      "offline.local/postgres:18",
		"ghcr.io/cloudnative-pg/pgbouncer:1.25.2": "offline.local/pgbouncer:trixie",
	} {
		name := registry + "/" + filepath.Base(stock)
		if offline {
			stock = standIn
		} else {
			docker("pull", stock)
		}
		docker("tag", stock, name)
		mirrored = append(mirrored, name)
	}
	runTool(t, "load", mirrored...)
	docker(append([]string{"rmi"}, mirrored...)...)
}

// install installs or upgrades a component from its packaged chart, and waits for its new pods.
func (r release) install(s *harness.Scope, component string, helmFlags ...string) {
	s.Helper()
	switch component {
	case "postgresql":
		helmFlags = append(helmFlags, "--set", "registry="+registry)
	case "library", "webhooks", "explorer":
		// With one node, no other has to drop a stopping pod from the Service.
		helmFlags = append(helmFlags, "--set", "extraArgs={--drain=1s}")
	}
	r.run(s, "helm", append([]string{"upgrade", "--install", component, chartOf(component), "--namespace", harness.SystemNamespace}, helmFlags...)...)
	waitForRollout(s, component)
}

func waitForRollout(s *harness.Scope, component string) {
	s.Helper()
	s.Eventually("the rollout of "+component, harness.Patience, func() error {
		var found appsv1.DeploymentList
		s.Must(s.Client.List(s.Context(), &found, client.InNamespace(harness.SystemNamespace), releaseLabels(component)))
		deployment := found.Items[0]
		status, want := deployment.Status, *deployment.Spec.Replicas
		if status.ObservedGeneration != deployment.Generation || status.Replicas != want || status.UpdatedReplicas != want || status.AvailableReplicas != want {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
}

// undeploy uninstalls a component and waits until its pods are gone.
func undeploy(s *harness.Scope, component string) {
	s.Helper()
	runTool(s, "undeploy", component)
	waitForPods(s, component, 0)
	// An operator loses its rights before it can release its Lease, and the next one would wait for that to expire.
	lease := &coordinationv1.Lease{}
	lease.Namespace, lease.Name = harness.SystemNamespace, component+"-operator"
	s.Must(client.IgnoreNotFound(s.Client.Delete(s.Context(), lease)))
}

func releaseLabels(component string) client.MatchingLabels {
	return client.MatchingLabels{"app.kubernetes.io/instance": component}
}

func waitForPods(s *harness.Scope, component string, count int) []corev1.Pod {
	s.Helper()
	var pods []corev1.Pod
	s.Eventually(fmt.Sprintf("%d pods of %s", count, component), harness.Patience, func() error {
		pods = s.In(harness.SystemNamespace).Pods(releaseLabels(component))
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
