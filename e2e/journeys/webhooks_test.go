package journeys

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

// This test is not parallel: while the caBundle is lost, no other could create its resources.
func TestWebhooks(t *testing.T) {
	harness.Run(t, features.New("webhooks").
		Assess("refuse with every error at once", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: taken-app}")
			s.Eventually("a refusal", harness.Patience, func() error { return checkWebhooksRefuse(s) })
		})).
		Assess("repair a lost caBundle", harness.Step(func(s *harness.Scope) {
			remove := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`))
			s.Must(s.Client.Patch(s.Context(), webhookConfiguration(s), remove))
			s.Eventually("the caBundle", harness.Patience, func() error {
				if webhook := webhookConfiguration(s).Webhooks[0]; len(webhook.ClientConfig.CABundle) == 0 {
					return fmt.Errorf("%s has none", webhook.Name)
				}
				return checkWebhooksRefuse(s)
			})
		})).
		Assess("answer throughout a rotation of their authority", harness.Step(func(s *harness.Scope) {
			old := webhookConfiguration(s).Webhooks[0].ClientConfig.CABundle
			s.In(harness.SystemNamespace).Delete(&corev1.Secret{}, "webhooks-ca")
			s.Eventually("the old authority to be dropped", harness.Patience, func() error {
				if s.Must(checkWebhooksRefuse(s)); bytes.Contains(webhookConfiguration(s).Webhooks[0].ClientConfig.CABundle, old) {
					return errors.New("it is still trusted")
				}
				return nil
			})
		})).
		Assess("answer throughout a restart, which rewrites nothing", harness.Step(func(s *harness.Scope) {
			before := webhookTrustVersions(s)
			restartWebhooks(s, func() { s.Must(checkWebhooksRefuse(s)) })
			if after := webhookTrustVersions(s); after != before {
				s.Fatalf("resource versions moved from %s to %s", before, after)
			}
		})))
}

func checkWebhooksRefuse(s *harness.Scope) error {
	err := s.Client.Create(s.Context(), &databasev1.Postgresql{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "taken"},
		Spec:       databasev1.PostgresqlSpec{Storage: databasev1.Storage{StorageClassName: new("unknown")}},
	}, client.DryRunAll)
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "Secret taken-app") || !strings.Contains(err.Error(), "storageClassName") {
		return fmt.Errorf("got %w, want a refusal of both the name and the storage class", err)
	}
	return nil
}

func webhookConfiguration(s *harness.Scope) *admissionv1.ValidatingWebhookConfiguration {
	var configuration admissionv1.ValidatingWebhookConfiguration
	s.In("").Get(&configuration, "windlass")
	return &configuration
}

func webhookTrustVersions(s *harness.Scope) string {
	var authority corev1.Secret
	s.In(harness.SystemNamespace).Get(&authority, "webhooks-ca")
	return fmt.Sprintf("Secret %s, configuration %s", authority.ResourceVersion, webhookConfiguration(s).ResourceVersion)
}

// restartWebhooks does what kubectl rollout restart does, and calls meanwhile until the old pods are gone.
func restartWebhooks(s *harness.Scope, meanwhile func()) {
	const annotation = "kubectl.kubernetes.io/restartedAt"
	system, now := s.In(harness.SystemNamespace), time.Now().Format(time.RFC3339Nano)
	var deployment appsv1.Deployment
	system.Get(&deployment, "webhooks")
	restart := client.MergeFrom(deployment.DeepCopy())
	metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, annotation, now)
	s.Must(s.Client.Patch(s.Context(), &deployment, restart))

	s.Eventually("the old pods to go", harness.Patience, func() error {
		meanwhile()
		for _, pod := range system.Pods(deployment.Spec.Selector.MatchLabels) {
			if pod.Annotations[annotation] != now {
				return fmt.Errorf("%s remains", pod.Name)
			}
		}
		return nil
	})
}
