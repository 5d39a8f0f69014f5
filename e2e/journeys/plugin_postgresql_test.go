package journeys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

func (j *pluginJourney) sql(s *harness.Scope, server, statement string) string {
	s.Helper()
	return j.Plugin(s, "pg", "psql", server, "--", "-XAtqc", statement)
}

func (j *pluginJourney) psql(s *harness.Scope) {
	s.WaitReady(&databasev1.Postgresql{}, "shop")
	script := j.Try(s, "CREATE TABLE orders AS SELECT 1 AS id; SELECT current_database();", "windlass", "pg", "psql", "Postgresql", "shop", "--", "-XAtq")
	expectOutput(s, script.Stdout+script.Stderr, "shop")
	expectOutput(s, j.Plugin(s, "pg", "psql", "shop", "--standby", "--", "-XAtc", "SELECT pg_is_in_recovery()"), "t")
	// The server logs this statement, which the report must not pass on.
	if ran := j.Try(s, fmt.Sprintf("SELECT\n'%s'::int;", typedSecret), "windlass", "pg", "psql", "shop", "--", "-v", "ON_ERROR_STOP=1"); ran.Code != 3 {
		s.Fatalf("psql's exit code 3 did not pass through: %+v", ran)
	}
}

// primaryStart logs in with a URL of connect's, which must lead to a primary, and returns when that started.
func primaryStart(s *harness.Scope, url string) string {
	s.Helper()
	session, err := pgx.Connect(s.Context(), url)
	s.Must(err)
	defer session.Close(s.Context())
	var started string
	s.Must(session.QueryRow(s.Context(), "SELECT pg_postmaster_start_time()::text WHERE NOT pg_is_in_recovery()").Scan(&started))
	return started
}

func (j *pluginJourney) connectAndSwitchOver(s *harness.Scope) {
	j.expectExit(s, 64, "postgresql/shop or pooler/shop", "connect", "shop")
	output, stop := j.Stream(s, "connect", "pg/shop")
	var settings connection
	s.Must(output.Decode(&settings))
	if settings.Password != "" || !strings.Contains(settings.URL, "sslmode=verify-full") {
		s.Fatalf("the settings are %+v", settings)
	}
	before := primaryStart(s, settings.URL)
	var pg databasev1.Postgresql
	s.Get(&pg, "shop")
	former := pg.Status.Active.Name
	expectInOutput(s, j.Plugin(s, "pg", "switchover", "shop"), "and "+former+" follows it")
	if primaryStart(s, settings.URL) == before {
		s.Fatal("the port still leads to the former primary")
	}
	stop()
	if _, err := os.Stat(settings.PasswordFile); !errors.Is(err, fs.ErrNotExist) {
		s.Fatalf("the password file stays: %v", err)
	}

	s.WaitReady(&databasev1.Pooler{}, "shop")
	output, stop = j.Stream(s, "connect", "pooler", "shop", "--show-password")
	defer stop()
	s.Must(output.Decode(&settings))
	expectOutput(s, settings.Password, pluginPassword)
	primaryStart(s, settings.URL)
	j.expectExit(s, 7, "verify-full "+pluginPassword, "connect", "pooler/shop", "--", "sh", "-c", `printf '%s %s' "$PGSSLMODE" "$PGPASSWORD" >&2; exit 7`)
}

func (j *pluginJourney) backUpAndRestore(s *harness.Scope) {
	s.WaitReady(&corev1.Pod{}, pluginStore)
	j.expectExit(s, 64, "--destination", "pg", "backup", "shop")
	expectInOutput(s, j.Plugin(s, "pg", "backup", "shop", "--name=first", "--destination=s3://backups/shop", "--credentials-secret="+pluginStore), "Full backup")
	j.sql(s, "shop", "INSERT INTO orders VALUES (2)")
	expectInOutput(s, j.Plugin(s, "pg", "backup", "shop", "--type=incremental"), "Incremental backup")
	j.awaitStatus(s, "pg/shop", "primary", "└─ shop-pg-", "lag ", "✓ s3://backups/shop", "Z to ", "✓ Backup first")

	expectInOutput(s, j.Plugin(s, "pg", "restore", "before", "--from=shop", "--backup=first"), "is Ready, with the data of")
	expectOutput(s, j.sql(s, "before", "TABLE orders"), "1")
}

func (j *pluginJourney) hibernate(s *harness.Scope) {
	j.Plugin(s, "pg", "hibernate", "before")
	if pods := s.Pods(client.MatchingLabels{"app.kubernetes.io/instance": "before"}); len(pods) > 0 {
		s.Fatalf("pod %s is left", pods[0].Name)
	}
	j.expectExit(s, 1, "", "status")
	j.expectExit(s, 1, "no primary", "pg", "psql", "before")
	j.Plugin(s, "pg", "resume", "before")
	expectOutput(s, j.sql(s, "before", "TABLE orders"), "1")
}
