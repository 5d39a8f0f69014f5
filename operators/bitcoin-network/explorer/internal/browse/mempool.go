package browse

import (
	"context"
	"slices"

	"github.com/btcsuite/btcd/chainhash/v2"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const (
	// maxNewBlocks is how many blocks may be mined while a mempool is paged through.
	maxNewBlocks           = 50
	transactionsPerRequest = 500
)

// addMempool goes by id, which gives an order that arrivals and departures do not disturb.
func (p *transactionPage) addMempool(ctx context.Context) error {
	ids, err := p.unconfirmed(ctx)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id <= p.After || !p.admitsID(explorerv1.TxIDKey, id) })
	for len(ids) > 0 && !p.left.spent() {
		hashes, err := parseHashes(ids[:min(len(ids), p.left.items, transactionsPerRequest)])
		if err != nil {
			return err
		}
		transactions, err := p.node.Transactions(ctx, hashes)
		if err != nil {
			return err
		}
		for i := 0; i < len(transactions) && !p.left.spent(); i++ {
			if p.After, ids = ids[0], ids[1:]; transactions[i] != nil { // Else it has been replaced or evicted.
				p.add(transactions[i], explorerv1.Mempool)
				p.left.bytes -= transactions[i].SerializeSize()
			}
		}
		p.left.checkTime()
	}
	if p.PastMempool = len(ids) == 0; p.PastMempool {
		p.After = ""
	}
	return nil
}

// unconfirmed returns the sorted ids of what is in no block of the list. That includes what has been mined since the
// list began, which would else be in neither part of it.
func (p *transactionPage) unconfirmed(ctx context.Context) (ids []string, err error) {
	waiting, err := p.node.Mempool(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range waiting {
		ids = append(ids, id.String())
	}
	tip, err := p.node.BestTip(ctx)
	if err != nil {
		return nil, err
	} else if int64(tip.Height)-int64(p.Height) > maxNewBlocks {
		return nil, errChainChanged
	}
	var heights []int32
	for height := tip.Height; height > p.Height; height-- {
		heights = append(heights, height)
	}
	var hashes []*chainhash.Hash
	if tip.Hash.String() != p.Hash {
		if hashes, err = p.hashesAt(ctx, heights); err != nil {
			return nil, err
		}
	}
	for batch := range slices.Chunk(hashes, rpc.BlocksPerRequest) {
		blocks, err := p.node.BlocksByHash(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, block := range blocks {
			for _, tx := range block.Transactions[1:] {
				ids = append(ids, tx.TxID())
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func parseHashes(texts []string) (hashes []*chainhash.Hash, err error) {
	hashes = make([]*chainhash.Hash, len(texts))
	for i, text := range texts {
		if hashes[i], err = chainhash.NewHashFromStr(text); err != nil {
			return nil, err
		}
	}
	return hashes, nil
}
