package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/topology"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/reach"
)

const (
	requestTimeout = 15 * time.Second
	// spreadPatience is how long nodes that make no progress are waited for. One may have been told to refuse a block.
	spreadPatience = 15 * time.Second
)

type port = reach.Port

type opened struct {
	address string
	release func()
}

// refresh reads the network from the cache.
func (r *run) refresh(ctx context.Context) error {
	network, started := &bitcoinv1.BitcoinNetwork{}, r.scenario.Status.NetworkUID
	err := r.Get(ctx, client.ObjectKey{Namespace: r.scenario.Namespace, Name: r.scenario.Spec.Network}, network)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case started != "" && network.UID != started:
		return outcome.Stall("NetworkDeleted", "BitcoinNetwork %s was deleted while the scenario ran", r.scenario.Spec.Network)
	case apierrors.IsNotFound(err):
		return outcome.Wait("NetworkMissing", "BitcoinNetwork %s does not exist; create it in this namespace", r.scenario.Spec.Network)
	}
	r.network = network
	return nil
}

func (r *run) linked() error {
	linked := meta.FindStatusCondition(r.network.Status.Conditions, bitcoinv1.Linked)
	if linked == nil || linked.ObservedGeneration != r.network.Generation {
		return outcome.Wait("NetworkNotLinked", "waiting for the status of BitcoinNetwork %s", r.network.Name)
	}
	if linked.Status != metav1.ConditionTrue {
		return outcome.Wait("NetworkNotLinked", "waiting for BitcoinNetwork %s: %s", r.network.Name, linked.Message)
	}
	return nil
}

func (r *run) secret(ctx context.Context, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := r.Get(ctx, client.ObjectKey{Namespace: r.network.Namespace, Name: name}, &secret)
	return secret.Data, err
}

func (r *run) openFaucet(ctx context.Context) error {
	secret, err := r.secret(ctx, r.network.Names().Faucet())
	if err == nil {
		r.faucet, err = r.Faucets.For(client.ObjectKeyFromObject(r.network), string(secret[bitcoinv1.FaucetKeyKey]))
	}
	return err
}

// node returns the way to a node that the network's status calls ready.
func (r *run) node(ctx context.Context, ordinal bitcoinv1.Ordinal) (rpc.Endpoint, error) {
	if err := topology.CheckNode(ordinal, r.network.Spec.Nodes); err != nil {
		return rpc.Endpoint{}, outcome.Stall("NodeMissing", "%v", err)
	}
	nodes := r.network.Status.Nodes
	if int(ordinal) >= len(nodes) || !nodes[ordinal].Ready {
		return rpc.Endpoint{}, outcome.Wait("NodeNotReady", "waiting for node %d to answer", ordinal)
	}
	way := port{Namespace: r.network.Namespace, Pod: nodes[ordinal].NodeName, IP: nodes[ordinal].IP, Number: bitcoinv1.RPCPort}
	if _, open := r.ports[way]; !open {
		address, release, err := r.Reach(ctx, way)
		if err != nil {
			return rpc.Endpoint{}, err
		}
		r.ports[way] = opened{address, release}
	}
	secret, err := r.secret(ctx, r.network.Names().RPC())
	return rpc.Endpoint{Address: r.ports[way].address, Credentials: rpc.CredentialsIn(secret), Timeout: requestTimeout}, err
}

// others returns the answering nodes but one, of those that pass a test.
func (r *run) others(ctx context.Context, but bitcoinv1.Ordinal, wanted func(ordinal int) bool) (endpoints []rpc.Endpoint, err error) {
	for ordinal, node := range r.statuses() {
		if node.Ready && ordinal != int(but) && wanted(ordinal) {
			endpoint, err := r.node(ctx, bitcoinv1.Ordinal(ordinal))
			if err != nil {
				return nil, err
			}
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints, nil
}

// statuses leaves out the nodes that are being scaled away.
func (r *run) statuses() []bitcoinv1.NodeStatus {
	return r.network.Status.Nodes[:min(len(r.network.Status.Nodes), int(r.network.Spec.Nodes))]
}

func (r *run) closePorts() {
	for _, way := range r.ports {
		way.release()
	}
	clear(r.ports)
}

// islands is topology.Graph's Island for the partition that is in force.
func (r *run) islands() []int {
	nodes := int(r.network.Spec.Nodes)
	return topology.Cut(topology.Links(r.network.Spec.Topology, nodes), nodes, r.network.Status.Partitions).Island
}

// spread waits until the network's status has the answering nodes of each island at one height, which for the
// given node's is at least the given one. So the next step, on any node, builds on this one.
func (r *run) spread(ctx context.Context, from bitcoinv1.Ordinal, height int32) error {
	var goals map[int]int32
	var progress string
	var since time.Time
	return r.await(ctx, func() error {
		islands, nodes := r.islands(), r.statuses()
		// The goals are set once, since timed mining would move them for ever.
		if goals == nil {
			goals = map[int]int32{}
			for ordinal, node := range nodes {
				if goals[islands[ordinal]] = max(goals[islands[ordinal]], node.Height); ordinal == int(from) {
					goals[islands[ordinal]] = max(goals[islands[ordinal]], height)
				}
			}
		}
		behind, heights := map[string]bool{}, ""
		for ordinal, node := range nodes {
			if node.Ready && node.Height < goals[islands[ordinal]] {
				behind[node.NodeName], heights = true, fmt.Sprint(heights, " ", node.Height)
			}
		}
		if heights != progress {
			progress, since = heights, time.Now()
		}
		if len(behind) == 0 || time.Since(since) > spreadPatience {
			return nil
		}
		r.Probe(client.ObjectKeyFromObject(r.network), behind)
		return outcome.Wait("Running", "waiting for %d nodes to get the blocks", len(behind))
	})
}

// failIfRejected makes a node's refusal the scenario's end, since the same request would get the same answer.
func failIfRejected(err error) error {
	if errors.Is(err, rpc.ErrTransactionRefused) {
		return outcome.Stall("TransactionRejected", "%v", err)
	}
	return err
}
