package controller

import (
	"context"
	"slices"

	"github.com/btcsuite/btcd/chainhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/metrics"
	"windlass.dev/operators/kit/startup"
)

var (
	ofNetwork = metrics.Labels{"network"}

	networkHeight = ofNetwork.Gauge("windlass_bitcoin_network_height", "Height of the longest chain on a node that answers.")
	networkForks  = ofNetwork.Gauge("windlass_bitcoin_network_forks", "Distinct best blocks among the nodes that answer. It is 1 when they agree.")
	networkGroups = ofNetwork.Gauge("windlass_bitcoin_network_partitions", "Groups that the spec and the scenarios cut the network into. It is 1 when it is whole.")

	ofNode = metrics.Labels{"network", "pod"}

	nodeUp           = ofNode.Gauge("windlass_bitcoin_node_up", "Whether the node answers RPC calls.")
	nodeHeight       = ofNode.Gauge("windlass_bitcoin_node_height", "Height of the node's best block.")
	nodePeers        = ofNode.Gauge("windlass_bitcoin_node_peers", "Peer connections of the node, those from outside the network included.")
	nodeMempool      = ofNode.Gauge("windlass_bitcoin_node_mempool_transactions", "Transactions in the node's mempool.")
	nodeMempoolBytes = ofNode.Gauge("windlass_bitcoin_node_mempool_bytes", "Size of the transactions in the node's mempool.")
)

func serveMetrics(rt *startup.Runtime, probes *probes) error {
	return metrics.Serve(rt,
		metrics.Readiness(&bitcoinv1.BitcoinNetworkList{}, func(o *bitcoinv1.BitcoinNetwork) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&bitcoinv1.BitcoinScenarioList{}, func(o *bitcoinv1.BitcoinScenario) []metav1.Condition { return o.Status.Conditions }),
		metrics.Each(&bitcoinv1.BitcoinNetworkList{}, func(_ context.Context, network *bitcoinv1.BitcoinNetwork, series metrics.Series) {
			if network.DeletionTimestamp == nil {
				measureNetwork(series.With(network.Name), network, probes.Fresh(client.ObjectKeyFromObject(network)))
			}
		}),
	)
}

func measureNetwork(series metrics.Series, network *bitcoinv1.BitcoinNetwork, answers map[target]answer) {
	byPod := map[string]answer{}
	for node, latest := range answers {
		byPod[node.pod] = latest
	}
	var heights []int32
	tips := map[chainhash.Hash]bool{}
	for _, node := range network.Status.Nodes {
		latest, probed := byPod[node.NodeName]
		if !probed && node.Ready {
			continue // Nothing is known, as just after a restart of the operator.
		}
		measureNode(series.With(node.NodeName), latest)
		if latest.view != nil {
			heights, tips[latest.view.Tip.Hash] = append(heights, latest.view.Tip.Height), true
		}
	}
	series.Set(networkGroups, float64(max(len(network.Status.Partitions), 1)))
	if len(heights) > 0 {
		series.Set(networkHeight, float64(slices.Max(heights)))
		series.Set(networkForks, float64(len(tips)))
	}
}

func measureNode(series metrics.Series, latest answer) {
	series.SetBool(nodeUp, latest.view != nil)
	if latest.view != nil {
		series.Set(nodeHeight, float64(latest.view.Tip.Height))
		series.Set(nodePeers, float64(len(latest.view.Peers)))
	}
	if latest.mempool != nil {
		series.Set(nodeMempool, float64(latest.mempool.Transactions))
		series.Set(nodeMempoolBytes, float64(latest.mempool.Bytes))
	}
}
