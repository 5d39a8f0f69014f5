package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

var auto = bitcoinv1.Topology{Type: bitcoinv1.Auto}

func neighbours(links []Link) map[int][]int {
	graph := map[int][]int{}
	for _, link := range links {
		graph[link.From], graph[link.To] = append(graph[link.From], link.To), append(graph[link.To], link.From)
	}
	return graph
}

// hops returns the distance to each node that start can reach without passing through lost.
func hops(graph map[int][]int, start, lost int) map[int]int {
	distances := map[int]int{start: 0}
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range graph[queue[0]] {
			if _, seen := distances[next]; !seen && next != lost {
				distances[next], queue = distances[queue[0]]+1, append(queue, next)
			}
		}
	}
	return distances
}

func TestAutoSuitsEverySize(t *testing.T) {
	for nodes := 1; nodes <= bitcoinv1.MaxNodes; nodes++ {
		links := Links(auto, nodes)
		graph := neighbours(links)
		if nodes <= 4 && len(links) != nodes*(nodes-1)/2 {
			t.Errorf("%d nodes are no full mesh: %v", nodes, links)
		}
		if smaller := Links(auto, nodes-1); !slices.Equal(links[:len(smaller)], smaller) {
			t.Errorf("scaling to %d changes existing links", nodes)
		}
		for node, peers := range graph {
			if len(peers) > 10 {
				t.Errorf("of %d nodes, %d has the peers %v", nodes, node, peers)
			}
			if reached := len(hops(graph, (node+1)%nodes, node)); reached != nodes-1 {
				t.Errorf("of %d nodes, the loss of %d leaves %d connected", nodes, node, reached)
			}
		}
	}
	largest := neighbours(Links(auto, bitcoinv1.MaxNodes))
	for from := range largest {
		for to, distance := range hops(largest, from, -1) {
			if distance > 7 {
				t.Errorf("%d is %d hops from %d", to, distance, from)
			}
		}
	}
}

func TestShapes(t *testing.T) {
	for _, test := range []struct {
		shape bitcoinv1.Topology
		nodes int
		want  string
	}{
		{bitcoinv1.Topology{Type: "Mesh"}, 4, "[{1 0} {2 0} {2 1} {3 0} {3 1} {3 2}]"},
		{bitcoinv1.Topology{Type: "ring"}, 4, "[{1 0} {2 1} {3 0} {3 2}]"},
		{bitcoinv1.Topology{Type: "Ring"}, 2, "[{1 0}]"},
		{bitcoinv1.Topology{Type: "Ring"}, 1, "[]"},
		{bitcoinv1.Topology{Type: "LINE"}, 4, "[{1 0} {2 1} {3 2}]"},
		{bitcoinv1.Topology{Type: "Star"}, 4, "[{1 0} {2 0} {3 0}]"},
		{bitcoinv1.Topology{Type: "Custom"}, 4, "[]"},
		{bitcoinv1.Topology{Type: "Custom", Links: []bitcoinv1.Link{{1, 3}, {3, 1}, {0, 1}}}, 4, "[{1 0} {3 1}]"},
		// A change here would rewire users' networks at an upgrade.
		{bitcoinv1.Topology{Type: "Random", Degree: 3, Seed: 7}, 8, "[{2 0} {3 1} {3 2} {4 1} {5 0} {5 4} {6 0} {6 2} {6 4} {7 1} {7 3} {7 5}]"},
	} {
		if got := fmt.Sprint(Links(test.shape, test.nodes)); got != test.want {
			t.Errorf("%+v of %d: got %s, want %s", test.shape, test.nodes, got, test.want)
		}
	}
}

func TestRandomIsConnectedAndHasItsDegree(t *testing.T) {
	for _, nodes := range []int{1, 2, 3, 4, 5, 6, 7, 9, 20, 33, 34, 200} {
		for degree := int32(2); degree <= 32; degree++ {
			shape := bitcoinv1.Topology{Type: bitcoinv1.Random, Degree: degree, Seed: int64(nodes) - 9}
			links, want := Links(shape, nodes), min(int(degree), nodes-1)
			graph := neighbours(links)
			if len(links) != nodes*want/2 || len(hops(graph, 0, -1)) != nodes {
				t.Fatalf("%d nodes of degree %d: %v", nodes, degree, links)
			}
			for node, peers := range graph {
				if len(peers) > want || slices.Contains(peers, node) {
					t.Fatalf("of %d nodes of degree %d, %d has the peers %v", nodes, degree, node, peers)
				}
			}
			if shape.Seed++; nodes == 200 && slices.Equal(links, Links(shape, nodes)) {
				t.Errorf("two seeds give the same links of degree %d", degree)
			}
		}
	}
}

func TestEachGroupIsConnectedInsideAndToNoOther(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	shapes := []bitcoinv1.TopologyType{"Auto", "Mesh", "Ring", "Line", "Star", "Random", "Custom"}
	for round := range 700 {
		nodes := 2 + dice.IntN(20)
		// Two partitions at once, as from the spec and a scenario.
		sides, partitions := make([][2]int, nodes), []bitcoinv1.Groups{make(bitcoinv1.Groups, 3), make(bitcoinv1.Groups, 1+round%2)}
		for node := range nodes {
			for p, groups := range partitions {
				if sides[node][p] = dice.IntN(len(groups)); p == 0 && node < 2 {
					sides[node][p] = node
				}
				groups[sides[node][p]] = append(groups[sides[node][p]], bitcoinv1.Ordinal(node))
			}
		}
		whole := Links(bitcoinv1.Topology{Type: shapes[round%len(shapes)]}, nodes)
		graph := Cut(whole, nodes, partitions...)
		for a := range nodes {
			reached := hops(neighbours(graph.Links), a, -1)
			for b := range nodes {
				_, connected := reached[b]
				together, link := sides[a] == sides[b], Between(a, b)
				if connected != together || together != (graph.Island[a] == graph.Island[b]) ||
					together && slices.Contains(whole, link) && !slices.Contains(graph.Links, link) {
					t.Fatalf("round %d, nodes %d and %d: %v gives %+v", round, a, b, partitions, graph)
				}
			}
		}
		if err := CheckGroups(graph.Partition, int32(nodes)); err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
	}
}
