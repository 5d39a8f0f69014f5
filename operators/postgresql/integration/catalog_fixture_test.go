package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

// catalogFixture declares databases and roles of a running server.
type catalogFixture struct{ *fixture }

func newCatalogFixture(t *testing.T) catalogFixture {
	f := newFixture(t)
	f.apply("")
	f.waitReady()
	return catalogFixture{f}
}

// step runs a subtest on the same server.
func (f catalogFixture) step(name string, run func(catalogFixture)) {
	f.Run(name, func(t *testing.T) {
		shared := *f.fixture
		shared.T = t
		run(catalogFixture{&shared})
	})
}

func (f catalogFixture) declare(kind, name, fields string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf(kind, name, "postgresql: db, "+fields)))
}

// role declares a DatabaseRole, and waits until its Ready condition holds a text.
func (f catalogFixture) role(name, fields, text string) *databasev1.DatabaseRole {
	f.Helper()
	f.declare("DatabaseRole", name, fields)
	return f.roleSays(name, text)
}

func (f catalogFixture) roleSays(name, text string) (role *databasev1.DatabaseRole) {
	f.Helper()
	f.eventually(func() error {
		role = &databasev1.DatabaseRole{}
		return errors.Join(f.get(name, role), testenv.ReadySays(role.Status.Conditions, role.Generation, text))
	})
	return role
}

func (f catalogFixture) database(name, fields, text string) (database *databasev1.Database) {
	f.Helper()
	f.declare("Database", name, fields)
	f.eventually(func() error {
		database = &databasev1.Database{}
		return errors.Join(f.get(name, database), testenv.ReadySays(database.Status.Conditions, database.Generation, text))
	})
	return database
}

func (f catalogFixture) patch(name string, object client.Object, patch string) {
	f.Helper()
	f.must(f.get(name, object))
	f.must(cluster.Patch(f.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// uriOf is that of a DatabaseRole's Secret, with the Service resolved.
func (f catalogFixture) uriOf(role string) string {
	f.Helper()
	var secret corev1.Secret
	address, err := f.readWriteAddress()
	f.must(errors.Join(err, f.get(role+"-role", &secret)))
	return strings.Replace(string(secret.Data["uri"]), "@db-rw."+f.namespace+".svc:5432/", "@"+address+"/", 1)
}

// gives checks the result of statements, or else a part of their error.
func gives(uri, statements, want string) error {
	got, err := query(uri, statements)
	if err == nil && got == want || err != nil && want != "" && strings.Contains(err.Error(), "ERROR: "+want) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("%s gave %q, want %q", statements, got, want))
}

func (f catalogFixture) as(role, statements, want string) {
	f.Helper()
	f.must(gives(f.uriOf(role), statements, want))
}

func (f catalogFixture) byHand(statements ...string) string {
	f.Helper()
	return f.admin(names.Instance(1), statements...)
}
