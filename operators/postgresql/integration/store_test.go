package integration

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gocloud.dev/blob"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/bucket"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/pgtest"
)

// link is a fixture's own way to the shared S3 server, which a test can cut.
type link struct {
	// intercept, if set, sees each request first, and drops it by returning false.
	intercept atomic.Pointer[func(*http.Request) bool]
}

func (l *link) cut()    { l.intercept.Store(new(func(*http.Request) bool { return false })) }
func (l *link) repair() { l.intercept.Store(nil) }

// s3Secret creates the Secret s3.
func (f *fixture) s3Secret() *link {
	l := &link{}
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", store.Address },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if intercept := l.intercept.Load(); intercept != nil && !(*intercept)(request) {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(response, request)
	}))
	f.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	credentials := store.Credentials()
	credentials["AWS_ENDPOINT_URL"] = server.URL + "\r\n"
	f.secret("s3", credentials)
	return l
}

func (f *fixture) secret(name string, data map[string]string) {
	f.Helper()
	f.must(cluster.Create(f.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}, StringData: data}))
}

func (f *fixture) destination() string { return "s3://backups/" + f.namespace }

// backup applies a Backup of db, with more YAML fields.
func (f *fixture) backup(name, fields string) {
	f.Helper()
	if !strings.Contains(fields, "destination") {
		fields = fmt.Sprintf("destination: %q, %s", f.destination(), fields)
	}
	if !strings.Contains(fields, "credentialsSecret") {
		fields = "credentialsSecret: s3, " + fields
	}
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace,
		fmt.Sprintf("apiVersion: database.windlass.dev/v1\nkind: Backup\nmetadata: {name: %s}\nspec: {postgresql: db, %s}", name, fields)))
}

// waitBackup waits until the reason and message of a Backup's Ready condition hold a text.
func (f *fixture) waitBackup(name, text string) *databasev1.Backup {
	f.Helper()
	var backup *databasev1.Backup
	f.eventually(func() error {
		backup = &databasev1.Backup{}
		return errors.Join(f.get(name, backup), testenv.ReadySays(backup.Status.Conditions, backup.Generation, text))
	})
	return backup
}

// takeBackup applies a one-off Backup, and waits until it is Complete.
func (f *fixture) takeBackup(name, fields string) *databasev1.CompletedBackup {
	f.Helper()
	f.backup(name, fields)
	backup := f.waitBackup(name, "is complete")
	if !meta.IsStatusConditionTrue(backup.Status.Conditions, databasev1.ConditionComplete) || backup.Status.Window == nil {
		f.Fatalf("status is %+v", backup.Status)
	}
	return backup.Status.LastSuccess
}

func (f *fixture) waitArchiving(reason string) *databasev1.Postgresql {
	f.Helper()
	return f.wait("Archiving to be "+reason, func(pg *databasev1.Postgresql) bool {
		condition := meta.FindStatusCondition(pg.Status.Conditions, databasev1.ConditionArchiving)
		return condition == nil && reason == "" || condition != nil && condition.Reason == reason
	})
}

// folder opens the destination as its owner would.
func (f *fixture) folder() *blob.Bucket {
	folder, err := bucket.Open(f.Context(), contract.Repository{URL: databasev1.Destination(f.destination()), Credentials: store.Credentials()})
	f.must(err)
	return folder
}

// objects returns the keys under the destination that hold a text, in order.
func (f *fixture) objects(text string) (keys []string) {
	f.Helper()
	for listing := f.folder().List(nil); ; {
		object, err := listing.Next(f.Context())
		if errors.Is(err, io.EOF) {
			slices.Sort(keys)
			return keys
		}
		if f.must(err); strings.Contains(object.Key, text) {
			keys = append(keys, object.Key)
		}
	}
}

// admin runs psql's commands as the superuser in a pod.
func (f *fixture) admin(podName string, statements ...string) string {
	f.Helper()
	var psql *exec.Cmd
	f.kubelet.with(podName, func(p *pod) {
		psql = pgtest.Command(p.bin, filepath.Join(p.bin, "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-U", "postgres",
			"-h", p.runDir, "-p", p.args[slices.Index(p.args, "--postgres-port")+1])
	})
	psql.Stdin = strings.NewReader(strings.Join(statements, "\n"))
	output, err := psql.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v: %s", statements, err, output)
	}
	return strings.TrimSpace(string(output))
}

// archiveNow ends the current WAL segment, and waits until the archive has it.
func (f *fixture) archiveNow() {
	f.Helper()
	primary := f.wait("a primary", func(pg *databasev1.Postgresql) bool { return pg.Status.Active != nil }).Status.Active.Name
	end := f.admin(primary, "SELECT pg_switch_wal()")
	f.eventually(func() error {
		if f.admin(primary, "SELECT restart_lsn >= '"+end+"' FROM pg_replication_slots WHERE slot_name = 'windlass_0'") != "t" {
			return errors.New("the archive has not reached " + end)
		}
		return nil
	})
}

// beside returns a fixture for another namespace, in which the archive can be restored with nothing else at hand.
func (f *fixture) beside(t *testing.T) *fixture {
	other := &fixture{T: t, namespace: cluster.Namespace(t)}
	other.kubelet = startKubelet(t, other.namespace)
	other.startOperator(defaultImages)
	other.s3Secret()
	return other
}

func (f *fixture) restoreFrom(source *fixture, fields string) {
	f.Helper()
	f.apply(fmt.Sprintf("restore: {source: %q, credentialsSecret: s3, %s}", source.destination(), fields))
}
