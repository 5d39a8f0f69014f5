package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/pgtest"
)

// waitFailover waits until the role labels name one primary, other than former, and returns it.
func (f *fixture) waitFailover(former string) string {
	f.Helper()
	var pods corev1.PodList
	f.eventually(func() error {
		err := cluster.List(f.Context(), &pods, client.InNamespace(f.namespace), client.MatchingLabels{databasev1.RoleLabel: "primary"})
		if err == nil && (len(pods.Items) != 1 || pods.Items[0].Name == former) {
			return fmt.Errorf("%d pods are labelled primary, and %s should not be one", len(pods.Items), former)
		}
		return err
	})
	return pods.Items[0].Name
}

func (f *fixture) waitReadyWith(primary string) *databasev1.Postgresql {
	f.Helper()
	return f.wait("Ready with "+primary, func(pg *databasev1.Postgresql) bool {
		return hasReason(pg, "Ready") && pg.Status.Active.Name == primary
	})
}

func TestFailoverNeedsNoOperatorAndLosesNothing(t *testing.T) {
	for _, major := range pgtest.Majors {
		t.Run(fmt.Sprint("PostgreSQL ", major), func(t *testing.T) {
			f := newFixture(t)
			f.apply(fmt.Sprint("instances: 3, version: ", major))
			primary := f.waitReady().Status.Active.Name
			w := f.startWriter()
			for _, fault := range []struct{ begin, end func(*pod) }{
				{func(p *pod) { f.must(p.signalPostmaster(syscall.SIGKILL)) }, func(*pod) {}},
				{(*pod).kill, func(*pod) {}},
				{func(p *pod) { p.signal(syscall.SIGSTOP) }, func(p *pod) { p.signal(syscall.SIGCONT) }},
				{func(p *pod) { f.must(p.signalPostmaster(syscall.SIGSTOP)) }, func(*pod) {}},
			} {
				f.operator.Stop()
				f.kubelet.with(primary, fault.begin)
				successor := f.waitFailover(primary)
				w.waitForCommits()
				f.kubelet.with(primary, fault.end)
				f.startOperator(defaultImages)
				primary = f.waitReadyWith(successor).Status.Active.Name
			}
			w.expectNothingLost()
			f.awaitPrimaryChanges(4, 0)
		})
	}
}

func TestADeposedPrimaryAcknowledgesNothingAndIsRewound(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	primary := f.waitReady().Status.Active.Name
	f.sql("CREATE TABLE t (writer text)")
	leftBehind := f.connect()

	// With only its agent paused, the old primary runs on and knows of no election.
	f.kubelet.with(primary, func(p *pod) { f.must(p.agent.Process.Signal(syscall.SIGSTOP)) })
	successor := f.waitFailover(primary)
	f.sql("INSERT INTO t VALUES ('new primary')")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, err := leftBehind.Exec(ctx, "INSERT INTO t VALUES ('old primary')"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a commit on the old primary gave %v, and should still be waiting", err)
	}

	f.kubelet.with(primary, func(p *pod) { f.must(p.agent.Process.Signal(syscall.SIGCONT)) })
	f.waitReadyWith(successor)
	f.annotate(databasev1.SwitchoverAnnotation, " Pod/"+strings.ToUpper(primary))
	if _, pending := f.waitReadyWith(primary).Annotations[databasev1.SwitchoverAnnotation]; pending {
		t.Error("the annotation is still there")
	}
	f.expectSQL("SELECT string_agg(writer, ',') FROM t", "new primary")
	f.expectRewound(primary)
	f.awaitPrimaryChanges(1, 1)
}

