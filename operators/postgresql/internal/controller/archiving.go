package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
)

// windowStep is how far the window's end moves before a busy server's status follows.
const windowStep = 5 * time.Second

// archiving is what one pass knows about a server's archive.
type archiving struct {
	// status is nil unless the server archives.
	status *databasev1.ArchiveStatus
	// report is the primary's, if it is about this destination.
	report contract.ArchiveReport
	// problem is why the bucket's Secrets cannot be read.
	problem error
}

// planArchiving settles where the WAL goes, and returns the primary's order.
func (r *reconciler) planArchiving(ctx context.Context, s *server, previous []byte) []byte {
	a := &s.archive
	if a.status = chooseArchive(s); a.status == nil {
		return nil
	}
	if primary := s.primary(); primary != nil && primary.Agent.Archive.URL == a.status.Destination {
		a.report = primary.Agent.Archive
	}
	var last contract.Archiving
	_ = json.Unmarshal(previous, &last) // There is none at first.
	repository, err := r.readRepository(ctx, s.Namespace, a.status.Destination, a.status.BucketAccess)
	if a.problem = err; err != nil {
		repository = &last.Repository // A Secret that is gone must not end archiving.
	}
	describeArchive(a)
	if repository.URL != a.status.Destination || s.user() == "" {
		return nil
	}
	return contract.Encode(contract.Archiving{
		Repository: *repository, Server: s.Name, User: s.user(), Job: nextJob(s),
		// Status may not be written yet, or be stale.
		Established: a.status.History != "" || last.Established && last.Repository.URL == repository.URL,
	})
}

// chooseArchive keeps a destination that has worked. Until one has, a mistake in it is put right by editing the Backup.
func chooseArchive(s *server) *databasev1.ArchiveStatus {
	if s.Spec.StopArchiving {
		return nil
	}
	var active, completed []*databasev1.Backup
	for _, backup := range s.backups {
		if _, err := backup.Spec.Destination.Parse(); err == nil && !runsOf(backup).Finished() {
			active = append(active, backup)
		} else if success := backup.Status.LastSuccess; err == nil && success != nil && success.History == s.Record.SystemID {
			completed = slices.Insert(completed, 0, backup) // The server was deleted and applied again, or stopped for a while.
		}
	}
	if current := s.Status.Archive.DeepCopy(); current != nil && current.History != "" {
		// A one-off Backup's credentials replace only ones that fail, lest a mistake in them end archiving.
		failing := meta.IsStatusConditionFalse(s.Status.Conditions, databasev1.ConditionArchiving)
		if !failing && slices.ContainsFunc(active, func(b *databasev1.Backup) bool { return b.Spec.BucketAccess == current.BucketAccess }) {
			return current
		}
		for _, backup := range slices.Backward(active) {
			if fits(backup, current) && (failing || runsOf(backup).Scheduled()) {
				current.BucketAccess = backup.Spec.BucketAccess
				break
			}
		}
		return current
	}
	if candidates := slices.Concat(active, completed); len(candidates) > 0 {
		return &databasev1.ArchiveStatus{Destination: candidates[0].Spec.Destination.Normal(), BucketAccess: candidates[0].Spec.BucketAccess}
	}
	return nil
}

func fits(backup *databasev1.Backup, archive *databasev1.ArchiveStatus) bool {
	return backup.Spec.Destination.Normal() == archive.Destination && backup.Spec.EncryptionSecret == archive.EncryptionSecret
}

func describeArchive(a *archiving) {
	status, report := a.status, a.report
	status.Unarchived, status.Room = nil, nil
	if report.Failure != "" {
		status.Unarchived, status.Room = new(mebibytes(report.Unarchived)), new(mebibytes(report.Room))
	}
	if report.History == "" {
		return
	}
	window, was := reportedWindow(report), status.Window
	moved := window != nil && was != nil && status.LSN != report.End.String() && (window.To.Sub(was.To.Time) >= windowStep || report.Job.ID != "")
	if moved || window == nil || was == nil || !window.From.Equal(&was.From) {
		status.History, status.LSN, status.Window = report.History, report.End.String(), window
	}
}

func reportedWindow(report contract.ArchiveReport) *databasev1.Window {
	if report.From == 0 {
		return nil
	}
	return &databasev1.Window{From: microTime(report.From), To: microTime(max(report.To, report.From))}
}

func microTime(unix int64) metav1.MicroTime { return metav1.NewMicroTime(time.UnixMicro(unix)) }

// mebibytes rounds a size up to one that prints with a unit.
func mebibytes(bytes int64) resource.Quantity {
	unit := int64(mebibyte)
	if bytes < 10*mebibyte {
		unit = 1 << 10
	}
	return *resource.NewQuantity((bytes+unit-1)/unit*unit, resource.BinarySI)
}

func setArchivingCondition(s *server, conditions *[]metav1.Condition) {
	a := s.archive
	if a.status == nil {
		meta.RemoveStatusCondition(conditions, databasev1.ConditionArchiving)
		return
	}
	condition := metav1.Condition{Type: databasev1.ConditionArchiving, ObservedGeneration: s.Generation, Status: metav1.ConditionFalse}
	problem, _ := errors.AsType[*outcome.Problem](a.problem)
	switch {
	case a.report.Failure != "":
		condition.Reason, condition.Message = "ArchiveFailing", archiveFailure(a)
	case problem != nil:
		condition.Reason, condition.Message = problem.Reason, problem.Message
	case a.report.History == "":
		condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, "Starting", "waiting for a primary to archive"
	case a.report.From == 0:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, "NeedsBackup", "WAL is archived, but restoring it needs a new backup"
	default:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, "Archiving", "every commit is archived within a minute"
	}
	condition.Message = outcome.Shorten(condition.Message)
	meta.SetStatusCondition(conditions, condition)
}

func archiveFailure(a archiving) string {
	if a.status.History == "" {
		return a.report.Failure
	}
	return fmt.Sprintf("%s. WAL is kept meanwhile, and the volume has %s left", a.report.Failure, cmp.Or(a.status.Room, &resource.Quantity{}))
}
