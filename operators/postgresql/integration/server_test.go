package integration

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/controller"
)

func TestAnEmptySpecGivesASafeServer(t *testing.T) {
	f := newFixture(t)
	f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest("db", "")))
	status := f.waitReady().Status

	if status.Phase != databasev1.PhaseUp || status.Active.Name != "db-pg-1" || status.Instances[0].Role != databasev1.RolePrimary ||
		!strings.HasPrefix(status.Version, "18.") || status.Size.Value() < 1<<20 || status.LastChangeTime == nil || status.Image != "postgres:18" {
		t.Errorf("status is %+v", status)
	}
	f.expectSQL(`SELECT concat_ws(' ', current_user, current_database(), rolsuper, rolcreatedb, datdba = r.oid, system_user,
		current_setting('data_checksums'), current_setting('server_encoding'), split_part(current_setting('server_version'), ' ', 1))
		FROM pg_roles r, pg_database WHERE rolname = current_user AND datname = current_database()`,
		"app app f f t scram-sha-256:app on UTF8 "+status.Version)

	if _, err := query(strings.Replace(f.mustURI(), "sslmode=require", "sslmode=disable", 1), "SELECT 1"); err == nil || !strings.Contains(err.Error(), "no encryption") {
		t.Errorf("a login without TLS gave %v", err)
	}
	var secret corev1.Secret
	f.must(f.get(names.App(), &secret))
	authority := filepath.Join(t.TempDir(), "ca.crt")
	f.must(os.WriteFile(authority, secret.Data["ca.crt"], 0o600))
	_, err := query(strings.Replace(f.mustURI(), "sslmode=require", "sslmode=verify-full&sslrootcert="+authority, 1), "SELECT 1")
	f.must(err)
	if want := fmt.Sprintf("postgresql://%s:%s@%s/%s?sslmode=require", secret.Data["username"], secret.Data["password"],
		net.JoinHostPort(string(secret.Data["host"]), string(secret.Data["port"])), secret.Data["dbname"]); string(secret.Data["uri"]) != want {
		t.Errorf("uri is %s, and the other keys say %s", secret.Data["uri"], want)
	}

	conn, err := pgx.Connect(t.Context(), f.mustURI())
	f.must(err)
	defer conn.Close(t.Context())
	f.sql("CREATE TABLE t AS SELECT repeat('x', 1000) FROM generate_series(1, 20000)")
	f.wait("the figures", func(pg *databasev1.Postgresql) bool {
		return *pg.Status.Connections == 1 && pg.Status.Size.Value() > status.Size.Value()+18<<20 && pg.Status.LastChangeTime.Equal(status.LastChangeTime)
	})
	f.expectRest()
}

func TestStatusFollowsAHungServerAndAStoppedOne(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	f.waitReady()
	signal := func(signal syscall.Signal) {
		f.kubelet.with("db-pg-1", func(p *pod) { f.must(p.signalPostmaster(signal)) })
	}

	// The operator's own session still answers, since only the postmaster is stopped.
	signal(syscall.SIGSTOP)
	if status := f.waitReason("NotAnswering").Status; status.Phase != databasev1.PhaseFailed || status.Active != nil || status.Instances[0].Healthy {
		t.Errorf("status is %+v", status)
	}
	f.awaitMetrics(testenv.Metrics{"windlass_postgresql_up db": 0, "windlass_postgresql_expected_up db": 1})
	signal(syscall.SIGCONT)
	f.waitReady()

	f.sql("CREATE TABLE t AS SELECT 42")
	f.kubelet.takeDown("db-pg-1")
	f.wait("an outage", func(pg *databasev1.Postgresql) bool { return pg.Status.Phase != databasev1.PhaseUp })
	f.kubelet.bringBack("db-pg-1")
	f.waitReady()
	signal(syscall.SIGKILL)
	f.eventuallySQL("TABLE t", "42")
}

