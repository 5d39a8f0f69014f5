package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

const majorVersion = "SELECT current_setting('server_version_num')::int / 10000"

func TestAMajorUpgradeIsCheckedFirstAndCanFail(t *testing.T) {
	f := newFixture(t)
	f.s3Secret()
	f.apply("instances: 3, version: 17")
	before := f.waitReady().Status.Active
	old := f.takeBackup("before", "")
	w := f.startWriter()

	f.apply("instances: 3, version: 18, image: 'postgres:17-forgotten'")
	if active := f.waitReason("UpgradeFailed", "the image has PostgreSQL 17").Status.Active; active == nil || active.UID != before.UID {
		t.Errorf("a wrong image stopped the server: %v", active)
	}
	f.sql("CREATE TABLE awkward (p regproc)")
	f.apply("instances: 3, version: 18")
	f.waitReason("UpgradeFailed", "reg* data types", "public.awkward.p")
	f.eventuallySQL(majorVersion, "17")
	w.waitForCommits()

	f.sql("DROP TABLE awkward")
	f.apply("instances: 3, version: 18, parameters: {work_mem: 5MB}")
	f.waitReason("Upgrading", "upgrading the data")
	f.operator.Stop()
	f.startOperator(defaultImages)
	if status := f.waitReady().Status; !strings.HasPrefix(status.Version, "18") || status.Image != "postgres:18" || status.HealthyInstances != 3 {
		t.Errorf("status is %+v", status)
	}
	w.expectNothingLost()
	if after := f.takeBackup("after", "type: Incremental"); after.History == old.History || after.Type != databasev1.BackupFull {
		t.Errorf("the backup after the upgrade is %+v", after)
	}
	f.waitGone(names.Upgrade(), &corev1.Pod{})
	f.expectRest()

	// The volumes remember the new version.
	f.delete("db", &databasev1.Postgresql{})
	f.waitGone("db", &databasev1.Postgresql{})
	f.apply("instances: 3, version: 17")
	f.waitReason("VersionMismatch", "cannot be downgraded")
	f.eventuallySQL(majorVersion, "18")
}

func TestHibernationKeepsTheDataAndVolumesStillGrow(t *testing.T) {
	f := newFixture(t)
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}, Provisioner: "example.com/none"}
	f.must(cluster.Create(t.Context(), class))
	spec := func(size string, hibernate bool) string {
		return fmt.Sprintf("instances: 3, hibernate: %t, storage: {size: %s, storageClassName: %s}", hibernate, size, class.Name)
	}
	f.apply(spec("1Gi", false))
	f.waitReady()
	w := f.startWriter()
	f.apply(spec("1Gi", true))
	status := f.waitReason("Hibernated").Status
	if _, err := f.readWriteAddress(); err == nil || status.Active != nil || meta.FindStatusCondition(status.Conditions, "Reconciling") != nil {
		t.Errorf("the Service has an endpoint, or status is %+v", status)
	}
	f.awaitMetrics(testenv.Metrics{"windlass_postgresql_up db": 0, "windlass_postgresql_expected_up db": 0})
	f.expectRest()

	f.apply(spec("2Gi", true))
	f.waitReason("ResizeRefused", "2Gi")
	class.AllowVolumeExpansion = new(true)
	f.must(cluster.Update(t.Context(), class))
	f.waitReason("Hibernated")
	for number := 1; number <= 3; number++ {
		var claim corev1.PersistentVolumeClaim
		if f.must(f.get(names.Instance(number), &claim)); claim.Spec.Resources.Requests.Storage().String() != "2Gi" {
			t.Errorf("%s asks for %v", claim.Name, claim.Spec.Resources.Requests)
		}
		f.waitGone(claim.Name, &corev1.Pod{})
	}
	f.apply(spec("2Gi", false))
	f.waitReady()
	w.expectNothingLost()
}

func TestParametersRollInPlaceAndInterruptWritesOnce(t *testing.T) {
	f := newFixture(t)
	const sized = "instances: 3, resources: {limits: {memory: 1Gi}}, "
	f.apply(sized + "parameters: {jit: off, random_page_cost: 1.5, max_connections: 50}")
	before := f.waitReady().Status
	f.expectSQL(`SELECT string_agg(current_setting(name), ' ') FROM unnest('{jit,random_page_cost,max_connections,shared_buffers,effective_cache_size}'::text[]) name`,
		"off 1.5 50 256MB 768MB")
	pods := func() (uids string) {
		for _, instance := range before.Instances {
			var pod corev1.Pod
			f.must(f.get(instance.Name, &pod))
			uids += string(pod.UID)
		}
		return uids
	}
	w, uids := f.startWriter(), pods()
	for round, connections := range []string{"150", "40"} {
		f.apply(sized + "parameters: {max_connections: " + connections + "}")
		f.waitReady()
		for _, instance := range before.Instances {
			if got := f.admin(instance.Name, "SHOW max_connections"); got != connections {
				t.Errorf("%s is Ready with %s connections, not %s", instance.Name, got, connections)
			}
		}
		if starts := strings.Count(f.kubelet.log(before.Active.Name), "ready to accept connections"); starts != round+2 || pods() != uids {
			t.Errorf("the primary has started %d times, or a pod was replaced", starts)
		}
	}
	w.expectNothingLost()

	f.apply(sized + "parameters: {shared_buffers: 2GB}")
	f.waitReason("ParametersRefused", "can have 1024 MiB at most")
	f.apply("instances: 4, resources: {limits: {memory: 1Gi}}, parameters: {search_path: [a, b]}")
	f.waitReason("ParametersRefused", "write a list as a, b")
	f.wait("the new standby", func(pg *databasev1.Postgresql) bool { return pg.Status.HealthyInstances == 4 })
	if got := f.admin("db-pg-4", "SHOW max_connections"); got != "40" {
		t.Errorf("a new standby has %s connections, not the last good 40", got)
	}
}

func TestAccessRules(t *testing.T) {
	f := newFixture(t)
	err := testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest("db", "spec: {accessRules: [{method: Trust}]}"))
	if err == nil || !strings.Contains(err.Error(), "trust") {
		t.Errorf("a trust rule gave %v", err)
	}
	for index, user := range []string{"plain, #1", "/é\"\n.*"} {
		if index > 0 {
			f.delete("db", &databasev1.Postgresql{})
			f.waitGone("db", &databasev1.Postgresql{})
		}
		for rules, admitted := range map[string]bool{
			fmt.Sprintf("{method: ' Reject', roles: [%q]}", user):                                false,
			fmt.Sprintf("{method: reject, roles: [%q]}", user+"x"):                               true,
			fmt.Sprintf("{address: 127.0.0.1, databases: [other, %q]}, {method: reject}", user):  true,
			"{address: 10.0.0.0/8}, {address: '::1'}, {method: reject, address: ' 127.0.0.0/8'}": false,
		} {
			f.apply(fmt.Sprintf("defaultUser: %q, accessRules: [%s]", user, rules))
			f.waitReady()
			if _, err := query(f.mustURI(), "SELECT 1"); admitted != (err == nil) || err != nil && !strings.Contains(err.Error(), "pg_hba.conf rejects") {
				t.Errorf("with %s, got %v", rules, err)
			}
		}
	}
	f.apply(fmt.Sprintf("defaultUser: %q, accessRules: [{withoutTLS: true}]", "/é\"\n.*"))
	f.waitReady()
	if _, err := query(strings.Replace(f.mustURI(), "sslmode=require", "sslmode=disable", 1), "SELECT 1"); err != nil {
		t.Error(err)
	}
}
