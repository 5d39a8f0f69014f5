package certificate

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/pki"
)

const component = "webhooks"

// ensureAuthority returns the authority in the Secret, creating or renewing it. It does not use server-side apply,
// under which two racing replicas would both succeed: of two creates, or two updates of one version, one fails.
func (k *Keeper) ensureAuthority(ctx context.Context, configuration client.Object) (pki.Authority, error) {
	var authority pki.Authority
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: SecretName}}
	_, err := controllerutil.CreateOrUpdate(ctx, k.client, secret, func() (err error) {
		if secret.ResourceVersion != "" && secret.Labels[labels.ManagedBy] != component {
			return fmt.Errorf("it lacks the label %s=%s, so it is someone else's; delete it", labels.ManagedBy, component)
		}
		if authority, err = pki.EnsureAuthority(children.PairIn(secret), SecretName, k.Now()); err != nil {
			return err
		}
		metav1.SetMetaDataLabel(&secret.ObjectMeta, labels.ManagedBy, component)
		secret.Type = corev1.SecretTypeTLS
		secret.Data = map[string][]byte{corev1.TLSCertKey: authority.Cert, corev1.TLSPrivateKeyKey: authority.Key}
		// Uninstalling deletes the configuration, and the garbage collector then takes the key.
		return controllerutil.SetOwnerReference(configuration, secret, k.client.Scheme())
	})
	if err != nil {
		return pki.Authority{}, fmt.Errorf("keeping the certificate authority in Secret %s/%s: %w", k.Namespace, SecretName, err)
	}
	return authority, nil
}
