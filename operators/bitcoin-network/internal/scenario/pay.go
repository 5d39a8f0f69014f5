package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"golang.org/x/sync/errgroup"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/outcome"
)

// sending is how a step's transactions are sent.
type sending struct {
	node          bitcoinv1.Ordinal
	rate          faucet.FeeRate
	confirmations int32
}

type pay struct {
	sending
	output *wire.TxOut
}

func (p pay) do(ctx context.Context, r *run) error {
	tx, err := p.sendOnce(ctx, r, []*wire.TxOut{p.output})
	if err != nil {
		return err
	}
	if p.confirmations > 0 {
		if err = p.confirm(ctx, r, []*wire.MsgTx{tx}, p.confirmations); err == nil {
			r.result().Transaction = ""
		}
		return err
	}
	// A row of payments on one node is handed on together.
	steps, next := r.scenario.Spec.Steps, len(r.scenario.Status.Steps)
	if next < len(steps) && steps[next].Pay != nil && steps[next].Pay.Node == p.node {
		return nil
	}
	first := next - 1
	for first > 0 && steps[first-1].Pay != nil && steps[first-1].Pay.Node == p.node {
		first--
	}
	return p.handOn(ctx, r, r.unconfirmed(first, func(bitcoinv1.Ordinal) bool { return true }))
}

// sendOnce sends the step's stored transaction, after signing and storing one if there is none.
func (s sending) sendOnce(ctx context.Context, r *run, outputs []*wire.TxOut) (*wire.MsgTx, error) {
	node, err := r.node(ctx, s.node)
	if err == nil && r.result().Transaction == "" {
		err = s.reserve(ctx, r, node, outputs)
	}
	if err != nil {
		return nil, err
	}
	tx, err := rpc.FromHex(r.result().Transaction)
	if err != nil {
		return nil, err
	}
	return tx, failIfRejected(node.Send(ctx, tx))
}

func (s sending) reserve(ctx context.Context, r *run, node rpc.Endpoint, outputs []*wire.TxOut) error {
	others, err := r.witnesses(ctx, s.node)
	if err != nil {
		return err
	}
	release, err := r.faucet.TakeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	reserved, err := r.reservations(ctx)
	if err != nil {
		return err
	}
	funds, err := r.faucet.Funds(ctx, append([]rpc.Endpoint{node}, others...), reserved)
	if err != nil {
		return err
	}
	payment, err := funds.Pay(outputs, s.rate)
	if shortfall, ok := errors.AsType[*faucet.ShortfallError](err); ok {
		return outcome.Stall("InsufficientFunds", "%v", shortfall)
	}
	if err != nil {
		return err
	}
	return r.record(ctx, payment)
}

// record returns only when every later turn is sure to see whether the payment was stored, even if the answer to
// the write is lost. A payment that may not have been stored is forgotten, lest it be stored outside the turn.
func (r *run) record(ctx context.Context, payment faucet.Payment) error {
	result := r.result()
	result.Transaction, result.TxID, result.Fee = rpc.Hex(payment.MsgTx), payment.TxHash().String(), faucet.BTC(payment.Fee)
	err := r.save(ctx)
	latest := r.scenario
	if err != nil {
		result.Transaction, result.TxID, result.Fee = "", "", ""
		latest = r.reread(ctx)
	}
	return errors.Join(err, r.awaitCache(ctx, latest))
}

// witnesses returns the other nodes to ask what was spent. Every node of an island has its payments, so one would do;
// a second makes up for one that has lost its mempool.
func (r *run) witnesses(ctx context.Context, payer bitcoinv1.Ordinal) ([]rpc.Endpoint, error) {
	islands, heard := r.islands(), map[int]bool{}
	for ordinal, node := range r.statuses() {
		heard[islands[ordinal]] = heard[islands[ordinal]] || node.Ready
	}
	if silent := slices.IndexFunc(islands, func(island int) bool { return !heard[island] }); silent >= 0 {
		return nil, outcome.Wait("NodeNotReady", "waiting for node %d to answer, since its group may have spent coins of the faucet", silent)
	}
	asked := map[int]int{islands[payer]: 1}
	return r.others(ctx, payer, func(ordinal int) bool {
		asked[islands[ordinal]]++
		return asked[islands[ordinal]] <= 2
	})
}

