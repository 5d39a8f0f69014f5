package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/btcsuite/btcd/wire/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/testenv"
)

func (f *fixture) awaitScenario(name, reason, inMessage string) {
	f.Helper()
	testenv.Eventually(f.T, func() error {
		found := meta.FindStatusCondition(f.scenario(name).Status.Conditions, bitcoinv1.Complete)
		if found == nil || found.Reason != reason || !strings.Contains(found.Message, inMessage) {
			return fmt.Errorf("scenario %s has %+v", name, found)
		}
		return nil
	})
}

func TestTheSampleScenarioWaitsForItsNetworkAndRuns(t *testing.T) {
	f := newFixture(t)
	sample, err := os.ReadFile(testenv.RepositoryPath("deploy/samples/scenarios/longer-side-wins.yaml"))
	f.must(err)
	f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace, strings.ReplaceAll(string(sample), "my-network", string(names))))
	f.awaitScenario("longer-side-wins", "NetworkMissing", "net does not exist")
	f.apply("{nodes: 4}")
	results := f.completed("longer-side-wins")

	network := f.await()
	if network.Generation != 1 || network.Status.Height != 206 || network.Status.BestBlockHash != results[3].Blocks[4] {
		t.Errorf("the network has generation %d and %+v; the results are %+v", network.Generation, network.Status, results)
	}
	f.requireTip(results[3].Blocks[4], 0, 1, 2, 3)
	if got := f.paid(f.chainOf(0), payee); !maps.Equal(got, map[string]int64{results[0].TxID: 1.5e8}) {
		t.Errorf("got the payments %v", got)
	}
	f.await(settledAt(206))
	if writes := f.operator.WritesDuring(2 * time.Second); len(writes) > 0 {
		t.Errorf("at rest, the operator wrote %v", writes)
	}
}

func TestAScenariosPartitionLastsUntilItIsHealedOrDeleted(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 3}")
	f.play("first", "partition: {groups: [[0], [1, 2]]}", "expect: {converged: false}")
	f.play("second", "partition: {groups: [[0, 1], [2]]}", "mine: {node: 2}", "expect: {node: 2, height: 201}", "expect: {node: 1, height: 200}")
	f.await(linkedTo("[] [] []"), condition("Ready", "Ready", ""))

	f.must(cluster.Delete(t.Context(), f.scenario("first")))
	f.await(linkedTo("[1] [0] []"), tipsAre("201 [2], 200 [0 1]"))
	// Branches of one height stay apart until the next block.
	f.play("third", "mine: {}", "heal: {}", "expect: {converged: false}", "mine: {node: 2}", "expect: {converged: true, height: 202}")
}

func TestEachStepIsDoneOnceHoweverOftenTheOperatorStops(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 3}")
	f.await(settledAt(200))
	var steps []string
	for round := range 4 {
		steps = append(steps, "mine: {node: 1, blocks: 120}", "pay: {address: PAYEE, amount: 1, confirmations: 3}",
			fmt.Sprintf("name: p%d, pay: {node: 2, address: PAYEE, amount: 2}", round), "load: {transactions: 40, rate: 100, address: PAYEE, confirmations: 1}",
			fmt.Sprintf("reorg: {depth: 2, doubleSpend: p%d}", round), "partition: {groups: [[0], [1, 2]]}", "mine: {blocks: 2}", "heal: {}")
	}
	f.start("long", steps...)
	dice, stops, delay := rand.New(rand.NewPCG(5, 6)), 0, time.Duration(0)
	for progress := ""; f.scenario("long").Status.Progress != "32/32" && stops < 150; stops++ {
		// A slow machine gets more time, until it makes progress.
		if now := f.scenario("long").Status.Progress; now != progress {
			progress, delay = now, 0
		}
		delay += 50 * time.Millisecond
		time.Sleep(delay + time.Duration(dice.IntN(400))*time.Millisecond)
		f.operator.Stop()
		f.startOperator("agent:1")
	}
	f.completed("long")
	blocks, total := f.chainOf(2), int64(0)
	payments := f.paid(blocks, payee)
	for _, amount := range payments {
		total += amount
	}
	if len(blocks) != 4*(120+3+2+1+2) || len(payments) != 4*41 || total != 4*(1e8+40*1e4) || stops < 3 {
		t.Errorf("after %d stops there are %d blocks, and %d payments of %d sat in all", stops, len(blocks), len(payments), total)
	}
}

func TestConcurrentScenariosShareNoCoinAndLoseNoBlock(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2, partitions: [[0], [1]]}")
	f.await(linkedTo("[] []"))
	// These are more payments than the faucet has mature coins, on two sides that do not hear of each other.
	const scenarios, each = 12, 10
	for i := range scenarios {
		f.start(fmt.Sprint("pay-", i), strings.Split(strings.Repeat(fmt.Sprintf("|pay: {node: %d, address: PAYEE, amount: 1}", i%2), each), "|")[1:]...)
	}
	spender := map[wire.OutPoint]string{}
	for i := range scenarios {
		node := f.client(i % 2)
		for _, result := range f.completed(fmt.Sprint("pay-", i)) {
			tx, err := node.GetRawTransaction(f.hash(result.TxID))
			f.must(err)
			for _, input := range tx.MsgTx().TxIn {
				if other, spent := spender[input.PreviousOutPoint]; spent {
					t.Fatalf("%s and %s spend one coin", other, result.TxID)
				}
				spender[input.PreviousOutPoint] = result.TxID
			}
		}
	}

	f.apply("{nodes: 2}")
	f.await(linkedTo("[1] [0]"))
	for i := range 6 {
		f.start(fmt.Sprint("mine-", i), fmt.Sprintf("mine: {node: %d, blocks: 3}", i%2), fmt.Sprintf("mine: {node: %d}", 1-i%2))
	}
	for i := range 6 {
		f.completed(fmt.Sprint("mine-", i))
	}
	f.await(settledAt(224))
	if got := len(f.paid(f.chainOf(0), payee)); got != scenarios*each {
		t.Errorf("%d payments are confirmed", got)
	}
}

