// Package wiring links a network's nodes, and gets blocks to those that lag.
package wiring

import (
	"slices"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// staleAge is a little under the 24 hours after which btcd stops serving its chain to peers.
const staleAge = 23 * time.Hour

// Link is a connection that node From makes to node To.
type Link struct{ From, To int }

// Links returns the wanted links: node i dials i-1, i/2 and i/4. Up to four nodes that is a full mesh. Beyond,
// no node has more than ten peers, paths grow with the logarithm of the size, and no one node's loss splits
// the rest. The rule ignores the size, so scaling leaves the links between the remaining nodes alone.
func Links(nodes int) []Link {
	var links []Link
	for from := 1; from < nodes; from++ {
		for _, to := range slices.Compact([]int{from - 1, from / 2, from / 4}) {
			links = append(links, Link{From: from, To: to})
		}
	}
	return links
}

// Node is one node as it last answered.
type Node struct {
	Identity string
	// View is nil if it does not answer.
	View *rpc.View
}

// Missing returns the links that are not reported by both ends. One end alone may be slow to notice a loss.
func Missing(links []Link, nodes []Node) []Link {
	return slices.DeleteFunc(slices.Clone(links), func(link Link) bool {
		from, to := nodes[link.From], nodes[link.To]
		return from.View != nil && to.View != nil && from.View.Sees(to.Identity) && to.View.Sees(from.Identity)
	})
}

// Remedy is a kind of repair.
type Remedy string

const (
	// Connect leaves the node with exactly one connection to the peer.
	Connect Remedy = "connect"
	// Copy hands the node the peer's blocks over RPC.
	Copy Remedy = "copy blocks"
	// Resync drops the link of a node that stays behind the peer, since only a new peer restarts btcd's download.
	Resync Remedy = "resync"
)

// Repair is one thing to do to a node.
type Repair struct {
	Remedy     Remedy
	Node, Peer int
}

// Plan returns the repairs that the nodes need.
func Plan(links []Link, nodes []Node, now time.Time) []Repair {
	repairs := copies(nodes, now)
	// A node that waits for a copy gets no link yet: it would ask the peer for blocks in vain.
	copying, resyncing := map[int]bool{}, map[int]bool{}
	for _, repair := range repairs {
		copying[repair.Node] = true
	}
	for _, link := range links {
		from, to := nodes[link.From], nodes[link.To]
		if from.View == nil || to.View == nil || copying[link.From] || copying[link.To] {
			continue
		}
		behind, ahead := link.From, link.To
		if from.View.Tip.Height > to.View.Tip.Height {
			behind, ahead = ahead, behind
		}
		switch {
		case !from.View.Sees(to.Identity) || len(duplicates(*from.View, to.Identity)) > 0:
			repairs = append(repairs, Repair{Remedy: Connect, Node: link.From, Peer: link.To})
		case from.View.Tip.Height != to.View.Tip.Height && !resyncing[behind]:
			resyncing[behind] = true
			repairs = append(repairs, Repair{Remedy: Resync, Node: behind, Peer: ahead})
		}
	}
	return repairs
}

// copies brings every node up to the longest chain, if that is too old for btcd to serve.
func copies(nodes []Node, now time.Time) (repairs []Repair) {
	var best rpc.Tip
	var source int
	for ordinal, node := range nodes {
		if node.View != nil && node.View.Tip.Height > best.Height {
			best, source = node.View.Tip, ordinal
		}
	}
	for ordinal, node := range nodes {
		if node.View != nil && node.View.Tip.Height < best.Height && stale(best, now) {
			repairs = append(repairs, Repair{Remedy: Copy, Node: ordinal, Peer: source})
		}
	}
	return repairs
}

func stale(tip rpc.Tip, now time.Time) bool { return now.Sub(tip.Time) > staleAge }

// duplicates returns a node's outbound connections to a peer, but for the oldest. Slow dials can pile up.
func duplicates(view rpc.View, identity string) []rpc.Peer {
	outbound := slices.DeleteFunc(slices.Clone(view.Peers), func(peer rpc.Peer) bool { return peer.Inbound || peer.Identity != identity })
	return outbound[min(1, len(outbound)):]
}
