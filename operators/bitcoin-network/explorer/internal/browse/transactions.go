package browse

import (
	"context"
	"encoding/hex"
	"strconv"

	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/mempool"
	"github.com/btcsuite/btcd/wire/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
)

// Transactions reads BitcoinTransactions.
var Transactions = Kind[explorerv1.BitcoinTransaction]{
	Resource: "bitcointransactions",
	keys: selector.Keys{
		Labels: []string{explorerv1.NetworkKey, explorerv1.NodeKey, explorerv1.HeightKey, explorerv1.StateKey, explorerv1.CoinbaseKey},
		Fields: []string{explorerv1.BlockKey, explorerv1.AddressKey}, ID: explorerv1.TxIDKey,
	},
	read: func(ctx context.Context, v *view) ([]explorerv1.BitcoinTransaction, error) {
		page := &transactionPage{view: v}
		err := page.fill(ctx)
		return page.items, err
	},
}

type transactionPage struct {
	*view
	items []explorerv1.BitcoinTransaction
}

func (p *transactionPage) fill(ctx context.Context) error {
	if err := p.narrow(ctx); err != nil {
		return err
	}
	if !p.PastMempool {
		if err := p.addMempool(ctx); err != nil {
			return err
		}
	}
	if p.PastMempool {
		if err := p.walk(ctx, p.addBlock); err != nil {
			return err
		}
	}
	return describeInputs(ctx, p.node.Endpoint, p.items)
}

// narrow rules out the mempool and the blocks that cannot hold what is wanted.
func (p *transactionPage) narrow(ctx context.Context) error {
	if !p.wanted.Admits(explorerv1.StateKey, string(explorerv1.Mempool)) || !p.wanted.Admits(explorerv1.CoinbaseKey, "false") ||
		!p.wanted.Admits(explorerv1.HeightKey) || !p.wanted.Admits(explorerv1.BlockKey) {
		p.PastMempool = true
	}
	if !p.wanted.Admits(explorerv1.StateKey, string(explorerv1.Confirmed)) {
		p.skipBlocks()
		return nil
	}
	if block, exact := p.wanted.Exact(explorerv1.BlockKey); exact {
		return p.narrowTo(ctx, block)
	}
	id, exact := p.wanted.Exact(explorerv1.TxIDKey)
	if !exact {
		return nil
	}
	if id == regtest.Params.GenesisBlock.Header.MerkleRoot.String() { // No node's index has it.
		p.PastMempool, p.highest = true, 0
		return nil
	}
	block, found, err := p.node.BlockOf(ctx, id)
	if block != "" {
		p.PastMempool = true
		return p.narrowTo(ctx, block)
	}
	p.PastMempool = p.PastMempool || !found
	p.skipBlocks()
	return err
}

func (p *transactionPage) addBlock(block *wire.MsgBlock) (finished bool) {
	if !p.wanted.Admits(explorerv1.BlockKey, p.Hash) {
		return true
	}
	for ; int(p.Skip) < len(block.Transactions); p.Skip++ {
		if p.left.spent() {
			return false
		}
		if added := p.add(block.Transactions[p.Skip], explorerv1.Confirmed); added != nil {
			added.Block, added.Height, added.Confirmations = p.Hash, new(p.Height), p.confirmations(p.Height)
			added.CreationTimestamp, added.Labels[explorerv1.HeightKey] = metav1.NewTime(block.Header.Timestamp), decimal(p.Height)
		}
	}
	return true
}

// add returns nil if the transaction is not selected.
func (p *transactionPage) add(tx *wire.MsgTx, state explorerv1.State) *explorerv1.BitcoinTransaction {
	id, coinbase := tx.TxID(), blockchain.IsCoinBaseTx(tx)
	var scripts []string
	for _, output := range tx.TxOut {
		scripts = append(scripts, hex.EncodeToString(output.PkScript))
	}
	if !p.admitsID(explorerv1.TxIDKey, id) || !p.wanted.Admits(explorerv1.CoinbaseKey, strconv.FormatBool(coinbase)) ||
		!p.wanted.Admits(explorerv1.AddressKey, scripts...) {
		return nil
	}
	described := explorerv1.BitcoinTransaction{
		ObjectMeta: p.metadata(id), Network: p.network.Name, Node: p.Node, TxID: id, State: state, Coinbase: coinbase,
		Version: tx.Version, LockTime: int64(tx.LockTime), Size: int32(tx.SerializeSize()),
		VirtualSize: int32(mempool.GetTxVirtualSize(btcutil.NewTx(tx))), Satoshis: paidBy(tx),
	}
	described.Labels[explorerv1.StateKey], described.Labels[explorerv1.CoinbaseKey] = string(state), strconv.FormatBool(coinbase)
	described.Inputs, described.Outputs = coinsOf(tx)
	p.left.items, p.left.coins = p.left.items-1, p.left.coins-len(tx.TxIn)-len(tx.TxOut)
	p.items = append(p.items, described)
	return &p.items[len(p.items)-1]
}
