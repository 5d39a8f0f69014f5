package integration

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/testenv"
)

func TestNodesAreWiredAsTheyComeUpAndShareBlocks(t *testing.T) {
	f := newFixture(t)
	f.kubelet.hold(names.Node(0), true)
	f.apply("{nodes: 4}")
	f.await(peers(0, 2, 2, 2), condition("Ready", "NodesNotReady", "3 of 4 nodes answer; net-btc-0 is waiting to start"))

	f.kubelet.hold(names.Node(0), false)
	network := f.await(settledAt(200), peers(3, 3, 3, 3))
	want := bitcoinv1.NodeStatus{
		Ordinal: 2, Ready: true, IP: "127.0.0.1", NodeName: "net-btc-2", DNSName: "net-btc-2.net-btc." + f.namespace + ".svc",
		Height: 200, BestBlockHash: network.Status.BestBlockHash, Peers: 3, Implementation: "btcd", LinkedTo: bitcoinv1.NodeSet{0, 1, 3},
	}
	if got := network.Status.Nodes[2]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	tip := f.mine(3, 1).String()
	if got := f.await(settledAt(201)).Status.BestBlockHash; got != tip {
		t.Errorf("status has %s, want %s", got, tip)
	}
	f.requireTip(tip, 0, 1, 2, 3)
	if writes := f.operator.WritesDuring(3 * time.Second); len(writes) > 0 {
		t.Errorf("at rest, the operator wrote %v", writes)
	}
}

func TestTheFaucetHasExactly200BlocksWhateverIsLost(t *testing.T) {
	f := newFixture(t)
	f.kubelet.hold(names.Node(1), true)
	f.apply("{nodes: 2}")
	network := f.await(condition("Ready", "NodesNotReady", "1 of 2"))
	first := network.Status

	f.operator.Stop()
	network = f.await()
	network.Status = bitcoinv1.BitcoinNetworkStatus{}
	f.must(cluster.Status().Update(t.Context(), network))
	f.must(cluster.Delete(t.Context(), &corev1.Secret{ObjectMeta: f.named(names.Faucet())}))
	f.deletePod(1)
	f.kubelet.hold(names.Node(1), false)
	f.startOperator("agent:1")
	if got := f.await(settledAt(200)).Status; got.BestBlockHash != first.BestBlockHash || got.FaucetAddress != first.FaucetAddress {
		t.Fatalf("got %+v, want the chain and faucet of %+v", got, first)
	}

	key, err := btcutil.DecodeWIF(string(f.secret(names.Faucet())["wif"]))
	f.must(err)
	faucet, err := address.DecodeAddress(first.FaucetAddress, regtest.Params)
	f.must(err)
	script, err := txscript.PayToAddrScript(faucet)
	f.must(err)
	blocks, err := f.endpoint(1).Blocks(t.Context(), 1, 200)
	f.must(err)
	for i, block := range blocks {
		if !bytes.Equal(block.Transactions[0].TxOut[0].PkScript, script) {
			t.Fatalf("block %d does not pay the faucet", i+1)
		}
	}

	reward := blocks[0].Transactions[0]
	value := reward.TxOut[0].Value
	spend := wire.NewMsgTx(2)
	spend.AddTxIn(wire.NewTxIn(&wire.OutPoint{Hash: reward.TxHash()}, nil, nil))
	spend.AddTxOut(wire.NewTxOut(value-1000, script))
	hashes := txscript.NewTxSigHashes(spend, txscript.NewCannedPrevOutputFetcher(script, value))
	spend.TxIn[0].Witness, err = txscript.WitnessSignature(spend, hashes, 0, value, script, txscript.SigHashAll, key.PrivKey, true)
	f.must(err)
	txid, err := f.client(1).SendRawTransaction(spend, false)
	f.must(err)

	// The restart shows that a block with witness data is restored too.
	f.mine(1, 1)
	f.await(settledAt(201))
	f.restartAll(2, func() { f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0), names.Node(1))) })
	if tx, err := f.client(0).GetRawTransactionVerbose(txid); err != nil || tx.Confirmations != 1 {
		t.Errorf("the faucet's payment: %+v, %v", tx, err)
	}
}

