package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

const asDeclared = "is as declared"

func TestCatalogAccessCoversFutureTablesAndDriftIsRepaired(t *testing.T) {
	f := newCatalogFixture(t)
	f.role("reader", "access: [{database: shop, level: ' READER'}], connectionLimit: 9", "DatabaseMissing")
	const shop = "owner: boss, schemas: [{name: Sales}], extensions: [{name: ' CiText', version: '1.5'}, {name: hstore, schema: Sales}]"
	f.database("shop", shop, "RoleMissing")
	f.role("boss", "", asDeclared)
	if status := f.database("shop", strings.Replace(shop, "1.5", "1.6", 1), asDeclared).Status; status.Name != "shop" || status.Owner != "boss" {
		t.Errorf("status is %+v", status)
	}
	f.role("writer", "access: [{database: shop, level: Writer}]", asDeclared)
	f.role("deputy", "access: [{database: shop, level: owner}]", asDeclared)
	f.roleSays("reader", asDeclared)
	f.as("boss", "SELECT extversion FROM pg_extension WHERE extname = 'citext'", "1.6")
	f.as("boss", `CREATE TABLE "Sales".orders (id serial, tag citext)`, "")
	f.migration("shop", "configMaps: [shop], database: shop")
	const onHistory = "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, aclexplode(relacl || nspacl) " +
		"WHERE nspname = 'windlass_history' AND grantee <> relowner"
	f.migrate("shop", "1.sql", "DO $$ BEGIN ASSERT ("+onHistory+") = 0; END $$")
	f.waitApplied("shop", 1)
	f.as("deputy", "CREATE SCHEMA later; CREATE TABLE later.t (id serial); SELECT tableowner FROM pg_tables WHERE tablename = 't'", "boss")
	f.as("deputy", "SET ROLE NONE; CREATE TABLE own (id serial)", "")
	for _, table := range []string{`"Sales".orders`, "later.t", "own"} {
		f.as("writer", "INSERT INTO "+table+" DEFAULT VALUES RETURNING id", "1")
		f.as("reader", "SELECT count(*) FROM "+table, "1")
		f.as("reader", "DELETE FROM "+table, "permission denied")
		f.as("writer", "DROP TABLE "+table, "must be owner")
	}
	f.as("boss", "ALTER DATABASE shop SET role = boss", "")

	// Nothing in Kubernetes changes, so only the timer can find this.
	f.byHand(`ALTER ROLE reader SUPERUSER NOLOGIN PASSWORD 'other' VALID UNTIL '2000-01-01' CONNECTION LIMIT 0; GRANT boss TO writer;`,
		`REVOKE boss FROM deputy; ALTER DATABASE shop RESET role; ALTER DATABASE shop OWNER TO app;`, `\c shop`, `DROP EXTENSION hstore;`,
		`CREATE VIEW verifiers AS SELECT rolpassword FROM pg_authid; ALTER SCHEMA "Sales" OWNER TO app;`,
		`SELECT format('REVOKE ALL ON own FROM %1$I; GRANT DELETE ON later.t TO %1$I', rolname) FROM pg_roles WHERE rolname ~ '^windlass_reader' \gexec`)
	f.eventually(func() error {
		return errors.Join(gives(f.uriOf("reader"), "DELETE FROM later.t", "permission denied"), gives(f.uriOf("reader"), "TABLE own", "1"))
	})
	f.as("reader", "TABLE verifiers", "permission denied")
	f.as("writer", `SELECT concat(pg_has_role('boss', 'MEMBER'), has_schema_privilege('windlass_history', 'USAGE'))`, "ff")
	f.as("boss", onHistory, "0")
	f.as("deputy", `SELECT concat_ws(' ', current_user, '"Sales".hstore'::regtype, nspowner::regrole) FROM pg_namespace WHERE nspname = 'Sales'`, `boss "Sales".hstore boss`)

	// A new operator looks at everything again, and must find nothing to do. Any write would take a transaction ID.
	const nextTransaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
	f.apply("parameters: {autovacuum: false}")
	f.waitReady()
	f.eventuallySQL("SHOW autovacuum", "off")
	f.operator.Stop()
	before := f.sql(nextTransaction)
	f.startOperator(defaultImages)
	for _, write := range f.operator.WritesDuring(3 * time.Second) {
		if strings.Contains(write, "/database") && !strings.Contains(write, "/postgresqls/") || strings.Contains(write, "/secrets") {
			t.Errorf("a pass over an unchanged server sent %s", write)
		}
	}
	f.expectSQL(nextTransaction, before)

	f.role("writer", "access: [{database: shop, level: Reader}]", asDeclared)
	f.as("writer", "DELETE FROM own", "permission denied")
	f.role("deputy", "access: [{database: shop, level: owner}], deletionPolicy: Delete", asDeclared)
	f.delete("deputy", &databasev1.DatabaseRole{})
	f.roleSays("deputy", "objects depend on it")
	f.byHand(`\c shop`, "DROP TABLE own;")
	f.waitGone("deputy", &databasev1.DatabaseRole{})
	f.expectSQL("SELECT to_regrole('deputy') IS NULL", "t")
}

