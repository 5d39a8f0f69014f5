package journeys

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/pkg/features"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

const (
	// backedUp is the server that is backed up, in a namespace that the journey deletes.
	backedUp = "shop"
	// ballastRows, of a page each, make a backup last long enough to be killed.
	ballastRows = 12000
)

type backupJourney struct {
	archive harness.Archive
	rows    int
	backups []*databasev1.CompletedBackup
	moments []moment
}

// moment is a time between two commits, or with no time the archive's end. backup is the newest before it.
type moment struct {
	time, backup string
	rows         int
}

// No other test may use the S3 server, since this one stops it.
func TestBackup(t *testing.T) {
	t.Parallel()
	cluster := harness.Connect(t, harness.DevelopmentCluster)
	namespace := cluster.NewScope(t).Namespace
	j := &backupJourney{archive: harness.Archive{Server: backedUp, Path: namespace, Secret: harness.DevS3}}
	atSource := func(step func(*harness.Scope)) features.Func {
		return harness.Step(func(s *harness.Scope) { step(s.In(namespace)) })
	}
	cluster.Run(t, features.New("backup").
		Assess("starts a server", atSource(j.start)).
		Assess("takes a killed full backup again", atSource(j.killBackup)).
		Assess("takes two incremental backups", atSource(j.takeIncrementals)).
		Assess("archives across a failover", atSource(j.failOver)).
		Assess("passes a restore drill", atSource(j.drill)).
		Assess("reports an S3 outage and catches up", atSource(j.outlastOutage)).
		Assess("loses its namespace", atSource(j.deleteNamespace)).
		Assess("restores exactly the rows of each moment", harness.Step(j.restoreMoments)).
		Assess("names a damaged object", harness.Step(j.restoreDamaged)).
		Assess("empties its folder", harness.Step(func(s *harness.Scope) { s.DevBucket().Remove(j.archive.Path + "/") })))
}

// onPrimary runs psql commands as the superuser, in the applications' database.
func onPrimary(s *harness.Scope, server string, commands ...string) string {
	s.Helper()
	var pg databasev1.Postgresql
	s.WaitReady(&pg, server)
	arguments := []string{"psql", "-XAtq", "-d", "app", "-v", "ON_ERROR_STOP=1"}
	for _, command := range commands {
		arguments = append(arguments, "-c", command)
	}
	return s.Exec(pg.Status.Active.Name, arguments...)
}

// write commits the next hundred numbers one by one.
func (j *backupJourney) write(s *harness.Scope) {
	s.Helper()
	onPrimary(s, backedUp, fmt.Sprintf("DO $$BEGIN FOR n IN %d..%d LOOP INSERT INTO numbers VALUES (n); COMMIT; END LOOP; END$$", j.rows+1, j.rows+100))
	j.rows += 100
}

// writeAroundMoment notes a moment that has commits close on both sides.
func (j *backupJourney) writeAroundMoment(s *harness.Scope) {
	s.Helper()
	j.write(s)
	const insert = "INSERT INTO numbers VALUES (%d)"
	now := onPrimary(s, backedUp, fmt.Sprintf(insert, j.rows+1), "SELECT clock_timestamp()", fmt.Sprintf(insert, j.rows+2))
	j.moments = append(j.moments, moment{time: now, backup: j.backups[len(j.backups)-1].ID, rows: j.rows + 1})
	j.rows += 2
}

func (j *backupJourney) awaitBackup(s *harness.Scope, name string) {
	s.Helper()
	s.Eventually("Backup "+name, harness.Patience, func() error {
		backup := s.CompletedBackup(name)
		if backup == nil {
			return errors.New("it is not Complete")
		}
		j.backups = append(j.backups, backup)
		return nil
	})
}

// expectStoredBackups fails unless the bucket describes just the backups that were Complete.
func (j *backupJourney) expectStoredBackups(s *harness.Scope) {
	s.Helper()
	var want []string
	for _, backup := range j.backups {
		want = append(want, j.key(backup, "backup.json.zst"))
	}
	stored := slices.DeleteFunc(slices.Sorted(maps.Keys(s.DevBucket().Sizes(j.archive.Path+"/"))),
		func(key string) bool { return !strings.HasSuffix(key, "/backup.json.zst") })
	expectOutput(s, fmt.Sprint(stored), fmt.Sprint(slices.Sorted(slices.Values(want))))
}

