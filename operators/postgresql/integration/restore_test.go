package integration

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func TestRestoreToEachKindOfTarget(t *testing.T) {
	f := newFixture(t)
	f.s3Secret()
	f.apply("version: 17, defaultUser: shop")
	f.waitReady()
	f.insert(1, 100)
	f.sql("CREATE TABLE dropped (n int); CREATE TABLE shrunk AS SELECT generate_series(1, 100000) n")
	full := f.takeBackup("full", "")
	f.insert(101, 200)
	moment := f.sql("SET timezone = 'Asia/Kolkata'; SELECT clock_timestamp()")
	f.insert(201, 300)
	f.sql("DROP TABLE dropped; DELETE FROM shrunk WHERE n > 50000; UPDATE shrunk SET n = -n WHERE n = 7")
	f.sql("VACUUM shrunk")
	increment := f.takeBackup("increment", "type: Incremental")
	if increment.Type != databasev1.BackupIncremental || increment.Size.Cmp(full.Size) >= 0 {
		t.Errorf("the full backup is %+v, and the incremental one %+v", full, increment)
	}
	f.insert(301, 400)
	lsn := f.sql("SELECT pg_current_wal_lsn()")
	f.insert(401, 500)
	idle := time.Now()
	f.takeBackup("last", "type: Incremental")
	if rows := f.restoreByHand(t, 17, full.History, full.ID+" "+increment.ID, "shop", rowSummary); rows != "500 to 500" {
		t.Errorf("a restore by hand has the rows %s", rows)
	}

	for fields, rows := range map[string]int{
		"": 500, "backup: increment": 300, "targetLSN: " + strings.ToLower(lsn): 400, fmt.Sprintf("targetTime: %q", moment): 200,
		"targetTime: " + idle.Format(time.RFC3339Nano): 500, // No commit follows it.
	} {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			restored := f.beside(t)
			restored.restoreFrom(f, fields)
			restored.expectRows(rows)
			restored.expectSQL("SELECT current_user || current_setting('server_version_num')::int / 10000", "shop17")
			if rows >= 300 {
				restored.expectSQL("SELECT count(*) || ' ' || min(n) || ' ' || (to_regclass('dropped') IS NULL) FROM shrunk", "50000 -7 true")
			}
		})
	}
	refused := f.beside(t)
	for fields, cause := range map[string]string{
		"targetTime: '2027-01-04 10:00:00'": "no time zone", "targetTime: '2020-01-04T10:00:00Z'": "outside the archive",
		"targetTime: '2099-01-04T10:00:00Z'": "outside the archive",
	} {
		refused.restoreFrom(f, fields)
		refused.waitReason("RestoreFailed", fields[13:23], cause, "The window that can be restored is")
	}
}

func TestRestoreNamesAMissingOrDamagedObject(t *testing.T) {
	f := newFixture(t)
	f.s3Secret()
	f.apply("")
	f.waitReady()
	f.insert(1, 100)
	f.takeBackup("full", "")
	f.insert(101, 200)
	f.archiveNow()
	f.insert(201, 300)
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})

	segments, folder, restored := f.objects("/wal/"), f.folder(), f.beside(t)
	last, previous := segments[len(segments)-1], segments[len(segments)-2]
	read := func(key string) []byte {
		content, err := folder.ReadAll(t.Context(), key)
		f.must(err)
		return content
	}
	flipped := func(key string) []byte { content := read(key); content[len(content)-1] ^= 1; return content }
	head, part := f.objects("/timelines/")[0], f.objects("/data.")[0]
	for try, harm := range []struct {
		key     string
		content []byte
	}{
		{last, nil}, {last, flipped(last)}, {last, []byte{}}, {last, read(previous)}, {last, brokenRecord(t, read(last))}, {previous, nil},
		{head, nil}, {head, flipped(head)}, {part, nil}, {part, flipped(part)}, {f.objects("manifest")[0], nil}, {f.objects("backup.json")[0], nil},
	} {
		sound, fault := read(harm.key), " is damaged"
		if harm.content == nil {
			fault = " is missing"
			f.must(folder.Delete(t.Context(), harm.key))
		} else {
			f.must(folder.WriteAll(t.Context(), harm.key, harm.content, nil))
		}
		// A new spec starts a new try at once.
		restored.secret(fmt.Sprint("s3-", try), withRegion(fmt.Sprint("region-", try)))
		restored.apply(fmt.Sprintf("restore: {source: %q, credentialsSecret: s3-%d}", f.destination(), try))
		restored.waitReason("RestoreFailed", f.destination()+"/"+harm.key+fault)
		f.must(folder.WriteAll(t.Context(), harm.key, sound, nil))
	}
	restored.restoreFrom(f, "")
	restored.expectRows(300)
}

