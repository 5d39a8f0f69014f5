package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

const (
	floorSeries = "floor"
	payee       = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"
	// workingSize is that of the network that is mined on, split and paid from.
	workingSize = 20
)

type bitcoinBenchmark struct {
	*testing.T
	rows []row
}

func TestBitcoin(t *testing.T) {
	cluster, b := harness.Connect(t, harness.DevelopmentCluster), &bitcoinBenchmark{T: t}
	n, template := &network{Scope: cluster.NewScope(t)}, newFloor(cluster.NewScope(t))
	for _, nodes := range []int{3, 20, 100} {
		var work []float64
		// A run of the largest takes as long as all the others together.
		b.measure(row{Name: fmt.Sprintf("Apply to converged, %d nodes", nodes), Unit: "s"}, min(*runs, max(*runs*10/nodes, 1)), func(r *row) float64 {
			r.Runs[floorSeries] = append(r.Runs[floorSeries], template.start(nodes).Seconds())
			template.remove()
			defer n.remove()
			before, took := n.operatorCPU(), n.create(nodes)
			work = append(work, (n.operatorCPU()-before)*1000/float64(n.links()))
			return took.Seconds()
		})
		b.add(row{Name: fmt.Sprintf("Operator CPU for each link, %d nodes", nodes), Unit: "ms", Runs: map[string][]float64{windlass.name: work}})
	}

	for _, step := range []struct {
		row
		take func(*network) float64
	}{
		{row{Name: "Node pod at rest, the largest", Unit: "MiB", Target: 64}, (*network).largestPod},
		{row{Name: "`generate` over RPC to all nodes agreeing in status", Unit: "s", Target: 2}, mineOverRPC},
		{row{Name: "A scenario that mines a block, apply to Complete", Unit: "s", Target: 2}, func(n *network) float64 { return n.play(1, "mine: {node: 7}") }},
		{row{Name: "Heal to converged", Unit: "s", Target: 2}, heal},
		{row{Name: "Killed node, answering to rewired", Unit: "s", Target: 2}, rewire},
		{row{Name: "A payment with one confirmation", Unit: "s"}, func(n *network) float64 { return n.play(1, pay+", confirmations: 1}") }},
		{row{Name: "1,000 payments confirmed, as a load", Unit: "s", Target: 20}, func(n *network) float64 {
			return n.play(1, "load: {transactions: 1000, address: "+payee+", confirmations: 1}")
		}},
		{row{Name: "50 payments confirmed, as pay steps", Unit: "s"}, func(n *network) float64 { return n.play(1, fiftyPayments...) }},
		{row{Name: "A reorg of depth 6", Unit: "s"}, func(n *network) float64 { return n.play(1, "reorg: {depth: 6}") }},
		{row{Name: "Mining 100 blocks", Unit: "s"}, func(n *network) float64 { return n.play(1, "mine: {blocks: 100}") }},
	} {
		b.measure(step.row, *runs, func(*row) float64 {
			n.create(workingSize)
			return step.take(n)
		})
	}
	b.measure(row{Name: "1,000 payments confirmed, as pay steps of 20 scenarios", Unit: "s", Target: 20}, 1, func(*row) float64 {
		n.create(workingSize)
		return n.play(20, fiftyPayments...)
	})
}

const pay = "pay: {address: " + payee + ", amount: 0.001"

var fiftyPayments = append(slices.Repeat([]string{pay + "}"}, 49), pay+", confirmations: 1}")

func mineOverRPC(n *network) float64 {
	node := n.BitcoinClient(networkName, n.scenarios%workingSize)
	n.scenarios++
	began := time.Now()
	hashes, err := node.Generate(1)
	n.Must(err)
	n.await(func(status bitcoinv1.BitcoinNetworkStatus) bool {
		return converged(status) && status.BestBlockHash == hashes[0].String()
	})
	return time.Since(began).Seconds()
}

func heal(n *network) float64 {
	n.apply(workingSize, "partitions: [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]]")
	n.play(1, "mine: {node: 0, blocks: 2}", "mine: {node: 19, blocks: 5}")
	time.Sleep(time.Second)
	return n.create(workingSize).Seconds()
}

// rewire kills another node each time, since the kubelet delays a second restart.
func rewire(n *network) float64 {
	n.killed++
	pod := n.pod(n.killed)
	faults.Signal(n.Scope, pod, "KILL", faults.Everything)
	n.await(func(status bitcoinv1.BitcoinNetworkStatus) bool { return !linked(status) })
	n.await(linked)
	rewired := time.Now()
	n.await(converged)
	return rewired.Sub(n.servingSince(pod)).Seconds()
}

func (b *bitcoinBenchmark) measure(r row, runs int, take func(*row) float64) {
	if !regexp.MustCompile(*only).MatchString(r.Name) {
		return
	}
	r.Runs = map[string][]float64{}
	for range runs {
		value := take(&r)
		r.Runs[windlass.name] = append(r.Runs[windlass.name], value)
		b.Logf("%s %s: %.2f %s %.2f", time.Now().Format(time.TimeOnly), r.Name, value, r.Unit, r.Runs[floorSeries])
	}
	b.add(r)
}

func (b *bitcoinBenchmark) add(r row) {
	if len(r.Runs[windlass.name]) == 0 {
		return
	}
	b.rows = append(b.rows, r)
	var text strings.Builder
	text.WriteString("| Median (range) | Runs | Windlass | Floor | Target |\n|---|---|---|---|---|\n")
	for _, r := range b.rows {
		floor, target := "", ""
		if len(r.Runs[floorSeries]) > 0 {
			floor, r.Target = r.cell(floorSeries), max(r.median(floorSeries)*1.25, r.median(floorSeries)+2)
		}
		if r.Target > 0 {
			target = fmt.Sprintf("≤ %s %s", r.format(r.Target), verdicts[r.median(windlass.name) <= r.Target])
		}
		fmt.Fprintf(&text, "| %s | %d | %s | %s | %s |\n", r.Name, len(r.Runs[windlass.name]), r.cell(windlass.name), floor, target)
	}
	writeReport(b.T, "bitcoin", b.rows, map[string]string{".md": text.String()})
}
