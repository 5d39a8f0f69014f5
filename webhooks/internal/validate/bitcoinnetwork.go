package validate

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/labels"
)

var bitcoinNetworkKind = labels.Kind{Name: bitcoinv1.BitcoinNetworkLabel, Operator: bitcoinv1.Operator}

type bitcoinNetwork struct {
	admitChanges[*bitcoinv1.BitcoinNetwork]
	cluster client.Reader
}

func (v bitcoinNetwork) ValidateCreate(ctx context.Context, network *bitcoinv1.BitcoinNetwork) (admission.Warnings, error) {
	names := network.Names()
	return nil, refuse(network, slices.Concat(
		namesAreFree(ctx, v.cluster, network, bitcoinNetworkKind, []children{
			{service, names.Services()},
			{secret, names.Secrets()},
			{pod, names.Nodes()},
			{volumeClaim, names.Nodes()},
		}),
		storageClassExists(ctx, v.cluster, storageClassPath, network.Spec.Storage.StorageClassName),
	))
}
