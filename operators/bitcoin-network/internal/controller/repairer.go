package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/reach"
)

const (
	// repairPause follows each repair. It lets the probes see the effect, and paces a repair that has none.
	repairPause = 300 * time.Millisecond
	// dialsPerPeer is under the eight unfinished handshakes that btcd takes from one /24.
	dialsPerPeer = 7
)

// repairer runs repairs in the background, and never the same one twice at a time.
type repairer struct {
	fromOperator, fromPeer reach.Opener
	probes                 *probes

	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[ctrl.Request]
	mu       sync.Mutex
	running  map[types.NamespacedName]map[repairKey]wiring.Repair
	// rejections hold, by network, the first answer with which a node has turned a repair down since the links were last whole.
	rejections sync.Map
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

// start returns the network's repairs that are under way, those of earlier plans included.
func (r *repairer) start(ctx context.Context, network types.NamespacedName, nodes []node, plan []wiring.Repair) (underWay []wiring.Repair) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(plan) == 0 && len(r.running[network]) == 0 {
		r.forget(network)
	}
	dials := map[int]int{}
	for _, repair := range r.running[network] {
		if underWay = append(underWay, repair); repair.Remedy == wiring.Connect {
			dials[repair.Peer]++
		}
	}
	for _, repair := range plan {
		subject, peer := nodes[repair.Node], nodes[repair.Peer]
		key := repairKey{remedy: repair.Remedy, node: subject.pod.UID}
		if repair.Remedy == wiring.Connect || repair.Remedy == wiring.Disconnect {
			key.peer = peer.pod.UID // These run side by side, but a node catches up from one peer.
		}
		if _, busy := r.running[network][key]; busy {
			continue
		}
		if repair.Remedy == wiring.Connect {
			if dials[repair.Peer]++; dials[repair.Peer] > dialsPerPeer {
				continue
			}
		}
		if r.running[network] == nil {
			r.running[network] = map[repairKey]wiring.Repair{}
		}
		r.running[network][key] = repair
		go r.run(ctrl.LoggerInto(r.lifetime, ctrl.LoggerFrom(ctx)), network, key, subject, peer)
	}
	return underWay
}

func (r *repairer) rejection(network types.NamespacedName) string {
	stored, _ := r.rejections.Load(network)
	answer, _ := stored.(string)
	return answer
}

func (r *repairer) forget(network types.NamespacedName) { r.rejections.Delete(network) }

func (r *repairer) run(ctx context.Context, network types.NamespacedName, key repairKey, subject, peer node) {
	log := ctrl.LoggerFrom(ctx).WithValues("remedy", key.remedy, "pod", subject.pod.Name, "peer", peer.pod.Name)
	log.V(1).Info("Repairing")
	if err := r.apply(ctx, key.remedy, subject, peer); err != nil && ctx.Err() == nil {
		log.Info("A repair failed, and is tried again if still needed", "error", err.Error())
		if rpc.Rejected(err) {
			r.rejections.LoadOrStore(network, fmt.Sprintf("%s answered: %v", subject.pod.Name, err))
		}
	}
	r.probes.Poke(network, subject.target, peer.target)
	time.Sleep(repairPause)

	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.running[network], key); len(r.running[network]) == 0 {
		delete(r.running, network)
	}
	r.queue.Add(ctrl.Request{NamespacedName: network})
}

func (r *repairer) apply(ctx context.Context, remedy wiring.Remedy, subject, peer node) error {
	opening, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var ends [2]wiring.End
	for i, node := range []node{subject, peer} {
		if ends[i].Identity = string(node.pod.UID); node.view == nil {
			continue // A link to a node that does not answer is cut from the other end.
		}
		rpcAddress, releaseRPC, err := r.fromOperator(opening, node.target.port(bitcoinv1.RPCPort))
		if err != nil {
			return err
		}
		defer releaseRPC()
		p2pAddress, releaseP2P, err := r.fromPeer(opening, node.target.port(bitcoinv1.P2PPort))
		if err != nil {
			return err
		}
		defer releaseP2P()
		ends[i].RPC, ends[i].P2PAddress, ends[i].Tip = node.target.endpoint(rpcAddress), p2pAddress, node.view.Tip
	}
	return remedy.Apply(ctx, ends[0], ends[1])
}
