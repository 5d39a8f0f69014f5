// Package chain follows a network's blocks, and mines new ones. The operator builds them itself, because btcd mines
// to one address only, and neither implementation can mark a block or build on an old one.
package chain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"golang.org/x/sync/singleflight"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const maxHashesPerRequest = 2048

var errMoved = errors.New("the node's chain changed while it was read")

// Chain holds every block that it has seen of one network, on any branch. It is only a cache of what the nodes hold.
type Chain struct {
	owner Owner

	mu     sync.Mutex
	blocks map[chainhash.Hash]*Block
	reads  singleflight.Group

	// turn is held while blocks are made. heights, which it guards, is how far each node was mined to.
	turn    chan struct{}
	heights map[int]int32
}

// New returns a Chain that knows the genesis block.
func New(owner Owner) *Chain {
	genesis := &Block{Hash: *regtest.Params.GenesisHash, time: regtest.Params.GenesisBlock.Header.Timestamp.Unix()}
	return &Chain{owner: owner, blocks: map[chainhash.Hash]*Block{genesis.Hash: genesis}, turn: make(chan struct{}, 1), heights: map[int]int32{}}
}

// Tip returns a node's best block, after reading those that are new. What an interrupted call has read is kept.
func (c *Chain) Tip(ctx context.Context, node rpc.Endpoint) (*Block, error) {
	hash, height, err := node.Best(ctx)
	if tip := c.find(hash); tip != nil || err != nil {
		return tip, err
	}
	// Nodes that share a new tip are read once.
	_, err, _ = c.reads.Do(hash.String(), func() (any, error) { return nil, c.read(ctx, node, height) })
	if tip := c.find(hash); tip != nil {
		return tip, nil
	}
	return nil, cmp.Or(err, errMoved)
}

func (c *Chain) read(ctx context.Context, node rpc.Endpoint, height int32) error {
	var unknown []*chainhash.Hash
	for span := int32(8); len(unknown) == 0 || c.find(*unknown[0]) == nil; span = min(span*4, maxHashesPerRequest) {
		last := height - int32(len(unknown))
		earlier, err := node.Hashes(ctx, max(last-span+1, 0), last)
		if err != nil || len(earlier) == 0 {
			return cmp.Or(err, errMoved)
		}
		unknown = append(earlier, unknown...)
	}
	unknown = slices.DeleteFunc(unknown, func(hash *chainhash.Hash) bool { return c.find(*hash) != nil })
	for batch := range slices.Chunk(unknown, rpc.BlocksPerRequest) {
		blocks, err := node.BlocksByHash(ctx, batch)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			parent := c.find(block.Header.PrevBlock)
			if parent == nil {
				return errMoved
			}
			c.add(block, parent)
		}
	}
	return nil
}

func (c *Chain) find(hash chainhash.Hash) *Block {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.blocks[hash]
}

func (c *Chain) add(full *wire.MsgBlock, parent *Block) *Block {
	block := summarise(full, parent, c.owner)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks[block.Hash] == nil {
		c.blocks[block.Hash] = block
	}
	return c.blocks[block.Hash]
}
