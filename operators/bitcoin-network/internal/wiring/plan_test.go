package wiring

import (
	"slices"
	"strconv"
	"testing"
	"time"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

func neighbours(nodes int) map[int][]int {
	graph := map[int][]int{}
	for _, link := range Links(nodes) {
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

func TestLinksSuitEverySize(t *testing.T) {
	for nodes := 1; nodes <= bitcoinv1.MaxNodes; nodes++ {
		links, graph := Links(nodes), neighbours(nodes)
		if nodes <= 4 && len(links) != nodes*(nodes-1)/2 {
			t.Errorf("%d nodes are no full mesh: %v", nodes, links)
		}
		if smaller := Links(nodes - 1); !slices.Equal(links[:len(smaller)], smaller) {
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
	largest := neighbours(bitcoinv1.MaxNodes)
	for from := range largest {
		for to, distance := range hops(largest, from, -1) {
			if distance > 7 {
				t.Errorf("%d is %d hops from %d", to, distance, from)
			}
		}
	}
}

var now = time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)

const fresh, old = time.Minute, 48 * time.Hour

// state is a node that answers, unless its height is 0.
type state struct {
	height int32
	age    time.Duration
	peers  []int
}

func nodesIn(states ...state) []Node {
	nodes := make([]Node, len(states))
	for ordinal, s := range states {
		nodes[ordinal].Identity = strconv.Itoa(ordinal)
		if s.height == 0 {
			continue
		}
		view := &rpc.View{Tip: rpc.Tip{Height: s.height, Time: now.Add(-s.age)}}
		for _, peer := range s.peers {
			view.Peers = append(view.Peers, rpc.Peer{Identity: strconv.Itoa(peer), Inbound: peer > ordinal})
		}
		nodes[ordinal].View = view
	}
	return nodes
}

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		nodes []state
		want  []Repair
	}{
		"all is well":                  {[]state{{200, fresh, []int{1}}, {200, fresh, []int{0}}}, nil},
		"an outside peer is let be":    {[]state{{200, fresh, []int{1, 99}}, {200, fresh, []int{0, 99}}}, nil},
		"a silent node holds up none":  {[]state{{}, {200, fresh, nil}, {200, fresh, nil}}, []Repair{{Connect, 2, 1}}},
		"a doubled link":               {[]state{{200, fresh, []int{1, 1}}, {200, fresh, []int{0, 0}}}, []Repair{{Connect, 1, 0}}},
		"a live chain syncs by itself": {[]state{{250, fresh, nil}, {200, old, nil}}, []Repair{{Connect, 1, 0}}},
		"a node lags behind two peers": {
			[]state{{200, fresh, []int{1, 2}}, {201, fresh, []int{0, 2}}, {201, fresh, []int{0, 1}}}, []Repair{{Resync, 0, 1}},
		},
		"an idle chain is copied before any link": {
			[]state{{200, old, nil}, {200, old, nil}, {250, old, nil}}, []Repair{{Copy, 0, 2}, {Copy, 1, 2}},
		},
		"idle nodes that agree are linked": {[]state{{250, old, nil}, {250, old, nil}}, []Repair{{Connect, 1, 0}}},
	} {
		if got := Plan(Links(len(test.nodes)), nodesIn(test.nodes...), now); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestALinkCountsOnlyIfBothEndsReportIt(t *testing.T) {
	nodes := nodesIn(state{200, fresh, []int{1}}, state{200, fresh, []int{0, 2}}, state{200, fresh, []int{0, 1}})
	if got, want := Missing(Links(3), nodes), []Link{{2, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
