package harness

import (
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/e2e-framework/klient"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

const (
	// DevelopmentCluster is the kind cluster that `make up` and `make e2e` fill.
	DevelopmentCluster = "windlass"
	// SystemNamespace is where the components run.
	SystemNamespace = "windlass-system"
)

// Cluster is a connection to a kind cluster.
type Cluster struct {
	Config *rest.Config
	// Client knows the built-in kinds and those of Windlass.
	Client    client.Client
	Clientset kubernetes.Interface

	framework klient.Client
}

// Connect connects to the named kind cluster, whatever the current kubectl context is.
func Connect(tb testing.TB, kindCluster string) *Cluster {
	tb.Helper()
	return ConnectThrough(tb, "", kindCluster)
}

// ConnectThrough is Connect with a given kubeconfig file in place of the usual ones.
func ConnectThrough(tb testing.TB, kubeconfig, kindCluster string) *Cluster {
	tb.Helper()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: "kind-" + kindCluster}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if err != nil {
		tb.Fatalf("no kind cluster %s (run make e2e): %v", kindCluster, err)
	}
	cluster, err := newCluster(config)
	if err != nil {
		tb.Fatalf("connecting to the kind cluster %s: %v", kindCluster, err)
	}
	return cluster
}

func newCluster(config *rest.Config) (*Cluster, error) {
	// Without a logger, controller-runtime prints a stack trace into the test's output.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard()) // It would report each forwarded connection that a client resets.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		bitcoinv1.AddToScheme, databasev1.AddToScheme, libraryv1.AddToScheme, libraryv2.AddToScheme, chaosv1.AddToScheme)
	err := groups.AddToScheme(scheme)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Config: config}
	if cluster.Client, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	if cluster.Clientset, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if cluster.framework, err = klient.New(config); err != nil {
		return nil, err
	}
	return cluster, nil
}
