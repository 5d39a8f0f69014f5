package journeys

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/pkg/features"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

func waitPostgresql(s *harness.Scope, name, what string, check func(databasev1.PostgresqlStatus) bool) {
	s.Helper()
	s.Eventually(what, harness.Patience, func() error {
		var pg databasev1.Postgresql
		if err := s.TryGet(&pg, name); err != nil || check(pg.Status) {
			return err
		}
		return fmt.Errorf("status is %+v", pg.Status)
	})
}

func expectOutput(s *harness.Scope, got, want string) {
	s.Helper()
	if got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
}

func TestPostgresql(t *testing.T) {
	t.Parallel()
	const name, pod = "mydb", "mydb-pg-1"
	var client string
	harness.Run(t, features.New("postgresql").
		Assess("becomes Ready", harness.Step(func(s *harness.Scope) {
			s.ApplySample("postgresql.yaml")
			s.WaitReady(&databasev1.Postgresql{}, name)
			expectOutput(s, s.Exec(pod, "cat", "/proc/1/comm"), "postgresql-agen")
			expectOutput(s, s.Exec(pod, "psql", "-XAtc", "SELECT current_user"), "postgres")
		})).
		Assess("commits a row through its uri", harness.Step(func(s *harness.Scope) {
			client = s.StartSQLClient(name)
			expectOutput(s, s.SQL(client, "CREATE TABLE t AS SELECT current_user || upper('é'); TABLE t"), "pgownerÉ")
		})).
		Assess("has the row after its pod is deleted", harness.Step(func(s *harness.Scope) {
			s.Delete(&corev1.Pod{}, pod)
			waitPostgresql(s, name, "the new pod", func(status databasev1.PostgresqlStatus) bool {
				var current corev1.Pod
				return s.TryGet(&current, pod) == nil && current.DeletionTimestamp == nil && status.Active != nil && status.Active.UID == current.UID
			})
			expectOutput(s, s.SQL(client, "TABLE t"), "pgownerÉ")
		})).
		Assess("is not up while it hangs", harness.Step(func(s *harness.Scope) {
			postmaster, _, _ := strings.Cut(s.Exec(pod, "sh", "-c", `cat "$PGDATA/postmaster.pid"`), "\n")
			s.Exec(pod, "sh", "-c", "kill -STOP "+postmaster)
			stopped := time.Now()
			waitPostgresql(s, name, "the hang", func(status databasev1.PostgresqlStatus) bool { return status.Phase == databasev1.PhaseFailed })
			s.Logf("the hang showed after %s", time.Since(stopped).Round(100*time.Millisecond))
			s.Exec(pod, "sh", "-c", "kill -CONT "+postmaster)
			s.WaitReady(&databasev1.Postgresql{}, name)
			s.WaitReady(&corev1.Pod{}, pod)
		})).
		Assess("comes to rest", harness.Step(func(s *harness.Scope) { s.AssertAtRest(20 * time.Second) })).
		Assess("has the row after it is deleted and applied again", harness.Step(func(s *harness.Scope) {
			s.Delete(&databasev1.Postgresql{}, name)
			s.WaitGone(&databasev1.Postgresql{}, name)
			s.WaitGone(&corev1.Pod{}, pod)
			s.WaitGone(&corev1.Service{}, "mydb-rw")
			s.ApplySample("postgresql.yaml")
			s.WaitReady(&databasev1.Postgresql{}, name)
			expectOutput(s, s.SQL(client, "TABLE t"), "pgownerÉ")
		})))
}

func TestPostgresql17(t *testing.T) {
	t.Parallel()
	harness.Run(t, features.New("postgresql 17").
		Assess("takes its generated password", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: database.windlass.dev/v1\nkind: Postgresql\nmetadata: {name: old}\nspec: {version: 17, deletionPolicy: Delete}")
			s.WaitReady(&databasev1.Postgresql{}, "old")
			expectOutput(s, s.SQL(s.StartSQLClient("old"), "SELECT current_setting('server_version_num')::int / 10000"), "17")
		})).
		Assess("takes its volume with it", harness.Step(func(s *harness.Scope) {
			s.Delete(&databasev1.Postgresql{}, "old")
			s.WaitGone(&corev1.PersistentVolumeClaim{}, "old-pg-1")
		})))
}