// reservations returns the transactions that running scenarios have stored, and that the nodes may lack.
func (r *run) reservations(ctx context.Context) (reserved []faucet.Reservation, err error) {
	scenarios, err := Of(ctx, r.Client, r.network)
	for i := range scenarios {
		for _, step := range scenarios[i].Status.Steps {
			if tx, err := rpc.FromHex(step.Transaction); err == nil {
				reserved = append(reserved, faucet.Reservation{MsgTx: tx, UnderWay: step.CompletedAt == nil})
			}
		}
	}
	return reserved, err
}

// unconfirmed returns the payments that the steps from the given one on have sent to some nodes, and have not mined.
func (r *run) unconfirmed(from int, sentTo func(bitcoinv1.Ordinal) bool) (payments []*wire.MsgTx) {
	for number, result := range r.scenario.Status.Steps {
		if step := r.scenario.Spec.Steps[number].Pay; number >= from && step != nil && step.Confirmations == 0 && sentTo(step.Node) {
			if tx, err := rpc.FromHex(result.Transaction); err == nil {
				payments = append(payments, tx)
			}
		}
	}
	return payments
}

// repeatPayments gives a miner the unconfirmed payments that earlier steps sent within its reach, as a wallet would:
// btcd loses its mempool in a restart.
func (r *run) repeatPayments(ctx context.Context, miner chain.Miner) error {
	payments := r.unconfirmed(0, func(node bitcoinv1.Ordinal) bool {
		return int(node) >= len(miner.Island) || miner.Island[node] == miner.Island[miner.Ordinal]
	})
	if err := miner.Node.Send(ctx, payments...); !errors.Is(err, rpc.ErrTransactionRefused) { // One may have been double-spent.
		return err
	}
	return nil
}

// handOn gives transactions to the nodes that would get them in a moment, so that the next step finds them on any.
func (s sending) handOn(ctx context.Context, r *run, transactions []*wire.MsgTx) error {
	islands := r.islands()
	others, err := r.others(ctx, s.node, func(ordinal int) bool { return islands[ordinal] == islands[s.node] })
	var sends errgroup.Group
	sends.SetLimit(rpc.ParallelTransfers)
	for _, node := range others {
		sends.Go(func() error { return node.Send(ctx, transactions...) })
	}
	_ = sends.Wait() // A node may have a policy of its own.
	return errors.Join(err, ctx.Err())
}

func (s sending) confirm(ctx context.Context, r *run, transactions []*wire.MsgTx, confirmations int32) error {
	miner, err := r.miner(ctx, s.node)
	if err != nil {
		return err
	}
	ids, wanted := make([]chainhash.Hash, len(transactions)), map[chainhash.Hash]bool{}
	for i, tx := range transactions {
		ids[i] = tx.TxHash()
		wanted[ids[i]] = true
	}
	tip, err := r.faucet.Chain.Mine(ctx, miner, func(tip *chain.Block, next []*wire.MsgTx, full bool) (int32, error) {
		least, unconfirmed := tip.Confirmations(ids...)
		if unconfirmed == 0 {
			return confirmations - least, nil
		}
		for _, tx := range next {
			if wanted[tx.TxHash()] {
				unconfirmed--
			}
		}
		// A block without them would be one too many. The next attempt sends them again.
		if unconfirmed > 0 && !full {
			return 0, fmt.Errorf("%d of its transactions have left the node's mempool", unconfirmed)
		}
		return 1, nil
	})
	if err != nil {
		return err
	}
	return r.mined(ctx, s.node, tip)
}
