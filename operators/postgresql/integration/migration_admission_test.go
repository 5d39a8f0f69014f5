package integration

import (
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/testenv"
)

func TestAMigrationsAuthorGainsNoRight(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	mayGet := func(resource string, names ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: names, Verbs: []string{"get"}}
	}
	write := rbacv1.PolicyRule{APIGroups: []string{"database.windlass.dev"}, Resources: []string{"migrations"}, Verbs: []string{"create", "patch"}}
	narrow := cluster.ClientAs(t, namespace, write, mayGet("secrets", "db-app"), mayGet("configmaps", "a", "b", "c", "d", "e"))
	wide := cluster.ClientAs(t, namespace, write, mayGet("secrets"), mayGet("configmaps"))
	const db = "postgresql: db, configMaps: "
	for i, test := range []struct {
		who                client.Client
		name, fields, want string
	}{
		{narrow, "", "postgresql: other, configMaps: [a]", "read Secret other-app"},
		{narrow, "", db + "[a], database: other", "read every Secret"},
		{narrow, "", db + "[x]", "may not read ConfigMap x"},
		{narrow, "", db + "[a, b, c, x]", "may not read ConfigMap x"},
		{narrow, "", db + "[a, b, c, d, x]", "read every ConfigMap"},
		{narrow, "kept", db + "[a, b, c, d]", ""},
		{narrow, "kept", db + "[a, x]", "may not read ConfigMap x"},
		{wide, "kept", db + "[a], database: other", "database cannot change"},
		{wide, "kept", db + "[a], history: other", "history cannot change"},
		{wide, "", db + "[a], database: " + strings.Repeat("é", 32), "at most 63 bytes"},
		{wide, "", db + "[a, b, c, d, x], database: other", ""},
	} {
		if test.name == "" {
			test.name = fmt.Sprint("m", i)
		}
		testenv.Eventually(t, func() error {
			err := testenv.ApplyYAML(t.Context(), test.who, namespace, manifestOf("Migration", test.name, test.fields))
			if test.want == "" {
				return err
			}
			return refusal(err, test.want)
		})
	}
}
