package controller

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

type reconciler struct {
	children children.Writer
	events   events.EventRecorder
	image    string
	probes   *probes
	repairs  *repairer
}

// Reconcile makes no RPC call itself: probes and repairs run beside it, so a hung node cannot hold it up.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	network := &bitcoinv1.BitcoinNetwork{}
	err := r.children.Get(ctx, request.NamespacedName, network)
	if apierrors.IsNotFound(err) || network.DeletionTimestamp != nil {
		r.probes.Sync(request.NamespacedName) // The garbage collector does the rest.
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	found, err := r.takeInventory(ctx, network)
	if err != nil {
		return ctrl.Result{}, err
	}

	access, accessErr := r.applyAccess(ctx, network)
	founding, faucetErr := r.applyFaucet(ctx, network)
	nodes := r.observe(network, found, access)
	links := wiring.Links(len(nodes))
	r.repairs.start(ctx, request.NamespacedName, nodes, wiring.Plan(links, forWiring(nodes), time.Now()))
	problems := errors.Join(accessErr, faucetErr, r.applyServices(ctx, network),
		r.removeUnwanted(ctx, network, found), r.refreshMounts(ctx, nodes, access))
	if access.usable() && faucetErr == nil {
		problems = errors.Join(problems, r.createMissing(ctx, network, found, founding))
	}
	if tooEarly(network.Status, nodes) {
		return ctrl.Result{}, nil // The probe's result starts another pass.
	}

	before := network.DeepCopy()
	network.Status.FaucetAddress = founding.FaucetAddress
	result, failure := report(network, nodes, links, len(found.pods), problems)
	written, err := outcome.WriteStatus(ctx, r.children, before, network)
	if written {
		outcome.Announce(r.events, network, before.Status.Conditions, network.Status.Conditions)
	}
	return result, errors.Join(failure, err)
}
