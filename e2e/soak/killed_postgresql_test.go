package soak

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

const (
	// catalog lists a server's roles and databases.
	catalog = "SELECT string_agg(name, ' ' ORDER BY name) FROM (SELECT rolname FROM pg_roles UNION ALL SELECT datname FROM pg_database) AS c (name)"
	// timeline rises by one with each promotion.
	timeline = "SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int"
	// abandoned is how many roles and databases a round abandons.
	abandoned = 6
)

// postgresqlRound is one server, and a resource of every other kind on it. All but the roles bear its name.
type postgresqlRound struct {
	*killer
	name, owner, writer string
	archive             harness.Archive
	// bare is the catalog of the server alone.
	bare        string
	switchovers int
}

func postgresqlRounds(k *killer) func(string) {
	k.CopyDevS3Secret()
	secrets, pods, bucket := watchSecrets(k), watchPods(k), k.DevBucket()
	return func(name string) {
		server := databasev1.ServerName(name)
		r := &postgresqlRound{killer: k, name: name, owner: name + "-owner", writer: name + "-writer"}
		r.archive = harness.Archive{Server: server, Path: k.Namespace + "/" + name, Secret: harness.DevS3}
		defer bucket.Remove(r.archive.Path + "/")
		r.create()
		r.change()
		r.abandon()
		k.expect("backups in the bucket", backupsAmong(bucket.Sizes(r.archive.Path+"/")), 2)
		k.expect("the timeline", r.sql("postgres", timeline), 1+r.switchovers)
		r.remove()
		k.expectCounts(secrets, map[string]int{
			server.App() + "/password": 1, server.Authority() + "/tls.key": 1, server.Agent() + "/tls.key": 1,
			r.owner + "-role/password": 1, r.writer + "-role/password": 2,
		})
		k.expectCounts(pods, map[string]int{server.Instance(1): 1, server.Instance(2): 1, server.Instance(3): 1, r.scratch().Instance(1): 1})
	}
}

func (r *postgresqlRound) create() {
	r.enter(creating)
	r.applyServer(2, "4MB")
	r.bare = r.sql("postgres", catalog)
	r.ApplyBackup(r.name+"-full", databasev1.BackupFull, r.archive)
	r.declare(&databasev1.RestoreDrill{}, r.name, "postgresql: %s", r.name)
	r.declare(&databasev1.DatabaseRole{}, r.owner, "postgresql: %s, deletionPolicy: Delete", r.name)
	r.declare(&databasev1.DatabaseRole{}, r.writer, "postgresql: %[1]s, deletionPolicy: Delete, access: [{database: %[1]s, level: Writer}]", r.name)
	r.declare(&databasev1.Database{}, r.name, "postgresql: %s, deletionPolicy: Delete, owner: %s", r.name, r.owner)
	r.declare(&databasev1.Pooler{}, r.name, "postgresql: %s, instances: 1", r.name)
	r.declare(&databasev1.Migration{}, r.name, "postgresql: %[1]s, database: %[1]s, configMaps: [%[1]s]", r.name)
	r.migrate(5)
	r.WaitReady(&databasev1.DatabaseRole{}, r.writer)
	r.WaitReady(&databasev1.Pooler{}, r.name)
	r.awaitBackup(r.name + "-full")
	var drill databasev1.RestoreDrill
	r.WaitCondition(&drill, r.name, databasev1.ConditionComplete, "True")
	r.expect("the drill's runs", drill.Status.LastRun.Number, 1)
	r.expectNothingLeft(string(r.scratch()))
}

