package certificate

import (
	"bytes"
	"net/http/httptest"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/operators/kit/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

func TestCertificatesAreRenewedBeforeTheyExpire(t *testing.T) {
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: ConfigurationName},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "test.windlass.dev", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "team", Name: "webhooks"}},
		}},
	}
	testenv.Must(t, cluster.Create(t.Context(), configuration))
	now := time.Now()
	keeper := &Keeper{Namespace: cluster.Namespace(t), Now: func() time.Time { return now }, client: cluster}
	trusted := func() error {
		return keeper.Trusted(httptest.NewRequestWithContext(t.Context(), "GET", "/readyz", nil))
	}

	var firstBundle []byte
	for quarter := range 4 * 12 {
		if result, err := keeper.Reconcile(t.Context(), configuration); err != nil || result.RequeueAfter == 0 {
			t.Fatalf("quarter %d: got %+v, %v; want another pass", quarter, result, err)
		}
		if quarter == 0 {
			firstBundle = bytes.Clone(configuration.Webhooks[0].ClientConfig.CABundle)
		}
		now = now.AddDate(0, 3, 0)
		if err := trusted(); err != nil {
			t.Fatalf("quarter %d: %v", quarter, err)
		}
	}
	if bytes.Equal(configuration.Webhooks[0].ClientConfig.CABundle, firstBundle) {
		t.Error("the caBundle was never renewed")
	}
	testenv.Must(t, keeper.leaf.Load().Leaf.VerifyHostname("webhooks.team.svc"))

	if now = now.AddDate(1, 0, 0); trusted() == nil {
		t.Error("ready with an expired leaf")
	}
}
