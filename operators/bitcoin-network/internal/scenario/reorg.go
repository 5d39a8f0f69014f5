package scenario

import (
	"context"
	"errors"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/outcome"
)

type reorg struct {
	node  bitcoinv1.Ordinal
	depth int32
	// drop and doubleSpend are the numbers of pay steps, or noStep.
	drop, doubleSpend int
}

func (g reorg) do(ctx context.Context, r *run) error {
	miner, err := r.miner(ctx, g.node)
	if err != nil {
		return err
	}
	// A payment that goes from a block back to a mempool could slip past a choice of coins.
	release, err := r.faucet.TakeTurn(ctx)
	if err != nil {
		return err
	}
	_, err = r.faucet.Chain.Reorganise(ctx, miner, func(tip *chain.Block) (chain.Rewrite, error) {
		rewrite, err := g.plan(ctx, r, miner.Node, tip)
		if err != nil {
			return rewrite, err
		}
		// Afterwards, the chain no longer says what was replaced.
		r.result().Replaced = listed(rewrite.Replaced, hashOf)
		for _, tx := range rewrite.With {
			r.result().TxID = tx.TxHash().String()
		}
		return rewrite, r.save(ctx)
	})
	if release(); errors.Is(err, chain.ErrParentLeftOut) {
		return outcome.Stall("PaymentsDependent", "the payment of steps[%d] spends change that comes from that of steps[%d]; use two reorgs", g.doubleSpend, g.drop)
	}
	if err != nil {
		return err
	}
	tip, err := r.faucet.Chain.Tip(ctx, miner.Node)
	if err != nil {
		return err
	}
	if len(tip.Marked(miner.Mark)) == 0 {
		return outcome.Wait("Retrying", "another miner has kept the old branch ahead")
	}
	return r.mined(ctx, g.node, tip)
}

func (g reorg) plan(ctx context.Context, r *run, node rpc.Endpoint, tip *chain.Block) (chain.Rewrite, error) {
	rewrite := chain.Rewrite{Replaced: tip.Last(min(g.depth, tip.Height))}
	for _, step := range []int{g.drop, g.doubleSpend} {
		if step == noStep {
			continue
		}
		id, err := r.payment(step)
		if err != nil {
			return rewrite, err
		}
		if confirmations, _ := tip.Confirmations(*id); confirmations > g.depth {
			return rewrite, outcome.Stall("ReorgTooShallow", "the payment of steps[%d] has %d confirmations, so undoing it needs a depth of %[2]d, not %d",
				step, confirmations, g.depth)
		}
		if rewrite.Without = append(rewrite.Without, *id); step == g.doubleSpend {
			if rewrite.With, err = g.conflict(ctx, r, node, tip, id); err != nil {
				return rewrite, err
			}
		}
	}
	return rewrite, nil
}

func (g reorg) conflict(ctx context.Context, r *run, node rpc.Endpoint, tip *chain.Block, id *chainhash.Hash) ([]*wire.MsgTx, error) {
	found, err := node.Transactions(ctx, []*chainhash.Hash{id})
	if err != nil {
		return nil, err
	}
	if found[0] == nil {
		return nil, outcome.Stall("PaymentUnknown", "node %d does not have the payment of steps[%d]", g.node, g.doubleSpend)
	}
	tx, err := r.faucet.Reclaim(tip, found[0])
	if err != nil {
		return nil, outcome.Stall("PaymentUnconfirmed", "the payment of steps[%d] cannot be double-spent: %v", g.doubleSpend, err)
	}
	return []*wire.MsgTx{tx}, nil
}

// payment returns the id of an earlier pay step's transaction.
func (r *run) payment(step int) (*chainhash.Hash, error) {
	return chainhash.NewHashFromStr(r.scenario.Status.Steps[step].TxID)
}
