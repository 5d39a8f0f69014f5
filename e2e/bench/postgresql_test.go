// Package bench measures Windlass and a baseline with one driver, in turns. It fails on a wrong result, never on a time.
package bench

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
	"windlass.dev/e2e/ledger"
)

var (
	runs    = flag.Int("runs", 5, "runs of each measurement")
	only    = flag.String("only", "", "regular expression for the measurements to take")
	limit   = flag.Duration("outage-limit", 3*time.Minute, "how long an outage is waited for; under 4 minutes")
	alone   = flag.Bool("alone", false, "measure Windlass without the peer")
	scale   = flag.Int("scale", 140, "pgbench scale factor; 140 is 2 GB")
	seconds = flag.Int("pgbench-seconds", 15, "length of a throughput run")
)

const pgbench = `pgbench -n -c 8 -j 2`

// outage is a fault whose write outage is measured. run is the number of the run.
type outage struct {
	name   string
	target float64
	strike func(s *server, primary, standby *corev1.Pod, run int) faults.Heal
}

var outages = []outage{
	{"switchover", 1. / 3, func(s *server, _, standby *corev1.Pod, _ int) faults.Heal {
		s.switchover(s.Scope, standby.Name)
		return func() {}
	}},
	{"primary pod deleted", 1. / 3, func(s *server, primary, _ *corev1.Pod, _ int) faults.Heal {
		s.Must(s.Client.Delete(s.Context(), primary))
		return func() {}
	}},
	{"primary killed", 1. / 3, func(s *server, primary, _ *corev1.Pod, _ int) faults.Heal {
		faults.Signal(s.Scope, primary, "KILL", faults.Everything)
		return func() {}
	}},
	{"node frozen or cut off", 1. / 20, func(s *server, primary, _ *corev1.Pod, run int) faults.Heal {
		return []func(*harness.Scope, string) faults.Heal{faults.Freeze, faults.CutOff}[run%2](s.Scope, primary.Spec.NodeName)
	}},
}

func TestPostgresql(t *testing.T) {
	b := newBenchmark(t)
	for _, size := range []struct {
		name      string
		instances int
		target    float64
	}{{"First instance ready", 1, 1. / 2}, {"Three instances ready", 3, 1. / 3}} {
		b.measure(row{Name: size.name, Unit: "s", Target: size.target}, func(s *server, _ int) float64 {
			defer s.remove()
			return s.create(size.instances).Seconds()
		})
	}

	for _, s := range b.servers {
		s.create(3)
		s.writer = faults.StartWriters(s.Scope, databasev1.ServerName(s.name), faults.ControlPlane)[0]
	}
	b.measure(row{Name: "Agent's resident memory", Unit: "MiB", Target: 1. / 2}, agentMemory)
	for _, o := range outages {
		b.measure(row{Name: "Outage: " + o.name, Unit: "s", Target: o.target}, func(s *server, run int) float64 { return b.outage(s, o, run, false) })
	}
	b.measureRestart(
		row{Name: "Outage: restart for a parameter", Unit: "s", Target: 1. / 3},
		row{Name: "All ready after a restart for a parameter", Unit: "s", Target: 1. / 2})

	b.measure(row{Name: "pgbench throughput", Unit: "tps", Target: 1, HigherIsBetter: true}, func(s *server, _ int) float64 {
		b.fill()
		b.settle()
		return number(s, `tps = ([\d.]+)`, s.Exec(s.writer.Pod, "sh", "-c", fmt.Sprintf(`%s -T %d "$URI"`, pgbench, *seconds)))
	})
	for _, o := range outages {
		b.measure(row{Name: "Outage under load: " + o.name, Unit: "s", Target: o.target}, func(s *server, run int) float64 {
			b.fill()
			return b.outage(s, o, run, true)
		})
	}
	for _, s := range b.servers {
		t.Logf("%s lost none of %d acknowledged commits", s.name, faults.ExpectNothingLost(s.writer))
	}
}

type benchmark struct {
	*testing.T
	servers []*server
	rows    []row
	filled  bool
}

