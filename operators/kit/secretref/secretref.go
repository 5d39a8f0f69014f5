// Package secretref reads and watches the users' Secrets that specs name, without caching their content.
// It watches ConfigMaps in the same way.
package secretref

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/outcome"
)

// Read returns the values of keys in a Secret, in order. A missing Secret or an empty key is an outcome.Stall.
// A final line end is dropped, since echo and editors add one that nobody means to be part of a credential.
func Read(ctx context.Context, uncached client.Reader, namespace, name string, keys ...string) ([]string, error) {
	data, err := ReadAll(ctx, uncached, namespace, name, strings.Join(keys, " and "))
	if err != nil {
		return nil, err
	}
	var values, missing []string
	for _, key := range keys {
		value := strings.TrimSuffix(strings.TrimSuffix(string(data[key]), "\n"), "\r")
		if value == "" {
			missing = append(missing, key)
		}
		values = append(values, value)
	}
	if len(missing) > 0 {
		return nil, outcome.Stall("SecretIncomplete", "Secret %s has no value for %s; add it", name, strings.Join(missing, " and "))
	}
	return values, nil
}

// ReadAll returns a Secret's data. If it is missing, the outcome.Stall says what it should hold.
func ReadAll(ctx context.Context, uncached client.Reader, namespace, name, content string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := uncached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret)
	if apierrors.IsNotFound(err) {
		return nil, outcome.Stall("SecretMissing", "Secret %s does not exist; create it with %s", name, content)
	} else if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	return secret.Data, nil
}
