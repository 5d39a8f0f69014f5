package archiver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

const (
	// maxAttempts keeps a backup that brings its server down from doing so for ever.
	maxAttempts = 3
	// maxChain bounds what a restore fetches, and lets retention drop old backups of a schedule that is only incremental.
	maxChain = 30
)

// job is one run of a Backup. The bucket is its only memory, so any primary can take it up.
type job struct {
	contract.Job
	shipper *shipper
	history archive.History
	catalog archive.Catalog
	notes   []string
}

func (j *job) report(report contract.JobReport) {
	report.Token = j.Token
	j.shipper.board.update(func(whole *contract.ArchiveReport) { whole.Job = report })
}

func (j *job) run(ctx context.Context) (contract.JobReport, error) {
	defer debug.FreeOSMemory()
	j.report(contract.JobReport{})
	err := j.shipper.await(ctx, archive.Patience, func(now state) bool { return now.stored })
	if err == nil {
		err = j.readCatalog(ctx)
	}
	if err != nil {
		return contract.JobReport{}, err
	}
	var backup archive.Backup
	if index := slices.IndexFunc(j.catalog.Backups, func(b archive.Backup) bool { return j.owns(b.ID) }); index >= 0 {
		backup = j.catalog.Backups[index]
	} else if backup, err = j.attempt(ctx); err != nil {
		return contract.JobReport{}, err
	}
	if err := j.prune(ctx); err != nil {
		j.notes = append(j.notes, "old backups were not deleted: "+err.Error())
	}
	return contract.JobReport{
		Percent: 100, ID: backup.ID, Incremental: backup.Parent != "", CompletedAt: backup.EndedAt.UnixMicro(), Note: strings.Join(j.notes, "; "),
		Duration: backup.EndedAt.Sub(backup.StartedAt), StoredBytes: backup.StoredBytes, DatabaseBytes: backup.DatabaseBytes,
	}, nil
}

func (j *job) owns(id string) bool { return strings.HasSuffix(id, "-"+j.Token) }

func (j *job) readCatalog(ctx context.Context) (err error) {
	if j.catalog, err = j.history.Catalog(ctx, j.shipper.snapshot().catalog); err == nil {
		j.shipper.update(func(now *state) { now.catalog = j.catalog })
	}
	return err
}

// attempt takes the backup in a folder of its own, and clears away what this run's failed attempts left.
func (j *job) attempt(ctx context.Context) (backup archive.Backup, err error) {
	var attempts []string
	for id := range j.catalog.Faults {
		if j.owns(id) {
			attempts = append(attempts, id)
		}
	}
	if len(attempts) >= maxAttempts {
		err = fmt.Errorf("it was interrupted %d times; see the primary's log and its memory limit", len(attempts))
	} else {
		if backup, err = j.take(ctx); err == nil {
			err = errors.Join(j.history.Commit(ctx, backup), j.readCatalog(ctx))
		} else {
			attempts = append(attempts, backup.ID)
		}
	}
	if ctx.Err() == nil {
		tidying, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		for _, id := range attempts {
			_ = j.shipper.history.RemoveBackup(tidying, id) // What stays is no backup, and retention removes it.
		}
	}
	return backup, err
}

func (j *job) take(ctx context.Context) (archive.Backup, error) {
	began := time.Now().UTC()
	blank := archive.Backup{ID: began.Format("20060102T150405.000Z") + "-" + j.Token, Name: j.Name, StartedAt: began}
	backup, err := blank, errNoBase
	if j.Incremental {
		err = j.takeIncremental(ctx, &backup)
		if errors.Is(err, errNoBase) {
			j.notes = append(j.notes, err.Error())
		}
	}
	if errors.Is(err, errNoBase) {
		backup = blank
		err = j.stream(ctx, &backup, nil)
	}
	if err != nil {
		return backup, err
	}
	backup.EndedAt = time.Now().UTC().Truncate(time.Microsecond)
	j.shipper.hurry(backup.EndedAt)
	err = j.shipper.await(ctx, archive.Patience, func(now state) bool {
		return now.head.Last().End >= backup.End && !now.head.Last().Until.Before(backup.EndedAt)
	})
	if err == nil && len(j.shipper.snapshot().head.Windows([]archive.Backup{backup})) == 0 {
		err = errors.New("the WAL that was written during the backup did not all reach the archive")
	}
	return backup, err
}

var errNoBase = errors.New("a full backup was taken")

func (j *job) takeIncremental(ctx context.Context, backup *archive.Backup) error {
	parent, manifest, err := j.base(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoBase, err)
	}
	reader, err := zstd.NewReader(bytes.NewReader(manifest), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer reader.Close()
	backup.Parent = parent.ID
	if err = j.stream(ctx, backup, reader); errors.Is(err, postgres.ErrNoSummaries) {
		return fmt.Errorf("%w: %w", errNoBase, err)
	}
	return err
}

// base returns the newest backup and its manifest, if every object of its chain is still there.
func (j *job) base(ctx context.Context) (parent archive.Backup, manifest []byte, err error) {
	head := j.shipper.snapshot().head
	windows := head.Windows(j.catalog.Backups)
	if len(windows) == 0 || windows[len(windows)-1].End != head.Last().End {
		return parent, nil, errors.New("there was none to build on")
	}
	candidates := windows[len(windows)-1].Backups
	parent = candidates[len(candidates)-1]
	chain, err := j.history.Chain(j.catalog, parent)
	if len(chain) >= maxChain {
		err = fmt.Errorf("the chain had %d backups", len(chain))
	}
	for _, link := range chain {
		if err == nil {
			err = j.history.CheckPresent(ctx, link)
		}
	}
	if err == nil {
		manifest, err = j.history.ReadManifest(ctx, parent)
	}
	return parent, manifest, err
}

func (j *job) stream(ctx context.Context, backup *archive.Backup, parentManifest io.Reader) error {
	var manifest bytes.Buffer
	compressor, err := zstd.NewWriter(&manifest, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	parts := j.history.NewPartWriter(ctx, backup)
	taken, err := j.shipper.layout.BaseBackup(ctx, postgres.BackupRequest{
		Parent: parentManifest, Workers: archive.Workers(), Data: parts, Manifest: compressor,
		Progress: func(done, total int64) { j.report(contract.JobReport{Percent: int(min(done*100/max(total, 1), 99))}) },
	})
	if uploadErr := parts.Close(); err != nil || uploadErr != nil {
		return cmp.Or(err, uploadErr)
	}
	backup.Timeline, backup.Start, backup.End, backup.DatabaseBytes = taken.Timeline, taken.Start, taken.End, taken.Bytes
	if err := compressor.Close(); err != nil {
		return err
	}
	return j.history.WriteManifest(ctx, backup, manifest.Bytes())
}
