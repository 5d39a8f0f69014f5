package serving

import (
	"bytes"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

func TestEveryReplicaIsTrustedThroughYearsAndRotations(t *testing.T) {
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "test"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "test.windlass.dev", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "team", Name: "webhooks"}},
		}},
	}
	testenv.Must(t, cluster.Create(t.Context(), configuration))
	now, namespace := time.Now(), cluster.Namespace(t)
	var replicas [2]*keeper
	for i := range replicas {
		replicas[i] = &keeper{
			name: "test", namespace: namespace, audience: []client.Object{configuration}, client: cluster,
			overlap: time.Minute, now: func() time.Time { return now },
		}
	}

	keys, last := 0, []byte(nil)
	for pass := range 4 * 12 * 2 {
		if pass == 10 {
			testenv.Must(t, cluster.Delete(t.Context(), replicas[0].secret()))
		}
		if result, err := replicas[pass%2].Reconcile(t.Context(), ctrl.Request{}); err != nil || result.RequeueAfter == 0 {
			t.Fatalf("pass %d: got %+v, %v; want another", pass, result, err)
		}
		// The replica that has not had its turn must be trusted too.
		for i, replica := range replicas[:min(pass+1, 2)] {
			if err := replica.trusted(t.Context()); err != nil {
				t.Fatalf("pass %d, replica %d: %v", pass, i, err)
			}
		}
		if key := replicas[0].inUse.Key; !bytes.Equal(key, last) {
			keys, last = keys+1, key
		}
		now = now.AddDate(0, 0, 45)
	}
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(configuration), configuration))
	if keys != 3 || !bytes.Equal(configuration.Webhooks[0].ClientConfig.CABundle, replicas[0].inUse.Cert) {
		t.Errorf("got %d keys; want the first, one after the deletion and one for age, and only the last trusted", keys)
	}
	testenv.Must(t, replicas[0].leaf.Load().Leaf.VerifyHostname("webhooks.team.svc"))
	if now = now.AddDate(1, 0, 0); replicas[0].trusted(t.Context()) == nil {
		t.Error("ready with an expired leaf")
	}
}
