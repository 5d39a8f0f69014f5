package integration

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/testenv"
)

const payee = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"

// script is a scenario's manifest. PAYEE stands for an address.
func script(name string, steps ...string) string {
	return fmt.Sprintf("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinScenario\nmetadata: {name: %s}\nspec: {network: net, steps: [{%s}]}",
		name, strings.ReplaceAll(strings.Join(steps, "}, {"), "PAYEE", payee))
}

func (f *fixture) start(name string, steps ...string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, script(name, steps...)))
}

func (f *fixture) scenario(name string) *bitcoinv1.BitcoinScenario {
	f.Helper()
	var scenario bitcoinv1.BitcoinScenario
	f.get(name, &scenario)
	return &scenario
}

// ended waits for a scenario's end, and returns "reason: message" if it has failed.
func (f *fixture) ended(name string) (results []bitcoinv1.StepStatus, failure string) {
	f.Helper()
	testenv.Eventually(f.T, func() error {
		status := f.scenario(name).Status
		if failed := meta.FindStatusCondition(status.Conditions, bitcoinv1.Failed); failed != nil {
			failure = failed.Reason + ": " + failed.Message
		} else if !meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Complete) {
			return fmt.Errorf("scenario %s: %+v", name, status.Conditions)
		}
		results = status.Steps
		return nil
	})
	return results, failure
}

func (f *fixture) completed(name string) []bitcoinv1.StepStatus {
	f.Helper()
	results, failure := f.ended(name)
	if failure != "" {
		f.Fatalf("scenario %s failed: %s", name, failure)
	}
	return results
}

func (f *fixture) play(name string, steps ...string) []bitcoinv1.StepStatus {
	f.Helper()
	f.start(name, steps...)
	return f.completed(name)
}

// chainOf returns a node's blocks after the founding ones.
func (f *fixture) chainOf(ordinal int) []*wire.MsgBlock {
	f.Helper()
	height, err := f.client(ordinal).GetBlockCount()
	f.must(err)
	blocks, err := f.endpoint(ordinal).Blocks(f.Context(), regtest.FoundingHeight+1, int32(height))
	f.must(err)
	return blocks
}

// paid returns the satoshis that each transaction in the blocks pays an address, by txid. Coinbases count.
func (f *fixture) paid(blocks []*wire.MsgBlock, address string) map[string]int64 {
	f.Helper()
	script, err := regtest.PayTo(address)
	f.must(err)
	payments := map[string]int64{}
	for _, block := range blocks {
		for _, tx := range block.Transactions {
			for _, output := range tx.TxOut {
				if bytes.Equal(output.PkScript, script) {
					payments[tx.TxHash().String()] += output.Value
				}
			}
		}
	}
	return payments
}

func (f *fixture) hash(text string) *chainhash.Hash {
	f.Helper()
	hash, err := chainhash.NewHashFromStr(text)
	f.must(err)
	return hash
}

// linkedTo wants each node's links, as in "[1] [0 2] [1]", and that the operator has nothing left to do about them.
func linkedTo(want string) check {
	return func(status bitcoinv1.BitcoinNetworkStatus) bool {
		var got []string
		for _, node := range status.Nodes {
			got = append(got, fmt.Sprint(node.LinkedTo))
		}
		return strings.Join(got, " ") == want && meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Linked)
	}
}

// tipsAre wants the heights and holders of the tips, as in "205 [2 3], 202 [0 1]".
func tipsAre(want string) check {
	return func(status bitcoinv1.BitcoinNetworkStatus) bool {
		var got []string
		for _, tip := range status.Tips {
			got = append(got, fmt.Sprint(tip.Height, tip.Nodes))
		}
		return strings.Join(got, ", ") == want
	}
}
