package journeys

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
	"windlass.dev/e2e/ledger"
)

// clerk is a DatabaseRole, and the pod that logs in with its Secret.
const clerk = "clerk"

type lifecycleJourney struct{ *writtenServer }

func TestLifecycle(t *testing.T) {
	t.Parallel()
	j := lifecycleJourney{newWrittenServer(t)}
	j.step(t, "starts on version 17", func() { j.start("version: 17") })
	j.step(t, "gets a database", j.declareDatabase)
	j.step(t, "gets a role whose Secret logs in", j.declareRole)
	j.step(t, "migrates", j.migrate)
	j.step(t, "reloads a parameter", j.reload)
	j.step(t, "restarts in place for a parameter", j.restart)
	j.step(t, "follows an access rule", j.restrictAccess)
	j.step(t, "hides a switchover from pooled clients", j.switchOverBehindPooler)
	j.step(t, "takes a minor upgrade with one switchover", j.upgradeMinor)
	j.step(t, "stops a bad image at the first standby", j.tryBadImage)
	j.step(t, "upgrades to version 18", j.upgradeMajor)
	j.step(t, "hibernates and resumes", j.hibernate)
}

// declare applies a resource that refers to the server.
func (j lifecycleJourney) declare(kind, name, moreSpec string) {
	j.Helper()
	j.Apply(fmt.Sprintf("apiVersion: database.windlass.dev/v1\nkind: %s\nmetadata: {name: %s}\nspec: {postgresql: %s, %s}", kind, name, faults.Name, moreSpec))
}

func (j lifecycleJourney) declareDatabase() {
	j.declare("Database", "orders", "schemas: [{name: sales}], extensions: [{name: citext}]")
	j.WaitReady(&databasev1.Database{}, "orders")
	expectOutput(j.Scope, j.SQL(j.writer.Pod, "SELECT datdba::regrole FROM pg_database WHERE datname = 'orders'"), "app")
}

func (j lifecycleJourney) declareRole() {
	j.declare("DatabaseRole", clerk, "access: [{database: orders, level: Writer}]")
	var role databasev1.DatabaseRole
	j.WaitReady(&role, clerk)
	j.ApplySQLClient(harness.SQLClient{Name: clerk, Secret: role.Status.Secret, Image: j.PostgresImage(17), Script: "exec sleep infinity"})
	j.WaitReady(&corev1.Pod{}, clerk)
	expectOutput(j.Scope, j.SQL(clerk, "SELECT current_user, current_database()"), "clerk|orders")
}

func (j lifecycleJourney) migrate() {
	j.Apply(`
apiVersion: v1
kind: ConfigMap
metadata: {name: orders-sql}
data:
  1_items.sql: CREATE TABLE sales.items (id serial, name citext); INSERT INTO sales.items (name) VALUES ('Rope');
  2_index.sql: CREATE INDEX CONCURRENTLY ON sales.items (name);`)
	j.declare("Migration", "orders", "database: orders, configMaps: [orders-sql]")
	j.WaitReady(&databasev1.Migration{}, "orders")
	// The role's access is older than the table.
	j.SQL(clerk, "INSERT INTO sales.items (name) VALUES ('Anchor')")
	j.expectDeclared()
}

// expectDeclared checks that the database, its extension and the role work, and that each migration ran once.
func (j lifecycleJourney) expectDeclared() {
	j.Helper()
	var migration databasev1.Migration
	j.WaitReady(&migration, "orders")
	j.WaitReady(&databasev1.Database{}, "orders")
	j.WaitReady(&databasev1.DatabaseRole{}, clerk)
	if progress := migration.Status.MigrationProgress; progress.Applied != 2 || progress.Pending != 0 {
		j.Fatalf("the Migration is at %+v", progress)
	}
	expectOutput(j.Scope, j.SQL(clerk, "SELECT name FROM sales.items WHERE name IN ('rope', 'anchor') ORDER BY id"), "Rope\nAnchor")
	expectOutput(j.Scope, j.SQL(clerk, "SELECT count(*) FROM pg_indexes WHERE tablename = 'items'"), "1")
}

