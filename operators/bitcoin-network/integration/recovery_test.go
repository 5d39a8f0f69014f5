package integration

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/btcsuite/btcd/chainhash/v2"
	corev1 "k8s.io/api/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/testenv"
)

// restartAll keeps the nodes down after stop until the operator has seen it, so that the status that follows is new.
func (f *fixture) restartAll(nodes int, stop func()) bitcoinv1.BitcoinNetworkStatus {
	f.Helper()
	holdAll := func(held bool) {
		for ordinal := range nodes {
			f.kubelet.hold(names.Node(ordinal), held)
		}
	}
	holdAll(true)
	stop()
	f.await(func(status bitcoinv1.BitcoinNetworkStatus) bool { return status.ReadyNodes == 0 && status.Height == 0 })
	holdAll(false)
	return f.await(condition("Ready", "Ready", "")).Status
}

func TestTheChainSurvivesTheLossOfEveryNodeAtOnce(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2}")
	f.await(settledAt(200))
	for how, stop := range map[string]func(){
		"killed":  func() { f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0), names.Node(1))) },
		"deleted": func() { f.deletePod(0); f.deletePod(1) },
	} {
		// The nodes stop straight after the last block, which may be on one of them only.
		tip := f.mine(1, 25).String()
		if got := f.restartAll(2, stop).BestBlockHash; got != tip {
			t.Fatalf("%s: the tip is %s, want %s", how, got, tip)
		}
		f.requireTip(tip, 0, 1)
	}
}

func TestANodeRejoinsAndCatchesUp(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 3}")
	f.await(settledAt(200))

	f.kubelet.hold(names.Node(0), true)
	f.must(cluster.Delete(t.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: f.named(names.Node(0))}))
	f.deletePod(0)
	f.await(condition("Ready", "NodesNotReady", "net-btc-0"), condition("Converged", "NodesNotReady", "2 of 3"))
	tip := f.mine(2, 10).String()

	f.kubelet.hold(names.Node(0), false)
	f.await(settledAt(210), peers(2, 2, 2))
	f.requireTip(tip, 0)
}

func TestAHungNodeIsReportedAndHoldsUpNothing(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 3}")
	f.await(settledAt(200))

	f.must(f.kubelet.signal(syscall.SIGSTOP, names.Node(0)))
	f.await(condition("Ready", "NodesNotReady", "net-btc-0 does not answer"))
	f.mine(1, 1)
	f.scale(4)
	f.await(func(status bitcoinv1.BitcoinNetworkStatus) bool {
		hung, added := status.Nodes[0], status.Nodes[3]
		return !hung.Ready && hung.Height == 0 && added.Height == 201 && added.Peers == 2 && status.Nodes[1].Peers == 3 && status.Nodes[2].Peers == 3
	})
	figures := f.awaitMetrics(testenv.Metrics{"windlass_bitcoin_node_up net net-btc-0": 0, "windlass_bitcoin_node_height net net-btc-3": 201})
	if height, kept := figures["windlass_bitcoin_node_height net net-btc-0"]; kept {
		t.Errorf("the hung node still has the height %v", height)
	}
	if writes := f.operator.WritesDuring(4 * time.Second); len(writes) > 0 {
		t.Errorf("while nothing changed, the operator wrote %v", writes)
	}

	f.must(f.kubelet.signal(syscall.SIGCONT, names.Node(0)))
	f.await(settledAt(201), peers(3, 3, 3, 3))
}

func TestLostAndDoubledLinksAreRepaired(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2}")
	f.await(settledAt(200))
	node := f.endpoint(1)

	f.operator.Stop()
	view := f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 1 })
	f.must(node.Disconnect(t.Context(), view.Peers[0]))
	f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 0 })
	f.startOperator("agent:1")
	kept := f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 1 }).Peers[0]

	f.operator.Stop()
	f.must(node.Dial(t.Context(), f.address(0, p2pPort)))
	f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 2 })
	f.startOperator("agent:1")
	f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 1 && view.Peers[0] == kept })
}

func isSyncSource(peer rpc.Peer) bool { return peer.SyncSource }

var threeDaysAgo = time.Now().Add(-72 * time.Hour)

