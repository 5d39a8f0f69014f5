package controller

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/outcome"
)

// report fills in the network's status, and returns what Reconcile should.
func report(network *bitcoinv1.BitcoinNetwork, nodes []node, links links, pods int, problems error) (ctrl.Result, error) {
	status := &network.Status
	ready := meta.FindStatusCondition(status.Conditions, outcome.Ready)
	// Any change, of spec, nodes or links, ends readiness. So a network that is still ready has converged since
	// its last one, and a block on its way does not make it unready.
	unchanged := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == network.Generation &&
		equality.Semantic.DeepEqual(status.Partitions, links.Graph.Partition)

	status.ObservedGeneration = network.Generation
	status.Selector = labels.Set(kind.Selector(network.Name)).String()
	status.Replicas, status.Partitions = int32(pods), links.Graph.Partition
	status.Nodes, status.ReadyNodes = nodeStatuses(network, nodes, links.Survey)
	status.Tips, status.Height, status.BestBlockHash = tips(status.Nodes), 0, ""
	if len(status.Tips) > 0 {
		status.Height, status.BestBlockHash = status.Tips[0].Height, status.Tips[0].Hash
	}
	unlinked := cmp.Or(links.refusal, awaitNodes(status), awaitLinks(status, links))
	setCondition(network, bitcoinv1.Linked, "AsWanted", "Every node answers and has the wanted links", unlinked)
	setCondition(network, bitcoinv1.Converged, "OneTip", "Every node has the same best block", divergence(status))

	problems = errors.Join(problems, unlinked, awaitPods(nodes, pods))
	if !unchanged {
		problems = errors.Join(problems, awaitAgreement(status, links.Survey))
	}
	return outcome.SetReady(&status.Conditions, network.Generation, "Every node answers and is linked to its peers", problems)
}

// setCondition sets one that is true unless there is a problem.
func setCondition(network *bitcoinv1.BitcoinNetwork, kind, reason, message string, unless error) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message, ObservedGeneration: network.Generation}
	if problem, ok := errors.AsType[*outcome.Problem](unless); ok {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, problem.Reason, problem.Message
	}
	meta.SetStatusCondition(&network.Status.Conditions, condition)
}

func nodeStatuses(network *bitcoinv1.BitcoinNetwork, nodes []node, survey wiring.Survey) (statuses []bitcoinv1.NodeStatus, answering int32) {
	for ordinal, node := range nodes {
		status := bitcoinv1.NodeStatus{
			Ordinal: int32(ordinal), NodeName: network.Names().Node(ordinal),
			DNSName: inCluster(network, nodeHost(network, ordinal)), Message: node.problem,
		}
		if node.pod != nil {
			status.IP, status.Implementation = node.pod.Status.PodIP, implementationOf(node.pod)
		}
		if view := node.view; view != nil {
			status.Ready, status.Height, status.BestBlockHash, status.Peers = true, view.Tip.Height, view.Tip.Hash.String(), int32(len(view.Peers))
			answering++
		}
		for _, peer := range slices.Sorted(maps.Keys(survey.Connections[ordinal])) {
			status.LinkedTo = append(status.LinkedTo, bitcoinv1.Ordinal(peer))
		}
		statuses = append(statuses, status)
	}
	return statuses, answering
}

// tips puts the best first. On regtest the longest chain has the most work; of equals, the one on more nodes counts.
func tips(nodes []bitcoinv1.NodeStatus) (tips []bitcoinv1.Tip) {
	positions := map[string]int{}
	for _, node := range nodes {
		if !node.Ready {
			continue
		}
		if _, seen := positions[node.BestBlockHash]; !seen {
			positions[node.BestBlockHash], tips = len(tips), append(tips, bitcoinv1.Tip{Hash: node.BestBlockHash, Height: node.Height})
		}
		tip := &tips[positions[node.BestBlockHash]]
		tip.Nodes = append(tip.Nodes, bitcoinv1.Ordinal(node.Ordinal))
	}
	slices.SortStableFunc(tips, func(a, b bitcoinv1.Tip) int { return cmp.Or(int(b.Height-a.Height), len(b.Nodes)-len(a.Nodes)) })
	return tips
}

func divergence(status *bitcoinv1.BitcoinNetworkStatus) error {
	switch tips := status.Tips; {
	case status.Partitions != nil:
		return outcome.Wait("Partitioned", "The network is cut into %d groups, by its spec or a scenario; see status.partitions", len(status.Partitions))
	case len(tips) > 1 && tips[1].Height == tips[0].Height:
		return outcome.Wait("Forked", forked, status.Height)
	case len(tips) > 1:
		return outcome.Wait("NodesBehind", "%d of %d nodes have the best block, at height %d", len(tips[0].Nodes), len(status.Nodes), status.Height)
	case int(status.ReadyNodes) < len(status.Nodes):
		return outcome.Wait("NodesNotReady", "%d of %d nodes answer", status.ReadyNodes, len(status.Nodes))
	}
	return nil
}

const forked = "Nodes have different blocks at height %d; mine a block to settle it"

// awaitAgreement wants one tip on each island.
func awaitAgreement(status *bitcoinv1.BitcoinNetworkStatus, survey wiring.Survey) error {
	dissenters := survey.Dissenters()
	if len(dissenters) == 0 {
		return nil
	}
	node, leader := status.Nodes[dissenters[0]], status.Nodes[survey.Leaders()[survey.Graph.Island[dissenters[0]]]]
	if node.Height == leader.Height {
		return outcome.Wait("Converging", forked, node.Height)
	}
	return outcome.Wait("Converging", "%s is at height %d, and %s at %d", node.NodeName, node.Height, leader.NodeName, leader.Height)
}

func awaitNodes(status *bitcoinv1.BitcoinNetworkStatus) error {
	for _, node := range status.Nodes {
		if !node.Ready {
			return outcome.Wait("NodesNotReady", "%d of %d nodes answer; %s %s", status.ReadyNodes, len(status.Nodes), node.NodeName, node.Message)
		}
	}
	return nil
}

func awaitLinks(status *bitcoinv1.BitcoinNetworkStatus, links links) error {
	name := func(ordinal int) string { return status.Nodes[ordinal].NodeName }
	var aside string
	if links.rejection != "" {
		aside = ". " + links.rejection
	}
	if missing := links.Missing; len(missing) > 0 {
		return outcome.Wait("LinksMissing", "%s is not linked to %s (links missing: %d); if that lasts, check that port %d is open between the pods%s",
			name(missing[0].From), name(missing[0].To), len(missing), bitcoinv1.P2PPort, aside)
	}
	if unwanted := links.Unwanted; len(unwanted) > 0 {
		return outcome.Wait("LinksUnwanted", "%s is still linked to %s; if that lasts, look for arguments that give a node permanent peers%s",
			name(unwanted[0].Node), name(unwanted[0].Peer), aside)
	}
	if slices.ContainsFunc(links.underWay, links.Crosses) {
		return outcome.Wait("LinksUnwanted", "A repair from before the partition has yet to end")
	}
	return nil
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
