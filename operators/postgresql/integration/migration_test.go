package integration

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func (f *fixture) migration(name, fields string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf("Migration", name, "postgresql: db, "+fields)))
}

// migrate sets files, given as names and contents, in the ConfigMap of the Migration of the same name. No content removes one.
func (f *fixture) migrate(name string, files ...string) {
	f.Helper()
	configMap := &corev1.ConfigMap{BinaryData: map[string][]byte{}}
	configMap.Namespace, configMap.Name = f.namespace, name
	f.must(client.IgnoreNotFound(f.get(name, configMap)))
	for i := 0; i < len(files); i += 2 {
		if configMap.BinaryData[files[i]] = []byte(files[i+1]); files[i+1] == "" {
			delete(configMap.BinaryData, files[i])
		}
	}
	if configMap.UID != "" {
		f.must(cluster.Update(f.Context(), configMap))
		return
	}
	f.must(cluster.Create(f.Context(), configMap))
	if f.get(name, &databasev1.Migration{}) != nil {
		f.migration(name, "configMaps: ["+name+"]")
	}
}

func (f *fixture) waitMigration(name, text string) (m *databasev1.Migration) {
	f.Helper()
	f.eventually(func() error {
		m = &databasev1.Migration{}
		f.must(f.get(name, m))
		return testenv.ReadySays(m.Status.Conditions, m.Generation, text)
	})
	return m
}

func (f *fixture) waitApplied(name string, count int) {
	f.Helper()
	f.waitMigration(name, fmt.Sprintf("Ready: every file is applied, %d in all", count))
}

func TestMigrations(t *testing.T) {
	f := newFixture(t)
	f.migration("early", "configMaps: [early]")
	f.waitMigration("early", "ConfigMapMissing")
	f.migrate("early", "0_log.sql", "CREATE TABLE log (n int); CREATE SEQUENCE tries")
	f.waitMigration("early", "PostgresqlMissing")
	f.apply("defaultUser: shop")
	f.waitApplied("early", 1)
	f.waitReady()
	for name, part := range map[string]func(*fixture){
		"files as people write them": migrationsTakeUsualFiles, "failures": migrationsLocateFailures, "refusals": migrationsRefuseChangedHistory,
		"dirty": migrationsStopWhenDirty, "other databases": migrationsFindTheOwner,
	} {
		t.Run(name, func(t *testing.T) {
			part(&fixture{T: t, namespace: f.namespace, operator: f.operator, kubelet: f.kubelet})
		})
	}
	f.expectRest()
}

func migrationsTakeUsualFiles(f *fixture) {
	sample, err := os.ReadFile(testenv.RepositoryPath("deploy/samples/migrations/migration.yaml"))
	f.must(err)
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, strings.ReplaceAll(string(sample), "mydb", "db")))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("INSERT INTO notes VALUES ('é\r\n');\r\n")
	f.must(err)
	f.migrate("usual",
		"1_goose.sql", "\ufeff-- +goose Up\r\nCREATE TABLE notes (t text); CREATE TYPE mood AS ENUM ('a');\r\n-- +goose Down\r\nDROP TABLE notes;\r\n",
		"2_utf16.up.sql", utf16, "2_utf16.down.sql", "DROP TABLE notes",
		"3_dump.sql", "\\restrict k\nSELECT set_config('search_path', '', false);\nCOPY public.notes FROM stdin;\nit's;\n\\.\nDEALLOCATE ALL;",
		"4_routine.sql", "BEGIN ISOLATION LEVEL SERIALIZABLE; CREATE FUNCTION f(int) RETURNS text BEGIN ATOMIC SELECT CASE WHEN $1 > 0 THEN session_user END; END;"+
			"INSERT INTO notes VALUES (f(1)), (current_setting('transaction_isolation')); COMMIT;",
		"5_enum.sql", "ALTER TYPE mood ADD VALUE 'b'; INSERT INTO notes VALUES ('b'::mood)",
		"6_cluster.sql", "INSERT INTO notes VALUES ('c'); CLUSTER",
		"10_batches.sql", "DO $$ BEGIN INSERT INTO notes VALUES ('d'); COMMIT; END $$",
		"11_empty.sql", "-- nothing")
	f.waitApplied("shop", 2)
	f.waitApplied("usual", 8)
	f.expectSQL(`SELECT string_agg(t, '|' ORDER BY t COLLATE "C") FROM notes`, "b|c|d|it's;|serializable|shop|é\n")
	f.expectSQL("SELECT indisvalid FROM pg_index WHERE indexrelid = 'orders_placed_at'::regclass", "t")

	f.migration("renamed", "configMaps: [shop-sql], history: shop")
	f.waitApplied("renamed", 2)
}

