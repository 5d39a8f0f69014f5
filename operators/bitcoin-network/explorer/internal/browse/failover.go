package browse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
)

// attempts is how often a read is begun, if nodes fail or the chain changes in the middle of it.
const attempts = 3

// readNetwork reads from the tip, or on from a place, and returns the place that it reached unless that is the end.
func (k Kind[T]) readNetwork(
	ctx context.Context, source *Source, network *bitcoinv1.BitcoinNetwork, wanted selector.Selector, from *place, left *budget,
) (items []T, reached *place, err error) {
	unavailable := func(cause error) ([]T, *place, error) {
		return nil, nil, apierrors.NewServiceUnavailable(fmt.Sprintf("BitcoinNetwork %s: %v; see its status", keyOf(network), cause))
	}
	nodes := candidates(network, wanted, from)
	switch {
	case len(network.Status.Nodes) == 0:
		return unavailable(errors.New("it has no nodes yet"))
	case len(nodes) == 0 && from != nil:
		return unavailable(errors.New("the selected node has been removed"))
	case len(nodes) == 0:
		warn(ctx, "BitcoinNetwork %s has no such node; its nodes are 0 to %d", keyOf(network), len(network.Status.Nodes)-1)
		return nil, nil, nil
	}
	credentials, err := source.credentials(ctx, network)
	if err != nil {
		return unavailable(err)
	}
	ctx, closePorts := context.WithCancel(ctx)
	defer closePorts()
	for attempt := 1; ; attempt++ {
		node, err := source.firstToAnswer(ctx, network.Namespace, nodes, credentials)
		if err != nil {
			return unavailable(err)
		}
		v := newView(network, node, wanted, from, *left)
		switch items, err = k.readInTurn(ctx, source, v); {
		case err == nil:
			*left = v.left
			return items, v.reached(), nil
		case errors.Is(err, errChainChanged) && from != nil:
			return nil, nil, apierrors.NewResourceExpired(fmt.Sprintf(
				"the chain of BitcoinNetwork %s has changed too much since the page before; list again from the start", keyOf(network)))
		case !errors.Is(err, errChainChanged):
			nodeFailures.Inc()
			nodes, err = slices.DeleteFunc(nodes, withOrdinal(node.ordinal)), failure(node.ordinal, err)
			if len(nodes) > 0 {
				warn(ctx, "%v, so another node of BitcoinNetwork %s was asked", err, keyOf(network))
			}
		}
		if attempt == attempts || len(nodes) == 0 {
			return unavailable(err)
		}
	}
}

func (k Kind[T]) readInTurn(ctx context.Context, source *Source, v *view) ([]T, error) {
	if v.Height > v.node.tip.Height {
		return nil, errChainChanged
	}
	select {
	case source.turns <- struct{}{}:
		defer func() { <-source.turns }()
		return k.read(ctx, v)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
