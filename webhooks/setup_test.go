package webhooks_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/webhooks"
)

// serviceRole names both generated roles, and the user that the tests bind to them.
const serviceRole = "windlass-webhooks"

// cluster has the CRDs of every group. It holds one service, so tests take turns.
var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, &cluster, []string{"postgresql", "bitcoin-network", "library", "chaos"},
		databasev1.AddToScheme, bitcoinv1.AddToScheme, libraryv1.AddToScheme, libraryv2.AddToScheme, chaosv1.AddToScheme)
}

// replica is one process of the service, on loopback.
type replica struct {
	*testenv.Running
	address, health string
}

func newReplica() *replica {
	return &replica{address: testenv.FreeAddress(), health: testenv.FreeAddress()}
}

// serve installs the service as the chart does, and returns its one replica, ready.
func serve(t *testing.T, c *testenv.Cluster) *replica {
	t.Helper()
	r := newReplica()
	configure(t, c, r)
	r.start(t, c)
	testenv.Eventually(t, r.ready)
	return r
}

// start runs the replica with exactly the rights that the chart gives it.
func (r *replica) start(t *testing.T, c *testenv.Cluster, flags ...string) {
	t.Helper()
	t.Setenv("POD_NAMESPACE", testenv.SystemNamespace)
	host, port, _ := net.SplitHostPort(r.address)
	component := testenv.WithFlags(t, webhooks.Component(), append(flags, "--webhook-host", host, "--webhook-port", port, "--drain=0", "--ca-overlap=1s")...)
	r.Running = testenv.Launch(t, c.AsChart(t, "webhooks"), component, startup.Options{HealthAddress: r.health, LeaderElect: true})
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

// configure installs the chart's webhook configurations, with the replica's address in place of the Service.
func configure(t *testing.T, c *testenv.Cluster, r *replica, caBundle ...byte) {
	t.Helper()
	redirect := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: new("https://" + r.address + *config.Service.Path), CABundle: caBundle}
	}
	validating, mutating := &admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}
	testenv.Must(t, errors.Join(yaml.UnmarshalStrict(chartFile(t, "validating.yaml"), validating), yaml.UnmarshalStrict(chartFile(t, "mutating.yaml"), mutating)))
	for i := range validating.Webhooks {
		redirect(&validating.Webhooks[i].ClientConfig)
	}
	for i := range mutating.Webhooks {
		redirect(&mutating.Webhooks[i].ClientConfig)
	}
	testenv.Must(t, errors.Join(c.Create(t.Context(), mutating), c.Create(t.Context(), validating)))
	t.Cleanup(func() {
		for _, object := range []client.Object{validating, mutating, authoritySecret()} {
			testenv.Must(t, client.IgnoreNotFound(c.Delete(context.Background(), object)))
		}
	})
}

func authoritySecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "webhooks-ca"}}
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