// onEach runs a query on every instance once the server is whole.
func (j lifecycleJourney) onEach(query string) string {
	j.Helper()
	var answers []string
	for _, instance := range j.WaitWhole().Status.Instances {
		answers = append(answers, j.Exec(instance.Name, "psql", "-XAtc", query))
	}
	return strings.Join(answers, " ")
}

// containers changes when a pod is replaced or its container restarts.
func (j lifecycleJourney) containers() (ids string) {
	for _, pod := range j.Pods(nil) {
		ids += pod.Status.ContainerStatuses[0].ContainerID + " "
	}
	return ids
}

const startTime = "SELECT pg_postmaster_start_time()"

func (j lifecycleJourney) reload() {
	started := j.onEach(startTime)
	j.patch(`"parameters": {"work_mem": "12MB", "jit": false}`)
	expectOutput(j.Scope, j.onEach("SELECT current_setting('work_mem'), current_setting('jit')"), "12MB|off 12MB|off 12MB|off")
	expectOutput(j.Scope, j.onEach(startTime), started)
}

func (j lifecycleJourney) restart() {
	containers := j.containers()
	j.patch(`"parameters": {"max_connections": 150}`)
	expectOutput(j.Scope, j.onEach("SHOW max_connections"), "150 150 150")
	expectOutput(j.Scope, j.containers(), containers)
}

func (j lifecycleJourney) restrictAccess() {
	started := j.onEach(startTime)
	enterPostgres := func() error {
		_, err := j.TryExec(clerk, "sh", "-c", `psql "$URI" -Xc '\connect postgres'`)
		return err
	}
	j.Must(enterPostgres())
	j.patch(`"accessRules": [{"roles": ["clerk"], "databases": ["orders"]}, {"roles": ["clerk"], "method": "reject"}]`)
	expectOutput(j.Scope, j.onEach(startTime), started)
	if err := enterPostgres(); err == nil || !strings.Contains(err.Error(), "pg_hba.conf rejects connection") {
		j.Fatalf("a login that the rules reject gave %v", err)
	}
	j.expectDeclared()
}

