package soak

import (
	"fmt"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/harness"
)

const (
	payee = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"
	// The amounts, in satoshis, tell the payments from all other outputs.
	paid, loaded = 1_234_567, 12_345
	loadSize     = 30
	// scriptBlocks is what the script adds to the chain: 30 mined, 2 for the payments, 2 for the load, the longer side's 3 and the reorg's 1.
	scriptBlocks = 38
)

var script = []string{
	"mine: {blocks: 30}",
	fmt.Sprintf("pay: {address: %s, amount: %d sat}", payee, paid),
	fmt.Sprintf("pay: {address: %s, amount: %d sat, confirmations: 2}", payee, paid),
	fmt.Sprintf("load: {transactions: %d, address: %s, amount: %d sat, confirmations: 1}", loadSize, payee, loaded),
	"partition: {groups: [[0], [1]]}", "mine: {node: 0, blocks: 2}", "mine: {node: 1, blocks: 3}", "heal: {}",
	"expect: {converged: true, timeout: 3m}", "reorg: {depth: 2}",
}

func bitcoinRounds(k *killer) func(string) {
	secrets, pods := watchSecrets(k), watchPods(k)
	return func(name string) {
		names, network := bitcoinv1.NetworkName(name), &bitcoinv1.BitcoinNetwork{}
		resize := func(nodes int) {
			k.declare(network, name, "nodes: %d", nodes)
			k.WaitReady(network, name)
		}
		k.enter(creating)
		resize(2)
		founded := network.Status.Height
		k.ApplyScenario(name, names, script...)
		k.WaitScenario(name)

		k.enter(changing)
		resize(3)
		// This block would confirm any payment that was sent twice.
		k.ApplyScenario(name+"-last", names, "mine: {blocks: 1}")
		k.WaitScenario(name + "-last")
		blocks, outputs := chainAbove(k.Scope, names, int64(founded))
		k.expect("new blocks", blocks, scriptBlocks+1)
		k.expect("payments", outputs[paid], 2)
		k.expect("payments of the load", outputs[loaded], loadSize)
		resize(2)

		k.enter(abandoning)
		brief := name + "-brief"
		k.ApplyScenario(brief, names, "partition: {groups: [[0], [1]]}", "mine: {blocks: 5}", "wait: {duration: 1h}")
		k.whileDown(func() { k.Delete(&bitcoinv1.BitcoinScenario{}, brief) })
		k.declare(network, brief, "nodes: 1")
		k.whileDown(func() { k.Delete(network, brief) })
		k.Eventually("the abandoned partition to end", harness.Patience, func() error {
			if k.WaitCondition(network, name, "Converged", "True"); network.Status.Partitions != nil {
				return fmt.Errorf("it has %v", network.Status.Partitions)
			}
			return nil
		})

		k.enter(deleting)
		k.Delete(&bitcoinv1.BitcoinScenario{}, name)
		k.Delete(network, name)
		k.whileDown(func() { k.Delete(&bitcoinv1.BitcoinScenario{}, name+"-last") })
		k.expectCounts(secrets, map[string]int{names.RPC() + "/password": 1, names.Authority() + "/tls.key": 1, names.Faucet() + "/" + bitcoinv1.FaucetKeyKey: 1})
		k.expectCounts(pods, map[string]int{names.Node(0): 1, names.Node(1): 1, names.Node(2): 1})
	}
}

// chainAbove asks a node for its blocks above a height, and counts their outputs by amount.
func chainAbove(s *harness.Scope, network bitcoinv1.NetworkName, height int64) (blocks int64, outputs map[int64]int) {
	node, outputs := s.BitcoinClient(network, 0), map[int64]int{}
	tip, err := node.GetBlockCount()
	s.Must(err)
	for next := height + 1; next <= tip; next++ {
		hash, err := node.GetBlockHash(next)
		s.Must(err)
		block, err := node.GetBlock(hash)
		s.Must(err)
		for _, transaction := range block.Transactions {
			for _, output := range transaction.TxOut {
				outputs[output.Value]++
			}
		}
	}
	return tip - height, outputs
}
