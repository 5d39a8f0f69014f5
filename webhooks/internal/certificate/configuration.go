package certificate

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"windlass.dev/operators/kit/pki"
)

// publish makes the authority the caBundle of every webhook.
func (k *Keeper) publish(ctx context.Context, configuration *admissionv1.ValidatingWebhookConfiguration, authority pki.Authority) error {
	changed := false
	for i := range configuration.Webhooks {
		if target := &configuration.Webhooks[i].ClientConfig; !bytes.Equal(target.CABundle, authority.Cert) {
			target.CABundle, changed = authority.Cert, true
		}
	}
	if !changed {
		return nil
	}
	if err := k.client.Update(ctx, configuration); err != nil {
		return fmt.Errorf("writing the caBundle of ValidatingWebhookConfiguration %s: %w", configuration.Name, err)
	}
	return nil
}

// verify checks a leaf as the API server will, for every webhook.
func verify(leaf *x509.Certificate, configuration *admissionv1.ValidatingWebhookConfiguration, now time.Time) error {
	for _, webhook := range configuration.Webhooks {
		options := x509.VerifyOptions{Roots: pki.Pool(webhook.ClientConfig.CABundle), DNSName: hostOf(webhook.ClientConfig), CurrentTime: now}
		if _, err := leaf.Verify(options); err != nil {
			return fmt.Errorf("webhook %s: %w", webhook.Name, err)
		}
	}
	return nil
}

// hostsOf returns the names by which the API server calls the service.
func hostsOf(configuration *admissionv1.ValidatingWebhookConfiguration) []string {
	var hosts []string
	for _, webhook := range configuration.Webhooks {
		hosts = append(hosts, hostOf(webhook.ClientConfig))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func hostOf(target admissionv1.WebhookClientConfig) string {
	if service := target.Service; service != nil {
		return service.Name + "." + service.Namespace + ".svc"
	}
	address, _ := url.Parse(*target.URL) // The API server stores only a webhook that has a Service or a valid URL.
	return address.Hostname()
}
