package integration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/pgtest"
)

// pooler is the one pod of a Pooler, run as a process with its own ServiceAccount's token.
type pooler struct {
	*pod
	f    *fixture
	port int
}

func (f *fixture) applyPooler(name, fields string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf("Pooler", name, "postgresql: db, instances: 1, "+fields)))
}

func (f *fixture) waitPooler(name, text string) {
	f.Helper()
	f.eventually(func() error {
		var p databasev1.Pooler
		err := f.get(name, &p)
		return errors.Join(err, testenv.ReadySays(p.Status.Conditions, p.Generation, text))
	})
}

// startPooler does the work of the Deployment's controller and the kubelet.
func (f *fixture) startPooler(name, fields string) *pooler {
	f.Helper()
	if os.Getenv("PGBOUNCER_BIN") == "" {
		f.Skip("PGBOUNCER_BIN names no folder with PgBouncer 1.24 or later")
	}
	f.applyPooler(name, fields)
	var deployment appsv1.Deployment
	f.eventually(func() error { return f.get(name+"-pool", &deployment) })
	object := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	object.Namespace, object.Name = f.namespace, name+"-pool-1"
	p := &pooler{pod: &pod{name: object.Name, runDir: pgtest.Directory(f.T), bin: os.Getenv("PGBOUNCER_BIN")}, f: f, port: pgtest.Port()}
	object.Spec.Containers[0].Ports[0].ContainerPort = int32(p.port)
	f.must(cluster.Create(f.Context(), object))

	account, token := &corev1.ServiceAccount{}, &authenticationv1.TokenRequest{}
	account.Namespace, account.Name = f.namespace, object.Spec.ServiceAccountName
	f.must(cluster.SubResource("token").Create(f.Context(), account, token))
	kubeconfig, health := filepath.Join(p.runDir, "kubeconfig"), strconv.Itoa(pgtest.Port())
	f.must(errors.Join(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"": {Server: cluster.Config().Host, CertificateAuthorityData: cluster.Config().CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"": {Token: token.Status.Token}},
		Contexts:  map[string]*clientcmdapi.Context{"pod": {}}, CurrentContext: "pod",
	}, kubeconfig), pgtest.Own(kubeconfig)))
	p.env = []string{"POD_NAMESPACE=" + f.namespace}
	p.args = slices.Concat(object.Spec.Containers[0].Args, []string{
		"--run-dir=" + p.runDir, "--kubeconfig=" + kubeconfig, "--listen=127.0.0.1", "--port=" + strconv.Itoa(p.port), "--health-port=" + health,
	})
	f.must(p.start(filepath.Join(f.kubelet.root, p.name+".log")))
	f.Cleanup(p.kill)
	f.eventually(func() error {
		response, err := http.Get("http://127.0.0.1:" + health + "/readyz")
		if err == nil && (response.Body.Close() != nil || response.StatusCode != http.StatusOK) {
			return errors.New(response.Status)
		}
		return err
	})
	object.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: "127.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	f.must(cluster.Status().Update(f.Context(), object))
	f.waitPooler(name, "Ready")
	return p
}

// uriFor verifies the pooler with the authority in the applications' Secret. An empty user stands for theirs.
func (p *pooler) uriFor(user, password string) string {
	p.f.Helper()
	var app corev1.Secret
	authority := filepath.Join(p.runDir, "client-ca.crt")
	p.f.must(p.f.get(names.App(), &app))
	p.f.must(os.WriteFile(authority, app.Data["ca.crt"], 0o600))
	if user == "" {
		user, password = string(app.Data["username"]), string(app.Data["password"])
	}
	return (&url.URL{
		Scheme: "postgresql", User: url.UserPassword(user, password), Host: fmt.Sprint("127.0.0.1:", p.port),
		Path: string(app.Data["dbname"]), RawQuery: "sslmode=verify-full&sslrootcert=" + authority,
	}).String()
}

func (p *pooler) connect() *pgx.Conn {
	p.f.Helper()
	conn, err := pgx.Connect(p.f.Context(), p.uriFor("", ""))
	p.f.must(err)
	p.f.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// pooledLoad is clients that run a prepared statement in transactions. Any error that one sees fails the test.
type pooledLoad struct {
	f       *fixture
	commits atomic.Int64
	stop    func()
}

func (p *pooler) startLoad(statement string) *pooledLoad {
	var running sync.WaitGroup
	var done atomic.Bool
	load := &pooledLoad{f: p.f, stop: func() { done.Store(true); running.Wait() }}
	uri := p.uriFor("", "")
	for client := range 4 {
		conn := p.connect()
		running.Go(func() {
			for ctx := p.f.Context(); !done.Load(); time.Sleep(10 * time.Millisecond) {
				err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
					_, err := tx.Exec(ctx, statement, client)
					return err
				})
				if client == 0 && err == nil {
					_, err = query(uri, "SELECT 1") // Logins are held too.
				}
				if err != nil {
					if ctx.Err() == nil {
						p.f.Errorf("a client of %s saw: %v", p.name, err)
					}
					return
				}
				load.commits.Add(1)
			}
		})
	}
	p.f.Cleanup(load.stop)
	load.waitForCommits()
	return load
}

func (l *pooledLoad) waitForCommits() {
	l.f.Helper()
	goal := l.commits.Load() + 10
	l.f.eventually(func() error {
		if l.commits.Load() < goal && !l.f.Failed() {
			return errors.New("pooled clients stand still")
		}
		return nil
	})
}
