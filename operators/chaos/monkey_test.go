package chaos_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/chaos"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, []string{"chaos"}, chaosv1.AddToScheme) }

// fixture is a namespace with an operator. No kubelet runs, so the test says when a pod is ready.
type fixture struct {
	*testing.T
	namespace string
	operator  *testenv.Running
}

func newFixture(t *testing.T, enabled string) *fixture {
	t.Parallel()
	f := &fixture{T: t, namespace: cluster.Namespace(t)}
	f.label(enabled)
	f.restart()
	return f
}

func (f *fixture) restart() {
	if f.operator != nil {
		f.operator.Stop()
	}
	f.operator = testenv.Launch(f.T, cluster.AsChart(f.T, "chaos"), chaos.Component(), startup.Options{Namespaces: []string{f.namespace}})
}

func patch(body string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, body, args...))
}

func (f *fixture) label(value string) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}
	testenv.Must(f.T, cluster.Patch(f.Context(), namespace, patch(`{"metadata": {"labels": {%q: %q}}}`, chaosv1.EnabledLabel, value)))
}

func (f *fixture) addPods(app string, names ...string) {
	for _, name := range names {
		testenv.Must(f.T, testenv.ApplyYAML(f.Context(), cluster, f.namespace, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata:
  name: %s
  labels: {app: %s}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[2]s, uid: %[2]s, controller: true}]
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: main, image: image, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`, name, app)))
		testenv.Must(f.T, cluster.Status().Patch(f.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}},
			patch(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": %q}]}}`, time.Now().UTC().Format(time.RFC3339))))
	}
}

func (f *fixture) expectPods(want map[string]int) {
	f.Helper()
	var pods corev1.PodList
	testenv.Must(f.T, cluster.List(f.Context(), &pods, client.InNamespace(f.namespace)))
	got := map[string]int{}
	for _, pod := range pods.Items {
		got[pod.Labels["app"]]++
	}
	if !maps.Equal(got, want) {
		f.Fatalf("the pods are %v, want %v", got, want)
	}
}

func manifest(spec string) string {
	return "apiVersion: chaos.windlass.dev/v1\nkind: Monkey\nmetadata: {name: monkey}\nspec: " + spec
}

// apply changes the Monkey, and waits until "reason: message" of Ready holds the text.
func (f *fixture) apply(spec, text string) *chaosv1.Monkey {
	f.Helper()
	testenv.Must(f.T, testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifest(spec)))
	return f.await(text)
}

func (f *fixture) await(text string) (monkey *chaosv1.Monkey) {
	f.Helper()
	testenv.Eventually(f.T, func() error {
		monkey = &chaosv1.Monkey{}
		testenv.Must(f.T, cluster.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: "monkey"}, monkey))
		return testenv.ReadySays(monkey.Status.Conditions, monkey.Generation, text)
	})
	return monkey
}

// expectNoRunAfterRestart clears the conditions, so that their return shows a pass of the new operator.
func (f *fixture) expectNoRunAfterRestart(text string) {
	f.Helper()
	f.operator.Stop()
	before := f.await(text)
	testenv.Must(f.T, cluster.Status().Patch(f.Context(), before, patch(`{"status": {"conditions": null}}`)))
	f.restart()
	if after := f.await(text); after.Status.LastRun.Number != before.Status.LastRun.Number {
		f.Errorf("there was another run: %+v", after.Status)
	}
	if writes := f.operator.WritesDuring(time.Second); len(writes) > 0 {
		f.Errorf("at rest, the operator wrote %v", writes)
	}
}

func TestAMonkeyStrikesOnceAndOnlyWhereAndWhenItMay(t *testing.T) {
	f, elsewhere := newFixture(t, "false"), &fixture{T: t, namespace: cluster.Namespace(t)}
	elsewhere.label("true")
	elsewhere.addPods("web", "a")
	f.addPods("web", "a", "b", "c")
	f.addPods("db", "d")
	f.apply("{count: 2, selector: app=web, dryRun: true}", "NamespaceNotEnabled: Nothing is evicted until you run: kubectl label")
	f.label("true")
	f.await("DryRun; ")
	f.apply("{count: 2, selector: app=web, suspend: true}", "Suspended")
	f.expectPods(map[string]int{"web": 3, "db": 1})

	monkey := f.apply("{count: 2, selector: ' app in (web) '}", "Recovering")
	cluster.AwaitEvent(t, monkey, "Evicted", "Pod "+monkey.Status.Victims[1].Name)
	f.expectPods(map[string]int{"web": 1, "db": 1})
	f.restart()
	f.addPods("web", "e")
	time.Sleep(time.Second)
	f.await("Recovering")
	f.addPods("web", "f")
	status := f.await("Evicted, recovered after").Status
	for _, victim := range status.Victims {
		if took := victim.RecoveredAfter.Duration; took < time.Second || took > time.Since(status.LastRun.At.Time)+10*time.Millisecond || victim.Workload.Name != "web" {
			t.Errorf("got %+v", victim)
		}
	}

	f.apply("{count: 3, selector: app=web}", "Evicted")
	f.expectNoRunAfterRestart("Evicted")
	f.expectPods(map[string]int{"web": 3, "db": 1})
	elsewhere.expectPods(map[string]int{"web": 1})
}

