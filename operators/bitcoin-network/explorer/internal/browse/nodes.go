package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/reach"
)

const (
	// headStart is how long a node is waited for before the next is asked as well. It is longer if the next has
	// another tip, so that a node that is only busy does not change the answer.
	headStart, headStartOverOtherTip = 500 * time.Millisecond, 2 * time.Second
	// answerTimeout is how long it may take until any node has told its tip.
	answerTimeout = 3 * time.Second
	// requestTimeout bounds each later request, which may be for megabytes.
	requestTimeout = 5 * time.Second
)

var nodeFailures = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "windlass_explorer_node_failures_total", Help: "Times that a Bitcoin node did not answer, and was given up or replaced by another.",
})

// node is one that has just answered.
type node struct {
	rpc.Endpoint
	ordinal int32
	tip     rpc.Tip
}

// candidates returns the selected nodes, the best first: that of the page before, then by what the status says.
func candidates(network *bitcoinv1.BitcoinNetwork, wanted selector.Selector, from *place) []bitcoinv1.NodeStatus {
	nodes := slices.DeleteFunc(slices.Clone(network.Status.Nodes), func(node bitcoinv1.NodeStatus) bool {
		return !wanted.Admits(explorerv1.NodeKey, decimal(node.Ordinal))
	})
	rank := func(node bitcoinv1.NodeStatus) int {
		return slices.Index([]bool{
			node.Ready && from != nil && node.Ordinal == from.Node, node.Ready && node.BestBlockHash == network.Status.BestBlockHash, node.Ready, true,
		}, true)
	}
	slices.SortStableFunc(nodes, func(a, b bitcoinv1.NodeStatus) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Height, a.Height))
	})
	return nodes
}

// firstToAnswer asks the nodes in turn, without waiting long for any. The way to the node stays open until ctx is done.
func (s *Source) firstToAnswer(ctx context.Context, namespace string, nodes []bitcoinv1.NodeStatus, credentials rpc.Credentials) (node, error) {
	type answer struct {
		node
		err error
	}
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answers := make(chan answer, len(nodes))
	ask := func(status bitcoinv1.NodeStatus) {
		asked, release, err := s.ask(asking, namespace, status, credentials)
		context.AfterFunc(ctx, release)
		answers <- answer{asked, err}
	}
	favourite, began := nodes[0].Ordinal, time.Now()
	problem := failure(favourite, context.DeadlineExceeded)
	for asked, failed := 0, 0; failed < len(nodes) && asking.Err() == nil; {
		if asked < len(nodes) {
			go ask(nodes[asked])
			asked++
		}
		pause := headStart
		if asked < len(nodes) && nodes[asked].BestBlockHash != nodes[0].BestBlockHash {
			pause = max(pause, headStartOverOtherTip-time.Since(began))
		}
		select {
		case <-asking.Done():
		case <-time.After(pause):
		case got := <-answers:
			if got.err == nil && got.ordinal != favourite {
				nodeFailures.Inc()
				warn(ctx, "%v, so this is what %s has", problem, nodes[slices.IndexFunc(nodes, withOrdinal(got.ordinal))].NodeName)
			}
			if got.err == nil {
				return got.node, nil
			}
			if failed++; got.ordinal == favourite {
				problem = failure(favourite, got.err)
			}
		}
	}
	nodeFailures.Inc()
	if len(nodes) > 1 {
		problem = fmt.Errorf("%w, and no other node answers", problem)
	}
	return node{}, problem
}

func (s *Source) ask(ctx context.Context, namespace string, status bitcoinv1.NodeStatus, credentials rpc.Credentials) (asked node, release func(), err error) {
	asked.ordinal = status.Ordinal
	if status.IP == "" {
		return asked, func() {}, errNoPod
	}
	address, release, err := s.open(ctx, reach.Port{Namespace: namespace, Pod: status.NodeName, IP: status.IP, Number: bitcoinv1.RPCPort})
	if err != nil {
		return asked, func() {}, err
	}
	asked.Endpoint = rpc.Endpoint{Address: address, Credentials: credentials, Timeout: requestTimeout}
	if err = asked.Knock(ctx); err == nil {
		asked.tip, err = asked.BestTip(ctx)
	}
	return asked, release, err
}

var errNoPod = errors.New("no running pod")

// failure quotes what it does not know, since a node's own words may hold anything.
func failure(ordinal int32, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("node %d does not answer in time", ordinal)
	case errors.Is(err, errNoPod), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("node %d is not running", ordinal)
	case errors.Is(err, rpc.ErrRefused):
		return fmt.Errorf("node %d does not have the current credentials yet", ordinal)
	}
	return fmt.Errorf("node %d fails with %.200q", ordinal, err.Error())
}

func withOrdinal(ordinal int32) func(bitcoinv1.NodeStatus) bool {
	return func(node bitcoinv1.NodeStatus) bool { return node.Ordinal == ordinal }
}

func decimal(number int32) string { return strconv.Itoa(int(number)) }