func TestDataOutlivesThePodAndTheResource(t *testing.T) {
	f := newFixture(t)
	f.apply("version: 17")
	first := f.waitReady().Status.Active.UID
	f.sql("CREATE UNLOGGED TABLE t AS SELECT 'kept'")

	f.delete("db-pg-1", &corev1.Pod{})
	f.wait("a new pod", func(pg *databasev1.Postgresql) bool { return pg.Status.Active != nil && pg.Status.Active.UID != first })
	f.expectSQL("TABLE t", "kept")

	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})
	f.waitGone("db-pg-1", &corev1.Pod{})
	f.waitGone("db-rw", &corev1.Service{})
	f.waitGone("db-ro", &corev1.Service{})

	// Neither the spec nor the operator says 17 any more.
	f.operator.Stop()
	f.startOperator(controller.Images{Agent: "newer", Postgres17: "postgres:17-newer", Postgres18: "postgres:18-newer"})
	f.apply("")
	if status := f.waitReady().Status; status.Image != "postgres:17" || !strings.HasPrefix(status.Version, "17.") {
		t.Errorf("status is %+v", status)
	}
	f.expectSQL("TABLE t", "kept")

	f.apply("image: 'postgres:18'")
	f.waitReason("Starting", "the data is of PostgreSQL 17 but the image has 18")
	f.apply("deletionPolicy: Delete")
	f.waitReady()
	f.expectSQL("TABLE t", "kept")

	var original corev1.PersistentVolumeClaim
	f.must(f.get("db-pg-1", &original))
	copied := &corev1.PersistentVolumeClaim{Spec: original.Spec}
	copied.Namespace, copied.Name, copied.Labels = f.namespace, "my-copy", original.Labels
	f.must(cluster.Create(t.Context(), copied))
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})
	f.waitGone("db-pg-1", &corev1.PersistentVolumeClaim{})
	if err := f.get(copied.Name, copied); err != nil || copied.DeletionTimestamp != nil {
		t.Errorf("a user's copy of the claim was deleted with the server (%v)", err)
	}
	f.apply("")
	f.waitReady()
	f.expectSQL("SELECT to_regclass('t') IS NULL", "t")
}

func TestUpgradingTheOperatorTouchesNothing(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	f.waitReady()
	f.expectRest()
	before := f.waitReady()
	f.operator.Stop()
	f.startOperator(controller.Images{Agent: "newer", Postgres18: "postgres:18-newer"})
	f.expectRest()
	if after := f.waitReady(); after.Status.Active.UID != before.Status.Active.UID || !after.Status.LastChangeTime.Equal(before.Status.LastChangeTime) {
		t.Errorf("status went from %+v to %+v", before.Status, after.Status)
	}
}

func TestAServerThatHadDataIsNeverInitialisedAgain(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	f.waitReady()
	f.sql("CREATE TABLE t AS SELECT 42")

	// What is left of damaged data stays, so that a person can mend it.
	var marker string
	f.kubelet.with("db-pg-1", func(p *pod) { marker = filepath.Join(p.volume, "data", "PG_VERSION") })
	f.must(os.Rename(marker, marker+".lost"))
	f.waitReason("DataLost")
	f.must(os.Rename(marker+".lost", marker))
	f.waitReason("NoSafeSuccessor")
	f.annotate(databasev1.ForcePromotionAnnotation, "db-pg-1")
	f.waitReady()
	f.expectSQL("TABLE t", "42")

	f.delete("db-pg-1", &corev1.PersistentVolumeClaim{})
	f.delete("db-pg-1", &corev1.Pod{})
	if phase := f.waitReason("DataLost").Status.Phase; phase != databasev1.PhaseFailed {
		t.Errorf("the phase is %s", phase)
	}
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	theirs := &corev1.Secret{StringData: map[string]string{"password": "theirs"}}
	theirs.Namespace, theirs.Name = f.namespace, names.App()
	f.must(cluster.Create(t.Context(), theirs))
	f.apply("")
	f.waitReason("NameTaken", "Secret db-app")
	var after corev1.Secret
	if f.must(f.get(names.App(), &after)); after.ResourceVersion != theirs.ResourceVersion {
		t.Errorf("the Secret became %+v", after)
	}
}

