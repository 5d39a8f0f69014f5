package webhooks_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"windlass.dev/operators/kit/testenv"
)

var apiVersions = map[string]string{
	"Postgresql": "database.windlass.dev/v1", "BitcoinNetwork": "bitcoin.windlass.dev/v1", "Book": "library.windlass.dev/v2",
	"Greeting": "library.windlass.dev/v1", "Monkey": "chaos.windlass.dev/v1",
	"Backup": "database.windlass.dev/v1", "RestoreDrill": "database.windlass.dev/v1",
}

func manifest(kind, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: it, namespace: default}\nspec: %s", apiVersions[kind], kind, spec)
}

func TestInputGetsItsNormalSpellingOrTheSchemasRefusal(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	// Until the API server has loaded the mutating configuration too, it passes over it in silence.
	testenv.Eventually(t, func() error {
		server := postgresql("default", "db", nil)
		server.Spec.DeletionPolicy = "retain"
		return cluster.Create(t.Context(), server, client.DryRunAll)
	})
	for _, test := range [][3]string{
		{"Postgresql", "{deletionPolicy: ' delete'}", `"deletionPolicy":"Delete"`},
		{"Postgresql", "{storage: {size: 10 GiB}}", `"size":"10Gi"`},
		{"Postgresql", "{storage: {size: 500mb}}", `"size":"500M"`},
		{"Postgresql", "{storage: {size: 1000000000}}", `"size":1000000000`},
		{"Postgresql", "{deletionPolicy: erase}", "Unsupported value"},
		{"Postgresql", "{deletionPolicy: delete, instances: 0}", "spec.instances"},
		{"Backup", "{postgresql: db, destination: 's3://b', credentialsSecret: s, type: incremental}", `"type":"Incremental"`},
		{"Backup", "{postgresql: db, destination: 's3://b', credentialsSecret: s, type: differential}", "Unsupported value"},
		{"BitcoinNetwork", "{implementation: Core, topology: {type: RING}}", `"implementation":"core","nodes":3,"storage":{},"topology":{"type":"Ring"}`},
		{"Book", "{title: a, authors: [b], isbn: ISBN 0-14-043944-7}", `"isbn":"9780140439441"`},
		{"Book", "{title: a, authors: [b], isbn: 9780140439441}", `"isbn":"9780140439441"`},
		{"Book", "{title: a, authors: [b], isbn: 0-14-043944-8}", "the check digit does not fit"},
		{"Monkey", `{selector: " a=b,  c\r\n", schedule: "0\t9 * * *\n"}`, `"schedule":"0 9 * * *","selector":"a=b, c"`},
		{"Monkey", "{selector: {matchLabels: {a: b}}}", "spec.selector"},
	} {
		// Untyped, since some of these fit no Go type.
		var object unstructured.Unstructured
		testenv.Must(t, yaml.Unmarshal([]byte(manifest(test[0], test[1])), &object))
		err := cluster.Create(t.Context(), &object, client.DryRunAll)
		got, _ := json.Marshal(object.Object["spec"])
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), test[2]) || err != nil && !apierrors.IsInvalid(err) {
			t.Errorf("%s %s: got %s, want %s", test[0], test[1], got, test[2])
		}
	}
}
