package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
)

func TestScalingChangesTheQuorumUnderWrites(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	primary := f.waitReady().Status.Active.UID
	w := f.startWriter()
	for _, instances := range []int{3, 5, 2, 4, 1} {
		f.apply(fmt.Sprint("instances: ", instances))
		status := f.waitReady().Status
		var claims corev1.PersistentVolumeClaimList
		var budgets policyv1.PodDisruptionBudgetList
		f.must(cluster.List(t.Context(), &claims, client.InNamespace(f.namespace)))
		f.must(cluster.List(t.Context(), &budgets, client.InNamespace(f.namespace)))
		if int(status.HealthyInstances) != instances || len(claims.Items) != instances || status.Active.UID != primary {
			t.Errorf("at %d instances there are %d claims, and status is %+v", instances, len(claims.Items), status)
		}
		rule := f.sql("SHOW synchronous_standby_names")
		if instances == 1 && (rule != "" || len(budgets.Items) != 0) ||
			instances > 1 && (!strings.HasPrefix(rule, fmt.Sprintf("ANY %d (", instances/2)) || strings.Count(rule, "windlass_") != instances-1 ||
				budgets.Items[0].Spec.MinAvailable.IntValue() != instances-1) {
			t.Errorf("at %d instances the rule is %q, and the budgets are %+v", instances, rule, budgets.Items)
		}
		w.waitForCommits()
	}
	w.expectNothingLost()
}

func TestRolloutsGoStandbysFirst(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	before := f.waitReady().Status
	w := f.startWriter()

	f.apply("instances: 3, image: unpullable")
	f.wait("the first standby to be stuck", func(pg *databasev1.Postgresql) bool { return pg.Status.HealthyInstances == 2 })
	f.expectRest()
	if status := f.waitReason("Degraded").Status; status.HealthyInstances != 2 || status.Active.UID != before.Active.UID {
		t.Errorf("status is %+v", status)
	}

	// The last standby is all that the quorum has. It must not be replaced for a moment's ill health.
	last := standbysOf(f.waitReason("Degraded"))[0]
	f.kubelet.with(last, func(p *pod) { f.must(p.agent.Process.Signal(syscall.SIGSTOP)) })
	f.wait("the standby to look ill", func(pg *databasev1.Postgresql) bool { return pg.Status.HealthyInstances == 1 })
	f.kubelet.with(last, func(p *pod) { f.must(p.agent.Process.Signal(syscall.SIGCONT)) })
	f.wait("the standby to recover", func(pg *databasev1.Postgresql) bool { return pg.Status.HealthyInstances == 2 })

	const spec = "instances: 3, image: 'postgres:18-patched', resources: {limits: {memory: 1Gi}}, tolerations: [{key: db, operator: Exists}]"
	f.apply(spec)
	after := f.waitReady().Status
	if after.Image != "postgres:18-patched" || after.Active.Name == before.Active.Name || after.Instances[0].Timeline != before.Instances[0].Timeline+1 {
		t.Errorf("one switchover should lead from %+v to %+v", before, after)
	}
	f.awaitPrimaryChanges(0, 1)
	var pod corev1.Pod
	if f.must(f.get(before.Active.Name, &pod)); pod.Spec.Containers[0].Resources.Limits.Memory().String() != "1Gi" || pod.Spec.Tolerations[0].Key != "db" {
		t.Errorf("the pod is %+v", pod.Spec)
	}

	// A standby must never have less than its primary, on the way up or down.
	for _, connections := range []string{"150", "40"} {
		f.apply(spec + ", parameters: {max_connections: '" + connections + "'}")
		f.eventuallySQL("SHOW max_connections", connections)
		f.waitReady()
	}
	w.expectNothingLost()
}
