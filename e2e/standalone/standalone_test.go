package standalone

import (
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

func TestAlone(t *testing.T) {
	cluster, r := newCluster(t)
	for _, operator := range operators {
		// A failure leaves its component installed, so the next one would not be alone.
		if !t.Run(operator.component, func(t *testing.T) { cluster.Run(t, operator.lifecycle(r)) }) {
			return
		}
	}
	if t.Run("explorer", func(t *testing.T) { cluster.Run(t, explorerLifecycle(r)) }) &&
		t.Run("webhooks", func(t *testing.T) { cluster.Run(t, webhooksLifecycle(r)) }) {
		t.Run("manifests", func(t *testing.T) { cluster.Run(t, manifestsLifecycle(r)) })
	}
}

func (o operator) lifecycle(r release) *features.FeatureBuilder {
	var data string
	var beforeUninstall inventory
	changes := 0
	change := func(s *harness.Scope) {
		changes++
		// The library's Service takes a moment to lead to a new pod.
		s.Eventually("the change to be taken", time.Minute, func() error { return s.TryApply(fmt.Sprintf(o.manifest, changes)) })
		s.WaitReady(o.resource, resourceName)
	}
	assertDataKept := func(s *harness.Scope) {
		if now := o.readData(s); now != data {
			s.Fatalf("the data was %q and is now %q", data, now)
		}
	}

	return features.New("lifecycle").
		Assess("installs and works", harness.Step(func(s *harness.Scope) {
			assertNothingInstalled(s)
			if r.install(s, o.component, "--set", "imagePullSecrets[0].name=first"); o.prepare != nil {
				o.prepare(s)
			}
			change(s)
			assertPullSecret(s, o.pods, "first")
			if o.writeData != nil {
				o.writeData(s)
			}
			if data = o.readData(s); data == "" {
				s.Fatal("there is no data to keep")
			}
		})).
		Assess("leads and serves health and metrics", harness.Step(func(s *harness.Scope) {
			pod := waitForPods(s, o.component, 1)[0]
			assertLeads(s, pod.Name)
			assertServes(s, pod.Name, 8081, "/healthz", "ok")
			assertServes(s, pod.Name, 8081, "/readyz", "ok")
			assertServes(s, pod.Name, 8080, "/metrics", "controller_runtime_reconcile_total")
		})).
		Assess("upgrades to rights in one namespace and another pull Secret", harness.Step(func(s *harness.Scope) {
			old := waitForPods(s, o.component, 1)[0]
			before := takeInventory(s, o.resource)
			r.install(s, o.component, "--set", "namespaces={"+s.Namespace+"},imagePullSecrets[0].name=second")
			s.In(harness.SystemNamespace).WaitGone(&old, old.Name)
			assertLeads(s, waitForPods(s, o.component, 1)[0].Name)
			assertConfined(s, o)
			change(s)
			assertPullSecret(s, o.laterPods, "second")
			before.assertKept(s, o.resource)
			assertDataKept(s)
		})).
		Assess("uninstalls and keeps resources and data", harness.Step(func(s *harness.Scope) {
			beforeUninstall = takeInventory(s, o.resource)
			policies := len(list(s, policyKind))
			undeploy(s, o.component)
			if kept := len(list(s, policyKind)); kept != policies {
				s.Errorf("%d of %d admission policies are left", kept, policies)
			}
			beforeUninstall.assertKept(s, o.resource)
			assertDataKept(s)
		})).
		Assess("installs again and takes over", harness.Step(func(s *harness.Scope) {
			r.install(s, o.component)
			change(s)
			// By now the garbage collector has acted on whatever the uninstall orphaned.
			beforeUninstall.assertKept(s, o.resource)
			assertDataKept(s)
		})).
		Assess("can be removed for good", harness.Step(func(s *harness.Scope) {
			s.Delete(o.resource, resourceName)
			s.WaitGone(o.resource, resourceName)
			undeploy(s, o.component)
			deleteWhatIsKept(s, o)
			assertNothingInstalled(s)
		}))
}

func webhooksLifecycle(r release) *features.FeatureBuilder {
	const greeting = "apiVersion: library.windlass.dev/v1\nkind: Greeting\nmetadata: {name: solo}\nspec: {message: Hello}"
	const book = "apiVersion: library.windlass.dev/v1\nkind: Book\nmetadata: {name: %s}\nspec: {title: Emma, author: Austen}"
	return features.New("lifecycle").
		Assess("installs with no kind to check", harness.Step(func(s *harness.Scope) {
			assertNothingInstalled(s)
			r.install(s, "webhooks")
		})).
		Assess("serves a group that comes later, whose Books were stored as v1", harness.Step(func(s *harness.Scope) {
			installBooksV1(s)
			s.Eventually("the old CRD", time.Minute, func() error { return s.TryApply(fmt.Sprintf(book, "old")) })
			r.install(s, "library", "--take-ownership", "--force-conflicts")
			var old libraryv2.Book
			if s.WaitReady(&old, "old"); old.Spec.Title != "Emma" || old.Spec.Authors[0] != "Austen" {
				s.Fatalf("the old Book is %+v", old.Spec)
			}
			s.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: solo-greeting}")
			s.Eventually("a refusal", time.Minute, func() error {
				if err := s.TryApply(greeting, client.DryRunAll); !apierrors.IsInvalid(err) {
					return fmt.Errorf("got %w", err)
				}
				return nil
			})
		})).
		Assess("blocks only checks in an outage", harness.Step(func(s *harness.Scope) {
			r.install(s, "webhooks", "--set", "replicas=0")
			waitForPods(s, "webhooks", 0)
			if err := s.TryApply(greeting); !apierrors.IsInternalError(err) {
				s.Errorf("got %v, want the request blocked", err)
			}
			s.Apply(fmt.Sprintf(book, "new"))
			s.WaitReady(&libraryv2.Book{}, "new")
		})).
		Assess("leaves no webhook that hangs a namespace, nor does the library", harness.Step(func(s *harness.Scope) {
			undeploy(s, "webhooks")
			s.Delete(&corev1.ConfigMap{}, "solo-greeting")
			s.Eventually("the webhook to be forgotten", time.Minute, func() error { return s.TryApply(greeting) })
			s.WaitReady(&libraryv1.Greeting{}, resourceName)
			undeploy(s, "library")
			s.In("").Delete(&corev1.Namespace{}, s.Namespace)
			s.In("").WaitGone(&corev1.Namespace{}, s.Namespace)
			deleteWhatIsKept(s, operators[0])
			assertNothingInstalled(s)
		}))
}

func installBooksV1(s *harness.Scope) {
	crd, err := os.ReadFile(harness.RepositoryPath(s, "operators", "library", "testdata", "books-v1-only.yaml"))
	s.Must(err)
	s.In("").Apply(string(crd))
}
