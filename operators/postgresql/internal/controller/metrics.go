package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/metrics"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/inspect"
	"windlass.dev/operators/postgresql/internal/runs"
)

var (
	ofServer = metrics.Labels{"postgresql"}

	serverUp         = ofServer.Gauge("windlass_postgresql_up", "Whether a primary answers queries and takes clients.")
	serverExpectedUp = ofServer.Gauge("windlass_postgresql_expected_up", "Whether the server should be up: it is not new, hibernating or amid a major upgrade.")
	serverReadOnly   = ofServer.Gauge("windlass_postgresql_read_only", "Whether the primary refuses writes for lack of room.")
	serverSize       = ofServer.Gauge("windlass_postgresql_size_bytes", "Size of all databases on the primary.")
	serverXIDAge     = ofServer.Gauge("windlass_postgresql_transaction_id_age", "Transactions since the oldest one that is not frozen. Writes stop near 2^31.")
	serverFailovers  = ofServer.Counter("windlass_postgresql_failovers_total", "Times that a primary was lost and another instance took over.")
	serverHandovers  = ofServer.Counter("windlass_postgresql_switchovers_total", "Times that a primary handed over, on request or because its pod was deleted.")
	archiveFailing   = ofServer.Gauge("windlass_postgresql_archive_failing", "Whether WAL fails to reach the bucket.")
	archiveStart     = ofServer.Gauge("windlass_postgresql_archive_start_timestamp_seconds", "Start of the newest window that can be restored.")
	archiveEnd       = ofServer.Gauge("windlass_postgresql_archive_end_timestamp_seconds", "Moment up to which every commit is archived.")

	ofInstance = metrics.Labels{"postgresql", "pod"}

	instanceUp        = ofInstance.Gauge("windlass_postgresql_instance_up", "Whether the instance answers queries.")
	instanceHealthy   = ofInstance.Gauge("windlass_postgresql_instance_healthy", "Whether the instance takes clients as the primary, or keeps up as a standby.")
	instancePrimary   = ofInstance.Gauge("windlass_postgresql_instance_primary", "Whether the instance's role is primary, and not standby.")
	instanceLag       = ofInstance.Gauge("windlass_postgresql_instance_lag_bytes", "WAL of the primary that the standby has yet to replay.")
	instanceDelay     = ofInstance.Gauge("windlass_postgresql_instance_lag_seconds", "Time by which the replay of a standby that streams is behind.")
	instanceSlots     = ofInstance.Gauge("windlass_postgresql_instance_connections", "Client connections, those of Windlass included.")
	instanceSlotLimit = ofInstance.Gauge("windlass_postgresql_instance_connections_limit", "Connections at which applications are refused: max_connections less the reserved ones.")
	instanceOldest    = ofInstance.Gauge("windlass_postgresql_instance_oldest_transaction_seconds", "Time for which the oldest transaction of a client has been open.")
	instanceCommits   = ofInstance.Counter("windlass_postgresql_instance_commits_total", "Transactions committed, outside the database postgres.")
	instanceRollbacks = ofInstance.Counter("windlass_postgresql_instance_rollbacks_total", "Transactions rolled back, outside the database postgres.")
	instanceDiskSize  = ofInstance.Gauge("windlass_postgresql_instance_disk_size_bytes", "Size of the instance's file system.")
	instanceDiskFree  = ofInstance.Gauge("windlass_postgresql_instance_disk_free_bytes", "Room left on the instance's file system, rounded down by up to 6%.")
)

func (r *reconciler) serveMetrics(rt *startup.Runtime) error {
	return metrics.Serve(rt,
		metrics.Readiness(&databasev1.PostgresqlList{}, func(o *databasev1.Postgresql) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.BackupList{}, func(o *databasev1.Backup) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.RestoreDrillList{}, func(o *databasev1.RestoreDrill) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.DatabaseList{}, func(o *databasev1.Database) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.DatabaseRoleList{}, func(o *databasev1.DatabaseRole) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.MigrationList{}, func(o *databasev1.Migration) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&databasev1.PoolerList{}, func(o *databasev1.Pooler) []metav1.Condition { return o.Status.Conditions }),
		metrics.Each(&databasev1.BackupList{}, runs.MeasureBackup),
		metrics.Each(&databasev1.RestoreDrillList{}, runs.MeasureDrill),
		metrics.Each(&databasev1.PostgresqlList{}, func(ctx context.Context, pg *databasev1.Postgresql, series metrics.Series) {
			if pg.DeletionTimestamp == nil {
				measureServer(series.With(pg.Name), r.glance(ctx, rt.GetCache(), pg))
			}
		}),
	)
}

