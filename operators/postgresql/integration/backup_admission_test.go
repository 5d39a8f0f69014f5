package integration

import (
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func manifestOf(kind, name, fields string) string {
	return fmt.Sprintf("apiVersion: database.windlass.dev/v1\nkind: %s\nmetadata: {name: %q}\nspec: {%s}", kind, name, fields)
}

func TestTheAuthorOfABackupRestoreOrDrillGainsNoRight(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	mayWrite := func(resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{databasev1.GroupVersion.Group}, Resources: resources, Verbs: []string{"*"}}
	}
	secrets := rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"mine", "db-pg-ca", "db-app"}, Verbs: []string{"get"},
	}
	all := mayWrite("postgresqls", "backups", "restoredrills")
	author := cluster.ClientAs(t, namespace, all, secrets)
	podAuthor := cluster.ClientAs(t, namespace, all, secrets, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"create"}})
	drillAuthor := cluster.ClientAs(t, namespace, mayWrite("restoredrills"), secrets)
	const backup, restore = "destination: 's3://b', postgresql: ", "restore: {source: 's3://b', "
	for _, test := range []struct {
		who                client.Client
		kind, fields, want string
	}{
		{author, "Backup", backup + "other, credentialsSecret: mine", "read Secret other-pg-ca"},
		{author, "Backup", backup + "db, credentialsSecret: theirs", "credentialsSecret: you may not read Secret theirs"},
		{author, "Backup", backup + "db, credentialsSecret: mine, encryptionSecret: theirs", "encryptionSecret: you may not read Secret theirs"},
		{author, "Backup", backup + "db, ambientIdentity: true", "may create pods"},
		{author, "Backup", backup + "db, credentialsSecret: mine, encryptionSecret: mine, ambientIdentity: false", ""},
		{podAuthor, "Backup", backup + "db, credentialsSecret: mine, encryptionSecret: mine, ambientIdentity: true", ""},
		{author, "Postgresql", "restore: {postgresql: other}", "read Secret other-pg-ca"},
		{author, "Postgresql", restore + "credentialsSecret: theirs}", "credentialsSecret: you may not read Secret theirs"},
		{author, "Postgresql", restore + "credentialsSecret: mine, encryptionSecret: theirs}", "encryptionSecret: you may not read Secret theirs"},
		{author, "Postgresql", restore + "ambientIdentity: true}", "may create pods"},
		{author, "Postgresql", "restore: {postgresql: db}", ""},
		{author, "Postgresql", "", ""},
		{podAuthor, "Postgresql", restore + "credentialsSecret: mine, encryptionSecret: mine, ambientIdentity: true}", ""},
		{author, "RestoreDrill", "postgresql: other", "read Secret other-app"},
		{drillAuthor, "RestoreDrill", "postgresql: db", "create postgresqls"},
		{author, "RestoreDrill", "postgresql: db", ""},
	} {
		// The API server takes a moment to load a new policy.
		testenv.Eventually(t, func() error {
			err := testenv.ApplyYAML(t.Context(), client.NewDryRunClient(test.who), namespace, manifestOf(test.kind, "it", test.fields))
			if test.want != "" {
				return refusal(err, test.want)
			}
			return err
		})
	}

	// Only a change of the spec is checked.
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, manifestOf("Backup", "it", backup+"other, credentialsSecret: theirs")))
	var theirs databasev1.Backup
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "it"}, &theirs))
	theirs.Labels = map[string]string{"team": "a"}
	testenv.Must(t, author.Update(t.Context(), &theirs))
	theirs.Spec.Destination = "s3://elsewhere"
	testenv.Must(t, refusal(author.Update(t.Context(), &theirs), "read Secret"))
}

func TestTheSchemaRefusesADrillThatCannotWork(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	apply := func(name, fields string) error {
		return testenv.ApplyYAML(t.Context(), cluster, namespace, manifestOf("RestoreDrill", name, "postgresql: db, "+fields))
	}
	// The longest name still gives a scratch server that is admitted.
	longest := &databasev1.RestoreDrill{}
	longest.Name = "1." + strings.Repeat("a", 61)
	testenv.Must(t, apply(longest.Name, `checks: [{query: "\nSELECT\ttrue\n"}]`))
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, manifest(string(longest.Scratch()), "")))
	testenv.Must(t, refusal(apply(longest.Name+"a", ""), "at most 63"))
	testenv.Must(t, refusal(apply("it", "timeout: 0s"), "above zero"))
	testenv.Must(t, refusal(apply("it", "timeout: soon"), "with its unit"))
	testenv.Must(t, refusal(apply("it", "checks: [{query: ' '}]"), "checks[0].query"))
	testenv.Must(t, refusal(apply("it", `checks: [{query: "SELECT\0true"}]`), "checks[0].query"))
}
