package webhooks_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/testenv"
)

var configurationKey = client.ObjectKey{Name: "windlass"}

// awaitTrust waits until the stored authority is every caBundle and vouches for every replica, and returns its Secret.
func awaitTrust(t *testing.T, replicas ...*replica) *corev1.Secret {
	t.Helper()
	secret := authoritySecret()
	testenv.Eventually(t, func() error {
		var configuration admissionv1.ValidatingWebhookConfiguration
		errs := []error{
			cluster.Get(t.Context(), client.ObjectKeyFromObject(secret), secret),
			cluster.Get(t.Context(), configurationKey, &configuration),
		}
		authority := secret.Data[corev1.TLSCertKey]
		if _, err := tls.X509KeyPair(authority, secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
			errs = append(errs, err)
		}
		for _, webhook := range configuration.Webhooks {
			if !bytes.Equal(webhook.ClientConfig.CABundle, authority) {
				errs = append(errs, errors.New("the authority is not the caBundle of "+webhook.Name))
			}
		}
		for _, r := range replicas {
			errs = append(errs, r.shakeHands(t, authority), r.ready())
		}
		return errors.Join(errs...)
	})
	return secret
}

func (r *replica) shakeHands(t *testing.T, bundle []byte) error {
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: pki.Pool(bundle)}}
	connection, err := dialer.DialContext(t.Context(), "tcp", r.address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// race starts two replicas before their configuration exists, so that one event sets both to work.
func race(t *testing.T) (a, b *replica) {
	t.Helper()
	a = newReplica()
	a.start(t, cluster)
	b = newReplica()
	b.start(t, cluster)
	for _, r := range []*replica{a, b} {
		testenv.Eventually(t, func() error { return get(http.DefaultClient, "http://"+r.health+"/readyz/caches") })
		if r.ready() == nil {
			t.Error("ready without a webhook configuration")
		}
	}
	configure(t, cluster, a)
	return a, b
}

func TestRacingReplicasShareOneAuthorityAndComeToRest(t *testing.T) {
	a, b := race(t)
	before := awaitTrust(t, a, b)
	awaitChecks(t, cluster)

	b.Stop()
	b.start(t, cluster)
	if writes := b.WritesDuring(2 * time.Second); len(writes) > 0 {
		t.Errorf("a restarted replica wrote: %v", writes)
	}
	if after := awaitTrust(t, a, b); after.ResourceVersion != before.ResourceVersion {
		t.Error("the authority's Secret was written again")
	}
}

func TestLostTrustIsRepaired(t *testing.T) {
	a, b := race(t)
	secret := awaitTrust(t, a, b)

	var configuration admissionv1.ValidatingWebhookConfiguration
	testenv.Must(t, cluster.Get(t.Context(), configurationKey, &configuration))
	configuration.Webhooks[0].ClientConfig.CABundle = nil
	testenv.Must(t, cluster.Update(t.Context(), &configuration))
	if awaitTrust(t, a, b).ResourceVersion != secret.ResourceVersion {
		t.Error("a lost caBundle changed the authority")
	}

	secret.Data[corev1.TLSPrivateKeyKey] = []byte("damaged")
	testenv.Must(t, cluster.Update(t.Context(), secret))
	awaitTrust(t, a, b)
	awaitChecks(t, cluster)
}

func TestNoRequestFailsDuringARotation(t *testing.T) {
	a, b := race(t)
	old := awaitTrust(t, a, b)
	awaitChecks(t, cluster)
	testenv.Must(t, cluster.Delete(t.Context(), old))
	testenv.Eventually(t, func() error {
		testenv.Must(t, cluster.Create(t.Context(), postgresql("default", "db", nil), client.DryRunAll))
		// The API server keeps its connections, so each replica also gets a new one, which trusts what it would.
		var configuration admissionv1.ValidatingWebhookConfiguration
		testenv.Must(t, cluster.Get(t.Context(), configurationKey, &configuration))
		bundle := configuration.Webhooks[0].ClientConfig.CABundle
		testenv.Must(t, errors.Join(a.shakeHands(t, bundle), b.shakeHands(t, bundle)))
		if bytes.Contains(bundle, old.Data[corev1.TLSCertKey]) {
			return errors.New("the old authority is still trusted")
		}
		return nil
	})
	if bytes.Equal(awaitTrust(t, a, b).Data[corev1.TLSPrivateKeyKey], old.Data[corev1.TLSPrivateKeyKey]) {
		t.Error("the key is the same")
	}
}

func TestCertificatesCanComeFromFiles(t *testing.T) {
	authority, err := pki.EnsureAuthority(pki.Pair{}, "outside", time.Now())
	testenv.Must(t, err)
	leaf, err := authority.EnsureLeaf(pki.Pair{}, pki.Identity{Hosts: []string{"127.0.0.1"}}, time.Now())
	r, folder := newReplica(), t.TempDir()
	testenv.Must(t, errors.Join(err, os.WriteFile(folder+"/tls.crt", leaf.Cert, 0o600), os.WriteFile(folder+"/tls.key", leaf.Key, 0o600)))
	configure(t, cluster, r, authority.Cert...)
	r.start(t, cluster, "--cert-dir", folder)
	testenv.Eventually(t, r.ready)
	awaitChecks(t, cluster)
	if writes := r.WritesDuring(time.Second); len(writes) > 0 || !apierrors.IsNotFound(cluster.Get(t.Context(), client.ObjectKeyFromObject(authoritySecret()), authoritySecret())) {
		t.Errorf("it keeps an authority of its own, and wrote %v", writes)
	}
}

func TestAForeignSecretIsLeftAloneAndKeepsTheServiceUnready(t *testing.T) {
	r, foreign := newReplica(), authoritySecret()
	cluster.AsChart(t, "webhooks") // It makes the namespace.
	testenv.Must(t, cluster.Create(t.Context(), foreign))
	configure(t, cluster, r)
	r.start(t, cluster)
	if writes := r.WritesDuring(time.Second); len(writes) > 0 || r.ready() == nil {
		t.Errorf("writes: %v; readiness: %v", writes, r.ready())
	}
	testenv.Must(t, cluster.Delete(t.Context(), foreign))
	awaitTrust(t, r)
}

func TestADeletedConfigurationStaysDeleted(t *testing.T) {
	r := serve(t, cluster)
	var configuration admissionv1.ValidatingWebhookConfiguration
	testenv.Must(t, cluster.Get(t.Context(), configurationKey, &configuration))
	if owners := awaitTrust(t, r).OwnerReferences; len(owners) != 1 || owners[0].UID != configuration.UID {
		t.Errorf("the authority would outlive the configuration; its owners are %v", owners)
	}

	testenv.Must(t, cluster.Delete(t.Context(), &configuration))
	testenv.Eventually(t, func() error {
		if r.ready() == nil {
			return errors.New("still ready")
		}
		return nil
	})
	if err := cluster.Get(t.Context(), configurationKey, &configuration); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the configuration gone", err)
	}
}