// backdateFaucet makes the first blocks days old, with a faucet Secret such as a backup would restore.
func (f *fixture) backdateFaucet() {
	f.Helper()
	key, payTo, err := regtest.FaucetKey(f.Name())
	f.must(err)
	faucet := &corev1.Secret{ObjectMeta: f.named(names.Faucet()), StringData: map[string]string{
		"wif": key, "address": payTo, "foundedAt": threeDaysAgo.Format(time.RFC3339),
	}}
	faucet.Labels = labels.Kind{Name: "bitcoin-network", Operator: "bitcoin-network-operator"}.For(string(names))
	f.must(cluster.Create(f.Context(), faucet))
}

// startIdle starts one node whose 225 blocks are days old.
func (f *fixture) startIdle() (founded, tip chainhash.Hash) {
	f.Helper()
	f.backdateFaucet()
	f.apply("{nodes: 1}")
	f.await(settledAt(200))
	founded = f.awaitView(0, func(rpc.View) bool { return true }).Tip.Hash
	tip = f.submitOld(0, founded, 25, time.Hour)
	f.await(settledAt(225))
	return founded, tip
}

func (f *fixture) submitOld(ordinal int, founded chainhash.Hash, count int32, later time.Duration) chainhash.Hash {
	f.Helper()
	blocks, err := regtest.Mine(founded, 200, count, f.await().Status.FaucetAddress, threeDaysAgo.Add(later))
	f.must(err)
	f.must(f.endpoint(ordinal).Submit(f.Context(), blocks))
	return blocks[count-1].BlockHash()
}

func TestAnIdleNetworkStillLetsNodesCatchUp(t *testing.T) {
	f := newFixture(t)
	founded, tip := f.startIdle()

	f.scale(3)
	f.await(settledAt(225))
	f.requireTip(tip.String(), 1, 2)

	// A longer old branch on one node must displace the others' blocks too.
	tip = f.submitOld(2, founded, 30, 2*time.Hour)
	f.await(settledAt(230))
	f.requireTip(tip.String(), 0, 1)

	f.restartAll(3, func() { f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0), names.Node(1), names.Node(2))) })

	// No node is left waiting for a download, so new blocks spread without the operator.
	f.operator.Stop()
	for ordinal := range 3 {
		if view := f.awaitView(ordinal, func(rpc.View) bool { return true }); slices.ContainsFunc(view.Peers, isSyncSource) {
			t.Fatalf("node %d waits for a peer's chain: %+v", ordinal, view)
		}
	}
	tip = f.mine(0, 1)
	f.awaitView(2, func(view rpc.View) bool { return view.Tip.Hash == tip })
}

// A node that is linked to an idle peer waits for headers in vain, and ignores new blocks meanwhile.
func TestAStuckDownloadIsRestarted(t *testing.T) {
	f := newFixture(t)
	f.startIdle()
	f.kubelet.hold(names.Node(1), true)
	f.scale(2)
	f.await(condition("Ready", "NodesNotReady", "net-btc-1 is waiting to start"))

	f.operator.Stop()
	f.kubelet.hold(names.Node(1), false)
	f.awaitView(1, func(view rpc.View) bool { return view.Tip.Height == 200 })
	f.must(f.endpoint(1).Dial(t.Context(), f.address(0, p2pPort)))
	f.awaitView(1, func(view rpc.View) bool { return slices.ContainsFunc(view.Peers, isSyncSource) })
	time.Sleep(time.Second) // Nothing shows when node 0 has dropped the request.
	tip := f.mine(0, 1)

	// btcd would give up by itself in the end, so the repair is applied alone to see its effect.
	end := func(ordinal int) wiring.End {
		view := f.awaitView(ordinal, func(rpc.View) bool { return true })
		return wiring.End{RPC: f.endpoint(ordinal), Identity: string(f.pods()[ordinal].UID), P2PAddress: f.address(ordinal, p2pPort), Tip: view.Tip}
	}
	stuck := end(1)
	f.must(wiring.Resync.Apply(t.Context(), stuck, end(0)))
	if f.awaitView(1, func(view rpc.View) bool { return view.Tip.Hash == tip }); stuck.Tip.Height != 200 {
		t.Fatalf("the node was not stuck, but at %d", stuck.Tip.Height)
	}
	// It follows new blocks again, with no operator.
	tip = f.mine(0, 1)
	f.awaitView(1, func(view rpc.View) bool { return view.Tip.Hash == tip })
}