func (j *backupJourney) key(backup *databasev1.CompletedBackup, object string) string {
	return strings.Join([]string{j.archive.Path, backup.History, "backups", backup.ID, object}, "/")
}

func (j *backupJourney) start(s *harness.Scope) {
	s.CopyDevS3Secret()
	s.Apply("apiVersion: database.windlass.dev/v1\nkind: Postgresql\nmetadata: {name: " + backedUp + "}\nspec: {instances: 3}")
	onPrimary(s, backedUp, "SET ROLE app", "CREATE TABLE numbers (n int)",
		fmt.Sprintf("CREATE TABLE ballast WITH (fillfactor = 10) AS SELECT repeat('x', 700) FROM generate_series(1, %d)", ballastRows))
	j.write(s)
}

func (j *backupJourney) killBackup(s *harness.Scope) {
	var pg databasev1.Postgresql
	s.Get(&pg, backedUp)
	// The watch starts first, and stays in the pod, since the backup takes less time than an exec may.
	s.Exec(pg.Status.Active.Name, "sh", "-c", `psql -XAtq -c "$0" -c "$1" -c "$2" -c "$3" >/tmp/killed 2>&1 &`,
		`DO $$BEGIN WHILE NOT EXISTS (SELECT FROM pg_stat_progress_basebackup WHERE backup_streamed > 1e7) LOOP
			PERFORM pg_sleep(0.002); COMMIT; END LOOP; END$$`,
		`\! pid=$(grep -lsx postgresql-arch /proc/[0-9]*/comm | cut -d / -f 3); kill -STOP $pid; echo $pid >/tmp/archiver`,
		"SELECT phase FROM pg_stat_progress_basebackup",
		`\! kill -KILL $(cat /tmp/archiver) && echo killed`)
	s.ApplyBackup("full", databasev1.BackupFull, j.archive)
	j.awaitBackup(s, "full")
	expectOutput(s, s.Exec(pg.Status.Active.Name, "cat", "/tmp/killed"), "streaming database files\nkilled")
	j.expectStoredBackups(s)
	j.writeAroundMoment(s)
}

func (j *backupJourney) takeIncrementals(s *harness.Scope) {
	for _, name := range []string{"first", "second"} {
		j.write(s)
		s.ApplyBackup(name, databasev1.BackupIncremental, j.archive)
		j.awaitBackup(s, name)
	}
	j.writeAroundMoment(s)
}

// failOver kills the primary while its last commits are not yet archived.
func (j *backupJourney) failOver(s *harness.Scope) {
	var pg databasev1.Postgresql
	var old corev1.Pod
	s.WaitReady(&pg, backedUp)
	s.Get(&old, pg.Status.Active.Name)
	faults.Signal(s, &old, "KILL", faults.Everything)
	waitPostgresql(s, backedUp, "another primary", func(status databasev1.PostgresqlStatus) bool {
		return status.Active != nil && status.Active.Name != old.Name && status.HealthyInstances == 3
	})
	j.write(s)
	j.awaitArchived(s)
}

func (j *backupJourney) awaitArchived(s *harness.Scope) {
	s.Helper()
	segment, bucket := onPrimary(s, backedUp, "SELECT pg_walfile_name(pg_switch_wal() - 1)"), s.DevBucket()
	s.Eventually("segment "+segment, harness.Patience, func() error {
		if len(bucket.Sizes(j.archive.Path+"/"+j.backups[0].History+"/wal/"+segment)) == 0 {
			return errors.New("it is not in the bucket")
		}
		return nil
	})
	s.WaitCondition(&databasev1.Postgresql{}, backedUp, databasev1.ConditionArchiving, metav1.ConditionTrue)
}

