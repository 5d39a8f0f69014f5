package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

// TestRoles times new roles on three instances, from the first request until the last is Ready. Each must then be able to write.
func TestRoles(t *testing.T) {
	s := harness.Connect(t, harness.DevelopmentCluster).NewScope(t)
	s.Apply("{apiVersion: database.windlass.dev/v1, kind: Postgresql, metadata: {name: db}, spec: {instances: 3, deletionPolicy: Delete}}")
	s.WaitReady(&databasev1.Postgresql{}, "db")
	pod := s.StartSQLClient("db")
	s.SQL(pod, "CREATE TABLE visits (id serial, who name DEFAULT session_user)")

	var rows []row
	var text strings.Builder
	text.WriteString("| Median (range) | Windlass | Target |\n|---|---|---|\n")
	for index, size := range []struct {
		name        string
		count, runs int
		target      float64
	}{{"A new role", 1, *runs, 1}, {"500 new roles", 500, 1, 30}, {"A new role beside those", 1, *runs, 1}} {
		r := row{Name: size.name, Unit: "s", Runs: map[string][]float64{}}
		for run := range size.runs {
			batch := fmt.Sprintf("batch-%d-%d", index, run)
			r.Runs[windlass.name] = append(r.Runs[windlass.name], declareRoles(s, batch, size.count).Seconds())
			writeAsRoles(s, pod, batch, size.count)
		}
		fmt.Fprintf(&text, "| %s | %s | ≤ %.0f s %s |\n", r.Name, r.cell(windlass.name), size.target, verdicts[r.median(windlass.name) <= size.target])
		rows = append(rows, r)
		writeReport(t, "roles", rows, map[string]string{".md": text.String()})
	}
}

func declareRoles(s *harness.Scope, batch string, count int) time.Duration {
	return timeUntil(s, &databasev1.DatabaseRoleList{}, count, func() {
		inParallel(s, count, func(i int) error {
			role := &databasev1.DatabaseRole{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint(batch, "-", i)}}
			role.Spec.Postgresql, role.Spec.Access = "db", []databasev1.Access{{Database: "app", Level: databasev1.AccessWriter}}
			return s.Client.Create(s.Context(), role)
		})
	}, func(seen client.Object) bool {
		return strings.HasPrefix(seen.GetName(), batch+"-") && harness.IsTrue(seen, "Ready")
	})
}

// writeAsRoles does not retry, so that Ready is known to mean usable.
func writeAsRoles(s *harness.Scope, pod, batch string, count int) {
	uris := make([]string, count)
	inParallel(s, count, func(i int) error {
		var secret corev1.Secret
		err := s.TryGet(&secret, fmt.Sprint(batch, "-", i, "-role"))
		uris[i] = string(secret.Data["uri"])
		return err
	})
	for some := range slices.Chunk(uris, 25) {
		s.Exec(pod, append([]string{"sh", "-ec", `for uri; do psql "$uri" -Xqc 'INSERT INTO visits DEFAULT VALUES'; done`, "sh"}, some...)...)
	}
}
