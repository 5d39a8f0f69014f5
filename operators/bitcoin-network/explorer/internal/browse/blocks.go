package browse

import (
	"context"
	"fmt"

	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/wire/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
)

// Blocks reads BitcoinBlocks.
var Blocks = Kind[explorerv1.BitcoinBlock]{
	Resource: "bitcoinblocks",
	keys:     selector.Keys{Labels: []string{explorerv1.NetworkKey, explorerv1.NodeKey, explorerv1.HeightKey}, ID: explorerv1.HashKey},
	read:     readBlocks,
}

func readBlocks(ctx context.Context, v *view) (blocks []explorerv1.BitcoinBlock, err error) {
	if hash, exact := v.wanted.Exact(explorerv1.HashKey); exact {
		if err := v.narrowTo(ctx, hash); err != nil {
			return nil, err
		}
	}
	err = v.walk(ctx, func(block *wire.MsgBlock) bool {
		if v.admitsID(explorerv1.HashKey, v.Hash) {
			blocks = append(blocks, v.describeBlock(block))
			v.left.items--
		}
		return true
	})
	return blocks, err
}

// describeBlock works from the block's own bytes, which btcd and Core give alike.
func (v *view) describeBlock(block *wire.MsgBlock) explorerv1.BitcoinBlock {
	header, coinbase := block.Header, block.Transactions[0]
	described := explorerv1.BitcoinBlock{
		ObjectMeta: v.metadata(v.Hash), Network: v.network.Name, Node: v.Node,
		Hash: v.Hash, Height: v.Height, Confirmations: v.confirmations(v.Height),
		Version: header.Version, MerkleRoot: header.MerkleRoot.String(), Bits: fmt.Sprintf("%08x", header.Bits), Nonce: int64(header.Nonce),
		Transactions: int32(len(block.Transactions)), Size: int32(block.SerializeSize()), Weight: int32(blockchain.GetBlockWeight(btcutil.NewBlock(block))),
		RewardSatoshis: paidBy(coinbase), MinerAddress: describeOutput(coinbase.TxOut[0]).Address,
	}
	described.CreationTimestamp, described.Labels[explorerv1.HeightKey] = metav1.NewTime(header.Timestamp), decimal(v.Height)
	if v.Height > 0 {
		described.PreviousHash = header.PrevBlock.String()
	}
	return described
}
