package children

import (
	"bytes"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/pki"
)

// Authority returns the certificate authority kept in owner's Secret of the given name, creating or renewing it.
func (w Writer) Authority(ctx context.Context, owner client.Object, name string) (pki.Authority, error) {
	var stored corev1.Secret
	if _, err := w.Find(ctx, owner, name, &stored); err != nil {
		return pki.Authority{}, err
	}
	authority, err := pki.EnsureAuthority(PairIn(&stored), name, time.Now())
	if err != nil {
		return pki.Authority{}, err
	}
	secret := corev1ac.Secret(name, owner.GetNamespace()).WithType(corev1.SecretTypeTLS).
		WithData(map[string][]byte{corev1.TLSCertKey: authority.Cert, corev1.TLSPrivateKeyKey: authority.Key})
	err = Apply(ctx, w, owner, secret, corev1ac.ExtractSecret)
	if err != nil && !bytes.Equal(authority.Cert, PairIn(&stored).Cert) {
		return pki.Authority{}, err // One that is not stored would be another in each pass.
	}
	return authority, err
}

// PairIn returns what a Secret holds under tls.crt and tls.key.
func PairIn(secret *corev1.Secret) pki.Pair {
	return pki.Pair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
}
