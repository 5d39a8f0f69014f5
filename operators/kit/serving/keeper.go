package serving

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/startup"
)

const renewalCheck = time.Hour

// keeper is the controller that keeps the authorities, the caBundles and this replica's leaf in step.
type keeper struct {
	name, namespace string
	audience        []client.Object
	overlap         time.Duration
	now             func() time.Time

	client      client.Client
	inUse, pair pki.Pair
	leaf        atomic.Pointer[tls.Certificate]
}

func (k *keeper) secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: k.name + "-ca"}}
}

// setup gives the keeper a cache of its own, outside the manager. The manager starts nothing until its caches are
// full, and filling them may need this server, for conversion.
func (k *keeper) setup(rt *startup.Runtime) ([]task, error) {
	watched := map[client.Object]cache.ByObject{k.secret(): {
		Field: fields.OneTermEqualSelector("metadata.name", k.secret().Name), Namespaces: map[string]cache.Config{k.namespace: {}},
	}}
	for _, object := range k.audience {
		watched[object] = cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", object.GetName())}
	}
	own, err := cache.New(rt.GetConfig(), cache.Options{Scheme: rt.GetScheme(), Mapper: rt.GetRESTMapper(), ByObject: watched})
	if err != nil {
		return nil, err
	}
	k.client, err = client.New(rt.GetConfig(), client.Options{Scheme: rt.GetScheme(), Mapper: rt.GetRESTMapper(), Cache: &client.CacheOptions{Reader: own}})
	if err != nil {
		return nil, err
	}
	options := startup.ControllerOptions()
	options.Reconciler, options.Logger, options.SkipNameValidation = k, rt.GetLogger(), new(true)
	loop, err := controller.NewUnmanaged("certificate", options)
	if err != nil {
		return nil, err
	}
	// Every event maps to one request, so passes never overlap.
	anyChange := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{{}} })
	for object := range watched {
		err = errors.Join(err, loop.Watch(source.Kind(own, object, anyChange)))
	}
	return []task{own.Start, loop.Start}, err
}

// Reconcile creates, renews or repairs whatever needs it.
func (k *keeper) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	audience, err := k.readAudience(ctx)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // It is being installed or uninstalled.
	}
	current, err := k.store(ctx, audience)
	if err == nil {
		err = errors.Join(k.publish(ctx, audience, current.bundle()), k.ensureLeaf(current.signer, hostsOf(callersIn(audience...))))
	}
	// Another replica wrote first. Its write starts another pass, which adopts what it wrote.
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
		return ctrl.Result{}, err
	}
	if current.rotating() {
		return ctrl.Result{RequeueAfter: k.overlap/4 + time.Millisecond}, nil
	}
	return ctrl.Result{RequeueAfter: renewalCheck}, nil
}

func (k *keeper) readAudience(ctx context.Context) (audience []client.Object, err error) {
	for _, wanted := range k.audience {
		object, _ := wanted.DeepCopyObject().(client.Object)
		if err := k.client.Get(ctx, client.ObjectKeyFromObject(wanted), object); err != nil {
			return nil, err
		}
		audience = append(audience, object)
	}
	return audience, nil
}

// store does not use server-side apply, under which two racing replicas would both succeed: of two creates, or two
// updates of one version, one fails.
func (k *keeper) store(ctx context.Context, audience []client.Object) (current authorities, err error) {
	secret := k.secret()
	_, err = controllerutil.CreateOrUpdate(ctx, k.client, secret, func() (err error) {
		if secret.ResourceVersion != "" && secret.Labels[labels.ManagedBy] != k.name {
			return fmt.Errorf("it lacks the label %s=%s, so it is someone else's; delete it", labels.ManagedBy, k.name)
		}
		stored := authoritiesIn(secret)
		published := !slices.ContainsFunc(callersIn(audience...), func(c caller) bool { return !bytes.Equal(*c.bundle, stored.bundle()) })
		if current, err = stored.advance(k.inUse, published, secret.Name, k.now(), k.overlap); err != nil {
			return err
		}
		metav1.SetMetaDataLabel(&secret.ObjectMeta, labels.ManagedBy, k.name)
		secret.Type, secret.Data = corev1.SecretTypeTLS, current.data()
		// The garbage collector takes the key when nothing is left to trust it.
		return controllerutil.SetOwnerReference(audience[0], secret, k.client.Scheme())
	})
	if err != nil {
		return current, fmt.Errorf("keeping the certificate authority in Secret %s/%s: %w", k.namespace, secret.Name, err)
	}
	return current, nil
}

func (k *keeper) publish(ctx context.Context, audience []client.Object, bundle []byte) (err error) {
	for _, object := range audience {
		changed := false
		for _, caller := range callersIn(object) {
			changed, *caller.bundle = changed || !bytes.Equal(*caller.bundle, bundle), bundle
		}
		if changed {
			err = errors.Join(err, k.client.Update(ctx, object))
		}
	}
	return err
}

func (k *keeper) ensureLeaf(signer pki.Pair, hosts []string) error {
	authority, err := pki.EnsureAuthority(signer, "", k.now())
	if err != nil {
		return err
	}
	pair, err := authority.EnsureLeaf(k.pair, pki.Identity{CommonName: k.name, Hosts: hosts}, k.now())
	if err != nil {
		return err
	}
	leaf, err := pair.TLS()
	if err == nil {
		k.inUse, k.pair = signer, pair
		k.leaf.Store(&leaf)
	}
	return err
}

func (k *keeper) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if leaf := k.leaf.Load(); leaf != nil {
		return leaf, nil
	}
	return nil, errors.New("no certificate has been issued yet")
}

// trusted checks this replica's leaf as the API server will.
func (k *keeper) trusted(ctx context.Context) error {
	leaf, err := k.certificate(nil)
	if err != nil {
		return err
	}
	audience, err := k.readAudience(ctx)
	if err != nil {
		return fmt.Errorf("reading what the chart installs: %w", err)
	}
	for _, caller := range callersIn(audience...) {
		if _, err := leaf.Leaf.Verify(x509.VerifyOptions{Roots: pki.Pool(*caller.bundle), DNSName: caller.host, CurrentTime: k.now()}); err != nil {
			return err
		}
	}
	return nil
}
