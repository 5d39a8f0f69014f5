package topology

import (
	"fmt"
	"slices"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

// Graph is the wanted state of a network's links.
type Graph struct {
	Links []Link
	// Partition is nil if none is declared.
	Partition bitcoinv1.Groups
	// Island gives each node the lowest ordinal that the links join it to.
	Island []int
}

// Of returns the graph that a network's spec and its scenarios' partitions ask for together.
func Of(network *bitcoinv1.BitcoinNetwork, scenarios []bitcoinv1.BitcoinScenario) Graph {
	partitions := []bitcoinv1.Groups{network.Spec.Partitions}
	for i := range scenarios {
		if scenario := &scenarios[i]; scenario.Status.NetworkUID == network.UID && scenario.DeletionTimestamp == nil {
			partitions = append(partitions, scenario.Status.Partition)
		}
	}
	nodes := int(network.Spec.Nodes)
	return Cut(Links(network.Spec.Topology, nodes), nodes, partitions...)
}

// Cut drops the links that cross any of the partitions, and adds the fewest that keep each group connected.
// A node that a partition does not list, because it was added later, is in its first group.
func Cut(links []Link, nodes int, partitions ...bitcoinv1.Groups) Graph {
	group := make([]int, nodes)
	for _, partition := range partitions {
		group = refine(group, partition)
	}
	graph := Graph{Links: links, Island: islands(links, nodes)}
	if slices.Max(group) == 0 {
		return graph
	}
	graph.Links = slices.DeleteFunc(slices.Clone(links), func(link Link) bool { return group[link.From] != group[link.To] })
	graph.Partition = make(bitcoinv1.Groups, slices.Max(group)+1)
	for node, island := range islands(graph.Links, nodes) {
		members := &graph.Partition[group[node]]
		if island == node && len(*members) > 0 {
			graph.Links = append(graph.Links, Link{From: node, To: int((*members)[len(*members)-1])})
		}
		*members = append(*members, bitcoinv1.Ordinal(node))
	}
	graph.Links, graph.Island = sorted(graph.Links), islands(graph.Links, nodes)
	return graph
}

// refine splits groups by a partition, and numbers the parts in the order of their lowest nodes.
func refine(group []int, partition bitcoinv1.Groups) []int {
	side := map[int]int{}
	for number, members := range partition {
		for _, node := range members {
			side[int(node)] = number
		}
	}
	numbers, refined := map[[2]int]int{}, make([]int, len(group))
	for node := range group {
		part := [2]int{group[node], side[node]}
		if _, known := numbers[part]; !known {
			numbers[part] = len(numbers)
		}
		refined[node] = numbers[part]
	}
	return refined
}

func islands(links []Link, nodes int) []int {
	neighbours := make([][]int, nodes)
	for _, link := range links {
		neighbours[link.From], neighbours[link.To] = append(neighbours[link.From], link.To), append(neighbours[link.To], link.From)
	}
	island := slices.Repeat([]int{-1}, nodes)
	var flood func(node, lowest int)
	flood = func(node, lowest int) {
		if island[node] < 0 {
			island[node] = lowest
			for _, next := range neighbours[node] {
				flood(next, lowest)
			}
		}
	}
	for node := range nodes {
		flood(node, node)
	}
	return island
}

// CheckGroups refuses groups that do not list each of a network's nodes exactly once.
func CheckGroups(groups bitcoinv1.Groups, nodes int32) error {
	listed := make([]bool, nodes)
	for _, node := range slices.Concat(groups...) {
		if err := CheckNode(node, nodes); err != nil {
			return err
		}
		if listed[node] {
			return fmt.Errorf("node %d is in two groups", node)
		}
		listed[node] = true
	}
	if node := slices.Index(listed, false); node >= 0 {
		return fmt.Errorf("node %d is in no group; the groups must list all %d nodes", node, nodes)
	}
	return nil
}

// CheckNode refuses a node that the network lacks.
func CheckNode(node bitcoinv1.Ordinal, nodes int32) error {
	if int32(node) >= nodes {
		return fmt.Errorf("node %d does not exist; the network has nodes 0 to %d", node, nodes-1)
	}
	return nil
}