func migrationsLocateFailures(f *fixture) {
	const first = "CREATE TABLE half (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);\n"
	f.migrate("bad", "2_later.sql", "INSERT INTO half VALUES (1)", "1.sql", "x")
	for _, test := range [][2]string{
		{"SELECT 'éééééééééé',\nx,\n\n1", `line 3: column "x" does not exist (SQLSTATE 42703)`},
		{"COMMIT;\n/* a\n*/ SELECT\n1/0", "line 4: division by zero"},
		{"DO\n$$ BEGIN\nRAISE 'no';\nEND $$", "line 4: no"},
		{"COPY half FROM stdin;\n1\nx\n\\.", "line 4: invalid input syntax"},
		{"INSERT INTO half VALUES (1), (1);\nCOMMIT", "line 3: duplicate key"},
		{"SELECT repeat('x', 2000000)", "line 2: the statement returns a row"},
		{"SET ROLE postgres", "line 2: permission denied"},
		{"SELECT 'open", "line 2: unterminated quoted string"},
		{"SELECT pg_terminate_backend(pg_backend_pid())", "line 2: terminating connection due to administrator command (SQLSTATE 57P01), on each of 3"},
		{"SELECT nextval('tries');\nTABLE needed", `line 3: relation "needed"`},
	} {
		f.migrate("bad", "1.sql", first+test[0])
		if status := f.waitMigration("bad", "Failed: 1.sql, "+test[1]).Status; status.Pending != 2 || status.Failure.File != "1.sql" || status.Failure.Dirty {
			f.Errorf("%s gave %+v", test[0], status)
		}
		f.expectSQL("SELECT to_regclass('half') IS NULL", "t")
	}
	f.sql("CREATE TABLE needed ()")
	time.Sleep(4 * time.Second) // Longer than the pause between looks.
	f.expectSQL("SELECT last_value FROM tries", "1")
	m := f.waitMigration("bad", "Failed")
	m.Annotations = map[string]string{databasev1.RetryAnnotation: "1"}
	f.must(cluster.Update(f.Context(), m))
	f.waitApplied("bad", 2)
}

func migrationsRefuseChangedHistory(f *fixture) {
	const insert = "INSERT INTO log\nVALUES (5)"
	f.migrate("kept", "5_a.sql", insert)
	f.waitApplied("kept", 1)
	f.migrate("kept", "5_a.sql", insert+", (5)", "6_b.sql", "INSERT INTO log VALUES (6)")
	f.waitMigration("kept", "FileEdited: 5_a.sql")
	f.migrate("kept", "5_a.sql", "", "7_a.sql", insert)
	f.waitMigration("kept", "FileRenumbered: 7_a.sql was applied as 5_a.sql")
	f.migrate("kept", "7_a.sql", "", "5_a.sql", "\ufeff"+strings.ReplaceAll(insert, "\n", "\r\n"), "4_late.sql", "SELECT")
	f.waitMigration("kept", "OutOfOrder: 4_late.sql sorts before 5_a.sql")
	f.migrate("kept", "4_late.sql", "", "06_c.sql", "SELECT")
	f.waitMigration("kept", "DuplicateNumber")
	f.expectSQL("SELECT sum(n) FROM log", "5")
	f.migrate("kept", "06_c.sql", "")
	f.waitApplied("kept", 2)
	f.expectSQL("SELECT sum(n) FROM log", "11")
}

// followAdvice runs the statement that a Dirty message gives for a verb.
func (f *fixture) followAdvice(m *databasev1.Migration, verb string) {
	f.Helper()
	_, advice, _ := strings.Cut(m.Status.Conditions[0].Message, "run: "+verb)
	advice, _, _ = strings.Cut(advice, ";")
	f.sql(verb + advice)
}

func migrationsStopWhenDirty(f *fixture) {
	f.migrate("dirty", "1.sql", "CREATE TABLE twice AS VALUES (1), (1)", "2.sql", "CREATE INDEX CONCURRENTLY i\nONN twice")
	f.waitMigration("dirty", "Failed: 2.sql, line 2: syntax error")
	f.migrate("dirty", "2.sql", "BEGIN;\n\nCREATE INDEX CONCURRENTLY i ON twice (column1); COMMIT")
	f.waitMigration("dirty", "Failed: 2.sql, line 3: CREATE INDEX CONCURRENTLY cannot run inside")
	f.migrate("dirty", "2.sql", "SELECT;\nCREATE UNIQUE INDEX CONCURRENTLY i ON twice (column1)")
	m := f.waitMigration("dirty", `Dirty: 2.sql, line 2: could not create unique index "i"`)
	f.sql("DROP INDEX i; TRUNCATE twice")
	f.followAdvice(m, "DELETE")
	f.waitApplied("dirty", 2)
	f.migrate("dirty", "3.sql", "DO $$ BEGIN COMMIT; PERFORM nonesuch; END $$")
	f.waitMigration("dirty", "Dirty: 3.sql")
}

