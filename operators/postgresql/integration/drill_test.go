package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func (f *fixture) drill(name, fields string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifestOf("RestoreDrill", name, "postgresql: db, "+fields)))
}

// waitDrill waits for the drill's Ready condition to have a text in its "reason: message".
func (f *fixture) waitDrill(name, text string) (d *databasev1.RestoreDrill) {
	f.Helper()
	f.eventually(func() error {
		d = &databasev1.RestoreDrill{}
		f.must(f.get(name, d))
		return testenv.ReadySays(d.Status.Conditions, d.Generation, text)
	})
	return d
}

// waitDrillEnd waits for a one-off drill to end with a condition, and for its scratch server to be gone.
func (f *fixture) waitDrillEnd(name, condition, text string) *databasev1.RestoreDrill {
	f.Helper()
	d := f.waitDrill(name, text)
	if !meta.IsStatusConditionTrue(d.Status.Conditions, condition) {
		f.Errorf("%s is not %s: %+v", name, condition, d.Status.Conditions)
	}
	f.waitGone(string(d.Scratch()), &databasev1.Postgresql{})
	f.waitGone(d.Scratch().Instance(1), &corev1.Pod{})
	f.waitGone(d.Scratch().Instance(1), &corev1.PersistentVolumeClaim{})
	f.waitGone(d.Scratch().State(), &corev1.ConfigMap{})
	return d
}

// backedUp gives the server 1,003 rows in three tables, and a complete backup.
func (f *fixture) backedUp() {
	f.Helper()
	f.apply("defaultUser: shop, parameters: {statement_timeout: 1s}")
	f.waitReady()
	f.sql(`CREATE TABLE orders AS SELECT generate_series(1, 1000) AS t;
		CREATE TABLE "Odd ""name" AS SELECT string_agg(md5(i::text), '') FROM generate_series(1, 1000) AS i;
		CREATE TABLE parts (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1), (NULL);
		CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA`)
	f.s3Secret()
	f.takeBackup("now", "")
}

func TestADrillWaitsForABackupAndOutlastsTheOperator(t *testing.T) {
	f := newFixture(t)
	f.drill("good", `checks: [{query: "SELECT count(*) = 1000 AND current_user = 'shop' FROM orders;"},
		{database: postgres, query: "SELECT current_database() = 'postgres' FROM pg_sleep(3)"}]`)
	f.waitDrill("good", "PostgresqlMissing")
	f.backedUp()
	var first, second databasev1.Postgresql
	scratch := string(f.waitDrill("good", "Checking").Scratch())
	f.operator.Stop()
	f.must(f.get(scratch, &first))
	f.startOperator(defaultImages)
	if f.must(f.get(scratch, &second)); first.UID != second.UID || metav1.GetControllerOf(&first).Name != "good" {
		t.Errorf("the scratch server is %+v", second.ObjectMeta)
	}
	passed := f.waitDrillEnd("good", "Complete", "run 1 restored").Status.LastSuccess
	if passed.Tables != 3 || passed.Rows != 1003 || passed.TimeToReady.Duration <= 0 ||
		passed.Restore == nil || passed.Restore.Backup == "" || passed.Restore.Duration == nil || passed.Restore.Time == nil {
		t.Errorf("the result is %+v, of %+v", passed, passed.Restore)
	}
	f.expectRest()
}

func TestADrillNamesEveryCheckThatFails(t *testing.T) {
	f := newFixture(t)
	f.backedUp()
	wrong := [][2]string{
		{"SELECT false", "it returned false"},
		{"SELECT NULL::bool", "it returned NULL"},
		{"SELECT true WHERE false", "it returned no row"},
		{"SELECT 't'", "it must return one row of one boolean"},
		{"SELECT true FROM orders", "it must return one row of one boolean"},
		{"SELECT repeat('x', 2000000)", "its answer is too large"},
		{"DELETE FROM orders RETURNING true", "cannot execute DELETE in a read-only transaction"},
		{"SELECT true; SELECT true", "cannot insert multiple commands"},
		{"SELECT count(*) > 0 FROM pg_authid", "permission denied"},
	}
	checks := ""
	for _, check := range wrong {
		checks += fmt.Sprintf("{query: %q}, ", check[0])
	}
	f.drill("bad", "checks: ["+checks+"{name: lost, database: nowhere, query: SELECT true}]")
	status := f.waitDrillEnd("bad", "Failed", `check lost: database "nowhere" does not exist`).Status
	for index, check := range wrong {
		if !strings.Contains(status.LastRun.Failure, fmt.Sprintf("check %d: %s", index+1, check[1])) || status.LastSuccess != nil {
			t.Errorf("%s gave %q", check[0], status.LastRun.Failure)
		}
	}

	f.drill("hung", `checks: [{query: "SELECT true FROM pg_sleep(3600)"}]`)
	f.waitDrill("hung", "Checking")
	f.drill("hung", `checks: [{query: "SELECT true FROM pg_sleep(3600)"}], timeout: 1s`)
	f.waitDrillEnd("hung", "Failed", "spec.timeout of 1s has passed: checking")
}

func TestADrillRepeatsAndFindsALostObject(t *testing.T) {
	f := newFixture(t)
	f.backedUp()
	f.drill("again", "")
	f.waitDrillEnd("again", "Complete", "run 1 restored")
	f.drill("again", "schedule: '* * * * *'")
	f.eventually(func() error {
		if d := f.waitDrill("again", "Ready"); d.Status.LastRun.Number < 2 {
			return fmt.Errorf("the next run is at %v", d.Status.NextRunAt)
		}
		return nil
	})
	f.waitDrill("again", "run 2 restored")
	f.drill("again", "schedule: '* * * * *', suspend: true")

	lost := f.objects("manifest.zst")[0]
	f.must(f.folder().Delete(t.Context(), lost))
	f.drill("damaged", "")
	f.waitDrillEnd("damaged", "Failed", lost)
}
