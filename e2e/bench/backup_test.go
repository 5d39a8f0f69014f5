package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

const (
	backupPod     = "source-pg-1"
	countAccounts = "SELECT count(*) FROM pgbench_accounts"
	archiverPID   = "$(pgrep -x postgresql-arch)"
)

var barmanRuns = flag.Int("barman-runs", 1, "how many of the last runs include barman-cloud, which takes minutes")

var benchArchive = harness.Archive{Server: "source", Path: "windlass", Secret: storeName}

// backupRun is a server and a store that all the tools share. Each run has its own, which frees the disk between runs.
type backupRun struct {
	*harness.Scope
	*backupReport
	image string
	store store
	peers []backupPeer
}

func TestBackup(t *testing.T) {
	cluster, report := harness.Connect(t, harness.DevelopmentCluster), newBackupReport()
	image := harness.RunTool(t, harness.DevelopmentCluster, "offline/backup-bench-image")
	for run := range *runs {
		passed := t.Run(strconv.Itoa(run+1), func(t *testing.T) {
			r := &backupRun{Scope: cluster.NewScope(t), backupReport: report, image: image}
			if !*alone {
				r.peers = slices.DeleteFunc([]backupPeer{pgBackRest, barmanSmall, barmanFast}, func(p backupPeer) bool {
					return *runs-run > *barmanRuns && p.name != pgBackRest.name
				})
			}
			r.start()
			r.inTurns(run, r.fullBackup, backupPeer.fullBackup)
			r.inTurns(run, r.fullRestore, backupPeer.fullRestore)
			r.incrementalBackup()
			segments := r.buildBacklog()
			r.archiveBacklog(segments) // First in every run, so that the archiver is not stopped for long.
			for _, p := range r.peers {
				p.archiveBacklog(r)
			}
			r.record(memoryRow, windlass.name, number(r, `VmHWM:\s+(\d+)`, r.shell("cat /proc/"+archiverPID+"/status >&3"))/1024)
			r.Delete(&databasev1.Postgresql{}, string(benchArchive.Server))
			r.Delete(&corev1.Pod{}, storeName)
			awaitEmpty(r.Scope)
		})
		if !passed {
			return
		}
		report.write(t)
	}
}

// inTurns lets another tool go first in each run.
func (r *backupRun) inTurns(run int, ours func(), theirs func(backupPeer, *backupRun)) {
	for turn := range len(r.peers) + 1 {
		if tool := (run + turn) % (len(r.peers) + 1); tool == 0 {
			ours()
		} else {
			theirs(r.peers[tool-1], r)
		}
	}
}

func (r *backupRun) record(name, series string, value float64) {
	r.add(name, series, value)
	r.Logf("%s %s, %s: %.2f", time.Now().Format(time.TimeOnly), name, series, value)
}

func (r *backupRun) sql(statement string) string {
	r.Helper()
	return r.Exec(backupPod, "psql", "-d", "app", "-XAtqc", statement)
}

// switchWAL completes the current segment, and returns its name.
func (r *backupRun) switchWAL() string {
	// A switch does nothing in an empty segment.
	r.sql("SELECT pg_logical_emit_message(true, 'bench', '')")
	return r.sql("SELECT pg_walfile_name(pg_switch_wal() - 1)")
}

// applyServer returns when the server is Ready. wal_keep_size keeps the WAL of the peers' backups until it is staged.
func (r *backupRun) applyServer(name, more string) (pg databasev1.Postgresql) {
	r.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: %s}
