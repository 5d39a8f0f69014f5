// Package wiring gives a network's nodes the wanted links and no others, and gets blocks to those that lag.
package wiring

import (
	"time"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// staleAge is a little under the 24 hours after which btcd stops serving its chain to peers.
const staleAge = 23 * time.Hour

// Remedy is a kind of repair.
type Remedy string

const (
	// Connect leaves the node with exactly one connection to the peer.
	Connect Remedy = "connect"
	// Disconnect leaves it with none.
	Disconnect Remedy = "disconnect"
	// Copy hands the node the peer's blocks over RPC.
	Copy Remedy = "copy blocks"
	// Resync renews the link of a node that stays behind the peer, since only a new peer restarts a download.
	Resync Remedy = "resync"
)

// Repair is one thing to do to a node.
type Repair struct {
	Remedy     Remedy
	Node, Peer int
}

// Crosses reports whether a repair of an earlier plan could pass blocks from one island to another.
func (s Survey) Crosses(repair Repair) bool {
	island := s.Graph.Island
	return repair.Remedy != Disconnect && max(repair.Node, repair.Peer) < len(island) && island[repair.Node] != island[repair.Peer]
}

// Plan returns the repairs that the nodes need. None passes a block from one island to another.
func (s Survey) Plan(now time.Time) []Repair {
	repairs := s.copies(now)
	// A node that waits for a copy gets no link yet: it would ask the peer for blocks in vain.
	copying, resyncing := map[int]bool{}, map[int]bool{}
	for _, repair := range repairs {
		copying[repair.Node] = true
	}
	for _, link := range s.Graph.Links {
		from, to := s.Nodes[link.From].View, s.Nodes[link.To].View
		if from == nil || to == nil || copying[link.From] || copying[link.To] {
			continue
		}
		behind, ahead := link.From, link.To
		if from.Tip.Height > to.Tip.Height {
			behind, ahead = ahead, behind
		}
		switch {
		case s.Connections[link.From][link.To] != 1 || s.Connections[link.To][link.From] == 0:
			repairs = append(repairs, Repair{Remedy: Connect, Node: link.From, Peer: link.To})
		case from.Tip.Height != to.Tip.Height && !resyncing[behind]:
			resyncing[behind] = true
			repairs = append(repairs, Repair{Remedy: Resync, Node: behind, Peer: ahead})
		}
	}
	return append(repairs, s.Unwanted...)
}

// copies brings every node up to its island's longest chain, if that is too old for btcd to serve.
func (s Survey) copies(now time.Time) (repairs []Repair) {
	leaders := s.Leaders()
	for ordinal, node := range s.Nodes {
		if node.View == nil {
			continue
		}
		leader := leaders[s.Graph.Island[ordinal]]
		if best := s.Nodes[leader].View.Tip; node.View.Tip.Height < best.Height && stale(best, now) {
			repairs = append(repairs, Repair{Remedy: Copy, Node: ordinal, Peer: leader})
		}
	}
	return repairs
}

func stale(tip rpc.Tip, now time.Time) bool { return now.Sub(tip.Time) > staleAge }