func TestCatalogRolesAndDatabases(t *testing.T) {
	f := newCatalogFixture(t)
	f.step("any name works", func(f catalogFixture) {
		const name = ` Ünï "q" 'x'; \ %I $1 /?@:-- `
		f.database("odd", fmt.Sprintf("name: %[1]s, owner: %[1]s, schemas: [{name: %[1]s}]", quoted(name)), "RoleMissing")
		if status := f.role("odd", "name: "+quoted(name), asDeclared).Status; status.Name != name || status.Secret != "odd-role" {
			f.Errorf("status is %+v", status)
		}
		f.role("user", fmt.Sprintf("access: [{database: %s, level: Owner}]", quoted(name)), asDeclared)
		f.role("select", fmt.Sprintf("access: [{database: %s, level: Reader}]", quoted(name)), asDeclared)
		f.as("user", "CREATE TABLE t AS SELECT 1; SELECT current_user || current_schema", name+name)
		f.as("select", "SELECT count(*) FROM pg_class WHERE relname = 't' AND has_table_privilege(oid, 'SELECT')", "1")
		if got, err := f.psql(f.uriOf("odd"), "SELECT session_user || current_database()"); got != name+name {
			f.Errorf("psql gave %q, %v", got, err)
		}
	})
	f.step("passwords", testCatalogPasswords)
	f.step("privileges", testCatalogPrivileges)
	f.step("deletion", testCatalogDeletion)
}

func testCatalogPasswords(f catalogFixture) {
	awaitChange := func(role, old string) {
		f.Helper()
		f.eventually(func() error {
			_, err := query(old, "SELECT 1")
			return errors.Join(refusal(err, "password authentication failed"), gives(f.uriOf(role), "SELECT session_user", role))
		})
	}
	f.role("generated", "", asDeclared)
	old := f.uriOf("generated")
	f.patch("generated", &databasev1.DatabaseRole{}, `{"metadata": {"annotations": {"`+databasev1.RotateAnnotation+`": "1"}}}`)
	awaitChange("generated", old)
	old = f.uriOf("generated")
	f.role("generated", "rotateEvery: 1 S", asDeclared)
	awaitChange("generated", old)
	awaitChange("generated", f.uriOf("generated"))
	f.role("generated", "login: false", asDeclared)
	f.waitGone("generated-role", &corev1.Secret{})

	f.role("supplied", "passwordSecret: mine", "SecretMissing")
	f.expectSQL("SELECT to_regrole('supplied') IS NULL", "t")
	f.secret("mine", map[string]string{"password": "it's $1\n"})
	f.roleSays("supplied", asDeclared)
	old = f.uriOf("supplied")
	f.patch("mine", &corev1.Secret{}, `{"stringData": {"password": "second"}}`)
	awaitChange("supplied", old)
	f.delete("mine", &corev1.Secret{})
	f.role("supplied", "passwordSecret: mine, connectionLimit: 0", "SecretMissing")
	f.as("supplied", "SELECT session_user", "supplied")

	f.secret("squatter-role", map[string]string{"password": "theirs"})
	f.role("squatter", "", "NameTaken: Secret squatter-role")
	f.role("app", "", "NameTaken")
	f.expectSQL("SELECT to_regrole('squatter') IS NULL", "t")
}

func testCatalogPrivileges(f catalogFixture) {
	f.byHand("CREATE ROLE root SUPERUSER; CREATE ROLE middle IN ROLE root; CREATE ROLE peeker; CREATE DATABASE roots OWNER root;",
		"GRANT EXECUTE ON FUNCTION pg_read_file(text) TO peeker;")
	for _, fields := range []string{
		"superuser: true", "replication: true", "bypassRLS: true", "createRoles: true", "memberOf: [pg_read_server_files]",
		"memberOf: [pg_execute_server_program]", "memberOf: [pg_read_all_data]", "memberOf: [postgres]", "memberOf: [middle]",
		"memberOf: [peeker]", "access: [{database: roots, level: Owner}]",
	} {
		f.role("climber", fields, "PrivilegeRefused")
	}
	f.expectSQL("SELECT to_regrole('climber') IS NULL", "t")
	f.role("middle", "deletionPolicy: Delete", "adopting the privileged role")
	f.delete("middle", &databasev1.DatabaseRole{})
	f.waitGone("middle", &databasev1.DatabaseRole{})
	if status := f.role("team", "login: false, memberOf: [pg_monitor]", asDeclared).Status; status.Secret != "" {
		f.Errorf("status is %+v", status)
	}
	f.role("climber", "memberOf: [team]", asDeclared)
	f.as("climber", "SELECT pg_has_role('pg_monitor', 'USAGE')", "t")
	f.database("app", "extensions: [{name: nonesuch}]", "ExtensionMissing")
	f.database("app", "extensions: [{name: file_fdw}]", "PrivilegeRefused")

	f.apply("allowPrivilegedRoles: true")
	f.sql("CREATE FUNCTION mine() RETURNS int RETURN 1")
	f.database("app", "extensions: [{name: file_fdw, schema: public}]", "SchemaUnsafe")
	f.database("app", "schemas: [{name: tools}], extensions: [{name: file_fdw, schema: tools}]", asDeclared)
	f.role("climber", "replication: true, memberOf: [middle]", asDeclared)
	const powers = "SELECT concat(rolreplication, pg_has_role('root', 'MEMBER')) FROM pg_roles WHERE rolname = user"
	f.as("climber", powers, "tt")
	f.role("orphan", "replication: true, memberOf: [middle]", asDeclared)
	f.role("orphan", "replication: true, memberOf: [middle], passwordSecret: absent", "SecretMissing")
	f.apply("")
	for _, name := range []string{"climber", "orphan"} {
		f.roleSays(name, "PrivilegeRefused")
		f.as(name, powers, "ff")
	}
}

