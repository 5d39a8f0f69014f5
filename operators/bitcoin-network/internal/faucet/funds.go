package faucet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"golang.org/x/sync/errgroup"

	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// maxAncestors keeps a chain of unconfirmed payments within the 25 that older versions of Core allow.
const maxAncestors = 20

// Funds is what the faucet can spend on one node.
type Funds struct {
	key   Key
	coins []coin
	// incoming is the change of reserved payments that the node has not seen yet.
	incoming int64
	// locked is in rewards that are too young, and in change that has too many unconfirmed ancestors.
	locked int64
}

type coin struct {
	chain.Coin
	// ancestors counts the unconfirmed transactions that it depends on, its own included.
	ancestors int
}

// Reservation is a payment that a scenario has signed.
type Reservation struct {
	*wire.MsgTx
	// UnderWay means that it is about to be sent, if it has not been.
	UnderWay bool
}

// Funds returns the coins of the first node that no reservation, and no mempool or chain of any node, spends.
// So payments never conflict, even on two sides of a partition. The caller holds the turn.
//
// A payment moves from its reservation to a mempool to a block, and is looked for in that order.
func (f *Faucet) Funds(ctx context.Context, nodes []rpc.Endpoint, reserved []Reservation) (Funds, error) {
	tips, mempools := make([]*chain.Block, len(nodes)), map[chainhash.Hash]*wire.MsgTx{}
	var own []*chainhash.Hash
	var merging sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(rpc.ParallelTransfers)
	for i, node := range nodes {
		calls.Go(func() error {
			ids, err := node.Mempool(ctx)
			if err == nil {
				tips[i], err = f.Chain.Tip(ctx, node)
			}
			if err != nil {
				return err
			}
			merging.Lock()
			defer merging.Unlock()
			if i == 0 {
				own = ids
			}
			return f.merge(ctx, node, ids, mempools)
		})
	}
	if err := calls.Wait(); err != nil {
		return Funds{}, err
	}
	f.mempools = mempools
	return count(f.Key, tips, own, mempools, reserved), nil
}

// merge adds a node's transactions to mempools, and fetches only those that were never seen.
func (f *Faucet) merge(ctx context.Context, node rpc.Endpoint, ids []*chainhash.Hash, mempools map[chainhash.Hash]*wire.MsgTx) error {
	var unknown []*chainhash.Hash
	for _, id := range ids {
		if tx := cmp.Or(mempools[*id], f.mempools[*id]); tx != nil {
			mempools[*id] = tx
		} else {
			unknown = append(unknown, id)
		}
	}
	transactions, err := node.Transactions(ctx, unknown)
	for i, tx := range transactions {
		if tx != nil {
			mempools[*unknown[i]] = tx
		}
	}
	return err
}

func count(key Key, tips []*chain.Block, own []*chainhash.Hash, mempools map[chainhash.Hash]*wire.MsgTx, reserved []Reservation) Funds {
	tip := tips[0]
	funds, known, young := Funds{key: key}, map[wire.OutPoint]coin{}, map[wire.OutPoint]bool{}
	for _, block := range tip.Last(tip.Height) {
		for _, received := range block.Received {
			known[received.OutPoint] = coin{Coin: received}
			young[received.OutPoint] = received.Reward && tip.Height+1-block.Height < int32(regtest.Params.CoinbaseMaturity)
		}
		for _, spent := range block.Spent {
			delete(known, spent)
		}
	}
	addChange(key, known, own, mempools)

	taken := spentAnywhere(tips, mempools, reserved)
	for outPoint, coin := range known {
		switch {
		case taken[outPoint]:
		case young[outPoint] || coin.ancestors > maxAncestors:
			funds.locked += coin.Value
		default:
			funds.coins = append(funds.coins, coin)
		}
	}
	for _, tx := range reserved {
		for _, change := range key.CoinsIn(tx.MsgTx) {
			if _, seen := known[change.OutPoint]; tx.UnderWay && !seen && !taken[change.OutPoint] {
				funds.incoming += change.Value
			}
		}
	}
	return funds
}

// addChange adds the outputs of the unconfirmed transactions that spend known coins only. That leaves out those
// that btcd still lists after a block has confirmed or displaced them.
func addChange(key Key, known map[wire.OutPoint]coin, ids []*chainhash.Hash, mempools map[chainhash.Hash]*wire.MsgTx) {
	waiting := slices.DeleteFunc(slices.Clone(ids), func(id *chainhash.Hash) bool { return mempools[*id] == nil })
	for before := 0; len(waiting) != before; {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(id *chainhash.Hash) bool {
			ancestors := 1
			for _, input := range mempools[*id].TxIn {
				parent, found := known[input.PreviousOutPoint]
				if !found {
					return false
				}
				ancestors += parent.ancestors
			}
			for _, change := range key.CoinsIn(mempools[*id]) {
				known[change.OutPoint] = coin{Coin: change, ancestors: ancestors}
			}
			return true
		})
	}
}

func spentAnywhere(tips []*chain.Block, mempools map[chainhash.Hash]*wire.MsgTx, reserved []Reservation) map[wire.OutPoint]bool {
	taken, visited := map[wire.OutPoint]bool{}, map[*chain.Block]bool{}
	unconfirmed := slices.Collect(maps.Values(mempools))
	for _, tx := range reserved {
		unconfirmed = append(unconfirmed, tx.MsgTx)
	}
	for _, tx := range unconfirmed {
		for _, input := range tx.TxIn {
			taken[input.PreviousOutPoint] = true
		}
	}
	for _, tip := range tips {
		for block := range tip.Branch() {
			if visited[block] {
				break
			}
			visited[block] = true
			for _, spent := range block.Spent {
				taken[spent] = true
			}
		}
	}
	return taken
}
