package integration

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func (f *fixture) awaitMetrics(want testenv.Metrics) testenv.Metrics {
	f.Helper()
	return testenv.AwaitMetrics(f.T, f.namespace, want)
}

// awaitMetricsAbove waits for a scrape in which each of these series exceeds its floor.
func (f *fixture) awaitMetricsAbove(floors testenv.Metrics) {
	f.Helper()
	f.eventually(func() error {
		got := testenv.Scrape(f.T, f.namespace)
		for key, floor := range floors {
			if got[key] <= floor {
				return fmt.Errorf("%q is not above %v in %v", key, floor, got)
			}
		}
		return nil
	})
}

func (f *fixture) awaitPrimaryChanges(failovers, switchovers float64) {
	f.Helper()
	f.awaitMetrics(testenv.Metrics{"windlass_postgresql_failovers_total db": failovers, "windlass_postgresql_switchovers_total db": switchovers})
}

func ofInstance(metric, pod string) string {
	return "windlass_postgresql_instance_" + metric + " " + pod + " db"
}

func TestMetricsFollowAServerAndEndWithIt(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 2, parameters: {max_connections: '50', wal_receiver_status_interval: 1s}")
	pg := f.waitReady()
	primary, standby := pg.Status.Active.Name, standbysOf(pg)[0]
	before := f.awaitMetrics(testenv.Metrics{
		"windlass_resource_ready Postgresql db Ready": 1, "windlass_postgresql_up db": 1, "windlass_postgresql_expected_up db": 1,
		ofInstance("primary", primary): 1, ofInstance("primary", standby): 0, ofInstance("healthy", standby): 1,
		ofInstance("connections_limit", primary): 44, "windlass_postgresql_failovers_total db": 0,
	})

	f.localSQL(standby, "SELECT pg_wal_replay_pause()")
	f.sql("CREATE TABLE t AS SELECT repeat('x', 1000) FROM generate_series(1, 5000)")
	for range 10 {
		conn := f.connect()
		defer conn.Close(t.Context())
		_, err := conn.Exec(t.Context(), "SELECT 1; COMMIT; BEGIN")
		f.must(err)
	}
	f.awaitMetricsAbove(testenv.Metrics{
		ofInstance("lag_bytes", standby): 5e6, ofInstance("lag_seconds", standby): 0.5,
		ofInstance("connections", primary): 10, ofInstance("oldest_transaction_seconds", primary): 0.5,
		ofInstance("commits_total", primary): before[ofInstance("commits_total", primary)], ofInstance("disk_free_bytes", primary): 0,
		"windlass_postgresql_size_bytes db": 5e6, "windlass_postgresql_transaction_id_age db": 0,
	})

	// A hung instance loses its figures, and holds no scrape up.
	f.localSQL(standby, "SELECT pg_wal_replay_resume()")
	f.kubelet.with(standby, func(p *pod) { p.signal(syscall.SIGSTOP) })
	hung := f.awaitMetrics(testenv.Metrics{ofInstance("up", standby): 0, ofInstance("up", primary): 1})
	began := time.Now()
	testenv.Scrape(t, f.namespace)
	if _, kept := hung[ofInstance("connections", standby)]; kept || time.Since(began) > 2*time.Second {
		t.Errorf("a scrape took %s, and gave %v", time.Since(began), hung)
	}
	f.kubelet.with(standby, func(p *pod) { p.signal(syscall.SIGCONT) })

	f.delete("db", &databasev1.Postgresql{})
	f.eventually(func() error {
		if left := testenv.Scrape(t, f.namespace); len(left) > 0 {
			return fmt.Errorf("these are left: %v", left)
		}
		return nil
	})
}
