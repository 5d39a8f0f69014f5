package integration

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/controller"
)

const names = databasev1.ServerName("db")

var defaultImages = controller.Images{Agent: "agent", Postgres17: "postgres:17", Postgres18: "postgres:18"}

// fixture is a namespace with an operator, a kubelet, and room for one Postgresql named db.
type fixture struct {
	*testing.T
	namespace string
	operator  *testenv.Running
	kubelet   *kubelet
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, namespace: cluster.Namespace(t)}
	f.kubelet = startKubelet(t, f.namespace)
	f.startOperator(defaultImages)
	return f
}

func (f *fixture) startOperator(images controller.Images) {
	f.operator = cluster.Run(f.T, "postgresql", controller.Component(&images), f.namespace)
}

func (f *fixture) must(err error) { f.Helper(); testenv.Must(f.T, err) }

func (f *fixture) eventually(check func() error) { f.Helper(); testenv.Eventually(f.T, check) }

func manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: database.windlass.dev/v1\nkind: Postgresql\nmetadata: {name: %q}\n%s", name, spec)
}

// apply applies the Postgresql with a spec of the given YAML fields.
func (f *fixture) apply(fields string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifest("db", "spec: {"+fields+"}")))
}

func (f *fixture) get(name string, into client.Object) error {
	return cluster.Get(context.Background(), client.ObjectKey{Namespace: f.namespace, Name: name}, into)
}

func (f *fixture) delete(name string, object client.Object) {
	f.Helper()
	f.must(f.get(name, object))
	f.must(cluster.Delete(f.Context(), object))
}

func (f *fixture) waitGone(name string, object client.Object) {
	f.Helper()
	f.eventually(func() error {
		if err := f.get(name, object); !apierrors.IsNotFound(err) {
			return errors.Join(err, fmt.Errorf("%T %s still exists", object, name))
		}
		return nil
	})
}

// wait returns the Postgresql once its current status passes a check.
func (f *fixture) wait(what string, check func(*databasev1.Postgresql) bool) *databasev1.Postgresql {
	f.Helper()
	var pg *databasev1.Postgresql
	f.eventually(func() error {
		pg = &databasev1.Postgresql{}
		if err := f.get("db", pg); err != nil || pg.Status.ObservedGeneration == pg.Generation && check(pg) {
			return err
		}
		return fmt.Errorf("waiting for %s, status is %+v", what, pg.Status)
	})
	return pg
}

// waitReason waits for the Ready condition to have a reason, and a message with the given parts.
func (f *fixture) waitReason(reason string, parts ...string) *databasev1.Postgresql {
	f.Helper()
	return f.wait(fmt.Sprint(reason, parts), func(pg *databasev1.Postgresql) bool { return hasReason(pg, reason, parts...) })
}

func hasReason(pg *databasev1.Postgresql, reason string, parts ...string) bool {
	ready := meta.FindStatusCondition(pg.Status.Conditions, "Ready")
	for _, part := range parts {
		if ready == nil || !strings.Contains(ready.Message, part) {
			return false
		}
	}
	return ready != nil && ready.Reason == reason
}

func (f *fixture) waitReady() *databasev1.Postgresql { f.Helper(); return f.waitReason("Ready") }

// readWriteAddress is where the read-write Service leads now.
func (f *fixture) readWriteAddress() (string, error) {
	var slice discoveryv1.EndpointSlice
	if err := f.get(names.ReadWrite(), &slice); err != nil || len(slice.Endpoints) == 0 {
		return "", errors.Join(err, errors.New("the Service has no endpoint"))
	}
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(*slice.Ports[0].Port))), nil
}

// uri is that of the applications' Secret, with the Service resolved.
func (f *fixture) uri() (string, error) {
	var secret corev1.Secret
	address, err := f.readWriteAddress()
	err = errors.Join(err, f.get(names.App(), &secret))
	return strings.Replace(string(secret.Data["uri"]), "@db-rw."+f.namespace+".svc:5432/", "@"+address+"/", 1), err
}

func (f *fixture) mustURI() string {
	f.Helper()
	uri, err := f.uri()
	f.must(err)
	return uri
}

// query runs statements in a new session, and returns the first value of the last as text.
func query(uri, statements string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, uri)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statements).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func (f *fixture) sql(statements string) string {
	f.Helper()
	value, err := query(f.mustURI(), statements)
	f.must(err)
	return value
}

func (f *fixture) expectSQL(statements, want string) {
	f.Helper()
	if got := f.sql(statements); got != want {
		f.Errorf("%s gave %q, want %q", statements, got, want)
	}
}

func (f *fixture) eventuallySQL(statements, want string) {
	f.Helper()
	f.eventually(func() error {
		uri, err := f.uri()
		if err != nil {
			return err
		}
		if got, err := query(uri, statements); err != nil || got != want {
			return errors.Join(err, fmt.Errorf("%s gave %q, want %q", statements, got, want))
		}
		return nil
	})
}

// expectRest waits for a period in which the operator writes nothing, and fails if there is none.
func (f *fixture) expectRest() {
	f.Helper()
	f.eventually(func() error {
		// A nudge that changes nothing must cause a pass that writes nothing.
		time.AfterFunc(2*time.Second, func() { f.annotate("example.com/nudge", time.Now().String()) })
		if writes := f.operator.WritesDuring(4 * time.Second); len(writes) > 0 {
			return fmt.Errorf("the operator keeps writing: %v", writes)
		}
		return nil
	})
}

func (f *fixture) annotate(key, value string) {
	pg := &databasev1.Postgresql{}
	pg.Namespace, pg.Name = f.namespace, "db"
	patch := client.MergeFrom(pg.DeepCopy())
	pg.Annotations = map[string]string{key: value}
	if err := cluster.Patch(f.Context(), pg, patch); err != nil {
		f.Error(err)
	}
}

func (f *fixture) connect() *pgx.Conn {
	f.Helper()
	conn, err := pgx.Connect(f.Context(), f.mustURI())
	f.must(err)
	return conn
}

func standbysOf(pg *databasev1.Postgresql) (standbys []string) {
	for _, instance := range pg.Status.Instances {
		if instance.Role == databasev1.RoleStandby {
			standbys = append(standbys, instance.Name)
		}
	}
	return standbys
}
