// Package faucet pays from the key that a network's first blocks were mined to. It needs no node's wallet.
package faucet

import (
	"context"
	"sync"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"k8s.io/apimachinery/pkg/types"

	"windlass.dev/operators/bitcoin-network/internal/chain"
)

// Faucet is one network's. It holds only caches: which coins are free follows from the nodes and the scenarios.
type Faucet struct {
	Key
	Chain *chain.Chain

	wif  string
	turn chan struct{}
	// mempools, which turn guards, holds what the nodes last listed.
	mempools map[chainhash.Hash]*wire.MsgTx
}

// TakeTurn must be held from reading what others have reserved until one's own choice of coins is on record.
func (f *Faucet) TakeTurn(ctx context.Context) (release func(), err error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case f.turn <- struct{}{}:
		return func() { <-f.turn }, nil
	}
}

// Registry holds the Faucet of each network that has needed one.
type Registry struct {
	mu      sync.Mutex
	faucets map[types.NamespacedName]*Faucet
}

// For returns a network's Faucet, and a new one if its key is new.
func (r *Registry) For(network types.NamespacedName, wif string) (*Faucet, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.faucets[network]; known != nil && known.wif == wif {
		return known, nil
	}
	key, err := keyFromWIF(wif)
	if err != nil {
		return nil, err
	}
	if r.faucets == nil {
		r.faucets = map[types.NamespacedName]*Faucet{}
	}
	r.faucets[network] = &Faucet{Key: key, Chain: chain.New(key.Owner), wif: wif, turn: make(chan struct{}, 1)}
	return r.faucets[network], nil
}

// Forget frees the memory of a deleted network.
func (r *Registry) Forget(network types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.faucets, network)
}
