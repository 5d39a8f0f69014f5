package rpc

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/btcsuite/btcd/btcjson"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
	"github.com/btcsuite/btcd/wire/v2"
)

// callsPerRequest keeps a request well inside the time after which rpcclient would send it again.
const callsPerRequest = 500

// ParallelTransfers is how many nodes at a time a whole mempool is sent to or read from, which bounds the memory.
const ParallelTransfers = 8

// ErrTransactionRefused means that a node has looked at a transaction and does not take it.
var ErrTransactionRefused = errors.New("the node refuses transaction")

// Hex is a transaction as nodes take it.
func Hex(tx *wire.MsgTx) string {
	var text strings.Builder
	_ = tx.Serialize(hex.NewEncoder(&text)) // A Builder takes every write.
	return text.String()
}

// FromHex is the inverse of Hex.
func FromHex(text string) (*wire.MsgTx, error) {
	var tx wire.MsgTx
	return &tx, tx.Deserialize(hex.NewDecoder(strings.NewReader(text)))
}

// Send puts transactions into the node's mempool, in order. One that the node has already, there or in a block,
// is no error, so sending again is safe. Any other that it refuses gives ErrTransactionRefused.
func (e Endpoint) Send(ctx context.Context, transactions ...*wire.MsgTx) error {
	var refused []*chainhash.Hash
	var reasons []error
	_, err := inBatches(ctx, e, transactions, func(client *rpcclient.Client, tx *wire.MsgTx) func() (json.RawMessage, error) {
		receive := raw(client, "sendrawtransaction", strconv.Quote(Hex(tx)))
		return func() (json.RawMessage, error) {
			answer, err := receive()
			if Rejected(err) {
				refused, reasons, err = append(refused, new(tx.TxHash())), append(reasons, err), nil
			}
			return answer, err
		}
	})
	if err != nil {
		return err
	}
	known, err := e.Transactions(ctx, refused)
	if i := slices.Index(known, nil); i >= 0 {
		return fmt.Errorf("%w %s: %w", ErrTransactionRefused, refused[i], reasons[i])
	}
	return err
}

// Transactions returns transactions from the node's mempool or chain, and nil for each that it lacks.
func (e Endpoint) Transactions(ctx context.Context, ids []*chainhash.Hash) ([]*wire.MsgTx, error) {
	return inBatches(ctx, e, ids, func(client *rpcclient.Client, id *chainhash.Hash) func() (*wire.MsgTx, error) {
		future := client.GetRawTransactionAsync(id)
		return func() (*wire.MsgTx, error) {
			tx, err := future.Receive()
			if err == nil {
				return tx.MsgTx(), nil
			}
			if Rejected(err) {
				err = nil
			}
			return nil, err
		}
	})
}

// Mempool returns the ids of the node's unconfirmed transactions. btcd may also list some that a download of
// blocks has confirmed or displaced.
func (e Endpoint) Mempool(ctx context.Context) ([]*chainhash.Hash, error) {
	return exchange(ctx, e, func(client *rpcclient.Client) func() ([]*chainhash.Hash, error) {
		return client.GetRawMempoolAsync().Receive
	})
}

// MempoolLoaded reports whether Core has read its block files and its saved mempool, in that order.
func (e Endpoint) MempoolLoaded(ctx context.Context) (bool, error) {
	var info struct{ Loaded bool }
	answer, err := call(ctx, e, "getmempoolinfo")
	if err == nil {
		err = json.Unmarshal(answer, &info)
	}
	return info.Loaded, err
}

// Unspent returns outputs as the node's chain has them, and nil for each that is spent or in no block.
func (e Endpoint) Unspent(ctx context.Context, outputs []wire.OutPoint) ([]*btcjson.GetTxOutResult, error) {
	return inBatches(ctx, e, outputs, func(client *rpcclient.Client, output wire.OutPoint) func() (*btcjson.GetTxOutResult, error) {
		return client.GetTxOutAsync(&output.Hash, output.Index, false).Receive
	})
}

// inBatches is each for any number of small items.
func inBatches[I, T any](ctx context.Context, e Endpoint, items []I, queue func(*rpcclient.Client, I) func() (T, error)) (all []T, err error) {
	for batch := range slices.Chunk(items, callsPerRequest) {
		results, err := each(ctx, e, batch, queue)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}
