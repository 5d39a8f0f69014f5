// Package certificate makes the API server trust this replica. The replicas share an authority in one Secret
// and publish it in the webhook configuration; each signs a leaf for itself, which never leaves its memory.
package certificate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"windlass.dev/operators/kit/pki"
)

const (
	// ConfigurationName names the ValidatingWebhookConfiguration that the chart installs.
	ConfigurationName = "windlass"
	// SecretName names the authority's Secret.
	SecretName = "webhooks-ca"

	renewalCheck = time.Hour
)

// The service cannot create a configuration, so it cannot bring one back while it is being uninstalled.
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=windlass,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,resourceNames=webhooks-ca,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,verbs=create

// Keeper is the controller that keeps the authority, the caBundles and this replica's leaf in step.
type Keeper struct {
	// Namespace holds the Secret.
	Namespace string
	Now       func() time.Time

	client client.Client
	pair   pki.Pair
	leaf   atomic.Pointer[tls.Certificate]
}

// Watched narrows the cache to the two objects that the Keeper may watch.
func (k *Keeper) Watched() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&admissionv1.ValidatingWebhookConfiguration{}: {Field: fields.OneTermEqualSelector("metadata.name", ConfigurationName)},
		&corev1.Secret{}: {
			Field:      fields.OneTermEqualSelector("metadata.name", SecretName),
			Namespaces: map[string]cache.Config{k.Namespace: {}},
		},
	}
}

// Setup adds the controller to the manager. Every event maps to one request, so passes never overlap.
func (k *Keeper) Setup(manager ctrl.Manager) error {
	k.client = manager.GetClient()
	toConfiguration := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: ConfigurationName}}}
	})
	return ctrl.NewControllerManagedBy(manager).Named("certificate").
		For(&admissionv1.ValidatingWebhookConfiguration{}).
		Watches(&corev1.Secret{}, toConfiguration).
		Complete(reconcile.AsReconciler(k.client, k))
}

// Reconcile creates, renews or repairs whatever needs it.
func (k *Keeper) Reconcile(ctx context.Context, configuration *admissionv1.ValidatingWebhookConfiguration) (ctrl.Result, error) {
	authority, err := k.ensureAuthority(ctx, configuration)
	if err == nil {
		err = errors.Join(k.ensureLeaf(authority, hostsOf(configuration)), k.publish(ctx, configuration, authority))
	}
	// The other replica wrote first. Its write starts another pass, which adopts what it wrote.
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: renewalCheck}, nil
}

func (k *Keeper) ensureLeaf(authority pki.Authority, hosts []string) error {
	pair, err := authority.EnsureLeaf(k.pair, pki.Identity{CommonName: component, Hosts: hosts}, k.Now())
	if err != nil {
		return err
	}
	leaf, err := pair.TLS()
	if err != nil {
		return err
	}
	k.pair = pair
	k.leaf.Store(&leaf)
	return nil
}

// GetCertificate returns the current leaf, for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if leaf := k.leaf.Load(); leaf != nil {
		return leaf, nil
	}
	return nil, errors.New("no certificate has been issued yet")
}

// Trusted is a readiness check: it passes when the API server would accept this replica's leaf.
func (k *Keeper) Trusted(request *http.Request) error {
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := k.client.Get(request.Context(), client.ObjectKey{Name: ConfigurationName}, &configuration); err != nil {
		return fmt.Errorf("reading the webhook configuration, which the chart installs: %w", err)
	}
	leaf, err := k.GetCertificate(nil)
	if err != nil {
		return err
	}
	return verify(leaf.Leaf, &configuration, k.Now())
}