func newBenchmark(t *testing.T) *benchmark {
	cluster, b := harness.Connect(t, harness.DevelopmentCluster), &benchmark{T: t}
	b.servers = []*server{{product: windlass, Scope: cluster.NewScope(t)}}
	if *alone {
		return b
	}
	if err := cluster.Client.List(t.Context(), &metav1.PartialObjectMetadataList{TypeMeta: peerKind}); err != nil {
		t.Fatalf("install CloudNativePG in the cluster first, or pass ARGS=-alone: %v", err)
	}
	b.servers = append(b.servers, &server{product: peer, Scope: cluster.NewScope(t)})
	return b
}

// measure takes a row's runs, the products in turns, and writes the report so far.
func (b *benchmark) measure(r row, take func(s *server, run int) float64) {
	if !r.selected() {
		return
	}
	r.Runs = map[string][]float64{}
	for run := range *runs {
		for _, s := range b.servers {
			value := take(s, run)
			r.Runs[s.name] = append(r.Runs[s.name], value)
			b.Logf("%s %s, %s: %.2f %s", time.Now().Format(time.TimeOnly), r.Name, s.name, value, r.Unit)
		}
	}
	b.report(r)
}

func (r row) selected() bool { return regexp.MustCompile(*only).MatchString(r.Name) }

func (b *benchmark) report(rows ...row) {
	b.rows = append(b.rows, rows...)
	writeReport(b.T, "postgresql", b.rows, map[string]string{".md": table(b.rows), ".svg": chart(b.rows)})
}

func (b *benchmark) settle() {
	for _, s := range b.servers {
		s.settle()
	}
}

// fill loads pgbench's tables, once.
func (b *benchmark) fill() {
	for _, s := range b.servers {
		if !b.filled {
			b.settle()
			s.Exec(s.writer.Pod, "sh", "-c", fmt.Sprintf(`pgbench -iq -s %d "$URI"`, *scale))
			primary, _ := s.settle()
			b.Logf("%s holds %s", s.name, s.Exec(primary.Name, "psql", "-XAtqc", "CHECKPOINT", "-c", "SELECT pg_size_pretty(pg_database_size('app'))"))
		}
	}
	b.filled = true
}

// calm waits until nothing is left of earlier faults, and returns the server's primary and a standby.
func (b *benchmark) calm(s *server) (primary, standby *corev1.Pod) {
	s.replaceRestartedPods()
	b.settle()
	primary, standby = s.settle()
	// kube-proxy must have finished with the last recovery, or it would act up to a second late.
	time.Sleep(2 * time.Second)
	s.writer.WaitForStreak(time.Second)
	return primary, standby
}

// outage returns the longest gap between acknowledged commits around one fault, or the limit if that is reached.
func (b *benchmark) outage(s *server, o outage, run int, loaded bool) float64 {
	primary, standby := b.calm(s)
	if loaded {
		defer s.startLoad()()
	}
	before, struck := s.writer.Reset(), time.Now()
	heal := o.strike(s, primary, standby, run)
	after := s.writer.WaitFor(func(now ledger.Report) bool {
		return now.Server != before.Server && now.Streak > time.Second || now.Streak == 0 && time.Since(struck) > *limit
	})
	if heal(); after.Streak == 0 {
		return limit.Seconds()
	}
	return after.LongestGap.Seconds()
}

// startLoad runs pgbench, and again whenever it ends with its connections, as an application would reconnect.
func (s *server) startLoad() (stop func()) {
	const recent = "SELECT count(*) FROM pgbench_history WHERE mtime > localtimestamp - interval '4 s'"
	s.Exec(s.writer.Pod, "sh", "-c", `setsid sh -c 'echo $$ >/tmp/load; while :; do `+pgbench+` -T 600 "$URI"; sleep 0.5; done' >/dev/null 2>&1 &`)
	time.Sleep(4 * time.Second)
	if count := number(s, `(\d+)`, s.SQL(s.writer.Pod, recent)); count < 100 {
		s.Fatalf("pgbench made only %.0f transactions", count)
	}
	return func() { s.Exec(s.writer.Pod, "sh", "-c", `kill -KILL -$(cat /tmp/load)`) }
}

func agentMemory(s *server, _ int) float64 {
	time.Sleep(2 * time.Second)
	primary, _ := s.settle()
	return number(s, `VmRSS:\s+(\d+)`, s.Exec(primary.Name, "cat", "/proc/1/status")) / 1024
}

func number(s testing.TB, pattern, text string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		s.Fatalf("no %s in %s", pattern, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		s.Fatal(err)
	}
	return value
}
