package integration

import (
	"testing"

	"windlass.dev/operators/kit/testenv"
)

func (f *fixture) awaitMetrics(want testenv.Metrics) testenv.Metrics {
	f.Helper()
	return testenv.AwaitMetrics(f.T, f.namespace, want)
}

func TestConformanceOfMetrics(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		apply("nodes: 3")
		f.play("split", "partition: {groups: [[0, 1], [2]]}", "mine: {node: 2, blocks: 2}", "mine: {node: 0}", "pay: {node: 0, address: PAYEE, amount: '1'}")
		got := f.awaitMetrics(testenv.Metrics{
			"windlass_resource_ready BitcoinNetwork net Ready": 1, "windlass_resource_ready BitcoinScenario split Ready": 1,
			"windlass_bitcoin_network_forks net": 2, "windlass_bitcoin_network_partitions net": 2, "windlass_bitcoin_network_height net": 202,
			"windlass_bitcoin_node_height net net-btc-1": 201, "windlass_bitcoin_node_height net net-btc-2": 202,
			"windlass_bitcoin_node_peers net net-btc-1": 1, "windlass_bitcoin_node_peers net net-btc-2": 0,
			"windlass_bitcoin_node_mempool_transactions net net-btc-0": 1, "windlass_bitcoin_node_mempool_transactions net net-btc-2": 0,
		})
		if size := got["windlass_bitcoin_node_mempool_bytes net net-btc-0"]; size < 100 || size > 300 {
			f.Errorf("a payment has %v bytes", size)
		}
	})
}
