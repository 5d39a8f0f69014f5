package status

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// briefNodes is the most nodes that a brief view shows of one camp.
const briefNodes = 8

// camp is the nodes that have one best block, or those that do not answer.
type camp struct {
	title string
	nodes []bitcoinv1.NodeStatus
}

func camps(network *bitcoinv1.BitcoinNetwork) (camps []camp) {
	rest := slices.Clone(network.Status.Nodes)
	for i, tip := range network.Status.Tips {
		next := camp{title: fmt.Sprintf("tip %s at height %d", shortHash(tip.Hash), tip.Height)}
		switch lower := network.Status.Tips[0].Height - tip.Height; {
		case len(network.Status.Tips) == 1:
		case i == 0:
			next.title += ", the best"
		case lower == 0:
			next.title += ", a rival"
		default:
			next.title += ", " + Count(lower, "block") + " lower"
		}
		rest = slices.DeleteFunc(rest, func(node bitcoinv1.NodeStatus) bool {
			holds := slices.Contains(tip.Nodes, bitcoinv1.Ordinal(node.Ordinal))
			if holds {
				next.nodes = append(next.nodes, node)
			}
			return holds
		})
		camps = append(camps, next)
	}
	if len(rest) > 0 {
		camps = append(camps, camp{"not answering", rest})
	}
	return camps
}

func peerGraph(network *bitcoinv1.BitcoinNetwork, brief bool) (graph terminal.Table) {
	for _, camp := range camps(network) {
		graph.Add(camp.title)
		for i, node := range camp.nodes {
			if left := len(camp.nodes) - i; brief && i == briefNodes-1 && left > 1 {
				graph.Add(fmt.Sprintf("%s%d more", branch(0, 1), left))
				break
			}
			graph.Add(fmt.Sprint(branch(i, len(camp.nodes)), "node ", node.Ordinal), mark(node.Ready)+" "+string(node.Implementation), links(node))
		}
	}
	return graph
}

func links(node bitcoinv1.NodeStatus) string {
	if !node.Ready {
		return node.Message
	}
	text := "no links"
	if len(node.LinkedTo) > 0 {
		text = "↔ " + Nodes(node.LinkedTo)
	}
	if others := node.Peers - int32(len(node.LinkedTo)); others > 0 {
		text += " and " + Count(others, "other peer")
	}
	return text
}

func networkDetails(network *bitcoinv1.BitcoinNetwork) (details terminal.Table) {
	if groups := network.Status.Partitions; groups != nil {
		details.Add("Partition", Groups(groups))
	} else if converged := meta.FindStatusCondition(network.Status.Conditions, bitcoinv1.Converged); converged != nil && len(network.Status.Tips) > 1 {
		details.Add(converged.Reason, converged.Message)
	}
	if mining := network.Spec.Mining; mining != nil {
		details.Add("Mining", fmt.Sprintf("a block every %s on node %d", mining.Interval, mining.Node))
	}
	return details
}
