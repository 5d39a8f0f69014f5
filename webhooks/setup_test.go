package webhooks_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/webhooks"
	"windlass.dev/webhooks/internal/certificate"
)

const (
	systemNamespace = "windlass-system"
	// serviceRole names both generated roles, and the user that the tests bind to them.
	serviceRole = "windlass-webhooks"
)

// cluster has the CRDs of every group. It holds one webhook configuration, so tests take turns.
var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, &cluster, []string{"postgresql", "bitcoin-network"}, databasev1.AddToScheme, bitcoinv1.AddToScheme)
}

// replica is one process of the service, on loopback.
type replica struct {
	*testenv.Running
	address, health string
}

func newReplica(t *testing.T) *replica {
	t.Helper()
	var addresses [2]string
	for i := range addresses {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		testenv.Must(t, err)
		defer func() { testenv.Must(t, listener.Close()) }()
		addresses[i] = listener.Addr().String()
	}
	return &replica{address: addresses[0], health: addresses[1]}
}

// serve installs the service as the chart does, and returns its one replica, ready.
func serve(t *testing.T, c *testenv.Cluster) *replica {
	t.Helper()
	r := newReplica(t)
	grantRights(t, c)
	configure(t, c, r)
	r.start(t, c)
	testenv.Eventually(t, r.ready)
	return r
}

// start runs the replica with exactly the rights that the chart gives it.
func (r *replica) start(t *testing.T, c *testenv.Cluster) {
	t.Helper()
	t.Setenv("POD_NAMESPACE", systemNamespace)
	component, flags := webhooks.Component(), flag.NewFlagSet("webhooks", flag.ContinueOnError)
	component.Flags(flags)
	host, port, _ := net.SplitHostPort(r.address)
	testenv.Must(t, flags.Parse([]string{"--webhook-host", host, "--webhook-port", port, "--drain=0"}))
	config := c.Config()
	config.Impersonate.UserName = serviceRole
	r.Running = testenv.Launch(t, config, component, startup.Options{HealthAddress: r.health, LeaderElect: true})
}

func (r *replica) ready() error { return get(http.DefaultClient, "http://"+r.health+"/readyz") }

func get(c *http.Client, url string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := c.Do(request)
	if err != nil {
		return err
	}
	if err := response.Body.Close(); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("%s: %s", url, response.Status)
}

func chartFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(testenv.RepositoryPath("deploy/charts/webhooks", name))
	testenv.Must(t, err)
	return content
}

func grantRights(t *testing.T, c *testenv.Cluster) {
	t.Helper()
	name, user := metav1.ObjectMeta{Name: serviceRole}, []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: serviceRole}}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: systemNamespace}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: serviceRole}},
		&rbacv1.RoleBinding{ObjectMeta: name, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: serviceRole}},
	} {
		testenv.Must(t, client.IgnoreAlreadyExists(client.NewNamespacedClient(c, systemNamespace).Create(t.Context(), object)))
	}
	testenv.Must(t, testenv.ApplyYAML(t.Context(), c, "", string(chartFile(t, "generated/role.yaml"))))
}

// configure installs the chart's webhook configuration, with the replica's address in place of the Service.
func configure(t *testing.T, c *testenv.Cluster, r *replica) {
	t.Helper()
	configuration := &admissionv1.ValidatingWebhookConfiguration{}
	testenv.Must(t, yaml.UnmarshalStrict(chartFile(t, "configuration.yaml"), configuration))
	for i, webhook := range configuration.Webhooks {
		configuration.Webhooks[i].ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://" + r.address + *webhook.ClientConfig.Service.Path)}
	}
	testenv.Must(t, c.Create(t.Context(), configuration))
	t.Cleanup(func() {
		for _, object := range []client.Object{configuration, authoritySecret()} {
			testenv.Must(t, client.IgnoreNotFound(c.Delete(context.Background(), object)))
		}
	})
}

func authoritySecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: certificate.SecretName}}
}

func postgresql(namespace, name string, storageClass *string) *databasev1.Postgresql {
	return &databasev1.Postgresql{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       databasev1.PostgresqlSpec{Storage: databasev1.Storage{StorageClassName: storageClass}},
	}
}

// awaitAnswer waits until the API server, which caches webhook configurations, answers a bad Postgresql so.
func awaitAnswer(t *testing.T, c *testenv.Cluster, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		err := c.Create(t.Context(), postgresql("default", "canary", new("unknown")), client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), want) {
			return fmt.Errorf("got %w, want %q", err, want)
		}
		return nil
	})
}

func awaitChecks(t *testing.T, c *testenv.Cluster) {
	t.Helper()
	awaitAnswer(t, c, "no StorageClass has this name")
}
