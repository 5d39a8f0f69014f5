package testenv

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"windlass.dev/operators/kit/startup"
)

// Running is a component started by Run or Launch.
type Running struct {
	// Stop ends it and waits. The test's cleanup calls it too.
	Stop func()

	mu     sync.Mutex
	writes []string
}

// Run starts a component in this process, for one namespace, with exactly the rights in its chart's generated role.
func (c *Cluster) Run(t *testing.T, chart string, component startup.Component, namespace string) *Running {
	t.Helper()
	content, err := os.ReadFile(RepositoryPath("deploy/charts", chart, "generated/role.yaml"))
	Must(t, err)
	var role rbacv1.ClusterRole
	Must(t, yaml.Unmarshal(content, &role))
	return Launch(t, c.As(t, namespace, role.Rules...), component, startup.Options{Namespaces: []string{namespace}})
}

// SystemNamespace is where the charts install their components.
const SystemNamespace = "windlass-system"

// AsChart returns the connection of a user who holds a chart's generated roles, for all namespaces.
func (c *Cluster) AsChart(t *testing.T, chart string) *rest.Config {
	t.Helper()
	content, err := os.ReadFile(RepositoryPath("deploy/charts", chart, "generated/role.yaml"))
	Must(t, err)
	var role rbacv1.ClusterRole
	Must(t, yaml.Unmarshal(content, &role))
	name, user := metav1.ObjectMeta{Name: role.Name}, []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role.Name}}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: SystemNamespace}},
		&rbacv1.RoleBinding{ObjectMeta: name, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}},
	} {
		Must(t, client.IgnoreAlreadyExists(client.NewNamespacedClient(c, SystemNamespace).Create(t.Context(), object)))
	}
	Must(t, ApplyYAML(t.Context(), c, "", string(content)))
	c.awaitRight(t, role.Name, "", role.Rules[0])
	config := c.Config()
	config.Impersonate.UserName = role.Name
	return config
}

// WithFlags returns the component as a command line would set it up.
func WithFlags(t *testing.T, component startup.Component, args ...string) startup.Component {
	t.Helper()
	flags := flag.NewFlagSet(component.Name, flag.ContinueOnError)
	component.Flags(flags)
	Must(t, flags.Parse(args))
	return component
}

// FreeAddress returns a loopback address that nothing listens on, below the ports that outgoing connections take.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", firstPort+portsTaken.Add(1))
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

var firstPort, portsTaken = 10000 + rand.Int32N(20000), atomic.Int32{}

// Launch starts a component in this process, with the given connection and options. It serves no metrics.
func Launch(t *testing.T, config *rest.Config, component startup.Component, options startup.Options) *Running {
	t.Helper()
	running := &Running{}
	options.MetricsAddress = "0"
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeLog{next, running} })
	tune := component.Tune
	component.Tune = func(options *ctrl.Options) {
		options.Controller.SkipNameValidation = new(true) // Tests start one controller many times.
		if tune != nil {
			tune(options)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	rt, err := startup.NewRuntime(ctx, config, component, options)
	t.Cleanup(cancel)
	Must(t, err)
	go func() { ended <- rt.Start(ctx) }()
	running.Stop = sync.OnceFunc(func() {
		cancel()
		Must(t, <-ended)
	})
	t.Cleanup(running.Stop)
	return running
}

// WritesDuring waits, and returns the method and path of each write that the component sent meanwhile, events aside.
func (r *Running) WritesDuring(period time.Duration) []string {
	r.mu.Lock()
	r.writes = nil
	r.mu.Unlock()
	time.Sleep(period)
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.writes)
}

type writeLog struct {
	next    http.RoundTripper
	running *Running
}

func (l writeLog) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !strings.Contains(request.URL.Path, "/events") {
		l.running.mu.Lock()
		l.running.writes = append(l.running.writes, request.Method+" "+request.URL.Path)
		l.running.mu.Unlock()
	}
	return l.next.RoundTrip(request)
}

// As returns the connection of a new user who holds just these rights in the namespace.
func (c *Cluster) As(t *testing.T, namespace string, rules ...rbacv1.PolicyRule) *rest.Config {
	t.Helper()
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "user-"}, Rules: rules}
	Must(t, c.Create(t.Context(), role))
	Must(t, c.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: role.Name}},
	}))
	if len(rules) > 0 {
		c.awaitRight(t, role.Name, namespace, rules[0])
	}
	config := c.Config()
	config.Impersonate.UserName = role.Name
	return config
}

// ClientAs is As, as a client.
func (c *Cluster) ClientAs(t *testing.T, namespace string, rules ...rbacv1.PolicyRule) client.Client {
	t.Helper()
	user, err := client.New(c.As(t, namespace, rules...), client.Options{Scheme: c.Scheme()})
	Must(t, err)
	return user
}