func TestARunThatWasInterruptedIsNotRepeated(t *testing.T) {
	f := newFixture(t, "true")
	monkey := f.apply("{count: 2, selector: app=web}", "No pod matched")
	f.operator.Stop()
	f.addPods("web", "a")
	var pod corev1.Pod
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: "a"}, &pod))
	monkey.Status.Victims = []chaosv1.Victim{{Name: "gone", UID: "gone", Outcome: chaosv1.Chosen}, {Name: "a", UID: pod.UID, Outcome: chaosv1.Chosen}}
	testenv.Must(t, cluster.Status().Update(t.Context(), monkey))
	f.restart()
	f.await("gone: Evicted; a: Spared (The run was interrupted")
	f.expectPods(map[string]int{"web": 1})
}

// runAt stands for the passing of time: it makes a time in the past the one that the Monkey waits for.
func (f *fixture) runAt(at time.Time) {
	testenv.Must(f.T, cluster.Status().Patch(f.Context(), f.await(""), patch(`{"status": {"nextRunAt": %q}}`, at.UTC().Format(time.RFC3339))))
}

func TestABudgetsRefusalHoldsUntilTheNextRun(t *testing.T) {
	f := newFixture(t, "true")
	f.addPods("web", "a")
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "keep"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
	}
	testenv.Must(t, cluster.Create(t.Context(), budget))
	// The run of this minute is to be still in time, and the next is half an hour away.
	if second := time.Now().Second(); second > 40 {
		time.Sleep(time.Duration(60-second) * time.Second)
	}
	minute := time.Now().UTC().Minute()
	monkey := f.apply(fmt.Sprintf("{selector: app=web, schedule: '%d,%d * * * *'}", minute, (minute+30)%60), "Waiting for the first run")
	if next := monkey.Status.NextRunAt; next.UTC().Minute() != (minute+30)%60 {
		t.Errorf("the next run is at %s", next)
	}

	f.runAt(monkey.Status.NextRunAt.Add(-time.Hour))
	time.Sleep(time.Second)
	f.await("Waiting for the first run")

	f.runAt(monkey.Status.NextRunAt.Add(-30 * time.Minute))
	monkey = f.await("a: Refused (The disruption budget keep")
	cluster.AwaitEvent(t, monkey, "Refused", "budget keep")
	testenv.Must(t, cluster.Delete(t.Context(), budget))
	f.expectNoRunAfterRestart("Refused")
	f.expectPods(map[string]int{"web": 1})
}

func TestBadInputIsRefusedOrReported(t *testing.T) {
	f := newFixture(t, "true")
	for spec, want := range map[string]string{
		"{}": "selector: Required", "{selector: ''}": "not empty", "{selector: ' '}": "not empty", "{selector: 'app: web'}": "app=shop",
		"{selector: 'a=b,'}": "app=shop", "{selector: 'a in (b'}": "app=shop", "{selector: '=b'}": "app=shop", "{selector: 'a=b c=d'}": "app=shop",
		"{selector: " + strings.Repeat("a", 1025) + "}": "1024", "{selector: a, count: 0}": "greater than or equal to 1",
		"{selector: a, schedule: '0 * * * * *'}": "five fields", "{selector: a, schedule: ''}": "five fields",
	} {
		if err := testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest(spec)); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", spec, err, want)
		}
	}
	for _, selector := range []string{"a", "! a", "a.b/c == D_e", "a!=,b>1", "a notin(b, c),d in ()", `a=b\r\n`} {
		f.apply(`{suspend: true, selector: "`+selector+`"}`, "Suspended")
	}
	f.addPods("web", "a")
	f.apply("{selector: 'a/b/c=d'}", "InvalidSelector")
	f.apply("{selector: app, schedule: '61 * * * *'}", "InvalidSchedule: spec.schedule: end of range (61) above maximum")
	f.expectPods(map[string]int{"web": 1})
}

func TestAnAuthorMustBeAllowedToEvict(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	write := rbacv1.PolicyRule{APIGroups: []string{chaosv1.GroupVersion.Group}, Resources: []string{"monkeys"}, Verbs: []string{"create", "patch"}}
	evict := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}}
	stranger, evictor := cluster.ClientAs(t, namespace, write), cluster.ClientAs(t, namespace, write, evict)
	monkey := &chaosv1.Monkey{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "monkey"}, Spec: chaosv1.MonkeySpec{Selector: "a"}}
	refusal := func(err error) error {
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "you may not evict pods") {
			return errors.Join(errors.New("not refused"), err)
		}
		return nil
	}
	// The API server loads a policy in the background.
	testenv.Eventually(t, func() error { return refusal(stranger.Create(t.Context(), monkey.DeepCopy(), client.DryRunAll)) })
	testenv.Must(t, evictor.Create(t.Context(), monkey))
	testenv.Must(t, refusal(stranger.Patch(t.Context(), monkey, patch(`{"spec": {"selector": "b"}}`))))
	testenv.Must(t, stranger.Patch(t.Context(), monkey, patch(`{"metadata": {"labels": {"a": "b"}}}`)))
}
