package scenario

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/await"
)

const (
	loadTick = 100 * time.Millisecond
	// loadBatch bounds the time between two looks at the clock and the context.
	loadBatch = 500
)

type load struct {
	sending
	output *wire.TxOut
	count  int
	// perSecond is 0 for no limit.
	perSecond int
}

func (l load) do(ctx context.Context, r *run) error {
	mark := r.mark()
	payments := r.faucet.Load(mark[:], l.count, wire.NewTxOut(l.output.Value, orElse(l.output.PkScript, r.faucet.Script)), l.rate)
	if result := r.result(); result.TxID == "" || result.Transaction != "" {
		// Core takes only a few dozen transactions that depend on one unconfirmed parent.
		funding, err := l.sendOnce(ctx, r, payments.Funding())
		if err == nil {
			err = l.confirm(ctx, r, []*wire.MsgTx{funding}, 1)
		}
		if err != nil {
			return err
		}
		result.Transaction = ""
	}
	funding, err := chainhash.NewHashFromStr(r.result().TxID)
	if err != nil {
		return err
	}
	transactions, err := payments.Transactions(*funding)
	if err == nil {
		err = l.send(ctx, r, transactions)
	}
	if err != nil {
		return err
	}
	r.result().TxIDs = listed(transactions, func(tx *wire.MsgTx) string { return tx.TxHash().String() })
	if l.confirmations > 0 {
		return l.confirm(ctx, r, transactions, l.confirmations)
	}
	return l.handOn(ctx, r, transactions)
}

// send keeps the rate from where the last attempt stopped.
func (l load) send(ctx context.Context, r *run, transactions []*wire.MsgTx) error {
	node, err := r.node(ctx, l.node)
	if err != nil {
		return err
	}
	sent := int(r.result().Sent)
	for began, first, saved := time.Now(), sent, time.Now(); sent < l.count; {
		due := min(sent+loadBatch, l.count)
		if l.perSecond > 0 {
			due = min(due, first+1+int(time.Since(began).Seconds()*float64(l.perSecond)))
		}
		if err := node.Send(ctx, transactions[sent:due]...); err != nil {
			// The parent of one may have been lost.
			if err := sendMissing(ctx, node, transactions[:due]); err != nil {
				return err
			}
		}
		if due < min(sent+loadBatch, l.count) {
			await.Pause(ctx, loadTick)
		}
		if sent, r.result().Sent = due, int32(due); time.Since(saved) > time.Second || ctx.Err() != nil {
			if saved, err = time.Now(), errors.Join(r.save(ctx), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return sendMissing(ctx, node, transactions)
}

// sendMissing makes up for a restart of btcd, which loses its mempool and may be too quick to fail any call.
func sendMissing(ctx context.Context, node rpc.Endpoint, transactions []*wire.MsgTx) error {
	ids, err := node.Mempool(ctx)
	if err != nil {
		return err
	}
	waiting := map[chainhash.Hash]bool{}
	for _, id := range ids {
		waiting[*id] = true
	}
	return failIfRejected(node.Send(ctx, slices.DeleteFunc(slices.Clone(transactions), func(tx *wire.MsgTx) bool { return waiting[tx.TxHash()] })...))
}
