package scenario

import (
	"context"

	"github.com/btcsuite/btcd/wire/v2"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
)

// burst is how far a miner runs ahead of the other nodes. btcd fetches blocks from several peers at once, keeps only
// 100 that come out of order, and crawls once it has dropped some.
const burst = 80

type mine struct {
	node   bitcoinv1.Ordinal
	blocks int32
	payTo  []byte
}

// do counts the step's own blocks, not heights, so the count is exact whoever else mines.
func (m mine) do(ctx context.Context, r *run) error {
	miner, err := r.miner(ctx, m.node)
	if err != nil {
		return err
	}
	miner.PayTo = orElse(m.payTo, miner.PayTo)
	for mined := int32(0); mined < m.blocks; {
		goal := min(mined+burst, m.blocks)
		tip, err := r.faucet.Chain.Mine(ctx, miner, func(tip *chain.Block, _ []*wire.MsgTx, _ bool) (int32, error) {
			mined = int32(len(tip.Marked(miner.Mark)))
			return goal - mined, nil
		})
		if err == nil {
			err = r.mined(ctx, m.node, tip)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) miner(ctx context.Context, ordinal bitcoinv1.Ordinal) (chain.Miner, error) {
	node, err := r.node(ctx, ordinal)
	if err != nil {
		return chain.Miner{}, err
	}
	miner := chain.Miner{Node: node, Ordinal: int(ordinal), Island: r.islands(), Mark: r.mark(), PayTo: r.faucet.Script}
	return miner, r.repeatPayments(ctx, miner)
}

// mined puts the step's blocks into its result, and waits for them to spread.
func (r *run) mined(ctx context.Context, node bitcoinv1.Ordinal, tip *chain.Block) error {
	if blocks := tip.Marked(r.mark()); len(blocks) > 0 {
		r.result().Blocks, r.result().Height = listed(blocks, hashOf), blocks[len(blocks)-1].Height
	}
	return r.spread(ctx, node, tip.Height)
}