func TestParametersAreCheckedBeforeUse(t *testing.T) {
	f := newFixture(t)
	f.apply("parameters: {shared_preload_libraries: early}")
	f.wait("a new server to run without a bad parameter", func(pg *databasev1.Postgresql) bool {
		return hasReason(pg, "ParametersRefused", `"early"`) && pg.Status.Phase == databasev1.PhaseUp
	})
	f.apply(`parameters: {" Work_Mem": "7MB", cluster_name: "it's \\ # x", app.text: "a'\nfsync = 'off"}`)
	f.waitReady()
	f.expectSQL("SELECT concat_ws('|', current_setting('work_mem'), current_setting('cluster_name'), current_setting('app.text'), current_setting('fsync'))",
		"7MB|it's \\ # x|a'\nfsync = 'off|on")

	for parameters, complaint := range map[string]string{
		`work_men: "1MB"`:                 `unrecognized configuration parameter "work_men"`,
		`work_mem: "lots"`:                `invalid value for parameter "work_mem": "lots"`,
		`shared_preload_libraries: typo`:  `could not access file "typo"`,
		`session_preload_libraries: oops`: "session_preload_libraries is managed",
		`max_connections: "5"`:            `must be less than "max_connections"`,
		`FSYNC: "off"`:                    "fsync is managed by Windlass",
		`archive_command: "id"`:           "archive_command is managed by Windlass",
		`synchronous_commit: "off"`:       "synchronous_commit must be one of",
		`"a = 1\nfsync": "off"`:           "is not a parameter's name",
		`jit: "on", JIT: "off"`:           "jit is given twice",
		`shared_buffers: 8000GB`:          "shared memory",
		`ssl_ciphers: typo`:               "ssl_ciphers is managed",
		`include_dir: "/etc/secret"`:      "include_dir is managed by Windlass",
	} {
		f.apply("parameters: {" + parameters + "}")
		f.waitReason("ParametersRefused", complaint)
	}
	f.kubelet.with("db-pg-1", (*pod).kill)
	f.eventuallySQL("SHOW work_mem", "7MB")

	// Only a start shows that these do not go together.
	f.apply("parameters: {huge_pages: on, shared_memory_type: sysv}")
	f.waitReason("ParametersRefused", "does not start with them")
	f.eventuallySQL("SHOW work_mem", "7MB")

	f.apply(`parameters: {max_connections: "55", transaction_buffers: 0}`)
	f.waitReady()
	f.expectSQL("SELECT current_setting('max_connections') || current_setting('work_mem')", "554MB")
}

func TestAnUnboundClaimIsNotWrittenAgain(t *testing.T) {
	f := newFixture(t)
	f.kubelet.hold("db-pg-1")
	f.apply("")
	var before, after corev1.PersistentVolumeClaim
	f.eventually(func() error { return f.get("db-pg-1", &before) })
	f.apply("version: 17")
	f.waitReason("Starting")
	if f.must(f.get("db-pg-1", &after)); after.ResourceVersion != before.ResourceVersion {
		t.Errorf("the claim went from %+v to %+v", before, after)
	}
	f.eventually(func() error {
		var pod corev1.Pod
		if err := f.get("db-pg-1", &pod); err != nil || pod.Spec.Containers[0].Image == "postgres:17" {
			return err
		}
		return errors.New("the pod has not been replaced")
	})
	f.kubelet.bringBack("db-pg-1")
	if image := f.waitReady().Status.Image; image != "postgres:17" {
		t.Errorf("the image is %s", image)
	}
}
