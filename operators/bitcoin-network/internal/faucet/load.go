package faucet

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/chain"
)

// maxLanes leaves room for the inputs in a funding transaction of the largest size.
const maxLanes = 2500

// Load is many equal payments. One transaction funds a lane for each, or for each few, with a key that nothing
// else spends from. The payments follow from its id, so they can be sent again and need no record.
type Load struct {
	key     Key
	count   int
	payment *wire.TxOut
	rate    FeeRate
}

// CheckLoad refuses payments that cannot be a Load.
func CheckLoad(count int, payment *wire.TxOut) error {
	if txscript.IsPayToAnchorScript(payment.PkScript) {
		return errors.New("a transaction that pays only an anchor is too small for nodes to relay; use pay, or another address")
	}
	if payment.Value > btcutil.MaxSatoshi/int64(count) {
		return fmt.Errorf("%d times %s BTC is more than the 21 million that can exist", count, BTC(payment.Value))
	}
	return nil
}

// Load returns the Load of a seed, which no other may share.
func (f *Faucet) Load(seed []byte, count int, payment *wire.TxOut, rate FeeRate) Load {
	secret := sha256.Sum256(append(f.private.Serialize(), seed...))
	private, _ := btcec.PrivKeyFromBytes(secret[:])
	return Load{key: newKey(private), count: count, payment: payment, rate: rate}
}

func (l Load) lanes() int { return min(l.count, maxLanes) }

// holding returns the output that covers the payment of the given number, and the later ones in its lane.
func (l Load) holding(number int) *wire.TxOut {
	output := wire.NewTxOut(l.payment.Value+l.rate.fee(1, l.payment), l.key.Script)
	later := int64((l.count - 1 - number) / l.lanes())
	output.Value += later * (l.payment.Value + l.rate.fee(1, l.payment, output))
	return output
}

// Funding returns the outputs that the funding transaction must start with.
func (l Load) Funding() []*wire.TxOut {
	outputs := make([]*wire.TxOut, l.lanes())
	for lane := range outputs {
		outputs[lane] = l.holding(lane)
	}
	return outputs
}

// Transactions returns the payments, each after any that it depends on.
func (l Load) Transactions(funding chainhash.Hash) (transactions []*wire.MsgTx, err error) {
	transactions = make([]*wire.MsgTx, l.count)
	for number := range transactions {
		coin := chain.Coin{OutPoint: wire.OutPoint{Hash: funding, Index: uint32(number)}, Value: l.holding(number).Value}
		if number >= l.lanes() {
			coin.OutPoint = wire.OutPoint{Hash: transactions[number-l.lanes()].TxHash(), Index: 1}
		}
		outputs := []*wire.TxOut{l.payment}
		if next := number + l.lanes(); next < l.count {
			outputs = append(outputs, l.holding(next))
		}
		if transactions[number], err = l.key.Spend([]chain.Coin{coin}, outputs...); err != nil {
			return nil, err
		}
	}
	return transactions, nil
}
