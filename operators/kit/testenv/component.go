package testenv

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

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
