package standalone

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"sigs.k8s.io/e2e-framework/pkg/features"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

var components = []string{"postgresql", "bitcoin-network", "library", "chaos", "webhooks", "explorer"}

func manifestsLifecycle(r release) *features.FeatureBuilder {
	return features.New("lifecycle").
		Assess("install everything, and the samples become Ready", harness.Step(func(s *harness.Scope) {
			assertNothingInstalled(s)
			r.run(s, "kubectl", "apply", "--filename", "manifests/crds/all.yaml", "--filename", "manifests/all.yaml")
			for _, component := range components {
				waitForRollout(s, component)
			}
			samples := []string{"--namespace", s.Namespace, "--filename", "samples", "--filename", "samples/pooling"}
			// The webhooks' Service takes a moment to lead to a new pod.
			s.Eventually("the samples to be taken", time.Minute, func() error {
				_, err := r.try(s, "kubectl", append([]string{"apply"}, samples...)...)
				return err
			})
			r.run(s, "kubectl", append([]string{"wait", "--for=condition=Ready", "--recursive=false", "--timeout=4m"}, samples...)...)
		})).
		Assess("hold the same for each component as for all", harness.Step(func(s *harness.Scope) {
			parts := []string{"apply", "--filename", "manifests/namespace.yaml"}
			for _, component := range components {
				parts = append(parts, "--filename", "manifests/"+component+".yaml")
			}
			applied, all := r.run(s, "kubectl", parts...), r.run(s, "kubectl", "get", "--output", "name", "--filename", "manifests/all.yaml")
			if strings.Contains(applied, " created") || strings.Count(applied, "\n") != strings.Count(all, "\n") {
				s.Errorf("the components' files gave\n%s\nbut all.yaml has\n%s", applied, all)
			}
		})).
		Assess("serve the plugin from its archive", harness.Step(func(s *harness.Scope) {
			archive := fmt.Sprintf("kubectl-windlass-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
			r.run(s, "tar", "-C", "plugin", "-xzf", filepath.Join("plugin", archive))
			for want, arguments := range map[string][]string{
				version:      {"windlass", "version", "--client"},
				"my-network": {"windlass", "status", "--namespace", s.Namespace},
				"status":     {"__complete", "windlass", "sta"},
			} {
				if printed := r.run(s, "kubectl", arguments...); !strings.Contains(printed, want) {
					s.Errorf("kubectl %v printed %q, without %q", arguments, printed, want)
				}
			}
		})).
		Assess("have network policies that fit the pods", harness.Step(r.assertNetworkPolicies)).
		Assess("can be deleted, which keeps resources and data", harness.Step(func(s *harness.Scope) {
			servers, networks := takeInventory(s, &databasev1.Postgresql{}), takeInventory(s, &bitcoinv1.BitcoinNetwork{})
			r.run(s, "kubectl", "delete", "--filename", "manifests/all.yaml", "--wait=false")
			waitForPods(s, "postgresql", 0)
			waitForPods(s, "bitcoin-network", 0)
			servers.assertKept(s, &databasev1.Postgresql{})
			networks.assertKept(s, &bitcoinv1.BitcoinNetwork{})
			s.Exec(databasev1.ServerName("mydb").Instance(1), "psql", "--command", "select")
		}))
}