func TestAScenarioOutlastsItsNode(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 1}")
	f.start("load", "load: {transactions: 60, rate: 20, address: PAYEE, confirmations: 1}")
	testenv.Eventually(t, func() error {
		if steps := f.scenario("load").Status.Steps; len(steps) == 0 || steps[0].Sent == 0 {
			return fmt.Errorf("got %+v", steps)
		}
		return nil
	})
	f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0)))
	result := f.completed("load")[0]
	if took := result.CompletedAt.Sub(result.StartedAt.Time); len(f.paid(f.chainOf(0), payee)) != 60 || took < 2800*time.Millisecond {
		t.Errorf("%d payments are confirmed, after %s", len(f.paid(f.chainOf(0), payee)), took)
	}

	// btcd loses its mempool, and the payment is mined all the same.
	f.start("lost", "pay: {address: PAYEE, amount: 1}", "expect: {minHeight: 203}", "mine: {}", "expect: {confirmations: 1}")
	f.awaitScenario("lost", "Expecting", "steps[1].expect: node 0 is at height 202, below 203")
	f.restartAll(1, func() { f.deletePod(0) })
	f.mine(0, 1)
	f.completed("lost")

	f.start("orphan", "wait: {duration: 2s}", "mine: {}")
	f.awaitScenario("orphan", "Running", "steps[0].wait")
	f.must(cluster.Delete(t.Context(), f.await()))
	f.apply("{nodes: 1}")
	f.awaitScenario("orphan", "NetworkDeleted", "was deleted")
}

func TestABadScriptFailsWithItsCauseAndDoesNothing(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 2}")
	for i, test := range [][2]string{
		{"pay: {address: bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4, amount: 1}", "steps[1].pay.address: \"bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4\" is a mainnet address"},
		{"mine: {node: 2}", "steps[1].mine.node: node 2 does not exist; the network has nodes 0 to 1"},
		{"pay: {address: PAYEE, amount: 293 sat}", "0.00000293 BTC is dust, which nodes do not relay; this address needs at least 0.00000294 BTC"},
		{"load: {transactions: 1, amount: 0}", "dust"},
		{"pay: {address: PAYEE, amount: '1,5', feeRate: {a: 1}}", "no sign or separator. steps[1].pay."},
		{"load: {transactions: 10000, amount: 10000000}", "more than the 21 million"},
		{"load: {transactions: 1, address: bcrt1pfeesnyr2tx}", "pays only an anchor"},
		{"partition: {groups: [[0], [0]]}", "node 0 is in two groups"},
		{"reorg: {depth: 1, drop: nothing}", `no earlier pay step is named "nothing"`},
		{"expect: {confirmations: 1}", "no pay step comes before"},
		{"name: first, mine: {}", `an earlier step is named "first" too`},
	} {
		f.start(fmt.Sprint("bad-", i), "name: first, mine: {}", test[0])
		if results, failure := f.ended(fmt.Sprint("bad-", i)); !strings.HasPrefix(failure, "InvalidStep") || !strings.Contains(failure, test[1]) || len(results) > 0 {
			t.Errorf("%s: got %q after %d steps, want %q", test[0], failure, len(results), test[1])
		}
	}
	for i, test := range [][2]string{
		{"pay: {address: PAYEE, amount: 6000}", "InsufficientFunds: steps[0].pay: the step needs 6000.0001382 BTC with its fee, and the faucet has 5050 BTC available"},
		{"expect: {height: 201, timeout: 200ms}", "ExpectationNotMet: steps[0].expect: after 200ms, node 0 is at height 200, not 201"},
	} {
		f.start(fmt.Sprint("unmet-", i), test[0], "mine: {}")
		if _, failure := f.ended(fmt.Sprint("unmet-", i)); !strings.Contains(failure, test[1]) {
			t.Errorf("%s: got %q, want %q", test[0], failure, test[1])
		}
	}
	f.await(settledAt(200))

	for step, want := range map[string]string{
		"": "exactly one of", "mine: {}, heal: {}": "exactly one of", "mine: {blocks: 10001}": "10000", "pay: {address: a}": "amount: Required",
		"wait: {duration: 5 days}": "with its unit", "expect: {}": "expect needs",
	} {
		if err := testenv.ApplyYAML(t.Context(), cluster, f.namespace, script("refused", step)); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
	if err := testenv.ApplyYAML(t.Context(), cluster, f.namespace, script("unmet-0", "pay: {address: PAYEE, amount: 1}", "mine: {}")); !apierrors.IsInvalid(err) {
		t.Errorf("a changed amount got %v", err)
	}
}
