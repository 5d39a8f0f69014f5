package scenario

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/topology"
	"windlass.dev/operators/kit/outcome"
)

type partition struct{ groups bitcoinv1.Groups }

// do only declares the groups. The network's controller cuts the links, and keeps them cut.
func (p partition) do(ctx context.Context, r *run) error {
	r.scenario.Status.Partition = p.groups
	if err := r.save(ctx); err != nil {
		return err
	}
	if err := r.awaitCache(ctx, r.scenario); err != nil {
		return err
	}
	err := r.await(ctx, func() error {
		scenarios, err := Of(ctx, r.Client, r.network)
		if err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(r.network.Status.Partitions, topology.Of(r.network, scenarios).Partition) {
			return outcome.Wait("NetworkNotLinked", "waiting for BitcoinNetwork %s to rewire; see its conditions", r.network.Name)
		}
		return r.linked()
	})
	if err != nil {
		return err
	}
	return r.spread(ctx, 0, 0)
}

func heal(ctx context.Context, r *run) error {
	scenarios, err := Of(ctx, r.Client, r.network)
	if err != nil {
		return err
	}
	for i := range scenarios {
		if other := &scenarios[i]; finished(other) && other.Status.Partition != nil {
			other = other.DeepCopy()
			other.Status.Partition = nil
			if err := r.Status().Update(ctx, other); err != nil {
				return err
			}
			if err := r.awaitCache(ctx, other); err != nil {
				return err
			}
		}
	}
	return partition{}.do(ctx, r)
}
