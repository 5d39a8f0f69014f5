package chain

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// What a block's header and coinbase may take.
const reservedWeight, reservedSigOpCost = 4000, 400

// content is the transactions of one block.
type content struct {
	transactions []*wire.MsgTx
	fees         int64
	// full means that others were left out for lack of room.
	full bool
}

// fill chooses the transactions of the next block from the node's mempool. It checks their inputs, since btcd's
// mempool can be out of date; getblocktemplate is no help, as btcd caches that for a minute.
func fill(ctx context.Context, node rpc.Endpoint, tip *Block) (content, error) {
	ids, err := node.Mempool(ctx)
	if err != nil {
		return content{}, err
	}
	waiting, err := node.Transactions(ctx, ids)
	if err != nil {
		return content{}, err
	}
	waiting = slices.DeleteFunc(waiting, func(tx *wire.MsgTx) bool { return tx == nil })
	view, err := confirmedInputs(ctx, node, tip, waiting)
	if err != nil {
		return content{}, err
	}
	return choose(byFeeRate(waiting, view), view, tip.Height+1), nil
}

func confirmedInputs(ctx context.Context, node rpc.Endpoint, tip *Block, transactions []*wire.MsgTx) (*blockchain.UtxoViewpoint, error) {
	var inputs []wire.OutPoint
	for _, tx := range transactions {
		for _, input := range tx.TxIn {
			inputs = append(inputs, input.PreviousOutPoint)
		}
	}
	outputs, err := node.Unspent(ctx, inputs)
	view := blockchain.NewUtxoViewpoint()
	for i, output := range outputs {
		if output == nil {
			continue
		}
		if output.BestBlock != tip.Hash.String() {
			return nil, errMoved
		}
		value, valueErr := btcutil.NewAmount(output.Value)
		script, scriptErr := hex.DecodeString(output.ScriptPubKey.Hex)
		err = errors.Join(err, valueErr, scriptErr)
		view.Entries()[inputs[i]] = blockchain.NewUtxoEntry(wire.NewTxOut(int64(value), script), tip.Height-int32(output.Confirmations)+1, output.Coinbase)
	}
	return view, err
}

// byFeeRate puts the transactions that pay most for their size first.
func byFeeRate(transactions []*wire.MsgTx, view *blockchain.UtxoViewpoint) []*btcutil.Tx {
	parents := map[chainhash.Hash]*wire.MsgTx{}
	var sorted []*btcutil.Tx
	for _, tx := range transactions {
		parents[tx.TxHash()], sorted = tx, append(sorted, btcutil.NewTx(tx))
	}
	rates := map[*btcutil.Tx]float64{}
	for _, tx := range sorted {
		var fee int64
		for _, input := range tx.MsgTx().TxIn {
			if entry := view.LookupEntry(input.PreviousOutPoint); entry != nil {
				fee += entry.Amount()
			} else if parent := parents[input.PreviousOutPoint.Hash]; parent != nil {
				fee += parent.TxOut[input.PreviousOutPoint.Index].Value
			}
		}
		for _, output := range tx.MsgTx().TxOut {
			fee -= output.Value
		}
		rates[tx] = float64(fee) / float64(blockchain.GetTransactionWeight(tx))
	}
	slices.SortFunc(sorted, func(a, b *btcutil.Tx) int { return cmp.Compare(rates[b], rates[a]) })
	return sorted
}

// choose goes over the transactions until no more fit or become valid through a parent that it has taken.
func choose(waiting []*btcutil.Tx, view *blockchain.UtxoViewpoint, height int32) (block content) {
	weight, sigOpCost := int64(reservedWeight), reservedSigOpCost
	for before := -1; len(block.transactions) > before; {
		before = len(block.transactions)
		waiting = slices.DeleteFunc(waiting, func(tx *btcutil.Tx) bool {
			fee, inputErr := blockchain.CheckTransactionInputs(tx, height, view, regtest.Params)
			cost, costErr := blockchain.GetSigOpCost(tx, false, view, true, true)
			if inputErr != nil || costErr != nil {
				return false
			}
			size := blockchain.GetTransactionWeight(tx)
			if weight+size > blockchain.MaxBlockWeight || sigOpCost+cost > blockchain.MaxBlockSigOpsCost {
				block.full = true
				return true
			}
			for _, input := range tx.MsgTx().TxIn {
				view.LookupEntry(input.PreviousOutPoint).Spend()
			}
			view.AddTxOuts(tx, height)
			weight, sigOpCost = weight+size, sigOpCost+cost
			block.transactions, block.fees = append(block.transactions, tx.MsgTx()), block.fees+fee
			return true
		})
	}
	return block
}