// glance is observe for a scrape: it starts no probe and writes nothing.
func (r *reconciler) glance(ctx context.Context, cache client.Reader, pg *databasev1.Postgresql) *server {
	read := func(name string, into client.Object) {
		// One that is missing stays empty.
		_ = cache.Get(ctx, client.ObjectKey{Namespace: pg.Namespace, Name: name}, into, client.UnsafeDisableDeepCopy)
	}
	s := &server{Postgresql: pg, state: &corev1.ConfigMap{}}
	read(pg.Names().State(), s.state)
	s.State, _ = contract.ReadState(s.state) // The server is Stalled if this fails.
	results := map[string]inspect.Result{}
	for target, result := range r.probes.Fresh(client.ObjectKeyFromObject(pg)) {
		results[target.Pod] = result
	}
	for _, status := range pg.Status.Instances {
		i := instance{number: slices.Index(pg.Names().Instances(), status.Name) + 1, name: status.Name, pod: &corev1.Pod{}}
		if i.Result, i.probed = results[i.name]; !i.probed && status.Healthy {
			s.awaitingProbes = true // Nothing is known, as just after a restart of the operator.
			continue
		}
		read(i.name, i.pod)
		s.instances = append(s.instances, i)
	}
	return s
}

func measureServer(series metrics.Series, s *server) {
	primary := s.primary()
	if primary != nil || !s.awaitingProbes {
		series.SetBool(serverUp, primary != nil)
	}
	// A record that is lost or unreadable is no sign of a new server.
	isNew := s.Record.Blank != "" && len(s.Record.Await) == 0 || s.Status.Phase == ""
	series.SetBool(serverExpectedUp, !isNew && !s.Record.Forming && !s.offline())
	if s.Record.Founded() {
		series.Set(serverFailovers, float64(s.Record.Failovers))
		series.Set(serverHandovers, float64(s.Record.Switchovers))
	}
	for index := range s.instances {
		i := &s.instances[index]
		measureInstance(series.With(i.name), s, i, primary)
	}
	if primary == nil {
		return
	}
	series.SetBool(serverReadOnly, primary.Agent.Disk.ReadOnly)
	series.Set(serverSize, float64(primary.SQL.Bytes))
	if activity := primary.Activity; activity != nil {
		series.Set(serverXIDAge, float64(activity.XIDAge))
	}
	if s.Status.Archive != nil {
		series.SetBool(archiveFailing, meta.IsStatusConditionFalse(s.Status.Conditions, databasev1.ConditionArchiving))
	}
	if from := primary.Agent.Archive.From; from > 0 {
		series.SetTime(archiveStart, time.UnixMicro(from))
	}
	if to := primary.Agent.Archive.To; to > 0 {
		series.SetTime(archiveEnd, time.UnixMicro(to))
	}
}

func measureInstance(series metrics.Series, s *server, i, primary *instance) {
	status := describeInstance(s, i, primary)
	series.SetBool(instanceUp, i.answers())
	series.SetBool(instanceHealthy, status.Healthy)
	if status.Role != "" {
		series.SetBool(instancePrimary, status.Role == databasev1.RolePrimary)
	}
	if status.LagBytes != nil {
		series.Set(instanceLag, float64(*status.LagBytes))
		if i.SQL.Receiving && primary.Activity != nil {
			series.Set(instanceDelay, primary.Activity.ReplayDelay[i.number])
		}
	}
	if activity := i.Activity; activity != nil {
		series.Set(instanceSlots, float64(activity.Slots))
		series.Set(instanceSlotLimit, float64(activity.SlotLimit))
		series.Set(instanceOldest, activity.OldestTransaction)
		series.Set(instanceCommits, float64(activity.Commits))
		series.Set(instanceRollbacks, float64(activity.Rollbacks))
	}
	if disk := i.Agent.Disk; disk.Total > 0 {
		series.Set(instanceDiskSize, float64(disk.Total))
		series.Set(instanceDiskFree, float64(disk.Free))
	}
}