func (r *postgresqlRound) change() {
	r.enter(changing)
	rotation := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "once"}}}`, databasev1.RotateAnnotation)
	var writer databasev1.DatabaseRole
	r.Get(&writer, r.writer)
	r.Must(r.Client.Patch(r.Context(), &writer, client.RawPatch(types.MergePatchType, rotation)))
	r.declare(&databasev1.Database{}, r.name, "postgresql: %s, deletionPolicy: Delete, owner: %s, schemas: [{name: sales}]", r.name, r.owner)
	r.declare(&databasev1.Pooler{}, r.name, "postgresql: %s, instances: 1, poolSize: 7", r.name)
	r.ApplyBackup(r.name+"-incremental", databasev1.BackupIncremental, r.archive)
	r.migrate(10)
	r.awaitBackup(r.name + "-incremental")
	r.applyServer(3, "8MB")
	r.expect("work_mem", r.sql("postgres", "SHOW work_mem"), "8MB")
	for range 3 {
		r.switchOver()
	}
	r.applyServer(2, "8MB")
	r.Eventually("the third instance's slot and volume to go", harness.Patience, func() error {
		var claims corev1.PersistentVolumeClaimList
		r.Must(r.Client.List(r.Context(), &claims, client.InNamespace(r.Namespace)))
		// One is the standby's, and one the archiver's.
		if slots := r.sql("postgres", "SELECT slot_name FROM pg_replication_slots"); len(strings.Fields(slots)) != 2 || len(claims.Items) != 2 {
			return fmt.Errorf("there are %d claims, and the slots %q", len(claims.Items), slots)
		}
		return nil
	})
	r.WaitReady(&databasev1.Database{}, r.name)
	r.WaitReady(&databasev1.Pooler{}, r.name)
	// The stored password must be the one in force.
	var login corev1.Secret
	r.Get(&login, writer.SecretName())
	r.Exec(r.primary(), "env", "PGPASSWORD="+string(login.Data["password"]), "psql", "-h", "127.0.0.1", "-U", r.writer, r.name, "-c", "TABLE applied")
}

func (r *postgresqlRound) abandon() {
	r.enter(abandoning)
	for i := range abandoned {
		name, kind := fmt.Sprint(r.name, "-brief-", i), []client.Object{&databasev1.DatabaseRole{}, &databasev1.Database{}}[i%2]
		r.declare(kind, name, "postgresql: %s, deletionPolicy: Delete", r.name)
		r.whileDown(func() { r.Delete(kind, name) })
		r.WaitGone(kind, name)
	}
	name := r.name + "-brief"
	for _, brief := range []struct {
		kind client.Object
		spec string
	}{{&databasev1.Postgresql{}, "deletionPolicy: Delete"}, {&databasev1.Pooler{}, "postgresql: " + r.name}, {&databasev1.RestoreDrill{}, "postgresql: " + r.name}} {
		r.declare(brief.kind, name, "%s", brief.spec)
		r.whileDown(func() { r.Delete(brief.kind, name) })
	}
}

func (r *postgresqlRound) remove() {
	r.enter(deleting)
	r.Delete(&databasev1.Migration{}, r.name)
	r.Delete(&corev1.ConfigMap{}, r.name)
	r.Delete(&databasev1.Pooler{}, r.name)
	r.Delete(&databasev1.RestoreDrill{}, r.name)
	r.Delete(&databasev1.Backup{}, r.name+"-full")
	r.Delete(&databasev1.Backup{}, r.name+"-incremental")
	r.Delete(&databasev1.DatabaseRole{}, r.writer)
	r.Delete(&databasev1.DatabaseRole{}, r.owner)
	r.Delete(&databasev1.Database{}, r.name)
	r.WaitGone(&databasev1.DatabaseRole{}, r.writer)
	r.WaitGone(&databasev1.DatabaseRole{}, r.owner)
	r.WaitGone(&databasev1.Database{}, r.name)
	r.expect("roles and databases", r.sql("postgres", catalog), r.bare)
	r.Delete(&databasev1.Postgresql{}, r.name)
}

func (r *postgresqlRound) applyServer(instances int, workMem string) {
	r.declare(&databasev1.Postgresql{}, r.name, "instances: %d, parameters: {work_mem: %s}, deletionPolicy: Delete", instances, workMem)
	r.WaitReady(&databasev1.Postgresql{}, r.name)
}

// migrate brings the Migration to a number of files, of which each leaves a row each time that it is applied.
func (r *postgresqlRound) migrate(files int) {
	manifest := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:", r.name)
	for file := range files {
		manifest += fmt.Sprintf("\n  %[1]d_row.sql: CREATE TABLE IF NOT EXISTS applied (file int); INSERT INTO applied VALUES (%[1]d); SELECT pg_sleep(0.05);", file+1)
	}
	r.Apply(manifest)
	r.Eventually("the files to be applied", harness.Patience, func() error {
		var migration databasev1.Migration
		if r.WaitReady(&migration, r.name); int(migration.Status.Applied) != files {
			return fmt.Errorf("it has %+v", migration.Status)
		}
		return nil
	})
	r.expect("rows and files", r.sql(r.name, "SELECT count(*), count(DISTINCT file) FROM applied"), fmt.Sprint(files, "|", files))
}

// switchOver asks for any standby, so that a repeat would succeed too. A request is carried out at most once: a kill may lose it.
func (r *postgresqlRound) switchOver() {
	before := r.primary()
	faults.Switchover(r.Scope, r.name, "any")
	var taken time.Time
	r.Eventually("the switchover", harness.Patience, func() error {
		var server databasev1.Postgresql
		r.WaitReady(&server, r.name)
		if _, asked := server.Annotations[databasev1.SwitchoverAnnotation]; asked || taken.IsZero() {
			taken = time.Now()
			return errors.New("the request stands")
		}
		switch {
		case server.Status.Active.Name != before:
			r.switchovers++
		case time.Since(taken) < 10*time.Second:
			return fmt.Errorf("%s is still the primary", before)
		default:
			r.Log("a kill cost a switchover its request")
		}
		return nil
	})
}

func (r *postgresqlRound) awaitBackup(name string) {
	r.Eventually("Backup "+name, harness.Patience, func() error {
		if r.CompletedBackup(name) == nil {
			return errors.New("it has not ended")
		}
		return nil
	})
}

func (r *postgresqlRound) scratch() databasev1.ServerName {
	return (&databasev1.RestoreDrill{ObjectMeta: metav1.ObjectMeta{Name: r.name}}).Scratch()
}

func (r *postgresqlRound) primary() string {
	var server databasev1.Postgresql
	r.WaitReady(&server, r.name)
	return server.Status.Active.Name
}

func (r *postgresqlRound) sql(database, query string) string {
	r.Helper()
	return r.Exec(r.primary(), "psql", "-XAt", "-d", database, "-c", query)
}

var backupFolder = regexp.MustCompile(`/backups/[^/]+`)

// backupsAmong counts those that were begun, too.
func backupsAmong(objects map[string]int64) int {
	folders := sets.New[string]()
	for key := range objects {
		folders.Insert(backupFolder.FindAllString(key, 1)...)
	}
	return folders.Len()
}