func TestWithoutASafeSuccessorOnlyTheOverridePromotes(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	pg := f.waitReady()
	primary, ahead, behind := pg.Status.Active.Name, standbysOf(pg)[0], standbysOf(pg)[1]
	f.sql("CREATE TABLE t AS SELECT 'early' AS commit")
	f.wait("both standbys to have the table", func(*databasev1.Postgresql) bool { return f.replayedEverywhere(primary) })
	f.kubelet.takeDown(behind)
	f.sql("INSERT INTO t VALUES ('late')")
	f.kubelet.takeDown(primary, ahead)
	f.kubelet.bringBack(behind)

	f.waitReason("NoSafeSuccessor", "1 of the 2 votes", databasev1.ForcePromotionAnnotation)
	time.Sleep(5 * time.Second) // Longer than any of the protocol's graces.
	if status := f.waitReason("NoSafeSuccessor").Status; status.Active != nil {
		t.Fatalf("status is %+v", status)
	}

	// The standby that has the late commit makes an election safe, and wins it.
	f.kubelet.bringBack(ahead)
	f.eventuallySQL("SELECT count(*) FROM t", "2")
	if elected := f.waitFailover(primary); elected != ahead {
		t.Fatalf("%s was elected", elected)
	}

	f.kubelet.takeDown(behind)
	f.waitReason("NoQuorum", ahead)
	if _, err := query(f.mustURI(), "SELECT 1"); err == nil {
		t.Error("a primary without a quorum takes clients")
	}
	f.kubelet.bringBack(primary)
	f.eventuallySQL("INSERT INTO t VALUES ('lost') RETURNING 1", "1")
	f.kubelet.takeDown(primary, ahead)
	f.kubelet.bringBack(behind)
	f.waitReason("NoSafeSuccessor")
	f.annotate(databasev1.ForcePromotionAnnotation, behind)
	f.eventuallySQL("SELECT string_agg(commit, ',') FROM t", "early,late")
	f.kubelet.bringBack(primary, ahead)
	f.waitReadyWith(behind)
}

// localSQL runs a statement in a pod, as the superuser.
func (f *fixture) localSQL(name, statement string) string {
	f.Helper()
	var conninfo string
	f.kubelet.with(name, func(p *pod) {
		conninfo = "user=postgres host=" + p.runDir + " port=" + p.args[slices.Index(p.args, "--postgres-port")+1]
	})
	output, err := f.psql(conninfo, statement)
	f.must(err)
	return output
}

func (f *fixture) replayedEverywhere(primary string) bool {
	return f.localSQL(primary, "SELECT count(*) FROM pg_stat_replication WHERE replay_lsn < pg_current_wal_flush_lsn()") == "0"
}

func (f *fixture) expectRewound(name string) {
	f.Helper()
	if log := f.kubelet.log(name); !strings.Contains(log, `"Action done","action":"rewind"`) || strings.Contains(log, "cannot be rewound") {
		f.Errorf("%s was not rewound", name)
	}
}

func TestALostOrWipedVolumeIsClonedAfresh(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	primary := f.waitReady().Status.Active.Name
	w := f.startWriter()

	// The primary's volume is emptied under it.
	f.kubelet.with(primary, func(p *pod) {
		p.signal(syscall.SIGSTOP)
		f.must(errors.Join(os.RemoveAll(filepath.Join(p.volume, "data")), os.Remove(filepath.Join(p.volume, "agent.json"))))
		p.signal(syscall.SIGCONT)
	})
	standby := standbysOf(f.waitReadyWith(f.waitFailover(primary)))[0]

	var claim corev1.PersistentVolumeClaim
	f.delete(standby, &claim)
	f.delete(standby, &corev1.Pod{})
	f.waitReason("Degraded", standby)
	f.waitReady()
	f.annotate(databasev1.SwitchoverAnnotation, standby)
	f.waitReadyWith(standby)
	w.expectNothingLost()
}

func TestAStandbyThatMissedTooMuchWALIsClonedAfresh(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 2, defaultUser: postgres, parameters: {max_slot_wal_keep_size: 16MB}")
	standby := standbysOf(f.waitReady())[0]
	f.kubelet.takeDown(standby)
	for range 4 {
		f.sql("SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()")
	}
	f.sql("CHECKPOINT")
	f.kubelet.bringBack(standby)
	f.waitReason("Degraded")
	f.waitReady()
	if !strings.Contains(f.kubelet.log(standby), "no longer has the WAL") {
		t.Error("the standby caught up without a clone")
	}
}

