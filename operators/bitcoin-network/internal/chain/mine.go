package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const (
	emptyBlocksPerRequest = 100
	// relayPatience is how long a node is given to receive what was just mined on another.
	relayPatience = 5 * time.Second
)

// Miner mines on one node.
type Miner struct {
	Node    rpc.Endpoint
	Ordinal int
	// Island is that of topology.Graph.
	Island []int
	Mark   regtest.Mark
	// PayTo is the script that gets the rewards.
	PayTo []byte
}

// RejectedError means that a node found a block invalid.
type RejectedError struct {
	Height  int32
	Verdict string
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("the node does not take the block at height %d: %s", e.Height, e.Verdict)
}

// ErrParentLeftOut means that a Rewrite adds a transaction that depends on one that it leaves out.
var ErrParentLeftOut = errors.New("a new transaction depends on one that is left out")

// Need says how many more blocks are wanted on a tip, given the transactions that the next one would hold.
// full means that more are waiting than fit.
type Need func(tip *Block, next []*wire.MsgTx, full bool) (int32, error)

// Mine mines until no more blocks are needed, and returns the tip. Since need judges by the chain alone,
// a call that is interrupted can be made again.
func (c *Chain) Mine(ctx context.Context, miner Miner, need Need) (tip *Block, err error) {
	for count := int32(1); count > 0 && err == nil; {
		tip, err = c.inTurn(ctx, miner, func(tip *Block) (*Block, error) {
			next, err := fill(ctx, miner.Node, tip)
			if err != nil {
				return nil, err
			}
			if count, err = need(tip, next.transactions, next.full); err != nil || count <= 0 {
				return tip, err
			}
			contents := make([]content, min(count, emptyBlocksPerRequest))
			if contents[0] = next; next.full {
				contents = contents[:1]
			}
			return c.build(ctx, miner, tip, contents)
		})
	}
	return tip, err
}

// MineOne mines a block.
func (c *Chain) MineOne(ctx context.Context, miner Miner) error {
	_, err := c.inTurn(ctx, miner, func(tip *Block) (*Block, error) {
		next, err := fill(ctx, miner.Node, tip)
		if err != nil {
			return nil, err
		}
		return c.build(ctx, miner, tip, []content{next})
	})
	return err
}

// Rewrite is a branch that takes the place of some blocks, and is one longer.
type Rewrite struct {
	Replaced []*Block
	// Without are transactions that the branch leaves out, with all that depend on them.
	Without []chainhash.Hash
	// With go into its last block.
	With []*wire.MsgTx
}

// Reorganise makes the Rewrite that plan gives for the node's tip, unless the chain has the miner's mark already.
// A node turns to the new branch only at its last block, so an interrupted call has changed nothing.
func (c *Chain) Reorganise(ctx context.Context, miner Miner, plan func(tip *Block) (Rewrite, error)) (*Block, error) {
	return c.inTurn(ctx, miner, func(tip *Block) (*Block, error) {
		if len(tip.Marked(miner.Mark)) > 0 {
			return tip, nil
		}
		rewrite, err := plan(tip)
		if err != nil {
			return nil, err
		}
		left := map[chainhash.Hash]bool{}
		for _, id := range rewrite.Without {
			left[id] = true
		}
		tip = rewrite.Replaced[0].Parent
		for _, replaced := range rewrite.Replaced {
			old, err := miner.Node.BlocksByHash(ctx, []*chainhash.Hash{&replaced.Hash})
			if err != nil {
				return nil, err
			}
			// At their old heights, the transactions meet their lock times as before.
			if tip, err = c.build(ctx, miner, tip, []content{{transactions: leaveOut(old[0].Transactions[1:], left)}}); err != nil {
				return nil, err
			}
		}
		if len(leaveOut(slices.Clone(rewrite.With), left)) < len(rewrite.With) {
			return nil, ErrParentLeftOut
		}
		return c.build(ctx, miner, tip, []content{{transactions: rewrite.With}})
	})
}

// leaveOut removes the transactions in left and their descendants, which it adds to left.
func leaveOut(transactions []*wire.MsgTx, left map[chainhash.Hash]bool) []*wire.MsgTx {
	return slices.DeleteFunc(transactions, func(tx *wire.MsgTx) bool {
		if slices.ContainsFunc(tx.TxIn, func(input *wire.TxIn) bool { return left[input.PreviousOutPoint.Hash] }) {
			left[tx.TxHash()] = true
		}
		return left[tx.TxHash()]
	})
}

// inTurn keeps the operator's miners from forking the chain: one at a time gets its node's tip, once that has
// what was mined within its reach.
func (c *Chain) inTurn(ctx context.Context, miner Miner, extend func(tip *Block) (*Block, error)) (*Block, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	}
	tip, err := c.Tip(ctx, miner.Node)
	deadline := time.Now().Add(relayPatience)
	for ordinal, height := range c.heights {
		if ordinal >= len(miner.Island) || miner.Island[ordinal] != miner.Island[miner.Ordinal] {
			continue
		}
		for err == nil && tip.Height < height && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
			tip, err = c.Tip(ctx, miner.Node)
		}
		if err == nil && tip.Height < height {
			delete(c.heights, ordinal) // Those blocks may be lost, and are not waited for twice.
		}
	}
	if err != nil {
		return nil, err
	}
	if tip, err = extend(tip); err == nil {
		c.heights[miner.Ordinal] = tip.Height
	}
	return tip, err
}

// build submits a block for each content, on top of parent, and returns the last.
func (c *Chain) build(ctx context.Context, miner Miner, parent *Block, contents []content) (*Block, error) {
	var blocks []*wire.MsgBlock
	tip := parent
	for _, content := range contents {
		block := regtest.Template{
			Parent: tip.Hash, Height: tip.Height + 1, Time: tip.nextTime(time.Now()),
			PayTo: miner.PayTo, Mark: miner.Mark, Transactions: content.transactions, Fees: content.fees,
		}.Solve()
		blocks, tip = append(blocks, block), c.add(block, tip)
	}
	verdicts, err := miner.Node.Verdicts(ctx, blocks)
	for i, verdict := range verdicts {
		if verdict != "" {
			return nil, &RejectedError{Height: parent.Height + 1 + int32(i), Verdict: verdict}
		}
	}
	return tip, err
}
