package journeys

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/chaincfg/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"sigs.k8s.io/e2e-framework/pkg/features"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

// These do not run beside other journeys, since one kills the operator.

func TestBitcoinScenario(t *testing.T) {
	harness.Run(t, scenarioJourney("").Assess("does each step once when the operator is killed", harness.Step(killTheOperator)))
}

func TestBitcoinScenarioOnAMixedNetwork(t *testing.T) {
	image := os.Getenv("BITCOIND_IMAGE")
	if image == "" {
		t.Skip("BITCOIND_IMAGE names no image of Bitcoin Core")
	}
	harness.Run(t, scenarioJourney(fmt.Sprintf(", nodeGroups: [{nodes: [1, 3], implementation: core, image: %q}]", image)))
}

func scenarioJourney(moreSpec string) *features.FeatureBuilder {
	var tip string
	return features.New("bitcoin scenario").
		Assess("lets the longer side win", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: my-network}\nspec: {nodes: 4" + moreSpec + "}")
			s.ApplySample("scenarios/longer-side-wins.yaml")
			results := s.WaitScenario("longer-side-wins")
			awaitTip(s, 4, results[3].Blocks[4])
			node := s.BitcoinClient(sampleNetwork, 0)
			script := scriptOf(s, "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080")
			if got := paymentsTo(s, node, script, 201); !slices.Equal(got, []int64{1.5e8}) || height(s, node) != 206 {
				s.Fatalf("the payments are %v, at height %d", got, height(s, node))
			}
			if lost, err := node.GetBlock(parseHash(s, results[2].Blocks[0])); err != nil || lost.Header.PrevBlock.String() != results[0].Blocks[0] {
				s.Fatalf("node 0 has %+v (%v) for the start of the branch that lost", lost, err)
			}
		})).
		Assess("pays coins that their owner can spend", harness.Step(spendAPayment)).
		Assess("undoes a confirmed payment", harness.Step(func(s *harness.Scope) {
			s.ApplySample("scenarios/double-spend.yaml")
			results := s.WaitScenario("double-spend")
			tip = results[2].Blocks[2]
			awaitTip(s, 4, tip)
			if coin, err := s.BitcoinClient(sampleNetwork, 3).GetTxOut(parseHash(s, results[0].TxID), 0, true); coin != nil || err != nil {
				s.Fatalf("the payment is still there: %+v, %v", coin, err)
			}
		})).
		Assess("has the same tip after every node has restarted", harness.Step(func(s *harness.Scope) {
			deleteNodes(s, 0, 1, 2, 3)
			awaitTip(s, 4, tip)
		}))
}

func newKey(s *harness.Scope) (key *btcec.PrivateKey, payTo string, script []byte) {
	key, err := btcec.NewPrivateKey()
	s.Must(err)
	own, err := address.NewAddressWitnessPubKeyHash(address.Hash160(key.PubKey().SerializeCompressed()), &chaincfg.RegressionNetParams)
	s.Must(err)
	return key, own.EncodeAddress(), scriptOf(s, own.EncodeAddress())
}

func scriptOf(s *harness.Scope, text string) []byte {
	decoded, err := address.DecodeAddress(text, &chaincfg.RegressionNetParams)
	s.Must(err)
	script, err := txscript.PayToAddrScript(decoded)
	s.Must(err)
	return script
}

