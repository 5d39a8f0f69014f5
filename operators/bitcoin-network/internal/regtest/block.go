package regtest

import (
	"bytes"
	"time"

	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/mining"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"
)

// blockVersion signals no deployment.
const blockVersion = 0x20000000

// Mark is written into a block's coinbase, so that the chain itself says who mined it. The zero Mark is none.
type Mark [16]byte

// Template is all that determines a block.
type Template struct {
	Parent chainhash.Hash
	Height int32
	Time   time.Time
	// PayTo is the script that gets the subsidy and Fees.
	PayTo        []byte
	Mark         Mark
	Transactions []*wire.MsgTx
	Fees         int64
}

// Solve returns the block, with its proof of work.
func (t Template) Solve() *wire.MsgBlock {
	block := &wire.MsgBlock{
		Header:       wire.BlockHeader{Version: blockVersion, PrevBlock: t.Parent, Timestamp: t.Time, Bits: Params.PowLimitBits},
		Transactions: append([]*wire.MsgTx{t.coinbase()}, t.Transactions...),
	}
	if len(t.Transactions) > 0 {
		transactions := btcutil.NewBlock(block).Transactions()
		mining.AddWitnessCommitment(transactions[0], transactions)
	}
	block.Header.MerkleRoot = blockchain.CalcMerkleRoot(btcutil.NewBlock(block).Transactions(), false)
	for target := blockchain.CompactToBig(block.Header.Bits); ; block.Header.Nonce++ {
		if hash := block.BlockHash(); blockchain.HashToBig(&hash).Cmp(target) <= 0 {
			return block
		}
	}
}

func (t Template) coinbase() *wire.MsgTx {
	// BIP 34 wants the height first, and the script must have two bytes or more.
	builder := txscript.NewScriptBuilder().AddInt64(int64(t.Height)).AddOp(txscript.OP_0)
	if t.Mark != (Mark{}) {
		builder.AddData(t.Mark[:])
	}
	script, _ := builder.Script() // It fails only on scripts of many kilobytes.
	tx := wire.NewMsgTx(wire.TxVersion)
	tx.AddTxIn(wire.NewTxIn(wire.NewOutPoint(&chainhash.Hash{}, wire.MaxPrevOutIndex), script, nil))
	tx.AddTxOut(wire.NewTxOut(blockchain.CalcBlockSubsidy(t.Height, Params)+t.Fees, t.PayTo))
	return tx
}

// MarkOf returns a block's Mark.
func MarkOf(block *wire.MsgBlock) (mark Mark) {
	script := block.Transactions[0].TxIn[0].SignatureScript
	if start := len(script) - len(mark); start > 0 && bytes.HasSuffix(script[:start], []byte{txscript.OP_0, txscript.OP_DATA_16}) {
		copy(mark[:], script[start:])
	}
	return mark
}