func (j lifecycleJourney) switchOverBehindPooler() {
	j.declare("Pooler", faults.Name, "instances: 1")
	var pooler databasev1.Pooler
	j.WaitReady(&pooler, faults.Name)
	j.SQL(j.writer.Pod, "CREATE TABLE pooled (server inet DEFAULT inet_server_addr())")
	// pgbench never reconnects, and exits with an error if any client has met one. It runs until /tmp/stop exists.
	j.ApplySQLClient(harness.SQLClient{Name: "pgbench", Server: faults.Name, Image: j.PostgresImage(17), Script: fmt.Sprintf(`
		URI=$(echo "$URI" | sed -E 's|@[^:/]+|@%s|')
		until psql "$URI" -c SELECT; do sleep 0.2; done
		printf 'BEGIN;\nINSERT INTO pooled DEFAULT VALUES;\nCOMMIT;\n' >/tmp/script
		pgbench -n -c 4 -R 50 -T 600 -f /tmp/script "$URI" &
		until [ -e /tmp/stop ] || ! kill -0 $!; do sleep 0.2; done
		kill -ALRM $!; wait $!`, pooler.Status.Host)})
	awaitServers := func(want string) {
		j.Eventually("pooled commits on "+want+" servers", harness.Patience, func() error {
			got, err := j.psql("SELECT count(*) FROM (SELECT FROM pooled GROUP BY server HAVING count(*) > 50) AS busy")
			if err == nil && got != want {
				return fmt.Errorf("they are on %s", got)
			}
			return err
		})
	}
	awaitServers("1")
	faults.Switchover(j.Scope, faults.Name, "any")
	awaitServers("2")
	j.WaitWhole()

	// The pod may end before the exec does.
	_, stopping := j.TryExec("pgbench", "touch", "/tmp/stop")
	var pod corev1.Pod
	j.Eventually("pgbench to end", harness.Patience, func() error {
		if j.Get(&pod, "pgbench"); pod.Status.Phase == corev1.PodRunning {
			return errors.Join(errors.New("it runs"), stopping)
		}
		return nil
	})
	log, err := j.Clientset.CoreV1().Pods(j.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(j.Context())
	j.Must(err)
	if pod.Status.Phase != corev1.PodSucceeded || !strings.Contains(string(log), "number of failed transactions: 0 ") {
		j.Fatalf("pgbench met errors:\n%s", log)
	}
}

func (j lifecycleJourney) upgradeMinor() {
	timeline, primary := j.timeline(), j.WaitWhole().Status.Active.Name
	image := faults.Retag(j.journey, j.Pods(nil))
	j.patch(fmt.Sprintf(`"image": %q`, image))
	status := j.WaitWhole().Status
	expectOutput(j.Scope, status.Image, image)
	for _, pod := range j.Pods(nil) {
		expectOutput(j.Scope, pod.Spec.Containers[0].Image, image)
	}
	if now := j.timeline(); now != timeline+1 || status.Active.Name == primary {
		j.Fatalf("the primary went from %s on timeline %d to %s on %d", primary, timeline, status.Active.Name, now)
	}
}

func (j lifecycleJourney) tryBadImage() {
	// It starts, unlike one that cannot be pulled, and so could do harm to the data.
	good, bad, before := j.WaitWhole().Status.Image, j.PostgresImage(18), j.writer.Report()
	j.patch(fmt.Sprintf(`"image": %q`, bad))
	checkOneStandby := func() error {
		var replaced []corev1.Pod
		for _, pod := range j.Pods(nil) {
			if pod.Spec.Containers[0].Image == bad {
				replaced = append(replaced, pod)
			}
		}
		if ready := faults.ReadyPods(j.Pods(nil)); len(replaced) != 1 || replaced[0].Status.Phase != corev1.PodRunning || ready != 2 {
			return fmt.Errorf("%d pods have the image, and %d are ready", len(replaced), ready)
		}
		return nil
	}
	j.Eventually("one standby to try the image", harness.Patience, checkOneStandby)
	j.Throughout("the rollout to stand still", 8*time.Second, checkOneStandby)
	j.writer.WaitForStreak(0)

	j.patch(fmt.Sprintf(`"image": %q`, good))
	j.WaitWhole()
	expectOutput(j.Scope, j.writer.WaitForStreak(0).Server, before.Server)
}

func (j lifecycleJourney) upgradeMajor() {
	j.patch(`"version": 18, "image": null`)
	name := databasev1.ServerName(faults.Name).Upgrade()
	j.Eventually("the upgrade's pod among the server's", harness.Patience, func() error {
		for _, pod := range j.Pods(nil) {
			if pod.Name == name {
				// With a role, a Service would lead clients to it.
				expectOutput(j.Scope, pod.Labels[databasev1.RoleLabel], "")
				return nil
			}
		}
		return errors.New("there is none")
	})
	waitPostgresql(j.Scope, faults.Name, "the new version", func(status databasev1.PostgresqlStatus) bool {
		if ready := meta.FindStatusCondition(status.Conditions, "Ready"); ready.Reason == "UpgradeFailed" {
			j.Fatal(ready.Message)
		}
		return strings.HasPrefix(status.Version, "18.")
	})
	expectOutput(j.Scope, j.onEach("SELECT current_setting('server_version_num')::int / 10000, current_setting('max_connections')"), "18|150 18|150 18|150")
	j.WaitGone(&corev1.Pod{}, name)
	j.expectDeclared()
	j.WaitReady(&databasev1.Pooler{}, faults.Name)
}

func (j lifecycleJourney) hibernate() {
	j.patch(`"hibernate": true`)
	j.waitReason("Hibernated")
	if pods := j.Pods(nil); len(pods) > 0 {
		j.Fatalf("%s is left", pods[0].Name)
	}
	j.writer.WaitFor(func(report ledger.Report) bool { return report.Streak == 0 })

	j.patch(`"hibernate": false`)
	j.WaitWhole()
	j.expectDeclared()
	j.WaitReady(&databasev1.Pooler{}, faults.Name)
}
