package journeys

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

const (
	diskMebibytes = 320
	// failoverWindow is several times as long as the slowest failover takes.
	failoverWindow = 10 * time.Second
)

type diskJourney struct {
	*writtenServer
	disks faults.Disks
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	j := &diskJourney{writtenServer: newWrittenServer(t)}
	j.disks = faults.MountDisks(j.journey, diskMebibytes)
	j.step(t, "starts on small disks", func() {
		j.start(fmt.Sprintf("storage: {size: %dMi, storageClassName: %s}", diskMebibytes, j.disks.Class))
	})
	j.step(t, "is read-only until its disks grow", j.fillWithRows)
	j.step(t, "is down with no failover until there is room", j.fillWithFile)
}

func (j *diskJourney) fillWithRows() {
	before, timeline := j.writer.Report(), j.timeline()
	j.SQL(j.writer.Pod, "CREATE TABLE ballast (page text STORAGE PLAIN)")
	checkRefused := func() error {
		_, err := j.psql("INSERT INTO ballast SELECT repeat('x', 8000) FROM generate_series(1, 1000)")
		if err == nil || !strings.Contains(err.Error(), "read-only transaction") {
			return errors.Join(errors.New("a write was not refused as read-only"), err)
		}
		return j.checkReason("DiskFull")
	}
	j.Eventually("writes to be refused", harness.Patience, checkRefused)
	j.Throughout("reads to work and writes to be refused", failoverWindow, func() error {
		_, err := j.psql("SELECT count(*) FROM ledger")
		return errors.Join(err, checkRefused())
	})

	j.disks.Grow(j.Scope, 2*diskMebibytes)
	expectOutput(j.Scope, j.writer.WaitForStreak(time.Second).Server, before.Server)
	if now := j.timeline(); now != timeline {
		j.Fatalf("the timeline went from %d to %d", timeline, now)
	}
}

func (j *diskJourney) fillWithFile() {
	var primary corev1.Pod
	j.Get(&primary, j.WaitWhole().Status.Active.Name)
	standbys := j.Pods(client.MatchingLabels{databasev1.RoleLabel: string(databasev1.RoleStandby)})
	checkStandbys := func() error {
		for _, standby := range standbys {
			if recovering, err := j.TryExec(standby.Name, "psql", "-XAtc", "SELECT pg_is_in_recovery()"); err != nil || recovering != "t" {
				return errors.Join(fmt.Errorf("%s answers %q to whether it is a standby", standby.Name, recovering), err)
			}
		}
		return nil
	}
	// A crash can free room, such as that of removed WAL that was still open, so one round may not do.
	j.Eventually("PostgreSQL to stay down", harness.Patience, func() error {
		j.disks.Exhaust(j.Scope, primary.Spec.NodeName)
		// A checkpoint writes a new file, and panics if it cannot.
		_, checkpoint := j.TryExec(primary.Name, "psql", "-Xc", "CHECKPOINT")
		j.Must(checkStandbys())
		var pg databasev1.Postgresql
		j.Get(&pg, faults.Name)
		if checkpoint == nil || pg.Status.Phase != databasev1.PhaseFailed {
			return errors.Join(fmt.Errorf("the phase is %s", pg.Status.Phase), checkpoint)
		}
		return j.checkReason("DiskFull")
	})
	acknowledged := j.writer.Report().Acknowledged
	j.Throughout("no failover", failoverWindow, func() error {
		if now := j.writer.Report(); now.Acknowledged != acknowledged {
			return fmt.Errorf("%s acknowledged a commit", now.Server)
		}
		return errors.Join(checkStandbys(), j.checkReason("DiskFull"))
	})

	j.disks.Release(j.Scope, primary.Spec.NodeName)
	j.writer.WaitForStreak(time.Second)
}
