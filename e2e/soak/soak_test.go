// Package soak holds the long fault tests that make soak runs.
package soak

import (
	"context"
	"flag"
	"runtime"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

var (
	count  = flag.Int("faults", 200, "number of random faults")
	seed   = flag.Uint64("seed", 1, "seed of the faults' order and timing")
	period = flag.Duration("saturation", 10*time.Minute, "how long the cores are saturated")
)

func start(t *testing.T) *faults.Server {
	return faults.StartServer(harness.Connect(t, harness.DevelopmentCluster).NewScope(t), *seed)
}

func TestRandomFaultsLoseNothingAndNeedNoRepair(t *testing.T) {
	server := start(t)
	// A shuffled deck, so that no kind of fault is left out by chance.
	var deck []faults.Fault
	for len(deck) < *count {
		round := len(deck)
		for _, fault := range faults.Catalogue {
			deck = append(deck, slices.Repeat([]faults.Fault{fault}, fault.Weight)...)
		}
		server.Random.Shuffle(len(deck)-round, func(i, j int) { deck[round+i], deck[round+j] = deck[round+j], deck[round+i] })
	}
	outages := map[string][]time.Duration{}
	for index, fault := range deck[:*count] {
		began := time.Now()
		outage := server.Inflict(fault).Round(10 * time.Millisecond)
		outages[fault.Name] = append(outages[fault.Name], outage)
		t.Logf("%s %3d %-42s outage %-7s whole after %s", began.Format(time.TimeOnly), index+1, fault.Name, outage, time.Since(began).Round(100*time.Millisecond))
		if index%25 == 24 {
			faults.ExpectNothingLost(server.Writers...)
		}
	}
	t.Logf("%d faults, %d commits acknowledged, none lost", *count, faults.ExpectNothingLost(server.Writers...))
	for _, writer := range server.Writers {
		t.Logf("%s reached a standby %d times", writer.Pod, writer.Report().ReadOnly)
	}
	for _, fault := range faults.Catalogue {
		if times := slices.Sorted(slices.Values(outages[fault.Name])); len(times) > 0 {
			t.Logf("%-42s %3d times, median outage %-7s longest %s", fault.Name, len(times), times[len(times)/2], times[len(times)-1])
		}
	}
}

func TestSaturatedCoresCauseNoFailover(t *testing.T) {
	server := start(t)
	client := server.Writers[0].Pod
	server.Exec(client, "sh", "-c", `pgbench -iq -s 10 "$URI"`)
	epoch := func() string {
		var pod corev1.Pod
		server.Get(&pod, server.WaitWhole().Status.Active.Name)
		return pod.Name + " in epoch " + pod.Annotations["database.windlass.dev/epoch"]
	}
	before := epoch()

	// pgbench competes with the agent inside its pod, and the busy loops compete with the nodes.
	ctx, cancel := context.WithTimeout(t.Context(), *period)
	defer cancel()
	for range runtime.NumCPU() {
		go func() {
			for ctx.Err() == nil {
			}
		}()
	}
	for server.Writers[0].Reset(); ctx.Err() == nil; {
		server.Exec(client, "sh", "-c", `pgbench -n -c 16 -j 2 -T 30 "$URI"`)
	}
	if after := epoch(); after != before {
		t.Errorf("the primary went from %s to %s", before, after)
	}
	t.Logf("the primary stayed %s; the longest gap between commits was %s", before, server.Writers[0].Report().LongestGap)
	faults.ExpectNothingLost(server.Writers...)
}
