package faucet

import (
	"fmt"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/mempool"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/chain"
)

// The weight of a transaction's fixed part, and of a P2WPKH input with the longest signature.
const baseWeight, inputWeight = 4*8 + 2, 4*41 + 108

// Key spends P2WPKH outputs. Its signatures are deterministic, so the same arguments give the same transaction.
type Key struct {
	chain.Owner
	private *btcec.PrivateKey
}

func newKey(private *btcec.PrivateKey) Key {
	public := private.PubKey().SerializeCompressed()
	script := append([]byte{txscript.OP_0, txscript.OP_DATA_20}, address.Hash160(public)...)
	return Key{Owner: chain.Owner{Script: script, PublicKey: public}, private: private}
}

// Spend returns a signed transaction. What the outputs leave of the coins is its fee.
func (k Key) Spend(coins []chain.Coin, outputs ...*wire.TxOut) (*wire.MsgTx, error) {
	tx := wire.NewMsgTx(2)
	tx.TxOut = outputs
	for _, coin := range coins {
		tx.AddTxIn(wire.NewTxIn(&coin.OutPoint, nil, nil))
	}
	hashes := txscript.NewTxSigHashes(tx, txscript.NewCannedPrevOutputFetcher(k.Script, 0))
	for i, coin := range coins {
		witness, err := txscript.WitnessSignature(tx, hashes, i, coin.Value, k.Script, txscript.SigHashAll, k.private, true)
		if err != nil {
			return nil, err
		}
		tx.TxIn[i].Witness = witness
	}
	return tx, nil
}

func virtualSize(inputs int, outputs ...*wire.TxOut) int64 {
	weight := baseWeight + inputs*inputWeight + 4*(wire.VarIntSerializeSize(uint64(inputs))+wire.VarIntSerializeSize(uint64(len(outputs))))
	for _, output := range outputs {
		weight += 4 * output.SerializeSize()
	}
	return int64(weight+3) / 4
}

func (r FeeRate) fee(inputs int, outputs ...*wire.TxOut) int64 {
	return (virtualSize(inputs, outputs...)*int64(r) + 999) / 1000
}

// CheckDust refuses an output that is too small for nodes to relay.
func CheckDust(output *wire.TxOut) error {
	if least := mempool.GetDustThreshold(output); output.Value < least {
		return fmt.Errorf("%s BTC is dust, which nodes do not relay; this address needs at least %s BTC", BTC(output.Value), BTC(least))
	}
	return nil
}

func keyFromWIF(wif string) (Key, error) {
	decoded, err := btcutil.DecodeWIF(wif)
	if err != nil {
		return Key{}, fmt.Errorf("the faucet's key: %w", err)
	}
	return newKey(decoded.PrivKey), nil
}
