package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/wire/v2"
	"github.com/go-zeromq/zmq4"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/testenv"
)

// conform runs a test on a network of each implementation, and on a mixed one. apply takes the rest of the spec.
func conform(t *testing.T, test func(f *fixture, apply func(spec string))) {
	t.Parallel()
	for name, settings := range map[string]string{
		"btcd": "implementation: btcd", "core": "implementation: Core", "mixed": "nodeGroups: [{nodes: [1], implementation: core}]",
	} {
		t.Run(name, func(t *testing.T) {
			if name != "btcd" {
				needCore(t)
			}
			f := newFixture(t)
			test(f, func(spec string) { f.apply("{" + settings + ", " + spec + "}") })
		})
	}
}

func needCore(t *testing.T) {
	if bitcoind == "" {
		t.Skip("BITCOIND names no Bitcoin Core")
	}
}

func TestConformanceOfLinksAndPartitions(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		apply("nodes: 4, topology: {type: Line}")
		f.await(settledAt(200), linkedTo("[1] [0 2] [1 3] [2]"))
		runs := f.runs()
		apply("nodes: 4, topology: {type: star}")
		f.await(settledAt(200), linkedTo("[1 2 3] [0] [0] [0]"))

		// The leaves of a star have no link of their own.
		apply("nodes: 4, topology: {type: Star}, partitions: [[0, 2], [3, 1]]")
		apart := []check{linkedTo("[2] [3] [0] [1]"), condition("Ready", "Ready", ""), condition("Converged", "Partitioned", "2 groups")}
		f.await(apart...)
		f.play("fork", "mine: {node: 2, blocks: 2}", "mine: {node: 3, blocks: 5}")
		apart = append(apart, tipsAre("205 [1 3], 202 [0 2]"))
		before := f.await(apart...).Status.Tips
		if f.runs() != runs {
			f.Errorf("rewiring restarted a node: %s, then %s", runs, f.runs())
		}

		f.restartAll(4, func() {
			f.operator.Stop()
			f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0), names.Node(1)))
			f.deletePod(2)
			f.deletePod(3)
			f.startOperator("agent:1")
		})
		f.await(apart...)
		f.requireTip(before[0].Hash, 1, 3)
		f.requireTip(before[1].Hash, 0, 2)

		apply("nodes: 4, topology: {type: Star}")
		f.await(settledAt(205), linkedTo("[1 2 3] [0] [0] [0]"))
		f.requireTip(before[0].Hash, 0, 1, 2, 3)
	})
}

func addressesOfEveryType(f *fixture) (texts []string) {
	add := func(payee address.Address, err error) {
		f.must(err)
		texts = append(texts, payee.EncodeAddress())
	}
	digest := []byte(strings.Repeat("a", 32))
	add(address.NewAddressPubKeyHash(digest[:20], regtest.Params))
	add(address.NewAddressScriptHashFromHash(digest[:20], regtest.Params))
	add(address.NewAddressWitnessPubKeyHash(digest[:20], regtest.Params))
	add(address.NewAddressWitnessScriptHash(digest, regtest.Params))
	add(address.NewAddressTaproot(digest, regtest.Params))
	add(address.NewAddressPayToAnchor(regtest.Params))
	return texts
}

func TestConformanceOfPayments(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		apply("nodes: 2")
		var steps []string
		addresses := addressesOfEveryType(f)
		for i, text := range addresses {
			steps = append(steps, fmt.Sprintf("pay: {node: %d, address: %s, amount: 0.2900000%d, feeRate: 7.5}", i%2, text, i))
		}
		results := f.play("pay", append(steps,
			"pay: {address: PAYEE, amount: '120.00000001'}", "expect: {confirmations: 0}", "mine: {node: 1, address: PAYEE}",
			"load: {node: 1, transactions: 150, address: "+addresses[4]+", amount: 400 sat, confirmations: 2}",
			"expect: {converged: true, height: 204, confirmations: 4}")...)

		blocks := f.chainOf(0)
		for i, text := range addresses {
			if got := f.paid(blocks[:1], text); !maps.Equal(got, map[string]int64{results[i].TxID: 29_000_000 + int64(i)}) {
				f.Errorf("%s got %v", text, got)
			}
		}
		var fees float64
		for _, result := range results[:7] {
			fee, err := strconv.ParseFloat(result.Fee, 64)
			f.must(err)
			fees += fee * 1e8
		}
		// 141 vB at 7.5 sat/vB. The miner gets the subsidy and every fee.
		want := map[string]int64{results[6].TxID: 120_0000_0001, blocks[0].Transactions[0].TxHash().String(): 25_0000_0000 + int64(fees+0.5)}
		if got := f.paid(blocks, payee); !maps.Equal(got, want) || results[2].Fee != "0.00001058" {
			f.Errorf("got %v, want %v; the fee was %s", got, want, results[2].Fee)
		}
		load, loaded := results[9], f.paid(blocks[2:3], addresses[4])
		if len(loaded) != 150 || load.Sent != 150 || len(load.TxIDs) != 100 || loaded[load.TxIDs[99]] != 400 || len(load.Blocks) != 3 {
			f.Errorf("%d payments of the load are in its block; its result is %+v", len(loaded), load)
		}
	})
}

