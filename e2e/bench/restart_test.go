package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

// measureRestart takes both rows from the same changes. In each, a product is shown by the way that does best in it.
func (b *benchmark) measureRestart(outage, total row) {
	if !outage.selected() && !total.selected() {
		return
	}
	outages, totals := row{Runs: map[string][]float64{}}, row{Runs: map[string][]float64{}}
	for range *runs {
		for _, s := range b.servers {
			for _, way := range s.reconfigure {
				gap, took := b.raiseConnections(s, way)
				outages.Runs[way] = append(outages.Runs[way], gap.Seconds())
				totals.Runs[way] = append(totals.Runs[way], took.Seconds())
				b.Logf("%s %s %s: outage %.2f s, total %.2f s", time.Now().Format(time.TimeOnly), s.name, way, gap.Seconds(), took.Seconds())
			}
		}
	}
	outage.Runs, total.Runs = b.bestWays(outages), b.bestWays(totals)
	b.report(outage, total)
}

// bestWays turns the runs of each way into those of each product.
func (b *benchmark) bestWays(ways row) map[string][]float64 {
	best := map[string][]float64{}
	for _, s := range b.servers {
		best[s.name] = ways.Runs[slices.MinFunc(s.reconfigure, func(x, y string) int { return cmp.Compare(ways.median(x), ways.median(y)) })]
	}
	return best
}

// raiseConnections returns the longest gap between commits, and the time until every instance is ready with the new limit.
func (b *benchmark) raiseConnections(s *server, patch string) (gap, took time.Duration) {
	primary, _ := b.calm(s)
	raised := int(number(s, `(\d+)`, s.Exec(primary.Name, "psql", "-XAtc", "SHOW max_connections"))) + 1
	before, began := s.writer.Reset(), time.Now()
	s.Must(s.Client.Patch(s.Context(), s.object(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, raised))))

	// An exec costs CPU that the rollout needs, so there is none until the primary has changed or restarted.
	done := map[string]bool{}
	for s.writer.Report().Server == before.Server || !s.readyWith(raised, done) {
		if time.Since(began) > harness.Patience {
			s.Fatalf("%s did not become ready with %d connections; these did: %v", s.name, raised, done)
		}
		time.Sleep(100 * time.Millisecond)
	}
	took = time.Since(began)
	s.settle()
	return s.writer.WaitForStreak(time.Second).LongestGap, took
}

// readyWith reports whether three pods are Ready and run with the limit. It asks no pod again that it has noted in done.
func (s *server) readyWith(connections int, done map[string]bool) bool {
	// A pod can stay Ready through a restart in place, so a standby must stream too.
	const query = "SELECT current_setting('max_connections') WHERE NOT pg_is_in_recovery() OR EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')"
	for _, pod := range s.Pods(s.pods) {
		if !done[pod.Name] {
			if value, err := s.TryExec(pod.Name, "psql", "-XAtc", query); err == nil && value == strconv.Itoa(connections) {
				done[pod.Name] = true
			}
		}
	}
	return len(done) == 3 && faults.ReadyPods(s.Pods(s.pods)) == 3
}
