package runs

import (
	"context"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/metrics"
)

var (
	ofRuns = metrics.Labels{"postgresql", "kind", "name"}

	running   = ofRuns.Gauge("windlass_postgresql_run_active", "Whether a run of the Backup or RestoreDrill is under way.")
	failed    = ofRuns.Gauge("windlass_postgresql_run_failed", "Whether the newest run has failed.")
	succeeded = ofRuns.Gauge("windlass_postgresql_run_last_success_timestamp_seconds", "End of the newest run that succeeded.")
	duration  = ofRuns.Gauge("windlass_postgresql_run_last_success_duration_seconds", "Time that the newest backup took, or the newest drill's server to become Ready.")
	size      = ofRuns.Gauge("windlass_postgresql_run_last_success_size_bytes", "Room that the newest backup takes up in the bucket.")
)

// MeasureBackup reports a Backup's runs.
func MeasureBackup(_ context.Context, backup *databasev1.Backup, series metrics.Series) {
	series = series.With(string(backup.Spec.Postgresql), "Backup", backup.Name)
	Runs{RunsStatus: &backup.Status.RunsStatus}.measure(series)
	if success := backup.Status.LastSuccess; success != nil {
		series.SetTime(succeeded, success.CompletedAt.Time)
		series.Set(duration, success.Duration.Seconds())
		series.Set(size, success.Size.AsApproximateFloat64())
	}
}

// MeasureDrill reports a RestoreDrill's runs.
func MeasureDrill(_ context.Context, drill *databasev1.RestoreDrill, series metrics.Series) {
	series = series.With(string(drill.Spec.Postgresql), "RestoreDrill", drill.Name)
	Runs{RunsStatus: &drill.Status.RunsStatus}.measure(series)
	if success := drill.Status.LastSuccess; success != nil {
		series.SetTime(succeeded, success.CompletedAt.Time)
		series.Set(duration, success.TimeToReady.Seconds())
	}
}

func (r Runs) measure(series metrics.Series) {
	series.SetBool(running, r.Running())
	series.SetBool(failed, r.LastRun != nil && r.LastRun.Failure != "")
}