spec: {version: 17, image: %q, storage: {size: %dMi}, deletionPolicy: Delete, parameters: {max_wal_size: 2GB, wal_keep_size: 256MB}, %s}`,
		name, r.image, 8192+30**scale, more))
	poll(r.Scope, func() bool {
		if r.Get(&pg, name); meta.IsStatusConditionTrue(pg.Status.Conditions, "Stalled") {
			r.Fatalf("%s is stalled: %v", name, pg.Status.Conditions)
		}
		return meta.IsStatusConditionTrue(pg.Status.Conditions, "Ready")
	})
	return pg
}

func (r *backupRun) start() {
	r.store = startStore(r.Scope, r.image)
	settled := time.After(20 * time.Second) // SeaweedFS can hold writes back during its first 15 s.
	r.applyServer(string(benchArchive.Server), "")
	r.installPeers()
	// In two steps, since ten times the usual size would outlast one exec.
	r.shell(fmt.Sprintf("pgbench -iq -I dtg -s %d app", *scale))
	r.shell("pgbench -iq -I vp app")
	r.sql("CHECKPOINT")
	r.record(databaseRow, windlass.name, number(r, `(\d+)`, r.sql("SELECT pg_database_size('app')"))/(1<<20))
	<-settled
}

func (r *backupRun) takeBackup(name string, kind databasev1.BackupType) (backup *databasev1.CompletedBackup, seconds, mebibytes float64) {
	r.shell("sync")
	began := time.Now()
	r.ApplyBackup(name, kind, benchArchive)
	poll(r.Scope, func() bool { backup = r.CompletedBackup(name); return backup != nil })
	seconds = time.Since(began).Seconds()
	return backup, seconds, r.store.mebibytes(benchArchive.Path, "/backups/"+backup.ID+"/")
}

func (r *backupRun) fullBackup() {
	backup, seconds, size := r.takeBackup("full", databasev1.BackupFull)
	r.record(fullBackupRow, windlass.name, seconds)
	r.record(fullDurationRow, windlass.name, backup.Duration.Seconds())
	r.record(fullSizeRow, windlass.name, size)
}

func (r *backupRun) fullRestore() {
	r.shell("sync")
	began := time.Now()
	pg := r.applyServer("restored", fmt.Sprintf("restore: {source: %q, credentialsSecret: %s, backup: full}", benchArchive.URL(), storeName))
	r.record(restoreReadyRow, windlass.name, time.Since(began).Seconds())
	r.record(restoreRow, windlass.name, pg.Status.Restore.Duration.Seconds())
	r.expectAccounts(windlass.name, r.Exec(pg.Status.Active.Name, "psql", "-d", "app", "-XAtc", countAccounts))
	var claim corev1.PersistentVolumeClaim
	r.Get(&claim, pg.Status.Active.Name)
	r.Delete(&databasev1.Postgresql{}, pg.Name)
	r.In("").WaitGone(&corev1.PersistentVolume{}, claim.Spec.VolumeName)
}

func (r *backupRun) expectAccounts(tool, count string) {
	if want := strconv.Itoa(*scale * 100_000); count != want {
		r.Fatalf("%s restored %s rows, not %s", tool, count, want)
	}
}

func (r *backupRun) incrementalBackup() {
	// The rows are spread evenly, and each changes a page of the table and one of its index.
	r.sql(`UPDATE pgbench_accounts SET abalance = 1 WHERE aid = ANY (ARRAY(SELECT generate_series(1, last, last / (pages / 200))::int
		FROM (SELECT max(aid) AS last, pg_total_relation_size('pgbench_accounts') / 8192 AS pages FROM pgbench_accounts) AS t))`)
	_, seconds, size := r.takeBackup("incremental", databasev1.BackupIncremental)
	r.record(incrementalRow, windlass.name, seconds)
	r.record(incrementalShareRow, windlass.name, 100*size/r.last(fullSizeRow, windlass.name))
}

// buildBacklog stops the archiver and runs pgbench for 1 GiB of WAL, or less on a small database. It returns the number of segments.
func (r *backupRun) buildBacklog() int {
	archived := r.switchWAL()
	poll(r.Scope, func() bool { return r.store.mebibytes(benchArchive.Path, "/wal/"+archived) > 0 })
	r.shell("kill -STOP " + archiverPID)
	first, from := r.sql("SELECT pg_walfile_name(pg_current_wal_lsn() + 1)"), r.sql("SELECT pg_current_wal_lsn()")
	for r.sql(fmt.Sprintf("SELECT pg_current_wal_lsn() - '%s' < %d", from, min(1024, 8**scale)<<20)) == "t" {
		r.shell("PGOPTIONS='-c synchronous_commit=off' pgbench -n -M prepared -c 4 -j 2 -t 1000 app")
	}
	segments := r.stage(first, r.switchWAL())
	r.sql("CHECKPOINT")
	r.record(backlogVolumeRow, windlass.name, float64(16*segments))
	return segments
}

// archiveBacklog times the archiver from its waking to the log line of the batch that ends the backlog.
func (r *backupRun) archiveBacklog(segments int) {
	before := r.store.mebibytes(benchArchive.Path, "/wal/")
	began, err := time.Parse(time.RFC3339Nano, r.shell("sync; pid="+archiverPID+"; date -u +%FT%T.%NZ >&3; kill -CONT $pid"))
	r.Must(err)
	var ended time.Time
	r.Eventually("the backlog to be archived", harness.Patience, func() error {
		time.Sleep(time.Second) // Reading the log takes from the same cores.
		log, err := r.Clientset.CoreV1().Pods(r.Namespace).GetLogs(backupPod, &corev1.PodLogOptions{Timestamps: true, TailLines: new(int64(500))}).DoRaw(r.Context())
		r.Must(err)
		left := segments
		for line := range strings.Lines(string(log)) {
			var batch struct {
				Msg      string
				Segments int
			}
			stamp, text, _ := strings.Cut(line, " ")
			ended, _ = time.Parse(time.RFC3339Nano, stamp)
			if ended.After(began) && json.Unmarshal([]byte(text), &batch) == nil && batch.Msg == "Archived WAL" {
				if left -= batch.Segments; left <= 0 {
					return nil
				}
			}
		}
		return fmt.Errorf("%d segments are left", left)
	})
	r.record(backlogRow, windlass.name, ended.Sub(began).Seconds())
	r.record(backlogSizeRow, windlass.name, r.store.mebibytes(benchArchive.Path, "/wal/")-before)
}
