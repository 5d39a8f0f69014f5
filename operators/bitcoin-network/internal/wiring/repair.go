package wiring

import (
	"context"
	"errors"
	"fmt"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const (
	// dialTimeout is how long a dial may stay unseen before another is allowed.
	dialTimeout = 3 * time.Second
	// patience is how long a node may stay behind without progress before its download is restarted.
	patience = 2 * time.Second
	// copyTimeout ends one attempt. The next goes on from there.
	copyTimeout = 30 * time.Second
)

// End is one of the two nodes of a repair.
type End struct {
	RPC        rpc.Endpoint
	Identity   string
	P2PAddress string
	// Tip is the one that the plan was made from.
	Tip rpc.Tip
}

// Apply makes the repair. It looks at the node again first, since the plan may rest on an old answer.
func (r Remedy) Apply(ctx context.Context, node, peer End) error {
	steps, timeout := connect, dialTimeout
	switch r {
	case Copy:
		steps, timeout = copyBlocks, copyTimeout
	case Resync:
		steps, timeout = resync, patience+dialTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return steps(ctx, node, peer)
}

func connect(ctx context.Context, node, peer End) error {
	view, err := node.RPC.Observe(ctx, node.Tip)
	if err != nil {
		return err
	}
	if view.Sees(peer.Identity) {
		return disconnect(ctx, node, duplicates(view, peer.Identity))
	}
	for _, end := range []End{node, peer} {
		if stale(end.Tip, time.Now()) {
			if err := end.RPC.PrepareForPeers(ctx); err != nil {
				return err
			}
		}
	}
	if err := node.RPC.Dial(ctx, peer.P2PAddress); err != nil {
		return err
	}
	if err := node.RPC.AwaitPeer(ctx, peer.Identity); err != nil {
		return fmt.Errorf("no connection to %s: %w", peer.P2PAddress, err)
	}
	return nil
}

func copyBlocks(ctx context.Context, node, peer End) error {
	if has, err := node.RPC.Has(ctx, peer.Tip.Hash); has || err != nil {
		return err
	}
	return node.RPC.CopyChain(ctx, peer.RPC, node.Tip.Height, peer.Tip.Height)
}

func resync(ctx context.Context, node, peer End) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
	}
	view, err := node.RPC.Observe(ctx, node.Tip)
	if err != nil || view.Tip.Hash != node.Tip.Hash {
		return err
	}
	// A node that has the block and stays behind was told to, with invalidateblock.
	if has, err := node.RPC.Has(ctx, peer.Tip.Hash); has || err != nil {
		return err
	}
	var stuck []rpc.Peer
	for _, connection := range view.Peers {
		if connection.SyncSource || connection.Identity == peer.Identity {
			stuck = append(stuck, connection)
		}
	}
	return disconnect(ctx, node, stuck)
}

func disconnect(ctx context.Context, node End, peers []rpc.Peer) (err error) {
	for _, peer := range peers {
		err = errors.Join(err, node.RPC.Disconnect(ctx, peer))
	}
	return err
}
