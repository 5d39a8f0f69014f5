// Package regtest makes the faucet key and mines the blocks that every chain starts with.
package regtest

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/blockchain"
	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chaincfg/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"
)

// FoundingHeight is the height of a new network. Half of its rewards have matured.
const FoundingHeight = 200

// blockVersion signals no deployment.
const blockVersion = 0x20000000

// Params are the rules of the chain.
var Params = &chaincfg.RegressionNetParams

// FaucetKey derives a private key from a seed, and returns it in wallet import format with its P2WPKH address.
func FaucetKey(seed string) (wif, payTo string, err error) {
	secret := sha256.Sum256([]byte("windlass faucet " + seed))
	private, public := btcec.PrivKeyFromBytes(secret[:])
	key, err := btcutil.NewWIF(private, Params, true)
	if err != nil {
		return "", "", err
	}
	witness, err := address.NewAddressWitnessPubKeyHash(address.Hash160(public.SerializeCompressed()), Params)
	if err != nil {
		return "", "", err
	}
	return key.String(), witness.EncodeAddress(), nil
}

// Founding determines the first blocks of a network. Every node mines the same ones from it, so no node waits
// for another, and no retry or lost record can add a block.
type Founding struct {
	FaucetAddress string
	// Time is the timestamp of the last of them.
	Time time.Time
}

// Blocks mines blocks 1 to FoundingHeight.
func (f Founding) Blocks() ([]*wire.MsgBlock, error) {
	return Mine(*Params.GenesisHash, 0, FoundingHeight, f.FaucetAddress, f.Time)
}

// Mine returns count empty blocks on top of a parent, a second apart and ending at the given time.
// The same arguments give the same blocks.
func Mine(parent chainhash.Hash, parentHeight, count int32, payTo string, end time.Time) ([]*wire.MsgBlock, error) {
	payee, err := address.DecodeAddress(payTo, Params)
	if err != nil {
		return nil, fmt.Errorf("address %q: %w", payTo, err)
	}
	script, err := txscript.PayToAddrScript(payee)
	if err != nil {
		return nil, err
	}
	var blocks []*wire.MsgBlock
	for n := int32(1); n <= count; n++ {
		reward, err := coinbase(parentHeight+n, script)
		if err != nil {
			return nil, err
		}
		header := wire.BlockHeader{
			Version: blockVersion, PrevBlock: parent, MerkleRoot: reward.TxHash(),
			Timestamp: time.Unix(end.Unix()-int64(count-n), 0), Bits: Params.PowLimitBits,
		}
		parent = solve(&header)
		blocks = append(blocks, &wire.MsgBlock{Header: header, Transactions: []*wire.MsgTx{reward}})
	}
	return blocks, nil
}

func coinbase(height int32, payTo []byte) (*wire.MsgTx, error) {
	// BIP 34 wants the height first, and the script must have two bytes or more.
	script, err := txscript.NewScriptBuilder().AddInt64(int64(height)).AddOp(txscript.OP_0).Script()
	tx := wire.NewMsgTx(wire.TxVersion)
	tx.AddTxIn(wire.NewTxIn(wire.NewOutPoint(&chainhash.Hash{}, wire.MaxPrevOutIndex), script, nil))
	tx.AddTxOut(wire.NewTxOut(blockchain.CalcBlockSubsidy(height, Params), payTo))
	return tx, err
}

func solve(header *wire.BlockHeader) chainhash.Hash {
	target := blockchain.CompactToBig(header.Bits)
	for ; ; header.Nonce++ {
		if hash := header.BlockHash(); blockchain.HashToBig(&hash).Cmp(target) <= 0 {
			return hash
		}
	}
}
