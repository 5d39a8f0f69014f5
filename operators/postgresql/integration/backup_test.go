package integration

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

const rowSummary = "SELECT count(*) || ' to ' || coalesce(max(n), 0) FROM numbers"

func (f *fixture) insert(from, to int) {
	f.Helper()
	f.sql(fmt.Sprintf("CREATE TABLE IF NOT EXISTS numbers (n int PRIMARY KEY); INSERT INTO numbers SELECT generate_series(%d, %d)", from, to))
}

func (f *fixture) expectRows(count int) {
	f.Helper()
	f.waitReady()
	f.expectSQL(rowSummary, fmt.Sprint(count, " to ", count))
}

func TestArchiveStaysWholeThroughAnOutageAndFailovers(t *testing.T) {
	f := newFixture(t)
	link := f.s3Secret()
	// The limit is far below what piles up, and must not apply to it.
	f.apply("instances: 3, parameters: {max_slot_wal_keep_size: 32MB, min_wal_size: 32MB, max_wal_size: 32MB}")
	first := f.waitReady().Status.Active.Name
	started := f.sql("SELECT pg_postmaster_start_time()")
	f.insert(1, 100)
	f.takeBackup("full", "")
	f.expectSQL("SELECT pg_postmaster_start_time()", started)
	f.delete("full", &databasev1.Backup{})
	f.waitArchiving("Archiving")

	link.cut()
	if archive := f.waitArchiving("ArchiveFailing").Status.Archive; archive.Room.IsZero() {
		t.Errorf("status does not give the room that is left: %+v", archive)
	}
	stuckAt := f.awaitMetrics(testenv.Metrics{"windlass_postgresql_archive_failing db": 1})["windlass_postgresql_archive_end_timestamp_seconds db"]
	for round := 1; round <= 6; round++ {
		f.insert(round*100+1, round*100+100)
		f.admin(first, "SELECT pg_switch_wal(); CHECKPOINT")
		for _, standby := range standbysOf(f.waitReady()) {
			f.admin(standby, "CHECKPOINT")
		}
	}
	f.kubelet.takeDown(first)
	f.wait("a successor", func(pg *databasev1.Postgresql) bool { return pg.Status.Active != nil && pg.Status.Active.Name != first })
	f.insert(701, 800)
	f.kubelet.bringBack(first)
	f.waitReady()
	f.annotate(databasev1.SwitchoverAnnotation, first)
	f.wait("the first primary", func(pg *databasev1.Postgresql) bool { return pg.Status.Active != nil && pg.Status.Active.Name == first })
	f.insert(801, 900)
	link.repair()
	f.waitArchiving("Archiving")
	if taken := f.takeBackup("increment", "type: Incremental"); taken.Type != databasev1.BackupIncremental {
		t.Errorf("after a failover, got %+v", taken)
	}
	f.awaitMetrics(testenv.Metrics{"windlass_postgresql_archive_failing db": 0, "windlass_postgresql_run_failed Backup increment db": 0})
	f.awaitMetricsAbove(testenv.Metrics{
		"windlass_postgresql_archive_end_timestamp_seconds db":                       stuckAt,
		"windlass_postgresql_run_last_success_timestamp_seconds Backup increment db": stuckAt,
	})
	f.insert(901, 1000)
	f.waitReady()
	f.expectRest()

	// A server that is deleted archives its last commits on its way out.
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})
	for _, fields := range []string{"", "backup: full, targetLSN: " + f.archiveEnd()} {
		restored := f.beside(t)
		restored.restoreFrom(f, fields)
		restored.expectRows(1000)
	}
}

// archiveEnd is the LSN at which the newest segment in the bucket ends.
func (f *fixture) archiveEnd() string {
	segments := f.objects("/wal/")
	var timeline, log, segment int
	_, name, _ := strings.Cut(segments[len(segments)-1], "/wal/")
	_, err := fmt.Sscanf(name, "%08X%08X%08X", &timeline, &log, &segment)
	f.must(err)
	return fmt.Sprintf("%x/%x", log, (segment+1)<<24)
}

