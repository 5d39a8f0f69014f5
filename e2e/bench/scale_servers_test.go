package bench

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

var (
	servers = flag.Int("servers", 30, "real servers at once, reached in three steps")
	idle    = flag.Duration("rest", 20*time.Second, "how long an operator is observed at rest")
)

// operatorOf says where each product's operator runs.
var operatorOf = map[string]struct{ namespace, label string }{
	windlass.name: {harness.SystemNamespace, databasev1.Operator}, peer.name: {"cnpg-system", "cloudnative-pg"},
}

// TestScaleServers adds single-instance servers in three equal steps, for one product after the other.
func TestScaleServers(t *testing.T) {
	figures := &sheet{T: t, name: "scale-servers"}
	for _, s := range newBenchmark(t).servers {
		f := fleet{s}
		f.restartOperator()
		figures.add(s.name, row{Name: "Operator's memory, no server", Unit: "MiB"}, f.usage().residentMiB)
		var steps []string
		for step := range 3 {
			from, to := *servers*step/3, *servers*(step+1)/3
			steps = append(steps, fmt.Sprintf("Servers %d to %d ready", from+1, to))
			figures.add(s.name, row{Name: steps[step], Unit: "s"}, f.grow(from, to).Seconds())
			figures.add(s.name, row{Name: fmt.Sprintf("Operator's memory, %d servers", to), Unit: "MiB", Target: 1}, f.usage().residentMiB)
		}
		if s.name == windlass.name {
			figures.compare(steps[2], steps[0], 1.5)
			f.AssertAtRest(time.Second)
		}
		versions, before := f.ResourceVersions(), f.usage()
		time.Sleep(*idle)
		figures.add(s.name, row{Name: "Operator's CPU at rest", Unit: "ms/s"}, f.usage().since(before).cpuSeconds*1000/idle.Seconds())
		moved := 0
		for object, version := range f.ResourceVersions() {
			if versions[object] != version {
				moved++
				t.Logf("%s wrote %s at rest", s.name, object)
			}
		}
		figures.addWrites(s.name, fmt.Sprint("Objects written in ", *idle, " at rest"), float64(moved))
		if s.name == windlass.name {
			f.measureFreshness(figures)
		}
		f.Must(f.Client.DeleteAllOf(f.Context(), f.object(), client.InNamespace(f.Namespace)))
		awaitNoVolumes(f.Scope)
	}
}

// fleet is many servers of one product.
type fleet struct{ *server }

func serverName(number int) string { return fmt.Sprint("db-", number) }

func (f fleet) operatorPods() []corev1.Pod {
	operator := operatorOf[f.name]
	return f.In(operator.namespace).Pods(client.MatchingLabels{"app.kubernetes.io/name": operator.label})
}

// restartOperator keeps earlier work out of its memory.
func (f fleet) restartOperator() {
	for _, pod := range f.operatorPods() {
		f.Must(f.Client.Delete(f.Context(), &pod))
		f.In(pod.Namespace).WaitGone(&corev1.Pod{}, pod.Name)
	}
	f.Eventually("the operator to lead", harness.Patience, func() error {
		if metrics, err := f.metrics(); err != nil || !strings.Contains(metrics, "controller_runtime_reconcile_total") || faults.ReadyPods(f.operatorPods()) != 1 {
			return errors.Join(err, errors.New("it has not started its controllers"))
		}
		// The Service of its webhooks follows a moment later.
		return f.TryApply(f.manifest("trial", f.spec(1, f.PostgresImage(17))), client.DryRunAll)
	})
}

func (f fleet) metrics() (string, error) {
	pods := f.operatorPods()
	if len(pods) != 1 {
		return "", fmt.Errorf("the operator has %d pods", len(pods))
	}
	metrics, err := f.Clientset.CoreV1().Pods(pods[0].Namespace).ProxyGet("http", pods[0].Name, "8080", "metrics", nil).DoRaw(f.Context())
	return string(metrics), err
}

func (f fleet) usage() usage {
	metrics, err := f.metrics()
	f.Must(err)
	return usageIn(f, metrics)
}

// grow applies more servers at once, and returns how long it took until they and their pods were Ready. Each must then answer a query.
func (f fleet) grow(from, to int) time.Duration {
	spec, began := f.spec(1, f.PostgresImage(17)), time.Now()
	inParallel(f.Scope, to-from, func(i int) error { return f.TryApply(f.manifest(serverName(from+i), spec)) })
	primaries := client.MatchingLabels{f.roleLabel: "primary"}
	f.Eventually("the servers", 3*harness.Patience, func() error {
		if ready := faults.ReadyPods(f.Pods(primaries)); ready != to {
			return fmt.Errorf("%d are ready", ready)
		}
		return nil
	})
	took := time.Since(began)
	for _, pod := range f.Pods(primaries) {
		if answer := f.Exec(pod.Name, "psql", "-XAtc", "SELECT pg_is_in_recovery()"); answer != "f" {
			f.Fatalf("%s answered %q", pod.Name, answer)
		}
	}
	return took
}

// measureFreshness changes a parameter of half of the servers, before and while all processes of the other half are stopped.
func (f fleet) measureFreshness(figures *sheet) {
	half, workMem := *servers/2, 4
	measure := func(name string) {
		for number := range half {
			workMem++
			server := &databasev1.Postgresql{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: serverName(number)}}
			took := timeUntil(f.Scope, &databasev1.PostgresqlList{}, 1, func() {
				patch := fmt.Appendf(nil, `{"spec": {"parameters": {"work_mem": "%dMB"}}}`, workMem)
				f.Must(f.Client.Patch(f.Context(), server, client.RawPatch(types.MergePatchType, patch)))
			}, func(seen client.Object) bool {
				return seen.GetName() == serverName(number) && harness.IsTrue(seen, "Ready")
			})
			if got := f.Exec(server.Names().Instance(1), "psql", "-XAtc", "SHOW work_mem"); got != fmt.Sprint(workMem, "MB") {
				f.Fatalf("%s was Ready with work_mem %s, not %dMB", server.Name, got, workMem)
			}
			figures.add(f.name, row{Name: name, Unit: "s"}, took.Seconds())
		}
	}
	healthy, hung := "A parameter's change to Ready", fmt.Sprintf("The same with %d others hung", *servers-half)
	measure(healthy)
	var heals []faults.Heal
	for number := half; number < *servers; number++ {
		var pod corev1.Pod
		f.Get(&pod, databasev1.ServerName(serverName(number)).Instance(1))
		heals = append(heals, faults.Pause(f.Scope, &pod, faults.Everything))
	}
	for number := half; number < *servers; number++ {
		f.WaitCondition(&databasev1.Postgresql{}, serverName(number), "Ready", metav1.ConditionFalse)
	}
	measure(hung)
	figures.compare(hung, healthy, 1.25)
	for _, heal := range heals {
		heal()
	}
}
