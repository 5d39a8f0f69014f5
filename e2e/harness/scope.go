package harness

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scope is a test and its namespace. Its methods end the test when they fail, unless they return an error.
type Scope struct {
	testing.TB
	*Cluster
	Namespace string
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NewScope creates a namespace that enforces the restricted Pod Security level. When the test
// ends, the namespace is deleted; if the test failed, its state is first kept under artifacts/.
func (c *Cluster) NewScope(tb testing.TB) *Scope {
	tb.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(tb.Name(), "Test")), "-")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "e2e-" + name[:min(len(name), 30)] + "-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	if err := c.Client.Create(tb.Context(), namespace); err != nil {
		tb.Fatalf("creating a namespace: %v", err)
	}
	scope := &Scope{TB: tb, Cluster: c, Namespace: namespace.Name}
	tb.Cleanup(func() {
		// The test's own context has ended by now.
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if tb.Failed() {
			scope.keepArtifacts(ctx)
		}
		if err := c.Client.Delete(ctx, namespace); client.IgnoreNotFound(err) != nil {
			tb.Errorf("deleting the namespace: %v", err)
		}
	})
	// Pods are refused until the controller manager has made this.
	scope.Eventually("the default ServiceAccount", time.Minute, func() error {
		return c.Client.Get(tb.Context(), scope.Key("default"), &corev1.ServiceAccount{})
	})
	return scope
}

// ScopeOf returns a test's scope for an existing namespace of any API server.
func ScopeOf(tb testing.TB, config *rest.Config, namespace string) *Scope {
	tb.Helper()
	cluster, err := newCluster(config)
	scope := &Scope{TB: tb, Cluster: cluster, Namespace: namespace}
	scope.Must(err)
	return scope
}

// In returns the same test's scope for another namespace, such as SystemNamespace.
func (s *Scope) In(namespace string) *Scope {
	return &Scope{TB: s.TB, Cluster: s.Cluster, Namespace: namespace}
}

// Key names an object in the namespace.
func (s *Scope) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}

// Must ends the test if err is not nil.
func (s *Scope) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}