func TestConformanceOfReorgs(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		apply("nodes: 3, topology: {type: Line}")
		results := f.play("reorg",
			"name: kept, pay: {address: PAYEE, amount: 1}", "name: dropped, pay: {address: PAYEE, amount: 2}",
			"name: spent, pay: {address: PAYEE, amount: 3, confirmations: 2}",
			"reorg: {node: 1, depth: 2, drop: dropped, doubleSpend: spent}",
			"expect: {converged: true, height: 203, payment: kept, confirmations: 3}", "expect: {payment: dropped, confirmations: 0}",
			"mine: {node: 2}", "expect: {payment: dropped, confirmations: 1}", "expect: {payment: spent, confirmations: 0}")
		blocks, reorg := f.chainOf(0), results[3]
		if got := f.paid(blocks, payee); !maps.Equal(got, map[string]int64{results[0].TxID: 1e8, results[1].TxID: 2e8}) {
			f.Errorf("got the payments %v", got)
		}
		if !slices.Equal(reorg.Replaced, results[2].Blocks) || len(reorg.Blocks) != 3 || reorg.Blocks[2] != blocks[2].BlockHash().String() ||
			reorg.TxID != blocks[2].Transactions[1].TxHash().String() {
			f.Errorf("the reorg's result is %+v", reorg)
		}

		f.start("shallow", "name: old, pay: {address: PAYEE, amount: 1, confirmations: 3}", "reorg: {depth: 2, drop: old}")
		if _, failure := f.ended("shallow"); !strings.Contains(failure, "steps[1].reorg: the payment of steps[0] has 3 confirmations, so undoing it needs a depth of 3") {
			f.Errorf("got %q", failure)
		}
	})
}

func TestConformanceForWallets(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		apply("nodes: 2")
		payment := f.play("pay", "pay: {address: PAYEE, amount: 1, confirmations: 1}")[0]
		for _, node := range f.await(settledAt(201)).Status.Nodes {
			client := f.client(int(node.Ordinal))
			tx, err := client.GetRawTransaction(f.hash(payment.TxID))
			f.must(err)
			testenv.Eventually(f.T, func() (err error) {
				if node.Implementation == bitcoinv1.Core {
					_, err = client.GetBlockFilter(*f.hash(payment.Blocks[0]), nil)
				} else {
					_, err = client.GetCFilter(f.hash(payment.Blocks[0]), wire.GCSFilterRegular)
				}
				return err
			})
			odd := tx.MsgTx().Copy()
			odd.Version, odd.TxOut, odd.TxIn[0].PreviousOutPoint = 99, odd.TxOut[:1], wire.OutPoint{Hash: *tx.Hash(), Index: 1}
			if err := f.endpoint(int(node.Ordinal)).Send(f.Context(), odd); !errors.Is(err, rpc.ErrTransactionRefused) || !strings.Contains(err.Error(), "version") {
				f.Errorf("a transaction that is not standard got %v", err)
			}
		}
		// Each node's services, as its peer sees them.
		for ordinal := range 2 {
			answer, err := f.client(ordinal).RawRequest("getpeerinfo", nil)
			f.must(err)
			var peers []struct{ Services string }
			f.must(json.Unmarshal(answer, &peers))
			base := map[int]int{16: 16, 8: 10}[len(peers[0].Services)] // Core writes them in hex, btcd in decimal.
			if services, err := strconv.ParseUint(peers[0].Services, base, 64); err != nil || !wire.ServiceFlag(services).HasFlag(wire.SFNodeCF) {
				f.Errorf("the peer of node %d offers %s (%v)", ordinal, peers[0].Services, err)
			}
		}
	})
}

func TestConformanceWhenIdleForDays(t *testing.T) {
	conform(t, func(f *fixture, apply func(string)) {
		f.backdateFaucet()
		apply("nodes: 2")
		founded := f.hash(f.await(settledAt(200)).Status.BestBlockHash)
		f.submitOld(1, *founded, 25, time.Hour)
		f.await(settledAt(225))
		apply("nodes: 3")
		f.await(settledAt(225))
		f.restartAll(3, func() { f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0), names.Node(1), names.Node(2))) })
		f.play("wake", "pay: {address: PAYEE, amount: 1, confirmations: 1}", "mine: {node: 1}", "expect: {converged: true, height: 227, confirmations: 2}")
	})
}

func TestCoreAnnouncesOverZMQ(t *testing.T) {
	needCore(t)
	f := newFixture(t)
	f.apply("{nodes: 1, implementation: core}")
	f.await(settledAt(200))
	if got, want := string(f.secret(names.RPC())["zmq-tx"]), "tcp://net-rpc."+f.namespace+".svc:28333"; got != want {
		t.Errorf("the Secret has %s, want %s", got, want)
	}
	var sockets []zmq4.Socket
	for i, topic := range []string{"hashblock", "hashtx"} {
		socket := zmq4.NewSub(t.Context())
		defer socket.Close()
		f.must(errors.Join(socket.Dial("tcp://"+f.address(0, bitcoinv1.ZMQBlockPort+i)), socket.SetOption(zmq4.OptionSubscribe, topic)))
		sockets = append(sockets, socket)
	}
	// Nothing shows when a subscription has arrived.
	result := f.play("pay", "wait: {duration: 1s}", "pay: {address: PAYEE, amount: 1, confirmations: 1}")[1]
	for i, want := range []string{result.Blocks[0], result.TxID} {
		if message, err := sockets[i].Recv(); err != nil || fmt.Sprintf("%x", message.Frames[1]) != want {
			t.Errorf("got %v, %v; want %s", message, err, want)
		}
	}
}

func TestAChangeOfImplementationKeepsTheChain(t *testing.T) {
	needCore(t)
	f := newFixture(t)
	f.apply("{nodes: 2}")
	tip := f.play("mine", "mine: {blocks: 120}")[0].Blocks[99]
	f.apply("{nodes: 2, implementation: core}")
	if nodes := f.await(settledAt(320)).Status.Nodes; nodes[0].Implementation != "core" || nodes[1].Implementation != "core" {
		t.Errorf("got %+v", nodes)
	}
	f.requireTip(tip, 0, 1)
}