func testCatalogDeletion(f catalogFixture) {
	const count = "SELECT (SELECT count(*) FROM pg_database WHERE datname = 'one') + (SELECT count(*) FROM pg_roles WHERE rolname = 'one')"
	remove := func(name string) {
		f.Helper()
		f.delete(name, &databasev1.DatabaseRole{})
		f.delete(name, &databasev1.Database{})
		f.waitGone(name, &databasev1.DatabaseRole{})
		f.waitGone(name, &databasev1.Database{})
	}
	declare := func(name, more, text string) {
		f.Helper()
		f.role(name, "name: one, "+more, text)
		f.database(name, "name: one, owner: one, "+more, text)
	}
	declare("one", "", asDeclared)
	declare("a-rival", "deletionPolicy: Delete", "one already claims")
	remove("a-rival")
	f.as("one", "SELECT current_database()", "one")
	remove("one")
	f.expectSQL(count, "2")
	// The holder drops nothing from under a rival, and the rival nothing that it has inherited.
	declare("one", "deletionPolicy: Delete", asDeclared)
	declare("a-rival", "deletionPolicy: Delete", "one already claims")
	identities := "SELECT concat(oid, ' ', datdba) FROM pg_database WHERE datname = 'one'"
	before := f.sql(identities)
	remove("one")
	declare("a-rival", "deletionPolicy: Delete", asDeclared)
	f.operator.Stop()
	f.startOperator(defaultImages)
	f.role("witness", "", asDeclared)
	remove("a-rival")
	f.expectSQL(identities, before)

	f.role("scratch", "deletionPolicy: Delete", asDeclared)
	session, err := pgx.Connect(f.Context(), f.uriOf("scratch"))
	f.must(err)
	defer session.Close(f.Context())
	_, err = session.Exec(f.Context(), "CREATE TEMPORARY TABLE t (id serial PRIMARY KEY, note text)")
	f.must(err)
	f.delete("scratch", &databasev1.DatabaseRole{})
	f.waitGone("scratch", &databasev1.DatabaseRole{})
	f.expectSQL("SELECT to_regrole('scratch') IS NULL", "t")

	declare("one", "deletionPolicy: Delete", asDeclared)
	f.role("guest", "access: [{database: one, level: Reader}], deletionPolicy: Delete", asDeclared)
	remove("one")
	f.expectSQL(count, "0")
	f.expectSQL("SELECT count(*) FROM pg_auth_members WHERE member = 'guest'::regrole", "0")

	// No controller empties the namespace here, so the server outlasts these two.
	declare("one", "deletionPolicy: Delete", asDeclared)
	namespace := &corev1.Namespace{}
	namespace.Name = f.namespace
	f.must(cluster.Delete(f.Context(), namespace))
	remove("one")
	f.expectSQL(count, "2")

	f.kubelet.takeDown(names.Instance(1))
	f.roleSays("guest", "PostgresqlNotUp")
	f.delete("guest", &databasev1.DatabaseRole{})
	f.roleSays("guest", "set deletionPolicy to Retain")
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("guest", &databasev1.DatabaseRole{})
}

func TestCatalogKeepsUpWithManyRoles(t *testing.T) {
	f := newCatalogFixture(t)
	const count = 100
	began := time.Now()
	for i := range count {
		f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace,
			manifestOf("DatabaseRole", fmt.Sprint("r", i), "postgresql: db, access: [{database: app, level: Writer}]")))
	}
	for i := range count {
		f.roleSays(fmt.Sprint("r", i), asDeclared)
	}
	t.Logf("%d roles took %s", count, time.Since(began))
	for i := 0; i < count; i += 10 {
		f.as(fmt.Sprint("r", i), "SELECT current_database()", "app")
	}
}
