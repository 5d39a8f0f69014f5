package integration

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func TestAPoolerIsCheckedAtAdmission(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	author := cluster.ClientAs(t, namespace,
		rbacv1.PolicyRule{APIGroups: []string{databasev1.GroupVersion.Group}, Resources: []string{"poolers"}, Verbs: []string{"*"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"mine-app"}, Verbs: []string{"get"}})
	apply := func(c client.Client, name, fields string) error {
		return testenv.ApplyYAML(t.Context(), c, namespace, manifestOf("Pooler", name, fields))
	}
	// The API server takes a moment to load a new policy.
	testenv.Eventually(t, func() error {
		return refusal(apply(client.NewDryRunClient(author), "p", "postgresql: theirs"), "read Secret theirs-app")
	})
	testenv.Must(t, refusal(apply(author, "p", "postgresql: mine, image: other"), "may create pods"))
	testenv.Must(t, apply(author, "p", "postgresql: mine"))
	testenv.Must(t, refusal(apply(cluster, "p", "postgresql: other"), "cannot change"))
	testenv.Must(t, refusal(apply(cluster, "p", `postgresql: mine, mode: "session\nauth_type = any"`), "Unsupported value"))
	testenv.Must(t, apply(cluster, strings.Repeat("p", 58), "postgresql: mine"))
	for _, name := range []string{strings.Repeat("p", 59), "1p", "p.q"} {
		testenv.Must(t, refusal(apply(cluster, name, "postgresql: mine"), "at most 58"))
	}
}
