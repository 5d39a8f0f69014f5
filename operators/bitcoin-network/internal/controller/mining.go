package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/reach"
)

const (
	miningRequestTimeout = 15 * time.Second
	yieldingInterval     = 5 * time.Second
	// toleratedFailures keeps a lost race with another miner out of status.
	toleratedFailures = 2
)

// miners runs a clock for each network with timed mining. A tick that finds no order is skipped, not made up for.
type miners struct {
	open    reach.Opener
	faucets *faucet.Registry
	probes  *probes

	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[ctrl.Request]
	mu       sync.Mutex
	clocks   map[types.NamespacedName]*clock
}

type clock struct {
	interval time.Duration
	stop     context.CancelFunc
	// order is nil while the node cannot mine.
	order    *miningOrder
	failures int
	failure  error
}

type miningOrder struct {
	node  target
	chain *chain.Chain
	miner chain.Miner
	// yield slows mining while nodes catch up after a change. Blocks that come faster than probes see them spread
	// would keep the network from ever being Ready.
	yield bool
}

func newMiners(open reach.Opener, faucets *faucet.Registry, probes *probes) *miners {
	return &miners{open: open, faucets: faucets, probes: probes, clocks: map[types.NamespacedName]*clock{}}
}

// Start implements source.Source.
func (m *miners) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	m.lifetime, m.queue = ctx, queue
	return nil
}

// String names the source in the controller's start-up log.
func (m *miners) String() string { return "timed mining" }

// sync brings a network's clock up to date, and returns what is wrong with its mining.
func (m *miners) sync(network *bitcoinv1.BitcoinNetwork, nodes []node, survey wiring.Survey, faucetKey string) error {
	key, mining := client.ObjectKeyFromObject(network), network.Spec.Mining
	if mining == nil || faucetKey == "" {
		m.forget(key)
		return nil
	}
	order, err := m.order(key, mining, nodes, survey, faucetKey)
	if ready := meta.FindStatusCondition(network.Status.Conditions, outcome.Ready); order != nil && ready != nil {
		order.yield = ready.Reason == "Converging" && survey.Lagging()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.clocks[key]
	if current == nil || current.interval != mining.Interval.Length() {
		if current != nil {
			current.stop()
		}
		ctx, stop := context.WithCancel(m.lifetime)
		current = &clock{interval: mining.Interval.Length(), stop: stop}
		m.clocks[key] = current
		go m.run(ctx, key, current)
	}
	if current.order = order; err == nil && current.failures > toleratedFailures {
		return outcome.Wait("MiningFails", "Timed mining on node %d fails: %v", mining.Node, current.failure)
	}
	return err
}

func (m *miners) order(key types.NamespacedName, mining *bitcoinv1.Mining, nodes []node, survey wiring.Survey, faucetKey string) (*miningOrder, error) {
	source, err := m.faucets.For(key, faucetKey)
	if err != nil {
		return nil, err
	}
	ordinal := int(mining.Node)
	miner := chain.Miner{Ordinal: ordinal, Island: survey.Graph.Island, PayTo: source.Script}
	if mining.Address != "" {
		if miner.PayTo, err = regtest.PayTo(mining.Address); err != nil {
			return nil, outcome.Stall("InvalidAddress", "spec.mining.address: %v", err)
		}
	}
	// A node that has just started would fork the chain that it has yet to fetch.
	if !survey.CaughtUp(ordinal) {
		return nil, nil
	}
	return &miningOrder{node: nodes[ordinal].target, chain: source.Chain, miner: miner}, nil
}

func (m *miners) forget(network types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if current := m.clocks[network]; current != nil {
		current.stop()
		delete(m.clocks, network)
	}
}

func (m *miners) run(ctx context.Context, network types.NamespacedName, c *clock) {
	for ticks, last := time.Tick(c.interval), time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		m.mu.Lock()
		order := c.order
		m.mu.Unlock()
		if order == nil || order.yield && time.Since(last) < yieldingInterval {
			continue
		}
		last = time.Now()
		err := m.mineOne(ctx, *order)
		m.mu.Lock()
		if c.failures, c.failure = c.failures+1, err; err == nil {
			c.failures = 0
		}
		m.mu.Unlock()
		m.probes.Poke(network, order.node)
		m.queue.Add(ctrl.Request{NamespacedName: network})
	}
}

func (m *miners) mineOne(ctx context.Context, order miningOrder) error {
	address, release, err := m.open(ctx, order.node.port(bitcoinv1.RPCPort))
	if err != nil {
		return err
	}
	defer release()
	order.miner.Node = order.node.endpoint(address)
	order.miner.Node.Timeout = miningRequestTimeout
	return order.chain.MineOne(ctx, order.miner)
}
