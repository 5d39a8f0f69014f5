package integration

import (
	"os"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func TestCatalogAdmission(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	author := cluster.ClientAs(t, namespace,
		rbacv1.PolicyRule{APIGroups: []string{databasev1.GroupVersion.Group}, Resources: []string{"databases", "databaseroles"}, Verbs: []string{"*"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"mine", "db-pg-ca"}, Verbs: []string{"get"}})
	sample, err := os.ReadFile(testenv.RepositoryPath("deploy/samples/databases/shop.yaml"))
	testenv.Must(t, err)
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, string(sample)))
	const db = "postgresql: db, "
	for _, test := range []struct{ kind, name, fields, want string }{
		{"Database", "it", "postgresql: other", "read Secret other-pg-ca"},
		{"DatabaseRole", "it", "postgresql: other", "read Secret other-pg-ca"},
		{"DatabaseRole", "it", db + "passwordSecret: theirs", "may not read Secret theirs"},
		{"DatabaseRole", "it", db + "passwordSecret: mine", ""},
		{"DatabaseRole", "postgres", db, "reserved"},
		{"DatabaseRole", "postgres", db + "name: Postgres", ""},
		{"DatabaseRole", "it", db + "name: windlass_operator", "reserved"},
		{"DatabaseRole", "it", db + "memberOf: [windlass_replication]", "reserved"},
		{"DatabaseRole", "it", db + "name: " + strings.Repeat("é", 32), "63 bytes"},
		{"DatabaseRole", strings.Repeat("a", 64), db + "name: a", "at most 63"},
		{"DatabaseRole", "it", db + "passwordSecret: mine, rotateEvery: 1d", "not both"},
		{"DatabaseRole", "it", db + "login: false, rotateEvery: 1d", "no password"},
		{"DatabaseRole", "it", db + "rotateEvery: 0s", "above zero"},
		{"DatabaseRole", "it", db + "access: [{database: a, level: admin}]", "Owner, Writer or Reader"},
		{"DatabaseRole", "it", db + "access: [{database: template1, level: Owner}]", "reserved"},
		{"DatabaseRole", "shop-api", "postgresql: mydb, name: other", "spec.name cannot change"},
		{"Database", "shop", "postgresql: mydb, name: other", "spec.name cannot change"},
		{"Database", "template1", db, "reserved"},
		{"Database", strings.Repeat("a", 64), db, "give spec.name"},
		{"Database", strings.Repeat("a", 64), db + "name: pg_public", ""},
		{"Database", "it", db + "owner: windlass_operator", "reserved"},
		{"Database", "it", db + "schemas: [{name: pg_catalog}]", "reserved"},
		{"Database", "it", db + "extensions: [{name: citext, schema: pg_catalog}]", "reserved"},
	} {
		// The API server takes a moment to load a new policy.
		testenv.Eventually(t, func() error {
			err := testenv.ApplyYAML(t.Context(), client.NewDryRunClient(author), namespace, manifestOf(test.kind, test.name, test.fields))
			if test.want != "" {
				return refusal(err, test.want)
			}
			return err
		})
	}
}
