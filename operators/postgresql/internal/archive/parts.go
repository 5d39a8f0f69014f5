package archive

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"golang.org/x/sync/errgroup"
)

// A backup's data is one stream, cut into objects of partSize. Each is retried alone, and a store's limits on the size
// of an object or the number of its parts do not apply.
const partSize = 4 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func partFile(index int) string { return fmt.Sprintf("data.%08d", index+1) }

// PartWriter stores a backup's data, and counts it in the Backup.
type PartWriter struct {
	backup  *Backup
	store   func(index int, part []byte) error
	uploads *errgroup.Group
	failed  func() error
	part    []byte
}

// NewPartWriter starts a backup's data.
func (h History) NewPartWriter(ctx context.Context, backup *Backup) *PartWriter {
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(Parallelism)
	folder := backupFolder(backup.ID)
	return &PartWriter{
		backup: backup, uploads: uploads, failed: func() error { return context.Cause(ctx) },
		store: func(index int, part []byte) error { return h.write(ctx, folder+partFile(index), part) },
	}
}

func (w *PartWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if w.part == nil {
			w.part = make([]byte, 0, partSize)
		}
		taken := min(len(rest), partSize-len(w.part))
		if w.part, rest = append(w.part, rest[:taken]...), rest[taken:]; len(w.part) == partSize {
			w.flush()
		}
	}
	return len(data), w.failed()
}

func (w *PartWriter) flush() {
	index, part := len(w.backup.Parts), w.part
	w.part, w.backup.Parts = nil, append(w.backup.Parts, crc32.Checksum(part, castagnoli))
	w.backup.StoredBytes += int64(len(part))
	w.uploads.Go(func() error { return w.store(index, part) })
}

// Close waits until every part is stored.
func (w *PartWriter) Close() error {
	if len(w.part) > 0 {
		w.flush()
	}
	return w.uploads.Wait()
}

// WriteManifest stores PostgreSQL's manifest, which the caller has compressed as it came.
func (h History) WriteManifest(ctx context.Context, backup *Backup, compressed []byte) error {
	backup.Manifest = crc32.Checksum(compressed, castagnoli)
	backup.StoredBytes += int64(len(compressed))
	return h.write(ctx, backupFolder(backup.ID)+manifestFile, compressed)
}

// ReadManifest returns what WriteManifest was given.
func (h History) ReadManifest(ctx context.Context, backup Backup) ([]byte, error) {
	return h.readChecked(ctx, backupFolder(backup.ID)+manifestFile, backup.Manifest)
}

// CopyData writes a backup's compressed data, fetching ahead.
func (h History) CopyData(ctx context.Context, backup Backup, to io.Writer, progress func(bytes int)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts := Ahead(ctx, len(backup.Parts), Parallelism, func(index int) ([]byte, error) {
		return h.readChecked(ctx, backupFolder(backup.ID)+partFile(index), backup.Parts[index])
	})
	for part, err := range parts {
		if err == nil {
			_, err = to.Write(part)
		}
		if err != nil {
			return err
		}
		progress(len(part))
	}
	return nil
}

func (h History) readChecked(ctx context.Context, name string, checksum uint32) ([]byte, error) {
	content, err := h.read(ctx, name)
	if err == nil && crc32.Checksum(content, castagnoli) != checksum {
		return nil, h.damaged(name, errors.New("its checksum is wrong"))
	}
	return content, err
}
