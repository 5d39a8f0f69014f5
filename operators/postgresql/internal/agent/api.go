package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	apiTimeout = 3 * time.Second
	watchRetry = 500 * time.Millisecond
)

var errSuperseded = errors.New("a newer record exists")

// Cluster is a client for one namespace. It knows two API groups, where a clientset would double the agent's memory.
type Cluster struct {
	namespace       string
	core, discovery *rest.RESTClient
}

// api is the agent's use of the API server.
type api struct {
	Options
	*Cluster
	// published is the last epoch that was published in full.
	published int64
}

func newAPI(o Options) (*api, error) {
	cluster, err := NewCluster(o.Kubeconfig, o.Namespace)
	return &api{Options: o, Cluster: cluster}, err
}

// NewCluster uses the kubeconfig file, or without one the pod's account.
func NewCluster(kubeconfig, namespace string) (*Cluster, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{}).ClientConfig()
	scheme := runtime.NewScheme()
	if err := errors.Join(err, corev1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer, config.QPS, config.UserAgent = serializer.NewCodecFactory(scheme).WithoutConversion(), -1, "postgresql-agent"
	clientFor := func(path string, group schema.GroupVersion) (*rest.RESTClient, error) {
		config.APIPath, config.GroupVersion = path, &group
		return rest.RESTClientFor(config)
	}
	core, coreErr := clientFor("/api", corev1.SchemeGroupVersion)
	discovery, discoveryErr := clientFor("/apis", discoveryv1.SchemeGroupVersion)
	return &Cluster{namespace: namespace, core: core, discovery: discovery}, errors.Join(coreErr, discoveryErr)
}

// watch feeds the inbox. A mounted Secret would do for neither: the kubelet takes a minute to update one.
func (a *api) watch(ctx context.Context, inbox *inbox) {
	go Watch(ctx, a.Cluster, "secrets", a.Server.Agent(), func(object *corev1.Secret) (err error) {
		latest := &secret{
			settings: object.Data[contract.SettingsKey], authority: object.Data[contract.AuthorityKey],
			archiving: object.Data[contract.ArchivingKey], restore: object.Data[contract.RestoreKey],
			identity: pki.Pair{Cert: object.Data[corev1.TLSCertKey], Key: object.Data[corev1.TLSPrivateKeyKey]},
		}
		if latest.tls, err = contract.MutualTLS(latest.authority, latest.identity, a.Server.ReadWrite()); err == nil {
			inbox.secret.Store(latest)
			inbox.wake()
		}
		return err
	})
	go Watch(ctx, a.Cluster, "configmaps", a.Server.State(), func(object *corev1.ConfigMap) error {
		state, err := contract.ReadState(object)
		if err != nil {
			return err
		}
		inbox.setState(state, nil)
		if state.Addresses[a.Instance] != a.address() && state.Record.Involves(a.Instance) {
			return a.register(ctx)
		}
		return nil
	})
}

// Watch calls handle with the object as it is and after each change, and starts over after any error.
// An informer would back off for up to 30 s, which a failover cannot afford.
func Watch[T runtime.Object](ctx context.Context, c *Cluster, resource, name string, handle func(T) error) {
	once := func() error {
		watcher, err := c.core.Get().Namespace(c.namespace).Resource(resource).
			Param("watch", "true").Param("fieldSelector", "metadata.name="+name).Watch(ctx)
		if err != nil {
			return err
		}
		defer watcher.Stop()
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(T); ok {
				if err := handle(object); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for logged := ""; ctx.Err() == nil; await.Pause(ctx, watchRetry) {
		if err := once(); err != nil && err.Error() != logged && ctx.Err() == nil {
			logged = err.Error()
			slog.Warn("Watch failed", "resource", resource, "error", err)
		}
	}
}

func (a *api) register(ctx context.Context) error {
	patch, err := json.Marshal(struct {
		Data map[string]string `json:"data"`
	}{map[string]string{contract.AddressKey(a.Instance): string(contract.Encode(a.address()))}})
	if err != nil {
		return err
	}
	return a.core.Patch(types.MergePatchType).Namespace(a.Namespace).Resource("configmaps").Name(a.Server.State()).
		Timeout(apiTimeout).Body(patch).Do(ctx).Error()
}

// swap replaces base with next if the API server still holds base.
func (a *api) swap(ctx context.Context, base, next protocol.Record, inbox *inbox) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	for {
		_, overtaken := inbox.addresses()
		var object corev1.ConfigMap
		if err := a.core.Get().Namespace(a.Namespace).Resource("configmaps").Name(a.Server.State()).Do(ctx).Into(&object); err != nil {
			return err
		}
		state, err := contract.ReadState(&object)
		if err != nil {
			return err
		}
		write, swapped := protocol.Resolve(state.Record, base, next, rand.Text())
		if write != nil {
			state.Record, object.Data[contract.RecordKey] = *write, string(contract.Encode(*write))
			err = a.core.Put().Namespace(a.Namespace).Resource("configmaps").Name(object.Name).Body(&object).Do(ctx).Error()
		}
		switch {
		case apierrors.IsConflict(err):
			continue // Perhaps only an address changed.
		case err != nil:
			return err
		}
		inbox.setState(state, overtaken)
		if !swapped {
			return errSuperseded
		}
		return nil
	}
}
