package wiring

import (
	"slices"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/topology"
)

// Node is one node as it last answered.
type Node struct {
	// Identity is "" if the node has no pod.
	Identity string
	// View is nil if it does not answer.
	View *rpc.View
}

// Survey is the connections among a network's own nodes, set against the wanted ones. A peer that is none of
// its nodes is the user's, and is let be.
type Survey struct {
	Graph topology.Graph
	Nodes []Node
	// Connections counts, for each node, its connections to each other one.
	Connections []map[int]int
	// Missing are the wanted links that are not reported by both ends. One alone may be slow to notice a loss.
	Missing []topology.Link
	// Unwanted holds a Disconnect for each node that reports a link that is not wanted.
	Unwanted []Repair
}

// NewSurvey takes time in proportion to the links.
func NewSurvey(graph topology.Graph, nodes []Node) Survey {
	survey := Survey{Graph: graph, Nodes: nodes, Connections: make([]map[int]int, len(nodes))}
	ordinals, wanted := map[string]int{}, map[topology.Link]bool{}
	for ordinal, node := range nodes {
		ordinals[node.Identity] = ordinal
	}
	delete(ordinals, "")
	for _, link := range graph.Links {
		wanted[link] = true
	}
	for ordinal, node := range nodes {
		if node.View == nil {
			continue
		}
		counts := map[int]int{}
		survey.Connections[ordinal] = counts
		for _, connection := range node.View.Peers {
			if peer, own := ordinals[connection.Identity]; own {
				if counts[peer]++; counts[peer] == 1 && !wanted[topology.Between(ordinal, peer)] {
					survey.Unwanted = append(survey.Unwanted, Repair{Remedy: Disconnect, Node: ordinal, Peer: peer})
				}
			}
		}
	}
	for _, link := range graph.Links {
		if survey.Connections[link.From][link.To] == 0 || survey.Connections[link.To][link.From] == 0 {
			survey.Missing = append(survey.Missing, link)
		}
	}
	return survey
}

// Leaders gives each island the answering node with the longest chain, the lowest of equals.
func (s Survey) Leaders() map[int]int {
	leaders := map[int]int{}
	for ordinal, node := range s.Nodes {
		leader, found := leaders[s.Graph.Island[ordinal]]
		if node.View != nil && (!found || node.View.Tip.Height > s.Nodes[leader].View.Tip.Height) {
			leaders[s.Graph.Island[ordinal]] = ordinal
		}
	}
	return leaders
}

// Dissenters returns the answering nodes whose best block is not that of their island's leader.
func (s Survey) Dissenters() (ordinals []int) {
	leaders := s.Leaders()
	for ordinal, node := range s.Nodes {
		if node.View != nil && node.View.Tip.Hash != s.Nodes[leaders[s.Graph.Island[ordinal]]].View.Tip.Hash {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

// Lagging reports whether any node is behind its island's leader.
func (s Survey) Lagging() bool {
	leaders := s.Leaders()
	return slices.ContainsFunc(s.Dissenters(), func(ordinal int) bool {
		return s.Nodes[ordinal].View.Tip.Height < s.Nodes[leaders[s.Graph.Island[ordinal]]].View.Tip.Height
	})
}

// CaughtUp reports whether a node answers, has a link if it should have any, and is behind none of its island.
func (s Survey) CaughtUp(ordinal int) bool {
	view, alone := s.Nodes[ordinal].View, !slices.ContainsFunc(s.Graph.Links, func(link topology.Link) bool { return link.From == ordinal || link.To == ordinal })
	return view != nil && (alone || len(s.Connections[ordinal]) > 0) && view.Tip.Height == s.Nodes[s.Leaders()[s.Graph.Island[ordinal]]].View.Tip.Height
}