func TestScalingBothWays(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 1}")
	f.await(settledAt(200))
	tip := f.mine(0, 30).String()
	first := f.runs()

	f.scale(6)
	network := f.await(settledAt(230), peers(3, 5, 5, 4, 4, 3))
	f.requireTip(tip, 0, 1, 2, 3, 4, 5)
	selector, err := metav1.ParseToLabelSelector(network.Status.Selector)
	f.must(err)
	var selected corev1.PodList
	f.must(cluster.List(t.Context(), &selected, client.InNamespace(f.namespace), client.MatchingLabels(selector.MatchLabels)))
	if network.Status.Replicas != 6 || len(selected.Items) != 6 {
		t.Errorf("replicas is %d and the selector matches %d pods, want 6", network.Status.Replicas, len(selected.Items))
	}

	f.scale(2)
	if network = f.await(settledAt(230), peers(1, 1)); network.Status.Replicas != 2 || !strings.HasPrefix(f.runs(), first) {
		t.Errorf("replicas is %d, and the pods are %s", network.Status.Replicas, f.runs())
	}
	testenv.Eventually(t, func() error {
		var claims corev1.PersistentVolumeClaimList
		if err := cluster.List(t.Context(), &claims, client.InNamespace(f.namespace)); err != nil || len(claims.Items) != 2 {
			return fmt.Errorf("%d claims are left: %w", len(claims.Items), err)
		}
		return nil
	})
}

func TestAnUpgradeRestartsNoNode(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2}")
	f.await(settledAt(200))
	before := f.runs()

	f.operator.Stop()
	f.startOperator("agent:2")
	if writes := f.operator.WritesDuring(2 * time.Second); len(writes) > 0 {
		t.Errorf("the new operator wrote %v", writes)
	}
	f.scale(3)
	f.await(settledAt(200))
	if pods := f.pods(); !strings.HasPrefix(f.runs(), before) || pods[2].Spec.Containers[0].Image != "agent:2" {
		t.Errorf("before:\n%safter:\n%sand the new pod runs %s", before, f.runs(), pods[2].Spec.Containers[0].Image)
	}
}

// There is no garbage collector here, so the children of the first network are still there for the second.
func TestANetworkOfTheSameNameStartsAfresh(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2}")
	f.await(settledAt(200))
	f.mine(0, 5)
	first := f.await(settledAt(205))
	for name, child := range map[string]client.Object{
		names.Node(0): &corev1.Pod{}, names.Node(1): &corev1.PersistentVolumeClaim{}, names.Headless(): &corev1.Service{},
		names.RPC(): &corev1.Secret{}, names.Faucet(): &corev1.Secret{}, names.Authority(): &corev1.Secret{},
	} {
		if f.get(name, child); !metav1.IsControlledBy(child, first) {
			t.Errorf("%T %s would outlive the network", child, name)
		}
	}

	f.must(cluster.Delete(t.Context(), first))
	f.apply("{nodes: 2}")
	if second := f.await(settledAt(200)); second.Status.FaucetAddress == first.Status.FaucetAddress {
		t.Error("the new network has the old faucet")
	}
}

func TestAnObjectInTheWayIsReportedAndLeftAlone(t *testing.T) {
	f := newFixture(t)
	theirs := &corev1.Secret{ObjectMeta: f.named(names.RPC()), StringData: map[string]string{"password": "theirs"}}
	f.must(cluster.Create(t.Context(), theirs))
	f.apply("{nodes: 1}")
	f.await(condition("Stalled", "NameTaken", "Secret net-rpc"))
	if got := f.secret(names.RPC()); len(got) != 1 || string(got["password"]) != "theirs" || len(f.pods()) > 0 {
		t.Errorf("the Secret has %d keys, and there are %d pods", len(got), len(f.pods()))
	}
}
