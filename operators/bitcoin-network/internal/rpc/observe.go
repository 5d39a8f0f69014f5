package rpc

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/btcsuite/btcd/btcjson"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
)

// Tip is a node's best block.
type Tip struct {
	Hash   chainhash.Hash
	Height int32
	Time   time.Time
}

// Peer is one connection of a node.
type Peer struct {
	// Connection is the node's own number for it.
	Connection int32
	// Identity is the comment in the peer's user agent. Unlike its address, it passes through NAT and proxies.
	Identity string
	// SyncSource marks the one peer that the node downloads a chain from.
	SyncSource bool
}

// View is what a node says of itself.
type View struct {
	Tip Tip
	// Peers are in the order in which they connected.
	Peers []Peer
}

// Sees reports whether the node has a connection to the given peer.
func (v View) Sees(identity string) bool {
	return slices.ContainsFunc(v.Peers, func(peer Peer) bool { return peer.Identity == identity })
}

// Observe asks the node for its tip and peers. It takes one request if the tip is still known, else two.
func (e Endpoint) Observe(ctx context.Context, known Tip) (View, error) {
	return e.observe(ctx, known, chainhash.Hash{})
}

func (e Endpoint) observe(ctx context.Context, known Tip, doubted chainhash.Hash) (View, error) {
	view, err := exchange(ctx, e, func(client *rpcclient.Client) func() (View, error) {
		best, peers := client.GetBestBlockHashAsync(), client.GetPeerInfoAsync()
		return func() (View, error) {
			hash, err := best.Receive()
			if err != nil {
				return View{}, err
			}
			infos, err := peers.Receive()
			return View{Tip: Tip{Hash: *hash}, Peers: peersIn(infos)}, err
		}
	})
	if err != nil {
		return View{}, err
	}
	if view.Tip.Hash == known.Hash {
		view.Tip = known
		return view, nil
	}
	header, err := exchange(ctx, e, func(client *rpcclient.Client) func() (*btcjson.GetBlockHeaderVerboseResult, error) {
		return client.GetBlockHeaderVerboseAsync(new(view.Tip.Hash)).Receive
	})
	if Rejected(err) && view.Tip.Hash != doubted {
		// btcd describes only its best chain, which a reorg may just have changed.
		return e.observe(ctx, known, view.Tip.Hash)
	}
	if err != nil {
		return View{}, err
	}
	return View{Tip: Tip{Hash: view.Tip.Hash, Height: header.Height, Time: time.Unix(header.Time, 0)}, Peers: view.Peers}, nil
}

func peersIn(infos []btcjson.GetPeerInfoResult) []Peer {
	var peers []Peer
	for _, info := range infos {
		_, comment, _ := strings.Cut(info.SubVer, "(")
		comments, _, _ := strings.Cut(comment, ")")
		identity, _, _ := strings.Cut(comments, ";") // The user's arguments may add more.
		peers = append(peers, Peer{Connection: info.ID, Identity: identity, SyncSource: info.SyncNode})
	}
	slices.SortFunc(peers, func(a, b Peer) int { return cmp.Compare(a.Connection, b.Connection) })
	return peers
}

// Dial makes the node try once to connect to a peer. A permanent peer would come back after its removal.
func (e Endpoint) Dial(ctx context.Context, address string) error {
	_, err := call(ctx, e, "addnode", strconv.Quote(address), `"onetry"`)
	return err
}

// AwaitPeer returns once the node has a connection to the given peer.
func (e Endpoint) AwaitPeer(ctx context.Context, identity string) (err error) {
	var view View
	for pause := 10 * time.Millisecond; err == nil && !view.Sees(identity); pause *= 2 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			view, err = e.Observe(ctx, view.Tip)
		}
	}
	return err
}

// Disconnect closes one of the node's connections.
func (e Endpoint) Disconnect(ctx context.Context, peer Peer) (err error) {
	if number := strconv.Itoa(int(peer.Connection)); e.Core {
		_, err = call(ctx, e, "disconnectnode", `""`, number)
	} else {
		_, err = call(ctx, e, "node", `"disconnect"`, strconv.Quote(number))
	}
	if Rejected(err) {
		return nil // The other end was first.
	}
	return err
}
