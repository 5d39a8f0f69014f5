package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
	"github.com/btcsuite/btcd/wire/v2"
)

// BlocksPerRequest bounds the memory that a transfer takes when blocks are full.
const BlocksPerRequest = 10

// Submit gives blocks to the node, in order. That it rejects one is no error: it may have the block already.
func (e Endpoint) Submit(ctx context.Context, blocks []*wire.MsgBlock) error {
	_, err := e.Verdicts(ctx, blocks)
	return err
}

// Verdicts is Submit, and returns what the node said of each block. That is "" if it takes or has the block.
func (e Endpoint) Verdicts(ctx context.Context, blocks []*wire.MsgBlock) ([]string, error) {
	return each(ctx, e, blocks, func(client *rpcclient.Client, block *wire.MsgBlock) func() (string, error) {
		future := client.SubmitBlockAsync(btcutil.NewBlock(block), nil)
		return func() (verdict string, err error) {
			answer, err := rpcclient.ReceiveFuture(future)
			if err == nil {
				err = json.Unmarshal(answer, &verdict)
			}
			// Core calls a block on a branch that is not the best yet inconclusive. The others are for one that a node has.
			if slices.Contains([]string{"inconclusive", "duplicate"}, verdict) || strings.Contains(verdict, "already have block") {
				verdict = ""
			}
			return verdict, err
		}
	})
}

// Has reports whether the node stores a block, on its best chain or not.
func (e Endpoint) Has(ctx context.Context, hash chainhash.Hash) (bool, error) {
	_, err := e.BlocksByHash(ctx, []*chainhash.Hash{&hash})
	if Rejected(err) {
		return false, nil
	}
	return err == nil, err
}

// CopyChain gives a node the blocks that it lacks of source's best chain. have and want are their heights.
func (e Endpoint) CopyChain(ctx context.Context, source Endpoint, have, want int32) error {
	shared, err := e.sharedHeight(ctx, source, min(have, want))
	if err != nil {
		return err
	}
	for first := shared + 1; first <= want; first += BlocksPerRequest {
		blocks, err := source.Blocks(ctx, first, min(first+BlocksPerRequest-1, want))
		if err == nil {
			err = e.Submit(ctx, blocks)
		}
		if err != nil {
			return fmt.Errorf("copying blocks from height %d: %w", first, err)
		}
	}
	return nil
}

// Blocks returns a range of the node's best chain, both ends included.
func (e Endpoint) Blocks(ctx context.Context, first, last int32) ([]*wire.MsgBlock, error) {
	hashes, err := e.Hashes(ctx, first, last)
	if err != nil {
		return nil, err
	}
	return e.BlocksByHash(ctx, hashes)
}

// HeadersAfter returns up to 2,000 headers of the node's best chain, from its start if the block is not on it.
func (e Endpoint) HeadersAfter(ctx context.Context, block chainhash.Hash) ([]*wire.BlockHeader, error) {
	headers, err := exchange(ctx, e, func(client *rpcclient.Client) func() ([]wire.BlockHeader, error) {
		return client.GetHeadersAsync([]chainhash.Hash{block}, nil).Receive
	})
	pointers := make([]*wire.BlockHeader, len(headers))
	for i := range headers {
		pointers[i] = &headers[i]
	}
	return pointers, err
}

// sharedHeight returns a height, close to the highest, at which two nodes have the same block.
func (e Endpoint) sharedHeight(ctx context.Context, other Endpoint, height int32) (int32, error) {
	for step := int32(1); height > 0; height, step = height-step, step*2 {
		ours, ourErr := e.Hashes(ctx, height, height)
		theirs, theirErr := other.Hashes(ctx, height, height)
		if err := errors.Join(ourErr, theirErr); err != nil || ours[0].IsEqual(theirs[0]) {
			return height, err
		}
	}
	return 0, nil
}

// Hashes returns those of a range of the node's best chain, both ends included.
func (e Endpoint) Hashes(ctx context.Context, first, last int32) ([]*chainhash.Hash, error) {
	var heights []int32
	for height := first; height <= last; height++ {
		heights = append(heights, height)
	}
	return e.HashesAt(ctx, heights)
}

// HashesAt returns those of the node's best chain at the given heights. The node looks them up in that order.
func (e Endpoint) HashesAt(ctx context.Context, heights []int32) ([]*chainhash.Hash, error) {
	return each(ctx, e, heights, func(client *rpcclient.Client, height int32) func() (*chainhash.Hash, error) {
		return client.GetBlockHashAsync(int64(height)).Receive
	})
}

// BlocksByHash returns blocks that the node stores.
func (e Endpoint) BlocksByHash(ctx context.Context, hashes []*chainhash.Hash) ([]*wire.MsgBlock, error) {
	return each(ctx, e, hashes, func(client *rpcclient.Client, hash *chainhash.Hash) func() (*wire.MsgBlock, error) {
		return client.GetBlockAsync(hash).Receive
	})
}

// Best returns the hash and the height of the node's best block. If it is mining, they may be of different blocks.
func (e Endpoint) Best(ctx context.Context) (chainhash.Hash, int32, error) {
	tip, err := exchange(ctx, e, func(client *rpcclient.Client) func() (Tip, error) {
		best, count := client.GetBestBlockHashAsync(), client.GetBlockCountAsync()
		return func() (Tip, error) {
			hash, err := best.Receive()
			if err != nil {
				return Tip{}, err
			}
			height, err := count.Receive()
			return Tip{Hash: *hash, Height: int32(height)}, err
		}
	})
	return tip.Hash, tip.Height, err
}