func migrationsFindTheOwner(f *fixture) {
	f.migration("super", "configMaps: [other], database: postgres")
	f.migration("other", "configMaps: [other], database: Other")
	f.migrate("other", "1.sql", "DO $$ BEGIN ASSERT (session_user, current_database()) = ('keeper'::name, 'Other'::name); END $$")
	f.waitMigration("super", "OwnerIsSuperuser")
	f.waitMigration("other", "DatabaseMissing")
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf("DatabaseRole", "keeper", "postgresql: db")))
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf("Database", "other", "postgresql: db, name: Other, owner: keeper")))
	f.waitApplied("other", 1)
}

func TestMigrationsOutlastTheOperatorAndThePrimary(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	primary := f.waitReady().Status.Active.Name
	f.sql("CREATE TABLE log (n int); CREATE TABLE gate (passed int); INSERT INTO gate VALUES (0)")
	// Each file logs its number, and then hangs until the test lets it pass.
	file := func(n int, between string) string {
		return fmt.Sprintf("BEGIN; INSERT INTO log VALUES (%d); COMMIT; %s\n"+
			"DO $$ BEGIN WHILE (SELECT passed FROM gate) < %[1]d LOOP PERFORM pg_sleep(0.05); END LOOP; END $$", n, between)
	}
	const hanging = "FROM pg_stat_activity WHERE application_name = 'windlass-migration' AND query LIKE 'DO%'"
	// A stopped operator's session lingers for a moment, and must not be taken for the next one.
	backend := "0"
	awaitHang := func() {
		f.Helper()
		f.eventuallySQL("SELECT count(*) "+hanging+" AND pid <> "+backend, "1")
		backend = f.sql("SELECT pid " + hanging)
	}
	restart := func() { f.operator.Stop(); f.startOperator(defaultImages) }
	failOver := func() {
		f.kubelet.takeDown(primary)
		successor := f.waitFailover(primary)
		f.kubelet.bringBack(primary)
		primary = f.waitReadyWith(successor).Status.Active.Name
	}

	f.migrate("app", "1.sql", file(1, ""))
	awaitHang()
	f.waitMigration("app", "Applying: applying 1.sql")
	f.migrate("second", "1.sql", "INSERT INTO log VALUES (100)")
	f.waitMigration("second", "Locked")
	f.migrate("app", "2.sql", "SELECT")
	f.waitMigration("app", "once any file that is running has ended")
	f.expectSQL("SELECT pid "+hanging, backend)
	restart()
	awaitHang()
	failOver()
	awaitHang()
	f.sql("UPDATE gate SET passed = 1")
	f.waitApplied("app", 2)
	f.waitApplied("second", 1)

	for i, interrupt := range []func(){restart, failOver} {
		name := fmt.Sprint(i+3, ".sql")
		f.migrate("app", name, file(i+3, "VACUUM log;"))
		awaitHang()
		interrupt()
		m := f.waitMigration("app", "Dirty: "+name+", line 2")
		f.followAdvice(m, "UPDATE")
		f.waitApplied("app", i+3)
	}

	// With the standbys frozen the mark cannot reach them, even if its wait is cut short. A sequence shows what ran.
	f.sql("CREATE SEQUENCE ran")
	standbys := standbysOf(f.waitReady())
	signal := func(signal syscall.Signal) {
		for _, standby := range standbys {
			f.kubelet.with(standby, func(p *pod) { p.signal(signal) })
		}
	}
	signal(syscall.SIGSTOP)
	f.migrate("app", "5.sql", "SELECT nextval('ran'); VACUUM log")
	f.eventuallySQL("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'windlass-migration' AND wait_event = 'SyncRep'", "t")
	f.waitMigration("app", "Dirty: 5.sql, line 1")
	signal(syscall.SIGCONT)
	f.eventuallySQL("SELECT is_called FROM ran", "f")
	f.eventuallySQL("SELECT string_agg(n::text, ' ' ORDER BY n) FROM log", "1 3 4 100")
}
