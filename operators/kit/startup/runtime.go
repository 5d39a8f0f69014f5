package startup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"windlass.dev/operators/kit/labels"
)

// Runtime is a component's manager, with the settings that it was made from.
type Runtime struct {
	ctrl.Manager
	Name    string
	Options Options

	identities cache.Cache
}

// NewRuntime builds the component's manager and runs its Setup. The caller starts it.
func NewRuntime(ctx context.Context, cluster *rest.Config, component Component, options Options) (*Runtime, error) {
	scheme, err := NewScheme(component.AddToScheme...)
	if err != nil {
		return nil, err
	}
	settings := managerOptions(component, options)
	settings.Scheme = scheme
	if component.Tune != nil {
		component.Tune(&settings)
	}
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1 // The API server's priority and fairness does the limiting.
	manager, err := ctrl.NewManager(cluster, settings)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	rt := &Runtime{Manager: manager, Name: component.Name, Options: options}
	ready := rt.cachesSynced
	if component.ReadyBeforeCaches {
		ready = healthz.Ping
	}
	return rt, errors.Join(rt.AddHealthzCheck("ping", healthz.Ping), rt.AddReadyzCheck("caches", ready), component.Setup(ctx, rt))
}

// NewScheme returns a scheme of the built-in API groups and the given ones.
func NewScheme(groups ...func(*runtime.Scheme) error) (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := append(runtime.SchemeBuilder{clientgoscheme.AddToScheme}, groups...)
	return scheme, builder.AddToScheme(scheme)
}

// ControllerOptions caps the pause between retries. Some causes of a failure, such as a quota, are not watched,
// and by default a retry can be a quarter of an hour away.
func ControllerOptions() controller.Options {
	return controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, 15*time.Second)}
}

// WatchedNamespaces is the namespace list in the form that a cache takes. Nil means all.
func (o Options) WatchedNamespaces() map[string]cache.Config {
	if len(o.Namespaces) == 0 {
		return nil
	}
	watched := map[string]cache.Config{}
	for _, namespace := range o.Namespaces {
		watched[namespace] = cache.Config{}
	}
	return watched
}

func managerOptions(component Component, options Options) ctrl.Options {
	ours := k8slabels.SelectorFromSet(k8slabels.Set{labels.ManagedBy: component.Name})
	byObject := map[client.Object]cache.ByObject{}
	for _, child := range component.Children {
		byObject[child] = cache.ByObject{Label: ours}
	}
	return ctrl.Options{
		Cache:                         cache.Options{DefaultNamespaces: options.WatchedNamespaces(), ByObject: byObject, DefaultTransform: keepOwnApply(component.Name)},
		Client:                        client.Options{FieldOwner: component.Name},
		Controller:                    config.Controller{MaxConcurrentReconciles: 8, ReconciliationTimeout: 30 * time.Second},
		Metrics:                       metrics.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.HealthAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              component.Name,
		LeaderElectionNamespace:       os.Getenv("POD_NAMESPACE"),
		LeaderElectionReleaseOnCancel: true,
		// A successor polls for the released Lease at this rate, which bounds the pause in an upgrade.
		RetryPeriod: new(time.Second),
	}
}

func (rt *Runtime) cachesSynced(request *http.Request) error {
	ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
	defer cancel()
	if !rt.GetCache().WaitForCacheSync(ctx) {
		return errors.New("caches are still filling")
	}
	return nil
}
