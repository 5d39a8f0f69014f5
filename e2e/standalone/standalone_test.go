package standalone

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/e2e-framework/pkg/features"

	"windlass.dev/e2e/harness"
)

// collectionTime is ample for the garbage collector to act on what an uninstall has orphaned.
const collectionTime = 3 * time.Second

func TestAlone(t *testing.T) {
	cluster := newCluster(t)
	for _, operator := range operators {
		// A failure leaves its component installed, so the next one would not be alone.
		if !t.Run(operator.component, func(t *testing.T) { cluster.Run(t, operator.lifecycle()) }) {
			return
		}
	}
	t.Run("webhooks", func(t *testing.T) { cluster.Run(t, webhooksLifecycle()) })
}

func (o operator) lifecycle() *features.FeatureBuilder {
	var data string
	changes := 0
	change := func(s *harness.Scope) {
		changes++
		s.Apply(fmt.Sprintf(o.manifest, changes))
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
			deploy(s, o.component)
			change(s)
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
		Assess("upgrades to rights in one namespace", harness.Step(func(s *harness.Scope) {
			old := waitForPods(s, o.component, 1)[0]
			before := takeInventory(s, o.resource)
			deploy(s, o.component, "--set", "namespaces={"+s.Namespace+"}")
			s.In(harness.SystemNamespace).WaitGone(&old, old.Name)
			assertLeads(s, waitForPods(s, o.component, 1)[0].Name)
			assertConfined(s, o)
			change(s)
			before.assertKept(s, o.resource)
			assertDataKept(s)
		})).
		Assess("uninstalls and keeps resources and data", harness.Step(func(s *harness.Scope) {
			before := takeInventory(s, o.resource)
			policies := len(list(s, policyKind))
			undeploy(s, o.component)
			time.Sleep(collectionTime)
			if kept := len(list(s, policyKind)); kept != policies {
				s.Errorf("%d of %d admission policies are left", kept, policies)
			}
			before.assertKept(s, o.resource)
			assertDataKept(s)
		})).
		Assess("installs again and takes over", harness.Step(func(s *harness.Scope) {
			deploy(s, o.component)
			change(s)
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

func webhooksLifecycle() *features.FeatureBuilder {
	return features.New("lifecycle").
		Assess("installs and upgrades with no kind to check", harness.Step(func(s *harness.Scope) {
			assertNothingInstalled(s)
			deploy(s, "webhooks")
			deploy(s, "webhooks", "--set", "logLevel=debug")
		})).
		Assess("uninstalls and leaves no webhook behind", harness.Step(func(s *harness.Scope) {
			undeploy(s, "webhooks")
			assertNothingInstalled(s)
		}))
}
