package metrics_test

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"windlass.dev/operators/kit/metrics"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

// launch starts a replica that reports on budgets, which are a built-in kind with conditions.
func launch(t *testing.T, namespace string) *testenv.Running {
	return testenv.Launch(t, cluster.Config(), startup.Component{
		Name: "budgets",
		Tune: func(options *ctrl.Options) { options.LeaderElectionNamespace = namespace },
		Setup: func(_ context.Context, rt *startup.Runtime) error {
			return metrics.Serve(rt, metrics.Readiness(&policyv1.PodDisruptionBudgetList{},
				func(o *policyv1.PodDisruptionBudget) []metav1.Condition { return o.Status.Conditions }))
		},
	}, startup.Options{Namespaces: []string{namespace}, LeaderElect: true})
}

func TestOnlyTheLeaderReportsWhatIsCurrent(t *testing.T) {
	namespace := cluster.Namespace(t)
	expect := func(want testenv.Metrics) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got := testenv.Scrape(t, namespace); !maps.Equal(got, want) {
				return fmt.Errorf("got %v, want %v", got, want)
			}
			return nil
		})
	}
	state := func(reason string, ready, stalled float64) testenv.Metrics {
		labels := " PodDisruptionBudget b " + reason
		return testenv.Metrics{"windlass_resource_ready" + labels: ready, "windlass_resource_stalled" + labels: stalled}
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "b"}}
	report := func(problem error) {
		_, _ = outcome.SetReady(&budget.Status.Conditions, budget.Generation, "all is well", problem)
		testenv.Must(t, cluster.Status().Update(t.Context(), budget))
	}
	testenv.Must(t, cluster.Create(t.Context(), budget))
	first := launch(t, namespace)
	expect(state("Unobserved", 0, 0))

	// The replicas share one registry, so a scrape would fail on a series that both reported.
	launch(t, namespace)
	time.Sleep(500 * time.Millisecond)
	report(outcome.Stall("SecretMissing", "create it"))
	expect(state("SecretMissing", 0, 1))
	first.Stop()
	report(nil)
	expect(state("Ready", 1, 0))

	budget.Spec.Selector = &metav1.LabelSelector{}
	testenv.Must(t, cluster.Update(t.Context(), budget))
	expect(state("Unobserved", 0, 0))
	testenv.Must(t, cluster.Delete(t.Context(), budget))
	expect(testenv.Metrics{})
}
