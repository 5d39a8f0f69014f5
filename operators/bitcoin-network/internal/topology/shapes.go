// Package topology says which links a network should have.
package topology

import (
	"cmp"
	"math/rand/v2"
	"slices"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

const defaultDegree = 4

// Link joins two nodes. From has the higher ordinal, and dials.
type Link struct{ From, To int }

// Between returns the link of two nodes.
func Between(a, b int) Link { return Link{From: max(a, b), To: min(a, b)} }

// Links returns the links of a topology, sorted.
func Links(shape bitcoinv1.Topology, nodes int) []Link {
	var links []Link
	switch {
	case shape.Type.Is(bitcoinv1.Custom):
		for _, pair := range shape.Links {
			links = append(links, Between(int(pair[0]), int(pair[1])))
		}
	case shape.Type.Is(bitcoinv1.Random):
		links = random(nodes, min(int(cmp.Or(shape.Degree, defaultDegree)), nodes-1), shape.Seed)
	default:
		for from := 1; from < nodes; from++ {
			for _, to := range dialledBy(from, shape.Type, nodes) {
				links = append(links, Link{From: from, To: to})
			}
		}
	}
	return sorted(links)
}

func dialledBy(node int, shape bitcoinv1.TopologyType, nodes int) (peers []int) {
	switch {
	case shape.Is(bitcoinv1.Mesh):
		for peer := range node {
			peers = append(peers, peer)
		}
		return peers
	case shape.Is(bitcoinv1.Star):
		return []int{0}
	case shape.Is(bitcoinv1.Ring) && node == nodes-1:
		return []int{node - 1, 0}
	case shape.Is(bitcoinv1.Ring), shape.Is(bitcoinv1.Line):
		return []int{node - 1}
	}
	// Up to four nodes this is a full mesh. Beyond, no node has more than ten peers, paths grow with the logarithm
	// of the size, and no one node's loss splits the rest. Scaling leaves the other nodes' links alone.
	return []int{node - 1, node / 2, node / 4}
}

// random seats the nodes around a table, links each to its nearest neighbours, and then swaps the ends of all
// links but those between direct neighbours. That ring keeps the graph connected, and a swap keeps every degree.
// If nodes and degree are both odd, one node has a link less.
func random(nodes, degree int, seed int64) []Link {
	dice := rand.New(rand.NewPCG(uint64(seed), 0))
	seats := dice.Perm(nodes)
	var ring, chords []Link
	for seat, node := range seats {
		for distance := 1; distance <= degree/2; distance++ {
			if link := Between(node, seats[(seat+distance)%nodes]); distance == 1 {
				ring = append(ring, link)
			} else {
				chords = append(chords, link)
			}
		}
		if degree%2 == 1 && seat < nodes/2 {
			chords = append(chords, Between(node, seats[seat+nodes/2]))
		}
	}
	taken := map[Link]bool{}
	for _, link := range slices.Concat(ring, chords) {
		taken[link] = true
	}
	for range 4 * len(chords) {
		first, second := &chords[dice.IntN(len(chords))], &chords[dice.IntN(len(chords))]
		a, b := Between(first.From, second.To), Between(second.From, first.To)
		if a.From != a.To && b.From != b.To && a != b && !taken[a] && !taken[b] {
			taken[*first], taken[*second], taken[a], taken[b] = false, false, true, true
			*first, *second = a, b
		}
	}
	return slices.Concat(ring, chords)
}

func sorted(links []Link) []Link {
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return slices.Compact(links)
}
