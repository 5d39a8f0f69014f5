package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/reach"
)

// repairPause follows each repair. It lets the probes see the effect, and paces a repair that has none.
const repairPause = 500 * time.Millisecond

// repairer runs repairs in the background, and never the same one twice at a time.
type repairer struct {
	fromOperator, fromPeer reach.Opener
	probes                 *probes

	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[ctrl.Request]
	running  sync.Map // The keys are repairKeys.
}

type repairKey struct {
	remedy     wiring.Remedy
	node, peer types.UID
}

// Start implements source.Source.
func (r *repairer) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.lifetime, r.queue = ctx, queue
	return nil
}

// String names the source in the controller's start-up log.
func (r *repairer) String() string { return "repairs" }

func (r *repairer) start(ctx context.Context, network types.NamespacedName, nodes []node, plan []wiring.Repair) {
	for _, repair := range plan {
		subject, peer := nodes[repair.Node], nodes[repair.Peer]
		key := repairKey{remedy: repair.Remedy, node: subject.target.uid}
		if repair.Remedy == wiring.Connect {
			key.peer = peer.target.uid // Dials run side by side, but a node catches up from one peer.
		}
		if _, busy := r.running.LoadOrStore(key, nil); busy {
			continue
		}
		log := ctrl.LoggerFrom(ctx).WithValues("remedy", repair.Remedy, "pod", subject.target.pod, "peer", peer.target.pod)
		go func() {
			log.V(1).Info("Repairing")
			if err := r.apply(r.lifetime, repair.Remedy, subject, peer); err != nil && r.lifetime.Err() == nil {
				log.Info("A repair failed, and is tried again if still needed", "error", err.Error())
			}
			r.probes.Poke(network, subject.target, peer.target)
			time.Sleep(repairPause)
			r.running.Delete(key)
			r.queue.Add(ctrl.Request{NamespacedName: network})
		}()
	}
}

func (r *repairer) apply(ctx context.Context, remedy wiring.Remedy, subject, peer node) error {
	opening, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var ends [2]wiring.End
	for i, node := range []node{subject, peer} {
		rpcAddress, releaseRPC, err := r.fromOperator(opening, node.target.port(rpcPort))
		if err != nil {
			return err
		}
		defer releaseRPC()
		p2pAddress, releaseP2P, err := r.fromPeer(opening, node.target.port(p2pPort))
		if err != nil {
			return err
		}
		defer releaseP2P()
		ends[i] = wiring.End{RPC: node.target.endpoint(rpcAddress), Identity: string(node.target.uid), P2PAddress: p2pAddress, Tip: node.view.Tip}
	}
	return remedy.Apply(ctx, ends[0], ends[1])
}
