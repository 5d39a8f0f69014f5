package controller

import (
	"context"
	"strings"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/postgresql/internal/contract"
)

// maxCredentialBytes keeps an order within a pipe's buffer.
const maxCredentialBytes = 24 << 10

// readRepository collects what opens a bucket. The operator itself never opens one.
func (r *reconciler) readRepository(ctx context.Context, namespace string, url databasev1.Destination, access databasev1.BucketAccess) (*contract.Repository, error) {
	if _, err := url.Parse(); err != nil {
		return nil, outcome.Stall("DestinationInvalid", "%q: %v", url, err)
	}
	repository := &contract.Repository{URL: url.Normal(), Ambient: access.AmbientIdentity, Credentials: map[string]string{}}
	size := 0
	if name := string(access.CredentialsSecret); name != "" {
		data, err := secretref.ReadAll(ctx, r.Uncached, namespace, name, "the store's credentials")
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			if key = strings.ToUpper(key); key == "CA.CRT" || strings.HasPrefix(key, "AWS_") || strings.HasPrefix(key, "AZURE_") || strings.HasPrefix(key, "GOOGLE_") {
				repository.Credentials[key], size = strings.TrimSpace(string(value)), size+len(value)
			}
		}
	}
	if name := string(access.EncryptionSecret); name != "" {
		values, err := secretref.Read(ctx, r.Uncached, namespace, name, "key")
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(values[0]) {
			repository.Keys += strings.TrimSpace(line) + "\n"
		}
	}
	if size+len(repository.Keys) > maxCredentialBytes {
		return nil, outcome.Stall("SecretTooLarge", "the credentials and the key may have %d KiB; give only your store's own authority", maxCredentialBytes>>10)
	}
	return repository, nil
}
