package browse

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

func paidBy(tx *wire.MsgTx) (satoshis int64) {
	for _, output := range tx.TxOut {
		satoshis += output.Value
	}
	return satoshis
}

// coinsOf leaves out what the inputs hold, which the transaction does not say.
func coinsOf(tx *wire.MsgTx) (inputs []explorerv1.Input, outputs []explorerv1.Output) {
	for _, output := range tx.TxOut {
		outputs = append(outputs, describeOutput(output))
	}
	if blockchain.IsCoinBaseTx(tx) {
		return nil, outputs
	}
	for _, input := range tx.TxIn {
		spent := input.PreviousOutPoint
		inputs = append(inputs, explorerv1.Input{TxID: spent.Hash.String(), Output: int64(spent.Index), Sequence: int64(input.Sequence)})
	}
	return inputs, outputs
}

func describeOutput(output *wire.TxOut) explorerv1.Output {
	class, addresses, _, _ := txscript.ExtractPkScriptAddrs(output.PkScript, regtest.Params) // One that does not parse is nonstandard.
	described := explorerv1.Output{Satoshis: output.Value, Type: class.String(), Script: hex.EncodeToString(output.PkScript)}
	// For a bare key, btcd gives the address of another script.
	if len(addresses) == 1 && class != txscript.PubKeyTy && class != txscript.MultiSigTy {
		described.Address = addresses[0].EncodeAddress()
	}
	return described
}

// describeInputs adds what the inputs hold, from the node's transaction index, and so the fees.
func describeInputs(ctx context.Context, node rpc.Endpoint, transactions []explorerv1.BitcoinTransaction) error {
	byParent := map[string][]*explorerv1.Input{}
	for _, tx := range transactions {
		for i, input := range tx.Inputs {
			byParent[input.TxID] = append(byParent[input.TxID], &tx.Inputs[i])
		}
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(byParent)), transactionsPerRequest) {
		hashes, err := parseHashes(ids)
		if err != nil {
			return err
		}
		parents, err := node.Transactions(ctx, hashes)
		if err != nil {
			return err
		}
		for i, parent := range parents {
			for _, input := range byParent[ids[i]] {
				if parent != nil && input.Output < int64(len(parent.TxOut)) {
					spent := describeOutput(parent.TxOut[input.Output])
					input.Address, input.Satoshis = spent.Address, new(spent.Satoshis)
				}
			}
		}
	}
	for i := range transactions {
		transactions[i].FeeSatoshis = feeOf(&transactions[i])
	}
	return nil
}

func feeOf(tx *explorerv1.BitcoinTransaction) *int64 {
	if tx.Coinbase {
		return nil
	}
	fee := -tx.Satoshis
	for _, input := range tx.Inputs {
		if input.Satoshis == nil {
			return nil
		}
		fee += *input.Satoshis
	}
	return &fee
}