func TestInterruptedBackupNeverCounts(t *testing.T) {
	f := newFixture(t)
	link := f.s3Secret()
	f.apply("")
	primary := f.waitReady().Status.Active.Name
	f.sql("CREATE TABLE noise AS SELECT gen_random_uuid() FROM generate_series(1, 300000)")
	killAtManifest := func(times int) {
		var killed atomic.Int32
		link.intercept.Store(new(func(request *http.Request) bool {
			if request.Method != http.MethodPut || !strings.HasSuffix(request.URL.Path, "manifest.zst") || int(killed.Add(1)) > times {
				return true
			}
			f.kubelet.with(primary, func(p *pod) { p.signalArchiver(syscall.SIGKILL) })
			return false
		}))
	}
	killAtManifest(3)
	f.backup("doomed", "")
	doomed := f.waitBackup("doomed", "interrupted 3 times")
	if !meta.IsStatusConditionTrue(doomed.Status.Conditions, databasev1.ConditionFailed) || doomed.Status.LastSuccess != nil || len(f.objects("/backups/")) > 0 {
		t.Errorf("status is %+v, and the bucket has %v", doomed.Status, f.objects("/backups/"))
	}
	killAtManifest(1)
	taken := f.takeBackup("second-try", "type: Incremental")
	if taken.Type != databasev1.BackupFull || !strings.Contains(taken.Note, "none to build on") {
		t.Errorf("with no base, got %+v", taken)
	}
	if all, own := f.objects("/backups/"), f.objects(taken.ID); !slices.Equal(all, own) {
		t.Errorf("the bucket has %v, of which the backup is %v", all, own)
	}

	// New credentials do not interrupt a backup.
	var manifests atomic.Int32
	link.intercept.Store(new(func(request *http.Request) bool {
		if request.Method == http.MethodPut && strings.HasSuffix(request.URL.Path, "manifest.zst") {
			manifests.Add(1)
		}
		return manifests.Load() == 0 || strings.Contains(request.Header.Get("Authorization"), "/renewed/") || request.Method != http.MethodPut
	}))
	f.backup("rotated", "")
	f.eventually(func() error { return map[bool]error{true: errors.New("no manifest yet")}[manifests.Load() == 0] })
	var secret corev1.Secret
	f.must(f.get("s3", &secret))
	secret.Data["AWS_REGION"] = []byte("renewed")
	f.must(cluster.Update(t.Context(), &secret))
	renewedAt := time.Now().UTC().Format("20060102T150405.000Z")
	if id := f.waitBackup("rotated", "is complete").Status.LastSuccess.ID; id > renewedAt {
		t.Errorf("backup %s began after the credentials changed at %s", id, renewedAt)
	}
}

func TestDestinationScheduleAndRetention(t *testing.T) {
	f := newFixture(t)
	f.backup("nightly", `destination: "s3://no-such-bucket/x", schedule: "30 2 * * *", timeZone: Asia/Kolkata`)
	f.waitBackup("nightly", "ServerMissing")
	f.apply("")
	f.waitBackup("nightly", "SecretMissing")
	f.s3Secret()
	f.waitBackup("nightly", "no-such-bucket")

	// Until a destination has worked it can be corrected, and a schedule does not wait to make the archive restorable.
	f.backup("nightly", fmt.Sprintf(`destination: " S3://backups//%s/ ", schedule: "30 2 * * *", timeZone: Asia/Kolkata`, f.namespace))
	if next := f.waitBackup("nightly", "is complete").Status.NextRunAt.UTC(); next.Hour() != 21 || next.Minute() != 0 {
		t.Errorf("the next run is at %v", next)
	}
	f.backup("elsewhere", `destination: "s3://backups/elsewhere"`)
	f.waitBackup("elsewhere", "Failed: the server archives to "+f.destination())

	// The same name takes backups again, so that its retention has something to expire.
	var taken []string
	for round, kind := range []string{"Full", "Incremental", "Full"} {
		f.insert(round*10+1, round*10+10)
		f.archiveNow()
		taken = append(taken, f.takeBackup("rolling", "retention: 1ms, type: "+kind).ID)
		if kept := len(f.objects("backup.json")); kept != []int{2, 3, 2}[round] {
			t.Fatalf("after round %d the bucket has %v", round, f.objects("backup.json"))
		}
		f.delete("rolling", &databasev1.Backup{})
	}
	segments := len(f.objects("/wal/"))
	f.delete("nightly", &databasev1.Backup{})
	f.takeBackup("rolling", "retention: 1ms, type: Incremental")
	if left := f.objects("/wal/"); len(f.objects(taken[2])) == 0 || len(left) >= segments {
		t.Errorf("of %d segments %v are left, and of the base %v", segments, left, f.objects(taken[2]))
	}

	// After a break, the latest state is refused until a backup follows it.
	f.apply("stopArchiving: true")
	primary := f.waitArchiving("").Status.Active.Name
	f.eventuallySQL("SELECT count(*) FROM pg_replication_slots", "0")
	f.eventuallySQL("SHOW summarize_wal", "off")
	f.insert(31, 40)
	f.admin(primary, "SELECT pg_switch_wal(); CHECKPOINT; SELECT pg_switch_wal(); CHECKPOINT")
	f.apply("")
	f.waitArchiving("NeedsBackup")
	restored := f.beside(t)
	restored.restoreFrom(f, "")
	restored.waitReason("RestoreFailed", "/wal/", "is missing", "no backup follows")
	restored.restoreFrom(f, "backup: nightly")
	restored.waitReady()
	restored.expectSQL("SELECT to_regclass('numbers') IS NULL", "t")
	if after := f.takeBackup("after-break", "type: Incremental"); after.Type != databasev1.BackupFull {
		t.Errorf("after a break, got %+v", after)
	}
	f.waitArchiving("Archiving")
}
