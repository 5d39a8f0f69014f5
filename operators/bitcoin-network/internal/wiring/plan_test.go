package wiring

import (
	"slices"
	"strconv"
	"testing"
	"time"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/topology"
)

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
			view.Peers = append(view.Peers, rpc.Peer{Identity: strconv.Itoa(peer)})
		}
		nodes[ordinal].View = view
	}
	return nodes
}

func survey(nodes []Node, partitions ...bitcoinv1.Groups) Survey {
	return NewSurvey(topology.Cut(topology.Links(bitcoinv1.Topology{}, len(nodes)), len(nodes), partitions...), nodes)
}

func TestNothingCrossesAPartition(t *testing.T) {
	nodes := nodesIn(state{250, old, []int{1, 2, 2, 99}}, state{}, state{200, old, []int{0, 0}})
	want := []Repair{{Disconnect, 0, 1}, {Disconnect, 0, 2}, {Disconnect, 2, 0}}
	if got := survey(nodes, bitcoinv1.Groups{{0}, {1, 2}}).Plan(now); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		nodes []state
		want  []Repair
	}{
		"all is well":                  {[]state{{200, fresh, []int{1}}, {200, fresh, []int{0}}}, nil},
		"an outside peer is let be":    {[]state{{200, fresh, []int{1, 99}}, {200, fresh, []int{0, 99}}}, nil},
		"a silent node holds up none":  {[]state{{}, {200, fresh, nil}, {200, fresh, nil}}, []Repair{{Connect, 2, 1}}},
		"a link that one end has lost": {[]state{{200, fresh, nil}, {200, fresh, []int{0}}}, []Repair{{Connect, 1, 0}}},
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
		if got := survey(nodesIn(test.nodes...)).Plan(now); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestALinkCountsOnlyIfBothEndsReportIt(t *testing.T) {
	nodes := nodesIn(state{200, fresh, []int{1}}, state{200, fresh, []int{0, 2}}, state{200, fresh, []int{0, 1}})
	if got, want := survey(nodes).Missing, []topology.Link{{From: 2, To: 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