func TestOfTwoInstancesEitherGoesOnAlone(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 2")
	pg := f.waitReady()
	primary, standby := pg.Status.Active.Name, standbysOf(pg)[0]
	w := f.startWriter()

	f.kubelet.takeDown(primary)
	f.waitFailover(primary)
	w.waitForCommits()

	// The survivor now has commits of its own, so the other must not take over.
	f.kubelet.takeDown(standby)
	f.kubelet.bringBack(primary)
	f.waitReason("NoSafeSuccessor")
	f.kubelet.bringBack(standby)
	f.waitReadyWith(standby)
	w.expectNothingLost()
}

func TestKeptVolumesComeBackWithTheRightPrimary(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	pg := f.waitReady()
	f.annotate(databasev1.SwitchoverAnnotation, "any")
	pg = f.waitReadyWith(f.waitFailover(pg.Status.Active.Name))
	f.sql("CREATE TABLE t (n int)")

	for round, loseRecord := range []bool{false, true} {
		// One standby misses the last commit.
		stale := standbysOf(pg)[0]
		f.kubelet.takeDown(stale)
		f.sql("INSERT INTO t VALUES (1)")
		f.delete("db", &databasev1.Postgresql{})
		f.waitGone("db", &databasev1.Postgresql{})
		if loseRecord {
			f.delete(names.State(), &corev1.ConfigMap{})
		}
		f.kubelet.bringBack(stale)
		f.apply("instances: 3")
		if pg = f.waitReady(); pg.Status.Active.Name == stale {
			t.Errorf("%s became the primary", stale)
		}
		f.expectSQL("SELECT count(*) FROM t", fmt.Sprint(round+1))
	}

	// A running server rebuilds a deleted record, and can fail over again.
	f.delete(names.State(), &corev1.ConfigMap{})
	f.kubelet.with(pg.Status.Active.Name, (*pod).kill)
	f.eventuallySQL("INSERT INTO t VALUES (1) RETURNING 1", "1")
	f.waitReady()
}

// A standby that starts amid such a transaction streams, but answers no query until the transaction ends.
func TestManySubtransactionsHoldUpNoPromotionOrRewind(t *testing.T) {
	for _, major := range pgtest.Majors {
		t.Run(fmt.Sprint("PostgreSQL ", major), func(t *testing.T) {
			f := newFixture(t)
			f.apply(fmt.Sprint("instances: 3, defaultUser: postgres, version: ", major))
			pg := f.waitReady()
			primary, successor, other := pg.Status.Active.Name, standbysOf(pg)[0], standbysOf(pg)[1]
			f.sql("CREATE TABLE t (n int)")
			_, err := f.connect().Exec(t.Context(), "BEGIN;"+strings.Repeat("SAVEPOINT s; INSERT INTO t VALUES (0);", 100))
			f.must(err)
			f.sql("CHECKPOINT; INSERT INTO t VALUES (1)")
			f.wait("replay", func(*databasev1.Postgresql) bool { return f.replayedEverywhere(primary) })
			f.localSQL(successor, "CHECKPOINT")
			f.kubelet.takeDown(other)
			f.sql("INSERT INTO t VALUES (1)")

			f.kubelet.takeDown(successor)
			f.sql("SET synchronous_commit = local; INSERT INTO t VALUES (100)")
			f.kubelet.takeDown(primary)
			f.kubelet.bringBack(successor, other)
			f.waitFailover(primary)
			f.kubelet.bringBack(primary)
			f.waitReadyWith(successor)
			f.expectSQL("SELECT sum(n) FROM t", "2")
			f.expectRewound(primary)
		})
	}
}

func TestAFormerPrimaryHoldsVacuumBackNoLonger(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 2, parameters: {hot_standby_feedback: 'on', wal_receiver_status_interval: 1s}")
	primary := f.waitReady().Status.Active.Name
	const holding = "SELECT count(*) FROM pg_replication_slots WHERE xmin IS NOT NULL"
	f.eventuallySQL(holding, "1")
	f.annotate(databasev1.SwitchoverAnnotation, "any")
	f.waitReadyWith(f.waitFailover(primary))
	f.wait("the slot to let go", func(*databasev1.Postgresql) bool { return f.localSQL(primary, holding) == "0" })
}
