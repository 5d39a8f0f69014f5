package harness

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chaosv1 "windlass.dev/apis/chaos/v1"
)

// StartPrey lets Monkeys act in the namespace, and gives them a Deployment of idle pods with the label app=prey.
func (s *Scope) StartPrey(replicas int) {
	s.Helper()
	label := fmt.Appendf(nil, `{"metadata": {"labels": {%q: "true"}}}`, chaosv1.EnabledLabel)
	s.Must(s.Client.Patch(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, client.RawPatch(types.MergePatchType, label)))
	s.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: prey}
spec:
  replicas: %d
  selector: {matchLabels: {app: prey}}
  template:
    metadata: {labels: {app: prey}}
    spec:
      terminationGracePeriodSeconds: 0
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: idle
          image: %s
          command: [sleep, infinity]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`, replicas, s.PostgresImage(18)))
	s.Eventually("the idle pods", Patience, func() error {
		var prey appsv1.Deployment
		if s.Get(&prey, "prey"); int(prey.Status.ReadyReplicas) != replicas {
			return fmt.Errorf("%d are ready", prey.Status.ReadyReplicas)
		}
		return nil
	})
}
