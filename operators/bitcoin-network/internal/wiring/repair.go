package wiring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

const (
	// dialTimeout is how long a dial may stay unseen before another is allowed.
	dialTimeout = 3 * time.Second
	// patience is about how long a node may stay behind without progress before its download is restarted.
	patience = 2 * time.Second
	// copyTimeout ends one attempt. The next goes on from there.
	copyTimeout = 30 * time.Second
	// handshake is how long one end of a new connection may be ahead of the other in reporting it.
	handshake = 500 * time.Millisecond
	// shortGap is the most blocks that are copied ahead of a dial.
	shortGap = 100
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
	case Disconnect:
		steps = cut
	case Copy:
		steps, timeout = copyBlocks, copyTimeout
	case Resync:
		steps, timeout = resync, patience+dialTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// A link is missed before its dead end is. A dial to that would fail in silence, and hold up the next for its timeout.
	if r == Connect {
		if err := cmp.Or(node.RPC.Knock(ctx), peer.RPC.Knock(ctx)); err != nil {
			return err
		}
	}
	return steps(ctx, node, peer)
}

func connect(ctx context.Context, node, peer End) error {
	view, err := node.RPC.Observe(ctx, node.Tip)
	if err != nil {
		return err
	}
	if existing := connectionsTo(peer, view); len(existing) > 0 {
		return keepOne(ctx, node, peer, existing)
	}
	node.Tip = view.Tip
	if err := level(ctx, node, peer); err != nil {
		return err
	}
	return dial(ctx, node, peer)
}

func dial(ctx context.Context, node, peer End) error {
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

// keepOne closes all but the oldest of a node's connections to a peer, and that too if the peer knows nothing of it.
func keepOne(ctx context.Context, node, peer End, existing []rpc.Peer) error {
	for range 2 {
		view, err := peer.RPC.Observe(ctx, peer.Tip)
		if err != nil {
			return err
		}
		if view.Sees(node.Identity) {
			return disconnect(ctx, node, existing[1:])
		}
		time.Sleep(handshake)
	}
	return disconnect(ctx, node, existing)
}

// level closes a short gap between two nodes before they meet. A btcd that meets a higher peer starts a download,
// during which it serves no headers, relays no block, and leaves confirmed transactions in its mempool.
func level(ctx context.Context, behind, ahead End) error {
	if behind.Tip.Height > ahead.Tip.Height {
		behind, ahead = ahead, behind
	}
	if gap := ahead.Tip.Height - behind.Tip.Height; gap == 0 || gap > shortGap {
		return nil
	}
	return copyBlocks(ctx, behind, ahead)
}

func cut(ctx context.Context, node, peer End) error {
	view, err := node.RPC.Observe(ctx, node.Tip)
	if err != nil {
		return err
	}
	return disconnect(ctx, node, connectionsTo(peer, view))
}

func connectionsTo(peer End, view rpc.View) []rpc.Peer {
	return slices.DeleteFunc(view.Peers, func(connection rpc.Peer) bool { return connection.Identity != peer.Identity })
}

func copyBlocks(ctx context.Context, node, peer End) error {
	if has, err := node.RPC.Has(ctx, peer.Tip.Hash); has || err != nil {
		return err
	}
	return node.RPC.CopyChain(ctx, peer.RPC, node.Tip.Height, peer.Tip.Height)
}

func resync(ctx context.Context, node, peer End) (err error) {
	// Most such nodes are just a moment behind.
	var view rpc.View
	for pause := patience / 16; pause < patience; pause *= 2 {
		time.Sleep(pause)
		if view, err = node.RPC.Observe(ctx, node.Tip); err != nil || view.Tip.Hash != node.Tip.Hash {
			return err
		}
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
	if err := disconnect(ctx, node, stuck); err != nil {
		return err
	}
	// This must not level the two: btcd ends a download only on a block from a peer, and ignores all news until then.
	return dial(ctx, node, peer)
}

func disconnect(ctx context.Context, node End, peers []rpc.Peer) (err error) {
	for _, peer := range peers {
		err = errors.Join(err, node.RPC.Disconnect(ctx, peer))
	}
	return err
}
