package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/children"
)

const (
	faucetAddressKey = "address"
	foundedAtKey     = "foundedAt"
)

// applyFaucet writes the faucet's Secret and returns its key, and what determines the first blocks. Both derive from the
// network's UID and age, so a deleted Secret comes back the same. A Secret that exists wins over that, because
// a network restored from a backup has a new UID and its old chain.
func (r *reconciler) applyFaucet(ctx context.Context, network *bitcoinv1.BitcoinNetwork) (string, regtest.Founding, error) {
	var stored corev1.Secret
	if _, err := r.children.Find(ctx, network, network.Names().Faucet(), &stored); err != nil {
		return "", regtest.Founding{}, err
	}
	key, founding := string(stored.Data[bitcoinv1.FaucetKeyKey]), regtest.Founding{FaucetAddress: string(stored.Data[faucetAddressKey])}
	err := founding.Time.UnmarshalText(stored.Data[foundedAtKey])
	if err != nil || key == "" || founding.FaucetAddress == "" || ofPredecessor(network, &stored) {
		founding.Time = network.CreationTimestamp.Time
		if key, founding.FaucetAddress, err = regtest.FaucetKey(string(network.UID)); err != nil {
			return "", regtest.Founding{}, err
		}
	}
	secret := corev1ac.Secret(network.Names().Faucet(), network.Namespace).WithData(map[string][]byte{
		bitcoinv1.FaucetKeyKey: []byte(key),
		faucetAddressKey:       []byte(founding.FaucetAddress),
		foundedAtKey:           []byte(founding.Time.UTC().Format(time.RFC3339)),
	})
	return key, founding, children.Apply(ctx, r.children, network, secret, corev1ac.ExtractSecret)
}
