// Package browse reads blocks and transactions from the nodes of BitcoinNetworks, a bounded page at a time.
package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/reach"
)

// +kubebuilder:rbac:groups=bitcoin.windlass.dev,resources=bitcoinnetworks,verbs=list
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// parallelReads bounds the memory. The API server's own limit on requests would hold discovery up too.
const parallelReads = 8

// Source is the way to the networks and their nodes.
type Source struct {
	cluster    client.Reader
	namespaces []string
	open       reach.Opener
	turns      chan struct{}
}

// NewSource returns a Source for the networks in some namespaces, or in all if none is given.
func NewSource(cluster client.Reader, namespaces []string, open reach.Opener) *Source {
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	return &Source{cluster: cluster, namespaces: namespaces, open: open, turns: make(chan struct{}, parallelReads)}
}

// networks returns the selected ones in the order of their keys. The namespace "" means all.
func (s *Source) networks(ctx context.Context, namespace string, wanted selector.Selector) (selected []*bitcoinv1.BitcoinNetwork, err error) {
	namespaces := []string{namespace}
	if len(s.namespaces) > 0 && namespace == "" {
		namespaces = s.namespaces
	} else if len(s.namespaces) > 0 && !slices.Contains(s.namespaces, namespace) {
		warn(ctx, "the explorer does not serve namespace %q; see its chart's value namespaces", namespace)
		return nil, nil
	}
	for _, namespace := range namespaces {
		var list bitcoinv1.BitcoinNetworkList
		if err := s.cluster.List(ctx, &list, client.InNamespace(namespace)); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
			warn(ctx, "there are no BitcoinNetworks, since the bitcoin-network chart is not installed")
			return nil, nil
		} else if err != nil {
			// Passed on as it is, a refusal would read as the user's own.
			return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("the explorer cannot list BitcoinNetworks: %v", err))
		}
		for i, network := range list.Items {
			if wanted.Admits(selector.NamespaceKey, network.Namespace) && wanted.Admits(explorerv1.NetworkKey, network.Name) {
				selected = append(selected, &list.Items[i])
			}
		}
	}
	if name, named := wanted.Exact(explorerv1.NetworkKey); named && len(selected) == 0 {
		warn(ctx, "no BitcoinNetwork is named %q", name)
	}
	slices.SortFunc(selected, func(a, b *bitcoinv1.BitcoinNetwork) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	return selected, nil
}

func keyOf(network *bitcoinv1.BitcoinNetwork) string {
	return client.ObjectKeyFromObject(network).String()
}

// credentials uses only a Secret that the operator made for this network, so naming a network after someone else's
// Secret gains nothing.
func (s *Source) credentials(ctx context.Context, network *bitcoinv1.BitcoinNetwork) (rpc.Credentials, error) {
	var secret corev1.Secret
	err := s.cluster.Get(ctx, client.ObjectKey{Namespace: network.Namespace, Name: network.Names().RPC()}, &secret)
	credentials := rpc.CredentialsIn(secret.Data)
	if err == nil && !metav1.IsControlledBy(&secret, network) {
		err = errors.New("it does not belong to the network")
	} else if err == nil && credentials.Authority == "" { // The password would travel in the clear.
		err = errors.New("it lacks " + rpc.AuthorityKey)
	}
	if err != nil {
		return rpc.Credentials{}, fmt.Errorf("reading Secret %s: %w", network.Names().RPC(), err)
	}
	return credentials, nil
}

func warn(ctx context.Context, format string, arguments ...any) {
	warning.AddWarning(ctx, "", fmt.Sprintf(format, arguments...))
}
