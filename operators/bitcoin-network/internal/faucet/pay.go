package faucet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/chain"
)

// maxVirtualSize is that of the largest transaction that nodes relay.
const maxVirtualSize = 100_000

// ErrChangeAwaited means that a payment is covered once others have been sent.
var ErrChangeAwaited = errors.New("the faucet waits for the change of other payments")

// ShortfallError means that the faucet cannot cover a payment.
type ShortfallError struct{ message string }

func (e *ShortfallError) Error() string { return e.message }

// Payment is a signed transaction.
type Payment struct {
	*wire.MsgTx
	Fee int64
}

// Pay returns a transaction with the outputs, and the change after them.
func (f Funds) Pay(outputs []*wire.TxOut, rate FeeRate) (Payment, error) {
	var amount, available int64
	for _, output := range outputs {
		amount += output.Value
	}
	change := wire.NewTxOut(0, f.key.Script)
	withChange := append(slices.Clone(outputs), change)
	// Rewards dwindle, until spending one costs more than it brings.
	coins := slices.DeleteFunc(f.inOrder(amount+rate.fee(1, withChange...)), func(c coin) bool { return c.Value <= rate.fee(1) })
	var inputs []chain.Coin
	for _, coin := range coins {
		if inputs, available = append(inputs, coin.Coin), available+coin.Value; available >= amount+rate.fee(len(inputs), outputs...) {
			break
		}
	}
	if needed := amount + rate.fee(max(len(inputs), 1), outputs...); available < needed {
		return Payment{}, f.shortfall(needed, available)
	}
	if virtualSize(len(inputs), withChange...) > maxVirtualSize {
		return Payment{}, &ShortfallError{fmt.Sprintf("the step needs %s BTC, which takes %d of the faucet's coins, too many for a transaction; pay in several steps",
			BTC(amount), len(inputs))}
	}
	fee := available - amount
	if change.Value = fee - rate.fee(len(inputs), withChange...); CheckDust(change) == nil {
		outputs, fee = withChange, fee-change.Value
	}
	tx, err := f.key.Spend(inputs, outputs...)
	return Payment{MsgTx: tx, Fee: fee}, err
}

// inOrder puts first the best coin that is enough alone, and then the largest. Rewards are best, then confirmed
// change, so that undoing one payment undoes no other.
func (f Funds) inOrder(needed int64) []coin {
	rank := func(c coin) int {
		switch {
		case c.Value < needed:
			return maxAncestors + 1
		case c.Reward:
			return -1
		}
		return c.ancestors
	}
	return slices.SortedFunc(slices.Values(f.coins), func(a, b coin) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Value, a.Value), slices.Compare(a.Hash[:], b.Hash[:]), cmp.Compare(a.Index, b.Index))
	})
}

func (f Funds) shortfall(needed, available int64) error {
	if available+f.incoming >= needed {
		return ErrChangeAwaited
	}
	message := fmt.Sprintf("the step needs %s BTC with its fee, and the faucet has %s BTC available", BTC(needed), BTC(available))
	if f.locked > 0 {
		message += fmt.Sprintf("; mining 100 blocks frees %s BTC more", BTC(f.locked))
	}
	return &ShortfallError{message}
}

// Reclaim returns a transaction that pays the coins of a payment back to the faucet. It has no fee, since it is
// for a block and not for a mempool.
func (f *Faucet) Reclaim(tip *chain.Block, payment *wire.MsgTx) (*wire.MsgTx, error) {
	confirmed := map[wire.OutPoint]chain.Coin{}
	for block := range tip.Branch() {
		for _, coin := range block.Received {
			confirmed[coin.OutPoint] = coin
		}
	}
	var coins []chain.Coin
	back := wire.NewTxOut(0, f.Script)
	for _, input := range payment.TxIn {
		coin, found := confirmed[input.PreviousOutPoint]
		if !found {
			return nil, errors.New("it spends change that is in no block; mine one first")
		}
		coins, back.Value = append(coins, coin), back.Value+coin.Value
	}
	return f.Spend(coins, back)
}
