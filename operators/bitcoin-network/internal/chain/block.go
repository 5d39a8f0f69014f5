package chain

import (
	"bytes"
	"iter"
	"slices"
	"time"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
)

// medianTimeBlocks is the number of blocks whose median time a new block must be later than.
const medianTimeBlocks = 11

// Block is what is kept of a block. With its ancestors it stands for a branch. It never changes.
type Block struct {
	Hash   chainhash.Hash
	Height int32
	// Parent is nil for the genesis block.
	Parent *Block
	// Received and Spent are the faucet's coins that the block makes and uses.
	Received []Coin
	Spent    []wire.OutPoint

	time int64
	mark regtest.Mark
	// transactions leaves out the coinbase.
	transactions []chainhash.Hash
}

// Coin is an output.
type Coin struct {
	wire.OutPoint
	Value int64
	// Reward marks the output of a coinbase.
	Reward bool
}

// Owner is the key whose coins are followed.
type Owner struct{ Script, PublicKey []byte }

// CoinsIn returns the outputs of a transaction that pay the owner.
func (o Owner) CoinsIn(tx *wire.MsgTx) (coins []Coin) {
	id := tx.TxHash()
	for index, output := range tx.TxOut {
		if bytes.Equal(output.PkScript, o.Script) {
			coins = append(coins, Coin{OutPoint: wire.OutPoint{Hash: id, Index: uint32(index)}, Value: output.Value})
		}
	}
	return coins
}

func summarise(full *wire.MsgBlock, parent *Block, owner Owner) *Block {
	block := &Block{
		Hash: full.BlockHash(), Height: parent.Height + 1, Parent: parent, Received: owner.CoinsIn(full.Transactions[0]),
		time: full.Header.Timestamp.Unix(), mark: regtest.MarkOf(full),
	}
	for i := range block.Received {
		block.Received[i].Reward = true
	}
	for _, tx := range full.Transactions[1:] {
		block.transactions, block.Received = append(block.transactions, tx.TxHash()), append(block.Received, owner.CoinsIn(tx)...)
		for _, input := range tx.TxIn {
			if len(input.Witness) == 2 && bytes.Equal(input.Witness[1], owner.PublicKey) {
				block.Spent = append(block.Spent, input.PreviousOutPoint)
			}
		}
	}
	return block
}

// Branch yields the block and its ancestors, newest first.
func (b *Block) Branch() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		for block := b; block != nil && yield(block); {
			block = block.Parent
		}
	}
}

// Last returns the newest blocks of the branch, oldest first.
func (b *Block) Last(count int32) []*Block {
	var blocks []*Block
	for block := range b.Branch() {
		if len(blocks) == int(count) {
			break
		}
		blocks = append(blocks, block)
	}
	slices.Reverse(blocks)
	return blocks
}

// Marked returns the branch's blocks that have the mark, oldest first.
func (b *Block) Marked(mark regtest.Mark) (blocks []*Block) {
	for block := range b.Branch() {
		if block.mark == mark {
			blocks = append(blocks, block)
		}
	}
	slices.Reverse(blocks)
	return blocks
}

// Confirmations returns the least that any of the transactions has on the branch, and how many have none.
func (b *Block) Confirmations(ids ...chainhash.Hash) (least int32, unconfirmed int) {
	sought := map[chainhash.Hash]bool{}
	for _, id := range ids {
		sought[id] = true
	}
	for block := range b.Branch() {
		for _, id := range block.transactions {
			if sought[id] && least == 0 {
				least = b.Height - block.Height + 1
			}
			delete(sought, id)
		}
		if len(sought) == 0 {
			return least, 0
		}
	}
	return 0, len(sought)
}

// nextTime is now, unless a burst of blocks has run ahead of the clock.
func (b *Block) nextTime(now time.Time) time.Time {
	var times []int64
	for _, block := range b.Last(medianTimeBlocks) {
		times = append(times, block.time)
	}
	slices.Sort(times)
	return time.Unix(max(now.Unix(), times[len(times)/2]+1), 0)
}
