package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/runs"
)

const (
	serverIndex = "spec.postgresql"
	// unscheduledPause spaces out the runs that a schedule takes by itself while nothing can be restored.
	unscheduledPause = 5 * time.Minute
)

// listBackups returns a server's Backups, oldest first. They are reconciled with it, since they take turns on it.
func (r *reconciler) listBackups(ctx context.Context, server client.ObjectKey) (backups []*databasev1.Backup, err error) {
	var list databasev1.BackupList
	err = r.List(ctx, &list, client.InNamespace(server.Namespace), client.MatchingFields{serverIndex: server.Name})
	for index := range list.Items {
		backups = append(backups, &list.Items[index])
	}
	slices.SortFunc(backups, func(a, b *databasev1.Backup) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return backups, err
}

func runsOf(backup *databasev1.Backup) runs.Runs {
	return runs.Runs{Timing: backup.Spec.Timing, RunsStatus: &backup.Status.RunsStatus}
}

func tokenOf(backup *databasev1.Backup) string {
	return contract.Digest(fmt.Append(nil, backup.UID, backup.Status.LastRun.Number))[:8]
}

// nextJob orders the run that has waited longest.
func nextJob(s *server) *contract.Job {
	var next *databasev1.Backup
	retention, forEver := contract.Retention{Backups: map[string]time.Duration{}}, false
	for _, backup := range s.backups {
		if !fits(backup, s.archive.status) {
			continue
		}
		if period := backup.Spec.Retention.Length(); period > 0 {
			retention.Backups[backup.Name], retention.WAL = period, max(retention.WAL, period)
		} else if runsOf(backup).Scheduled() {
			forEver = true
		}
		if runsOf(backup).Running() && (next == nil || backup.Status.LastRun.StartedAt.Before(&next.Status.LastRun.StartedAt)) {
			next = backup
		}
	}
	if next == nil {
		return nil
	}
	if forEver {
		retention.WAL = 0
	}
	return &contract.Job{Token: tokenOf(next), Name: next.Name, Incremental: next.Spec.Type == databasev1.BackupIncremental, Retention: retention}
}

// reportBackups moves each Backup on, and writes its status.
func (r *reconciler) reportBackups(ctx context.Context, s *server) (err error) {
	for _, backup := range s.backups {
		before, now := backup.DeepCopy(), time.Now()
		problem := advanceBackup(s, backup, now)
		result, failure := runsOf(backup).Describe(backup.Generation, backupSummary(backup), problem, now)
		if !s.unreachable() {
			s.recheck(result.RequeueAfter) // Otherwise a run may be overdue, and the server's own retries wake it.
		}
		written, writeErr := outcome.WriteStatus(ctx, r, before, backup)
		if err = errors.Join(err, failure, writeErr); written {
			outcome.Announce(r.events, backup, before.Status.Conditions, backup.Status.Conditions)
		}
		if runsOf(backup).Running() && s.archive.report.Failure == "" && s.primary() != nil && s.archive.problem == nil && s.archive.status != nil &&
			s.archive.report.Job.Token != tokenOf(backup) && now.Sub(backup.Status.LastRun.StartedAt.Time) < time.Second {
			// The probe turns eager only once it has seen the job.
			r.probes.Poke(client.ObjectKeyFromObject(s.Postgresql))
			s.recheck(50 * time.Millisecond)
		}
	}
	return err
}

// advanceBackup starts and ends runs, and returns what keeps the Backup from being Ready.
func advanceBackup(s *server, backup *databasev1.Backup, now time.Time) error {
	run, a := runsOf(backup), s.archive
	if run.Finished() {
		return nil
	}
	if s.unreachable() {
		return outcome.Wait("ServerNotReady", "no order reaches the instances of Postgresql %s; see its status", s.Name)
	}
	if err := run.Advance(now); err != nil {
		return err
	}
	backup.Status.Progress = ""
	if refusal := refuseBackup(backup, a.status); refusal != nil && run.Running() {
		run.End(now, refusal.Error())
		return nil
	} else if refusal != nil {
		return refusal
	}
	switch {
	case s.UID == "" || s.DeletionTimestamp != nil:
		return outcome.Stall("ServerMissing", "Postgresql %s does not exist", s.Name)
	case s.Spec.StopArchiving:
		return outcome.Stall("ArchivingStopped", "Postgresql %s has spec.stopArchiving set", s.Name)
	case a.status == nil || !fits(backup, a.status):
		return outcome.Wait("Queued", "an older Backup is trying another destination")
	}
	backup.Status.Window = a.status.Window
	unrestorable := a.report.History != "" && a.report.From == 0 && a.report.Failure == ""
	idle := !slices.ContainsFunc(s.backups, func(other *databasev1.Backup) bool {
		return runsOf(other).Running() || other.Status.LastRun == nil && !runsOf(other).Scheduled() && !other.Spec.Suspend
	})
	if run.Scheduled() && !run.Suspend && unrestorable && idle {
		if last := run.LastRun; last == nil || last.Failure == "" && now.Sub(last.EndedAt.Time) > windowStep || now.Sub(last.EndedAt.Time) > unscheduledPause {
			run.Start(now)
		} else {
			s.recheck(windowStep)
		}
	}
	if run.Running() && a.report.Job.Token == tokenOf(backup) {
		takeResult(backup, a.report, now)
	}
	return backupProblem(s, backup)
}

// refuseBackup returns why a Backup can never run as it is.
func refuseBackup(backup *databasev1.Backup, archive *databasev1.ArchiveStatus) error {
	switch _, err := backup.Spec.Destination.Parse(); {
	case err != nil:
		return outcome.Stall("DestinationInvalid", "spec.destination: %v", err)
	case archive == nil || archive.History == "" || fits(backup, archive):
		return nil
	}
	return outcome.Stall("DestinationConflict", "the server archives to %s with encryptionSecret %q, and has one destination at a time; "+
		"give those, or set spec.stopArchiving on it first", archive.Destination, archive.EncryptionSecret)
}

func takeResult(backup *databasev1.Backup, report contract.ArchiveReport, now time.Time) {
	job := report.Job
	if !job.Ended() {
		backup.Status.Progress = fmt.Sprint(job.Percent/5*5, "%")
		return
	}
	if runsOf(backup).End(now, job.Failure); job.Failure != "" {
		return
	}
	taken := map[bool]databasev1.BackupType{false: databasev1.BackupFull, true: databasev1.BackupIncremental}
	backup.Status.Progress, backup.Status.Window = "100%", reportedWindow(report)
	backup.Status.LastSuccess = &databasev1.CompletedBackup{
		ID: job.ID, History: report.History, Type: taken[job.Incremental], CompletedAt: microTime(job.CompletedAt), Note: outcome.Shorten(job.Note),
		Duration: metav1.Duration{Duration: job.Duration.Round(time.Millisecond)}, Size: mebibytes(job.StoredBytes), DatabaseSize: mebibytes(job.DatabaseBytes),
	}
}

func backupProblem(s *server, backup *databasev1.Backup) error {
	run, a := runsOf(backup), s.archive
	switch {
	case run.Finished():
		return nil
	case a.problem != nil:
		return a.problem
	case a.report.Failure != "":
		return outcome.Wait("ArchiveFailing", "%s", archiveFailure(a))
	case run.Scheduled() && backup.Status.LastSuccess != nil || !run.Running() && a.report.History != "":
		return nil
	case s.primary() == nil:
		return outcome.Wait("WaitingForServer", "Postgresql %s has no primary that is up", s.Name)
	case backup.Status.Progress == "":
		return outcome.Wait("Queued", "waiting for the primary to begin")
	}
	return outcome.Wait("Running", "backing up %s", s.Name)
}

func backupSummary(backup *databasev1.Backup) string {
	if success := backup.Status.LastSuccess; success != nil {
		return fmt.Sprintf("%s backup %s is complete", strings.ToLower(string(success.Type)), success.ID)
	}
	return "WAL is archived, and the first run is to come"
}
