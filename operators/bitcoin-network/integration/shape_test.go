package integration

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

func TestOnlyLinksBetweenOwnNodesAreDropped(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2, topology: {type: Custom}}")
	f.await(settledAt(200), linkedTo("[] []"))
	f.mine(0, 1)
	f.await(tipsAre("201 [0], 200 [1]"), condition("Ready", "Ready", ""), condition("Converged", "NodesBehind", ""))

	// Another network's node stands for the user's own.
	outside := &fixture{T: t, namespace: cluster.Namespace(t)}
	outside.kubelet = startKubelet(t, outside.namespace)
	outside.startOperator("agent:1")
	outside.apply("{nodes: 1}")
	outside.await(settledAt(200))

	f.operator.Stop()
	f.must(outside.endpoint(0).Dial(t.Context(), f.address(1, p2pPort)))
	f.must(f.endpoint(0).Dial(t.Context(), f.address(1, p2pPort)))
	f.awaitView(1, func(view rpc.View) bool { return len(view.Peers) == 2 })
	f.startOperator("agent:1")
	f.await(linkedTo("[] []"), peers(0, 1))

	f.apply("{nodes: 2, topology: {type: Custom, links: [[0, 1]]}}")
	f.await(settledAt(201), peers(1, 2))
}

func TestAPartitionThatOnlyAddsUpIsReportedAndChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 4, topology: {type: Ring}}")
	f.await(settledAt(200))
	f.apply("{nodes: 4, topology: {type: Ring}, partitions: [[0, 3], [0, 3]]}")
	f.await(condition("Stalled", "InvalidPartitions", "node 0 is in two groups"), peers(2, 2, 2, 2))
}

func TestNewSettingsReachTheirGroupAndLoseNoChain(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 3, storage: {ephemeral: true}}")
	f.await(settledAt(200))
	tip := f.mine(0, 3).String()
	f.await(settledAt(203))
	var claims corev1.PersistentVolumeClaimList
	if err := cluster.List(t.Context(), &claims, client.InNamespace(f.namespace)); err != nil || len(claims.Items) > 0 {
		t.Errorf("an ephemeral network has %d claims (%v)", len(claims.Items), err)
	}

	f.apply(`{nodes: 3, storage: {ephemeral: true}, args: ["--uacomment=all"], nodeGroups: [
		{nodes: [2], image: "mine:1", args: [" --uacomment=$POD_IP$$"], resources: {limits: {memory: 200Mi}}}]}`)
	f.await(settledAt(203))
	f.requireTip(tip, 0, 1, 2)
	peers, err := f.client(0).GetPeerInfo()
	f.must(err)
	agents := peers[0].SubVer + peers[1].SubVer
	if own := f.pods()[2].Spec.Containers[0]; !strings.Contains(agents, "; all)") || !strings.Contains(agents, "; $POD_IP$$)") ||
		own.Image != "mine:1" || own.Resources.Limits.Memory().String() != "200Mi" {
		t.Errorf("the peers are %s, and node 2 runs %+v", agents, own)
	}
}

func TestTimedMining(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2, mining: {interval: 200 MS, node: 1, address: " + payee + "}}")
	f.await(condition("Ready", "Ready", ""), func(status bitcoinv1.BitcoinNetworkStatus) bool { return status.Height >= 205 })
	// A scenario counts its own blocks, and its payment is mined with no help.
	results := f.play("beside", "mine: {blocks: 3}", "pay: {address: PAYEE, amount: 1}", "expect: {confirmations: 2}")

	f.apply("{nodes: 2, mining: {interval: 1s, address: bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4}}")
	f.await(condition("Stalled", "InvalidAddress", "mainnet"))
	f.apply("{nodes: 2}")
	f.await(condition("Ready", "Ready", ""), condition("Converged", "OneTip", ""))
	time.Sleep(1500 * time.Millisecond) // A last block may be on its way into status.
	if writes := f.operator.WritesDuring(1500 * time.Millisecond); len(writes) > 0 {
		t.Errorf("after mining had stopped, the operator wrote %v", writes)
	}
	blocks := f.chainOf(0)
	if payments := f.paid(blocks, payee); len(payments) != len(blocks)-3+1 || len(results[0].Blocks) != 3 {
		t.Errorf("%d blocks hold %d payments to the address; the scenario mined %v", len(blocks), len(payments), results[0].Blocks)
	}
}
