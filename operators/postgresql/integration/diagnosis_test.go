package integration

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestUpkeepThatKeepsFailingReachesStatus(t *testing.T) {
	f := newFixture(t)
	f.apply("")
	primary := f.waitReady().Status.Active.Name
	f.admin(primary, `
		DROP FUNCTION windlass_pooler.verifier;
		CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'the schema is frozen'; END$$;
		CREATE EVENT TRIGGER frozen ON ddl_command_start EXECUTE FUNCTION refuse()`)
	f.waitReason("Degraded", primary, "the schema is frozen")
	f.admin(primary, "DROP EVENT TRIGGER frozen")
	f.waitReady()
}

func TestABackupSaysThatItsServerTakesNoOrders(t *testing.T) {
	f := newFixture(t)
	theirs := &corev1.Secret{}
	theirs.Namespace, theirs.Name = f.namespace, names.Agent()
	f.must(cluster.Create(t.Context(), theirs))
	f.apply("")
	f.backup("nightly", "schedule: '@daily'")
	f.waitBackup("nightly", "no order reaches the instances of Postgresql db")
}