func TestALostDescriptionOrHeadLosesNothingElse(t *testing.T) {
	f := newFixture(t)
	f.s3Secret()
	f.apply("")
	f.waitReady()
	f.insert(1, 100)
	first := f.takeBackup("nightly", "")
	f.delete("nightly", &databasev1.Backup{})
	f.insert(101, 200)
	second := f.takeBackup("nightly", "")
	f.kubelet.takeDown("db-pg-1")
	f.must(f.folder().Delete(t.Context(), f.objects(second.ID + "/backup.json")[0]))
	f.must(f.folder().Delete(t.Context(), f.objects("/timelines/")[0]))
	f.kubelet.bringBack("db-pg-1")
	f.eventuallySQL(rowSummary, "200 to 200")
	f.archiveNow()

	restored := f.beside(t)
	restored.restoreFrom(f, "backup: nightly")
	restored.waitReason("RestoreFailed", second.ID+"/backup.json.zst is missing", first.ID)
	restored.restoreFrom(f, "targetTime: "+second.CompletedAt.Format(time.RFC3339Nano))
	restored.expectRows(200)
}

func withRegion(region string) map[string]string {
	credentials := store.Credentials()
	credentials["AWS_REGION"] = region
	return credentials
}

// brokenRecord spoils WAL as a bad disk would before it is archived, so that the object's own checksum is right.
func brokenRecord(t *testing.T, object []byte) []byte {
	decoder, _ := zstd.NewReader(nil)
	encoder, _ := zstd.NewWriter(nil)
	segment, err := decoder.DecodeAll(object, nil)
	testenv.Must(t, err)
	copy(segment[1000:], bytes.Repeat([]byte{0xAA}, 64))
	return encoder.EncodeAll(segment, nil)
}

func TestRestoredServerStartsItsOwnEncryptedHistory(t *testing.T) {
	f := newFixture(t)
	f.s3Secret()
	key, err := age.GenerateX25519Identity()
	f.must(err)
	wrongKey, err := age.GenerateX25519Identity()
	f.must(err)
	f.secret("key", map[string]string{"key": "# created today\r\n" + key.String() + "\r\n"})
	f.secret("wrong-key", map[string]string{"key": wrongKey.String()})
	f.apply("")
	f.waitReady()
	f.insert(1, 100)
	f.takeBackup("old-full", "encryptionSecret: key")
	f.insert(101, 200)
	old := f.takeBackup("old", "encryptionSecret: key, type: Incremental")
	for _, name := range f.objects("") {
		if content, _ := f.folder().ReadAll(t.Context(), name); !bytes.HasPrefix(content, []byte("age-encryption.org/")) {
			t.Errorf("%s is not encrypted", name)
		}
	}

	f.restoreFrom(f, "encryptionSecret: key")
	f.waitReason("NotRestored")
	f.apply("deletionPolicy: Delete")
	f.waitReady()
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})
	f.waitGone("db-pg-1", &corev1.PersistentVolumeClaim{})
	before := f.objects(old.History)
	f.restoreFrom(f, "")
	f.waitReason("RestoreFailed", "is encrypted")
	f.restoreFrom(f, "encryptionSecret: wrong-key")
	f.waitReason("RestoreFailed", "cannot be decrypted")
	f.apply(fmt.Sprintf("instances: 2, restore: {source: %q, credentialsSecret: s3, encryptionSecret: key}", f.destination()))
	f.expectRows(200)
	f.insert(201, 300)
	renewed := f.takeBackup("new", "encryptionSecret: key, type: Incremental")
	if after := f.objects(old.History); renewed.History == old.History || !slices.Equal(before, after) {
		t.Errorf("the new server wrote to %s; the old history had %v and has %v", renewed.History, before, after)
	}

	other := f.beside(t)
	other.secret("key", map[string]string{"key": wrongKey.String() + "\n" + key.String()})
	other.restoreFrom(f, "encryptionSecret: key")
	other.waitReason("RestoreFailed", "set restore.history", old.History, renewed.History)
	other.restoreFrom(f, fmt.Sprintf("encryptionSecret: key, history: %q", renewed.History))
	other.expectRows(300)
}

func TestCloneOfALiveServer(t *testing.T) {
	f := newFixture(t)
	f.apply("restore: {postgresql: live}")
	f.waitReason("SourceMissing")
	f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest("live", "spec: {version: 17, defaultUser: shop}")))
	f.waitReady()
	f.expectSQL("SELECT current_user || current_setting('server_version_num')::int / 10000", "shop17")
	const identity = "SELECT system_identifier FROM pg_control_system()"
	if f.admin("live-pg-1", identity) == f.admin("db-pg-1", identity) {
		t.Error("the clone has its source's identity")
	}
	f.insert(1, 10)
	f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest("copy", "spec: {restore: {postgresql: db}}")))
	f.eventually(func() error {
		var pg databasev1.Postgresql
		return errors.Join(f.get("copy", &pg), testenv.ReadySays(pg.Status.Conditions, pg.Generation, "Ready: "))
	})
	if rows := f.admin("copy-pg-1", `\connect shop`, rowSummary); rows != "10 to 10" {
		t.Errorf("the clone has %s", rows)
	}
}
