package rpc

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/btcsuite/btcd/chainhash/v2"
)

// BestTip returns the hash and the height of one block, the node's best, in one request. It leaves the time out.
func (e Endpoint) BestTip(ctx context.Context) (tip Tip, err error) {
	var info struct {
		Blocks        int32
		BestBlockHash string
	}
	answer, err := call(ctx, e, "getblockchaininfo")
	if err != nil {
		return tip, err
	}
	if err := json.Unmarshal(answer, &info); err != nil {
		return tip, err
	}
	tip.Height = info.Blocks
	err = chainhash.Decode(&tip.Hash, info.BestBlockHash)
	return tip, err
}

// HeightOf finds a block on the node's best chain.
func (e Endpoint) HeightOf(ctx context.Context, block string) (height int32, found bool, err error) {
	var header struct{ Height, Confirmations int32 }
	// Of a block on another branch, btcd gives an error and Core gives -1 confirmations.
	found, err = lookUp(ctx, e, &header, "getblockheader", strconv.Quote(block), "true")
	return header.Height, found && header.Confirmations > 0, err
}

// BlockOf finds a transaction. Its block is "" if it is in the mempool, and with Core may be on a branch that lost.
func (e Endpoint) BlockOf(ctx context.Context, transaction string) (block string, found bool, err error) {
	var place struct{ BlockHash string }
	found, err = lookUp(ctx, e, &place, "getrawtransaction", strconv.Quote(transaction), "1")
	return place.BlockHash, found, err
}

// lookUp is for a call that a node rejects if it lacks what is asked for.
func lookUp[T any](ctx context.Context, e Endpoint, result *T, method string, jsonParameters ...string) (found bool, err error) {
	answer, err := call(ctx, e, method, jsonParameters...)
	if Rejected(err) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(answer, result)
	}
	return err == nil, err
}
