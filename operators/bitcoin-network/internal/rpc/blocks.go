package rpc

import (
	"context"
	"errors"
	"fmt"

	"github.com/btcsuite/btcd/btcjson"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
	"github.com/btcsuite/btcd/wire/v2"
)

// BlocksPerRequest bounds the memory that a transfer takes when blocks are full.
const BlocksPerRequest = 10

// Submit gives blocks to the node, in order. That it rejects one is no error: it may have the block already.
func (e Endpoint) Submit(ctx context.Context, blocks []*wire.MsgBlock) error {
	_, err := each(ctx, e, blocks, func(client *rpcclient.Client, block *wire.MsgBlock) func() ([]byte, error) {
		verdict := client.SubmitBlockAsync(btcutil.NewBlock(block), nil)
		return func() ([]byte, error) { return rpcclient.ReceiveFuture(verdict) }
	})
	return err
}

// Has reports whether the node stores a block, on its best chain or not.
func (e Endpoint) Has(ctx context.Context, hash chainhash.Hash) (bool, error) {
	_, err := e.blocks(ctx, []*chainhash.Hash{&hash})
	if answer, ok := errors.AsType[*btcjson.RPCError](err); ok && answer.Code == btcjson.ErrRPCBlockNotFound {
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
	hashes, err := e.hashes(ctx, first, last)
	if err != nil {
		return nil, err
	}
	return e.blocks(ctx, hashes)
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
		ours, ourErr := e.hashes(ctx, height, height)
		theirs, theirErr := other.hashes(ctx, height, height)
		if err := errors.Join(ourErr, theirErr); err != nil || ours[0].IsEqual(theirs[0]) {
			return height, err
		}
	}
	return 0, nil
}

func (e Endpoint) hashes(ctx context.Context, first, last int32) ([]*chainhash.Hash, error) {
	var heights []int64
	for height := first; height <= last; height++ {
		heights = append(heights, int64(height))
	}
	return each(ctx, e, heights, func(client *rpcclient.Client, height int64) func() (*chainhash.Hash, error) {
		return client.GetBlockHashAsync(height).Receive
	})
}

func (e Endpoint) blocks(ctx context.Context, hashes []*chainhash.Hash) ([]*wire.MsgBlock, error) {
	return each(ctx, e, hashes, func(client *rpcclient.Client, hash *chainhash.Hash) func() (*wire.MsgBlock, error) {
		return client.GetBlockAsync(hash).Receive
	})
}
