package journeys

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

func TestMonkey(t *testing.T) {
	t.Parallel()
	harness.Run(t, features.New("monkey").
		Assess("is refused an empty selector, and an author who may not evict", harness.Step(checkMonkeyAdmission)).
		Assess("waits for its namespace's label", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: database.windlass.dev/v1\nkind: Postgresql\nmetadata: {name: shop}\nspec: {instances: 3, deletionPolicy: Delete}")
			s.WaitReady(&databasev1.Postgresql{}, "shop")
			awaitBudget(s, "shop-pg", 1)
			s.ApplySample("chaos/primary-hunter.yaml")
			s.WaitCondition(&chaosv1.Monkey{}, "primary-hunter", "Stalled", metav1.ConditionTrue)
		})).
		Assess("evicts the primary, and times the recovery", harness.Step(func(s *harness.Scope) {
			var server databasev1.Postgresql
			s.Get(&server, "shop")
			label := fmt.Appendf(nil, `{"metadata": {"labels": {%q: "true"}}}`, chaosv1.EnabledLabel)
			s.Must(s.Client.Patch(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, client.RawPatch(types.MergePatchType, label)))
			victim := awaitVictim(s, "primary-hunter", chaosv1.Evicted)
			if victim.Name != server.Status.Active.Name || victim.Workload.Kind != "Postgresql" || victim.RecoveredAfter == nil {
				s.Fatalf("the primary was %s, and the victim is %+v", server.Status.Active.Name, victim)
			}
			s.Logf("recovered after %s", victim.RecoveredAfter.Duration)
			s.Delete(&server, "shop")
		})).
		Assess("evicts nothing in a dry run, when suspended, or against a budget", harness.Step(func(s *harness.Scope) {
			s.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      %s`, idlePodSpec(s, "      ")))
			applyBudget(s, 0)
			before := s.Pods(client.MatchingLabels{"app": "web"})[0]
			s.Apply(monkeyManifest("dry", "{selector: app=web, dryRun: true}"))
			s.Apply(monkeyManifest("suspended", "{selector: app=web, suspend: true}"))
			awaitVictim(s, "dry", chaosv1.DryRun)
			applyBudget(s, 1)
			s.Apply(monkeyManifest("refused", "{selector: app=web}"))
			awaitVictim(s, "refused", chaosv1.Refused)

			s.Delete(&policyv1.PodDisruptionBudget{}, "web")
			s.Must(s.Client.Delete(s.Context(), s.OperatorPod("chaos-operator")))
			s.Apply(monkeyManifest("dry", "{selector: app=web, dryRun: true, count: 2}"))
			awaitVictim(s, "dry", chaosv1.DryRun)
			time.Sleep(time.Second)
			if now := s.Pods(client.MatchingLabels{"app": "web"}); len(now) != 1 || now[0].UID != before.UID {
				s.Fatal("the pod was evicted")
			}
		})).
		Assess("strikes on a schedule", harness.Step(func(s *harness.Scope) {
			s.Apply(monkeyManifest("timed", "{selector: app=web, schedule: '* * * * *'}"))
			if victim := awaitVictim(s, "timed", chaosv1.Evicted); victim.Workload.Kind != "ReplicaSet" || victim.RecoveredAfter == nil {
				s.Fatalf("the victim is %+v", victim)
			}
		})))
}

func monkeyManifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: chaos.windlass.dev/v1\nkind: Monkey\nmetadata: {name: %s}\nspec: %s", name, spec)
}

func checkMonkeyAdmission(s *harness.Scope) {
	if err := s.TryApply(monkeyManifest("all", "{selector: ''}")); !apierrors.IsInvalid(err) {
		s.Errorf("an empty selector got %v", err)
	}
	s.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: author}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: windlass-chaos-edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: author}]`)
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = "author"
	author, err := client.New(config, client.Options{Scheme: s.Client.Scheme()})
	s.Must(err)
	s.Eventually("the author's refusal", time.Minute, func() error {
		err := author.Create(s.Context(), &chaosv1.Monkey{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "theirs"}, Spec: chaosv1.MonkeySpec{Selector: "a"}})
		if !strings.Contains(fmt.Sprint(err), "you may not evict pods") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
}

// applyBudget gives the Deployment's one pod a budget, and waits until that is in force.
func applyBudget(s *harness.Scope, minAvailable int32) {
	s.Apply(fmt.Sprintf("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: %d, selector: {matchLabels: {app: web}}}", minAvailable))
	awaitBudget(s, "web", 1-minAvailable)
}

func awaitBudget(s *harness.Scope, name string, allowed int32) {
	s.Eventually("budget "+name, harness.Patience, func() error {
		var budget policyv1.PodDisruptionBudget
		if err := s.TryGet(&budget, name); err != nil {
			return err
		}
		if status := budget.Status; status.ObservedGeneration != budget.Generation || status.CurrentHealthy == 0 || status.DisruptionsAllowed != allowed {
			return fmt.Errorf("it has %+v", status)
		}
		return nil
	})
}

func awaitVictim(s *harness.Scope, name string, want chaosv1.Outcome) chaosv1.Victim {
	s.Helper()
	var monkey chaosv1.Monkey
	s.Eventually("a victim of "+name, harness.Patience, func() error {
		if s.WaitReady(&monkey, name); len(monkey.Status.Victims) == 0 {
			return fmt.Errorf("it has %+v", monkey.Status)
		}
		return nil
	})
	if victims := monkey.Status.Victims; len(victims) != 1 || victims[0].Outcome != want {
		s.Fatalf("the victims of %s are %+v, want one that is %s", name, victims, want)
	}
	return monkey.Status.Victims[0]
}