func (j *backupJourney) drill(s *harness.Scope) {
	s.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: RestoreDrill
metadata: {name: proof}
spec: {postgresql: %s, checks: [{query: "SELECT count(*) = %d FROM numbers"}]}`, backedUp, j.rows))
	var drill databasev1.RestoreDrill
	s.WaitCondition(&drill, "proof", databasev1.ConditionComplete, metav1.ConditionTrue)
	if passed := drill.Status.LastSuccess; passed.Rows != int64(j.rows+ballastRows) || passed.TimeToReady.Duration <= 0 {
		s.Fatalf("the drill reports %+v", passed)
	}
	s.WaitGone(&corev1.PersistentVolumeClaim{}, drill.Scratch().Instance(1))
}

func (j *backupJourney) outlastOutage(s *harness.Scope) {
	start := s.StopDevS3()
	s.ApplyBackup("doomed", databasev1.BackupFull, j.archive)
	j.writeAroundMoment(s)
	// A checkpoint would recycle the completed segment, were it not kept.
	onPrimary(s, backedUp, "SELECT pg_switch_wal()", "CHECKPOINT")
	waitPostgresql(s, backedUp, "the outage, with the room left", func(status databasev1.PostgresqlStatus) bool {
		return meta.IsStatusConditionFalse(status.Conditions, databasev1.ConditionArchiving) && status.Archive.Room != nil && status.Archive.Room.Sign() > 0
	})
	s.WaitCondition(&databasev1.Backup{}, "doomed", databasev1.ConditionFailed, metav1.ConditionTrue)
	j.write(s)
	start()
	j.awaitArchived(s)
	j.expectStoredBackups(s)
}

// deleteNamespace leaves the last commits for the stopping pod to archive.
func (j *backupJourney) deleteNamespace(s *harness.Scope) {
	j.write(s)
	j.moments = append(j.moments, moment{backup: j.backups[len(j.backups)-1].ID, rows: j.rows})
	s.In("").Delete(&corev1.Namespace{}, s.Namespace)
	s.In("").WaitGone(&corev1.Namespace{}, s.Namespace)
}

func (j *backupJourney) applyRestore(s *harness.Scope, name, targetTime string) {
	s.Helper()
	if targetTime != "" {
		targetTime = fmt.Sprintf("targetTime: %q", targetTime)
	}
	s.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: %s}
spec: {restore: {source: %q, credentialsSecret: %s, %s}}`, name, j.archive.URL(), j.archive.Secret, targetTime))
}

// awaitRestore returns the server once it is Ready or has given up.
func awaitRestore(s *harness.Scope, name string) (ended databasev1.PostgresqlStatus) {
	s.Helper()
	waitPostgresql(s, name, "the end of the restore", func(status databasev1.PostgresqlStatus) bool {
		ended = status
		return meta.IsStatusConditionTrue(status.Conditions, "Ready") || meta.IsStatusConditionTrue(status.Conditions, "Stalled")
	})
	return ended
}

func (j *backupJourney) restoreMoments(s *harness.Scope) {
	s.CopyDevS3Secret()
	for index, m := range j.moments {
		j.applyRestore(s, fmt.Sprint("moment-", index), m.time)
	}
	for index, m := range j.moments {
		name := fmt.Sprint("moment-", index)
		status := awaitRestore(s, name)
		if status.Active == nil {
			s.Fatalf("restoring to %+v gave %v", m, status.Conditions)
		}
		expectOutput(s, status.Restore.Backup, m.backup)
		// Through the new server's own Secret. The numbers are 1 to rows, once each.
		expectOutput(s, s.SQL(s.StartSQLClient(databasev1.ServerName(name)), "SELECT count(*), count(DISTINCT n), min(n), max(n) FROM numbers"),
			fmt.Sprintf("%d|%[1]d|1|%[1]d", m.rows))
		s.Delete(&databasev1.Postgresql{}, name)
	}
}

func (j *backupJourney) restoreDamaged(s *harness.Scope) {
	bucket, key := s.DevBucket(), j.key(j.backups[0], "data.00000001")
	content := bucket.Read(key)
	content[len(content)/2] ^= 1
	bucket.Write(key, content)
	j.applyRestore(s, "damaged", "")
	ready := meta.FindStatusCondition(awaitRestore(s, "damaged").Conditions, "Ready")
	if ready.Reason != "RestoreFailed" || !strings.Contains(ready.Message, j.backups[0].ID+"/data.00000001") {
		s.Fatalf("with %s damaged, Ready is %+v", key, ready)
	}
}