func spendAPayment(s *harness.Scope) {
	const amount = 12_345_678
	key, payTo, script := newKey(s)
	s.ApplyScenario("fund", sampleNetwork, "pay: {address: "+payTo+", amount: 0.12345678, confirmations: 1}")
	spend := wire.NewMsgTx(2)
	spend.AddTxIn(wire.NewTxIn(wire.NewOutPoint(parseHash(s, s.WaitScenario("fund")[0].TxID), 0), nil, nil))
	spend.AddTxOut(wire.NewTxOut(amount-500, script))
	hashes := txscript.NewTxSigHashes(spend, txscript.NewCannedPrevOutputFetcher(script, amount))
	witness, err := txscript.WitnessSignature(spend, hashes, 0, amount, script, txscript.SigHashAll, key, true)
	s.Must(err)
	spend.TxIn[0].Witness = witness
	id, err := s.BitcoinClient(sampleNetwork, 2).SendRawTransaction(spend, false)
	s.Must(err)

	miner := s.BitcoinClient(sampleNetwork, 1)
	s.Eventually("the transaction to be relayed", harness.Patience, func() error {
		_, err := miner.GetRawTransaction(id)
		return err
	})
	s.ApplyScenario("confirm", sampleNetwork, "mine: {node: 1}")
	if got := paymentsTo(s, miner, script, int64(s.WaitScenario("confirm")[0].Height)); !slices.Equal(got, []int64{amount - 500}) {
		s.Fatalf("the block pays the key %v", got)
	}
}

// killTheOperator has one scenario in a long mine step, and another in one pay step after the other.
func killTheOperator(s *harness.Scope) {
	const blocks, payments = 1500, 40
	_, payTo, script := newKey(s)
	node, operator := s.BitcoinClient(sampleNetwork, 0), s.OperatorPod(bitcoinv1.Operator)
	start := height(s, node)
	var steps []string
	var amounts []int64
	for i := range int64(payments) {
		steps, amounts = append(steps, fmt.Sprintf("pay: {address: %s, amount: %d sat, confirmations: 1}", payTo, 1000+i)), append(amounts, 1000+i)
	}
	s.ApplyScenario("paying", sampleNetwork, steps...)
	s.ApplyScenario("mining", sampleNetwork, fmt.Sprintf("mine: {blocks: %d}", blocks))
	s.Eventually("mining to start", harness.Patience, func() error {
		if now := height(s, node); now < start+payments {
			return fmt.Errorf("the height is %d", now)
		}
		return nil
	})
	faults.Signal(s, operator, "KILL", faults.Everything)
	for _, name := range []string{"mining", "paying"} {
		var scenario bitcoinv1.BitcoinScenario
		if s.ScenarioComplete(&scenario, name) || len(scenario.Status.Steps) == 0 {
			s.Fatalf("the kill missed scenario %s, which is at %s", name, scenario.Status.Progress)
		}
		s.Logf("killed at height %d, with %s at %s", height(s, node), name, scenario.Status.Progress)
	}

	s.WaitScenario("mining")
	// A payment needs one block of its own, or none if the other scenario has mined it first.
	want := start + blocks
	for _, result := range s.WaitScenario("paying") {
		want += int64(min(len(result.Blocks), 1))
	}
	if got := paymentsTo(s, node, script, start+1); height(s, node) != want || !slices.Equal(got, amounts) {
		s.Fatalf("from height %d the chain grew to %d, not %d, with the payments %v", start, height(s, node), want, got)
	}
}

func height(s *harness.Scope, node *rpcclient.Client) int64 {
	count, err := node.GetBlockCount()
	s.Must(err)
	return count
}

// paymentsTo returns the amounts that the node's chain pays to a script, from a height on.
func paymentsTo(s *harness.Scope, node *rpcclient.Client, script []byte, from int64) (amounts []int64) {
	hash, err := node.GetBestBlockHash()
	s.Must(err)
	for range height(s, node) - from + 1 {
		block, err := node.GetBlock(hash)
		s.Must(err)
		for _, tx := range block.Transactions {
			if bytes.Equal(tx.TxOut[0].PkScript, script) {
				amounts = append(amounts, tx.TxOut[0].Value)
			}
		}
		hash = &block.Header.PrevBlock
	}
	slices.Reverse(amounts)
	return amounts
}

func parseHash(s *harness.Scope, text string) *chainhash.Hash {
	hash, err := chainhash.NewHashFromStr(text)
	s.Must(err)
	return hash
}
