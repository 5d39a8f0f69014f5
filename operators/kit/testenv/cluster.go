// Package testenv runs a component against a real kube-apiserver and etcd, with what its chart installs.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"windlass.dev/operators/kit/startup"
)

// Cluster is a running control plane. It has no kubelet, scheduler or garbage collector.
type Cluster struct {
	// Client is an uncached administrator's client.
	client.WithWatch
	Environment *envtest.Environment
}

// Main starts a cluster with the CRDs and policies of the named charts, stores it in *cluster, runs the tests and exits.
func Main(m *testing.M, cluster **Cluster, charts []string, groups ...func(*runtime.Scheme) error) {
	started, err := Start(charts, groups...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	*cluster = started
	code := m.Run()
	if err := started.Environment.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// Start starts a cluster with the CRDs and policies of the named charts. The caller stops its Environment.
func Start(charts []string, groups ...func(*runtime.Scheme) error) (*Cluster, error) {
	return StartWithFlags(nil, charts, groups...)
}

// StartWithFlags is Start with more flags for kube-apiserver.
func StartWithFlags(flags map[string]string, charts []string, groups ...func(*runtime.Scheme) error) (*Cluster, error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New(`KUBEBUILDER_ASSETS is not set: run make test, or eval "$(make -s env)" first`)
	}
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	scheme, err := startup.NewScheme(groups...)
	if err != nil {
		return nil, err
	}
	environment := &envtest.Environment{Scheme: scheme, UseExistingCluster: new(false)}
	for name, value := range flags {
		environment.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}
	var manifests []string
	for _, chart := range charts {
		environment.CRDDirectoryPaths = append(environment.CRDDirectoryPaths, RepositoryPath("deploy/charts", chart, "generated/crds"))
		files, _ := filepath.Glob(RepositoryPath("deploy/charts", chart, "files/*.yaml"))
		manifests = append(manifests, files...)
	}
	config, err := environment.Start()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), environment.Stop())
	}
	cluster := &Cluster{Environment: environment}
	if cluster.WithWatch, err = client.NewWithWatch(config, client.Options{Scheme: scheme}); err == nil {
		err = cluster.install(manifests)
	}
	if err != nil {
		return nil, errors.Join(err, environment.Stop())
	}
	return cluster, nil
}

func (c *Cluster) install(manifests []string) error {
	for _, path := range manifests {
		content, err := os.ReadFile(path)
		if err == nil {
			err = ApplyYAML(context.Background(), c, "", string(content))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// Config is an administrator's connection to the cluster.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.Environment.Config) }

// Namespace creates a namespace that enforces the restricted Pod Security level, and returns its name.
func (c *Cluster) Namespace(t *testing.T) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Must(t, c.Create(t.Context(), namespace))
	return namespace.Name
}

// ApplyYAML applies manifests as kubectl apply --server-side does. They stay untyped so that the API server
// sees what a user wrote, unknown and missing fields included.
func ApplyYAML(ctx context.Context, c client.Client, namespace, manifests string) error {
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewBufferString(manifests), len(manifests))
	for {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		if namespace != "" {
			object.SetNamespace(namespace)
		}
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(&object), client.FieldOwner("test"), client.ForceOwnership); err != nil {
			return err
		}
	}
}

// RepositoryPath resolves a path from the root of the repository.
func RepositoryPath(elements ...string) string {
	root, _ := os.Getwd()
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.work")); err == nil {
			break
		}
	}
	return filepath.Join(append([]string{root}, elements...)...)
}
