package browse

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const (
	hashesPerRequest = 500
	// A block's size is not known before it is read. Nearly all on regtest are tiny, and a request costs as much as
	// dozens of those, so a request for more follows one whose blocks were all small.
	smallBlock, smallBlocksPerRequest = 16 << 10, 50
)

var errChainChanged = errors.New("the chain keeps changing while it is read")

// view is one node's chain, as one page of a list sees it.
type view struct {
	place
	network *bitcoinv1.BitcoinNetwork
	node    node
	wanted  selector.Selector
	left    budget
	// Only heights from lowest to highest can hold what is wanted.
	lowest, highest int32
	finished        bool
}

func newView(network *bitcoinv1.BitcoinNetwork, node node, wanted selector.Selector, from *place, left budget) *view {
	v := &view{network: network, node: node, wanted: wanted, left: left, highest: math.MaxInt32}
	if v.place = (place{Tip: node.tip.Height, Height: node.tip.Height, Hash: node.tip.Hash.String()}); from != nil {
		v.place = *from
	}
	v.Node = node.ordinal
	return v
}

func (v *view) reached() *place {
	if v.finished {
		return nil
	}
	return &v.place
}

func (v *view) skipBlocks() { v.highest = -1 }

// narrowTo rules out all blocks but one.
func (v *view) narrowTo(ctx context.Context, block string) error {
	height, found, err := v.node.HeightOf(ctx, block)
	switch {
	case err != nil:
		return err
	case !found:
		v.skipBlocks()
		_, err = v.hashesAt(ctx, nil) // A list that was under way must not end as if it were whole.
		return err
	case height > v.Tip:
		return errChainChanged
	}
	v.lowest, v.highest = max(v.lowest, height), min(v.highest, height)
	return nil
}

// nextHeights returns the selected heights that come next, without a call.
func (v *view) nextHeights(count int) (heights []int32) {
	for height := min(v.Height, v.highest); height >= v.lowest && len(heights) < count; height-- {
		spellings := []string{decimal(height)}
		if height == v.Tip {
			spellings = append(spellings, explorerv1.Tip)
		}
		if v.wanted.Admits(explorerv1.HeightKey, spellings...) {
			heights = append(heights, height)
		}
	}
	return heights
}

// hashesAt asks last for the place's own block. If that is still on the best chain, the others are of its branch.
func (v *view) hashesAt(ctx context.Context, heights []int32) ([]*chainhash.Hash, error) {
	hashes, err := v.node.HashesAt(ctx, append(slices.Clip(heights), v.Height))
	if rpc.Rejected(err) || err == nil && hashes[len(heights)].String() != v.Hash {
		return nil, errChainChanged
	} else if err != nil {
		return nil, err
	}
	return hashes[:len(heights)], nil
}

// walk moves the place down through the selected blocks until the budget is spent. visit is called with the place at
// the block, and reports whether it has finished with it.
func (v *view) walk(ctx context.Context, visit func(*wire.MsgBlock) bool) error {
	perRequest := rpc.BlocksPerRequest
	for ahead := min(max(v.left.items, 1), hashesPerRequest); ; ahead = hashesPerRequest {
		heights := v.nextHeights(ahead)
		if v.finished = len(heights) == 0; v.finished || v.left.spent() {
			return nil
		}
		hashes, err := v.hashesAt(ctx, heights)
		if err != nil {
			return err
		}
		for len(hashes) > 0 && !v.left.spent() {
			blocks, err := v.node.BlocksByHash(ctx, hashes[:min(perRequest, len(hashes))])
			if err != nil {
				return err
			}
			perRequest = smallBlocksPerRequest
			for i := 0; i < len(blocks) && !v.left.spent(); i++ {
				if v.step(blocks[i], heights[i], hashes[i], visit) > smallBlock {
					perRequest = rpc.BlocksPerRequest
				}
			}
			heights, hashes = heights[len(blocks):], hashes[len(blocks):]
			v.left.checkTime()
		}
	}
}

func (v *view) step(block *wire.MsgBlock, height int32, hash *chainhash.Hash, visit func(*wire.MsgBlock) bool) (size int) {
	if height != v.Height {
		v.Height, v.Hash, v.Skip = height, hash.String(), 0
	}
	if visit(block) {
		v.Height, v.Hash, v.Skip = height-1, block.Header.PrevBlock.String(), 0
	}
	size = block.SerializeSize()
	v.left.blocks, v.left.bytes = v.left.blocks-1, v.left.bytes-size
	return size
}

func (v *view) admitsID(key, id string) bool {
	return v.wanted.Admits(key, id) && v.wanted.Admits(selector.NameKey, explorerv1.Name(v.network.Name, id))
}

func (v *view) confirmations(height int32) int32 { return v.Tip - height + 1 }

func (v *view) metadata(id string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: v.network.Namespace, Name: explorerv1.Name(v.network.Name, id),
		Labels: map[string]string{explorerv1.NetworkKey: v.network.Name, explorerv1.NodeKey: decimal(v.Node)},
	}
}
