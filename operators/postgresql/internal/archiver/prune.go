package archiver

import (
	"context"
	"errors"
	"slices"
	"time"

	"windlass.dev/operators/postgresql/internal/archive"
)

// prune deletes what the retention no longer needs. Nothing names an object any more by the time that it goes.
func (j *job) prune(ctx context.Context) error {
	retention := j.shipper.snapshot().retention // It may have been corrected during the backup.
	if retention.Backups[j.Name] == 0 {
		return nil
	}
	for _, fault := range j.catalog.Faults {
		if !errors.Is(fault, archive.ErrMissing) {
			return fault // Nobody knows what that backup needs.
		}
	}
	now := time.Now()
	_, expired := j.shipper.snapshot().head.Expire(j.catalog.Backups, retention, now)
	var doomed []string
	for _, backup := range expired {
		doomed = append(doomed, backup.ID)
	}
	for id := range j.catalog.Faults {
		if !slices.ContainsFunc(j.catalog.Backups, func(b archive.Backup) bool { return b.Parent == id }) {
			doomed = append(doomed, id)
		}
	}
	for _, id := range doomed {
		if err := j.history.RemoveBackup(ctx, id); err != nil {
			return err
		}
	}
	if err := j.readCatalog(ctx); err != nil {
		return err
	}
	j.shipper.writing.Lock()
	head := j.shipper.snapshot().head
	head.Spans, _ = head.Expire(j.catalog.Backups, retention, now)
	err := j.shipper.store(ctx, head)
	j.shipper.writing.Unlock()
	if err != nil {
		return err
	}
	return j.history.RemoveWAL(ctx, head)
}
