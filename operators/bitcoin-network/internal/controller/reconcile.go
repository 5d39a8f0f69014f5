package controller

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/scenario"
	"windlass.dev/operators/bitcoin-network/internal/topology"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

type reconciler struct {
	children children.Writer
	events   events.EventRecorder
	images   images
	probes   *probes
	repairs  *repairer
	miners   *miners
	faucets  *faucet.Registry
	pacer    pacer
}

// Reconcile makes no RPC call itself: probes, repairs and mining run beside it, so a hung node cannot hold it up.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	network := &bitcoinv1.BitcoinNetwork{}
	err := r.children.Get(ctx, request.NamespacedName, network)
	if apierrors.IsNotFound(err) || network.DeletionTimestamp != nil {
		r.forget(request.NamespacedName) // The garbage collector does the rest.
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if wait := r.pacer.admit(request.NamespacedName, network.Spec.Nodes, time.Now()); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	found, inventoryErr := r.takeInventory(ctx, network)
	scenarios, scenariosErr := scenario.Of(ctx, r.children, network)
	if err := errors.Join(inventoryErr, scenariosErr); err != nil {
		return ctrl.Result{}, err
	}

	access, accessErr := r.applyAccess(ctx, network)
	faucetKey, founding, faucetErr := r.applyFaucet(ctx, network)
	nodes := r.observe(network, found, access)
	links := r.wire(ctx, network, nodes, topology.Of(network, scenarios))
	problems := errors.Join(accessErr, faucetErr, r.applyServices(ctx, network), r.removeUnwanted(ctx, network, found),
		r.refreshMounts(ctx, nodes, access), r.miners.sync(network, nodes, links.Survey, faucetKey))
	if access.usable() && faucetErr == nil {
		problems = errors.Join(problems, r.createMissing(ctx, network, found, founding), r.rollOut(ctx, network, nodes, links.Graph.Island))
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

// links is the state of a network's links.
type links struct {
	wiring.Survey
	// underWay are the repairs that earlier passes started.
	underWay []wiring.Repair
	// rejection is what a node said to a repair that it turned down.
	rejection string
	// refusal is set if the spec's partition is no partition. The links are then left as they are.
	refusal error
}

// wire starts the repairs that the links need, and has the nodes that lag asked again.
func (r *reconciler) wire(ctx context.Context, network *bitcoinv1.BitcoinNetwork, nodes []node, graph topology.Graph) links {
	key, survey := client.ObjectKeyFromObject(network), wiring.NewSurvey(graph, forWiring(nodes))
	if groups := network.Spec.Partitions; groups != nil {
		if err := topology.CheckGroups(groups, network.Spec.Nodes); err != nil {
			return links{Survey: survey, refusal: outcome.Stall("InvalidPartitions", "spec.partitions: %v", err)}
		}
	}
	lagging := map[target]bool{}
	for _, ordinal := range survey.Dissenters() {
		lagging[nodes[ordinal].target] = true
	}
	r.probes.PokeIf(key, func(node target) bool { return lagging[node] })
	return links{Survey: survey, underWay: r.repairs.start(ctx, key, nodes, survey.Plan(time.Now())), rejection: r.repairs.rejection(key)}
}

func (r *reconciler) forget(network client.ObjectKey) {
	r.probes.Sync(network)
	r.repairs.forget(network)
	r.miners.forget(network)
	r.faucets.Forget(network)
	r.pacer.forget(network)
}
