package controller

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/outcome"
)

// report fills in the network's status, and returns what Reconcile should.
func report(network *bitcoinv1.BitcoinNetwork, nodes []node, links []wiring.Link, pods int, problems error) (ctrl.Result, error) {
	status := &network.Status
	ready := meta.FindStatusCondition(status.Conditions, outcome.Ready)
	// Any change, of spec, nodes or links, ends readiness. So a network that is still ready has converged since
	// its last one, and a block on its way does not make it unready.
	unchanged := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == network.Generation

	status.ObservedGeneration = network.Generation
	status.Selector = labels.Set(kind.Selector(network.Name)).String()
	status.Replicas = int32(pods)
	status.Nodes, status.ReadyNodes = nodeStatuses(network, nodes)
	best, holders := bestTip(status.Nodes)
	status.Height, status.BestBlockHash = best.Height, best.BestBlockHash
	converged := convergence(network, holders)
	meta.SetStatusCondition(&status.Conditions, converged)

	problems = errors.Join(problems, awaitNodes(status), awaitLinks(status, wiring.Missing(links, forWiring(nodes))), awaitPods(nodes, pods))
	if !unchanged && converged.Status != metav1.ConditionTrue {
		problems = errors.Join(problems, outcome.Wait("Converging", "%s", converged.Message))
	}
	return outcome.SetReady(&status.Conditions, network.Generation, "Every node answers and is linked to its peers", problems)
}

func nodeStatuses(network *bitcoinv1.BitcoinNetwork, nodes []node) (statuses []bitcoinv1.NodeStatus, answering int32) {
	for ordinal, node := range nodes {
		status := bitcoinv1.NodeStatus{
			Ordinal: int32(ordinal), NodeName: network.Names().Node(ordinal),
			DNSName: inCluster(network, nodeHost(network, ordinal)), Message: node.problem,
		}
		if node.pod != nil {
			status.IP = node.pod.Status.PodIP
		}
		if view := node.view; view != nil {
			status.Ready, status.Height, status.BestBlockHash, status.Peers = true, view.Tip.Height, view.Tip.Hash.String(), int32(len(view.Peers))
			answering++
		}
		statuses = append(statuses, status)
	}
	return statuses, answering
}

// bestTip returns a node with the best tip, and how many hold it. On regtest the longest chain has the most work.
func bestTip(nodes []bitcoinv1.NodeStatus) (best bitcoinv1.NodeStatus, holders int32) {
	counts := map[string]int32{}
	for _, node := range nodes {
		if !node.Ready {
			continue
		}
		counts[node.BestBlockHash]++
		if node.Height > best.Height || node.Height == best.Height && counts[node.BestBlockHash] > holders {
			best, holders = node, counts[node.BestBlockHash]
		}
	}
	return best, holders
}

func convergence(network *bitcoinv1.BitcoinNetwork, holders int32) metav1.Condition {
	status, wanted := network.Status, network.Spec.Nodes
	condition := metav1.Condition{Type: bitcoinv1.Converged, Status: metav1.ConditionFalse, ObservedGeneration: network.Generation}
	rivals := false
	for _, node := range status.Nodes {
		rivals = rivals || node.Ready && node.Height == status.Height && node.BestBlockHash != status.BestBlockHash
	}
	switch {
	case holders == wanted:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, "OneTip", "Every node has the same best block"
	case rivals:
		condition.Reason = "Forked"
		condition.Message = fmt.Sprintf("Nodes have different blocks at height %d; mine a block to settle it", status.Height)
	case holders < status.ReadyNodes:
		condition.Reason = "NodesBehind"
		condition.Message = fmt.Sprintf("%d of %d nodes have the best block, at height %d", holders, wanted, status.Height)
	default:
		condition.Reason, condition.Message = "NodesNotReady", fmt.Sprintf("%d of %d nodes answer", status.ReadyNodes, wanted)
	}
	return condition
}

func awaitNodes(status *bitcoinv1.BitcoinNetworkStatus) error {
	for _, node := range status.Nodes {
		if !node.Ready {
			return outcome.Wait("NodesNotReady", "%d of %d nodes answer; %s %s", status.ReadyNodes, len(status.Nodes), node.NodeName, node.Message)
		}
	}
	return nil
}

func awaitLinks(status *bitcoinv1.BitcoinNetworkStatus, missing []wiring.Link) error {
	if len(missing) == 0 {
		return nil
	}
	return outcome.Wait("LinksMissing", "%s is not linked to %s (links missing: %d); if that lasts, check that port %d is open between the pods",
		status.Nodes[missing[0].From].NodeName, status.Nodes[missing[0].To].NodeName, len(missing), p2pPort)
}

// awaitPods holds Ready back until the Service leads to the wanted nodes and to no others.
func awaitPods(nodes []node, pods int) error {
	if pods > len(nodes) {
		return outcome.Wait("ScalingDown", "%d pods are left, and %d are wanted", pods, len(nodes))
	}
	for _, node := range nodes {
		if node.pod != nil && podCondition(node.pod, corev1.PodReady).Status != corev1.ConditionTrue {
			return outcome.Wait("NodesNotReady", "Pod %s has not passed its readiness probe", node.pod.Name)
		}
	}
	return nil
}
