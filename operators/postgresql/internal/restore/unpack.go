package restore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"

	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/postgres"
)

// unpackChain unpacks and verifies each backup, and lays each incremental one over the data.
func (r *restore) unpackChain(ctx context.Context, history archive.History, chain []archive.Backup) error {
	var total, done, needed int64
	for _, backup := range chain {
		if err := history.CheckPresent(ctx, backup); err != nil {
			return err
		}
		total, needed = total+backup.StoredBytes, max(needed, backup.DatabaseBytes)
	}
	if room, err := r.layout.Room(); err == nil && room.Free < needed {
		return fmt.Errorf("the data needs %d MiB and the volume has %d MiB free; raise spec.storage.size", needed>>20, room.Free>>20)
	}
	for _, backup := range chain {
		directory := r.layout.DataDir
		if backup.Parent != "" {
			directory = filepath.Join(r.workDir, "increment")
		}
		began := time.Now()
		err := download(ctx, history, backup, directory, func(bytes int) {
			done += int64(bytes)
			r.say("fetching backup %s: %d%%", chain[len(chain)-1].ID, done*10/total*10)
		})
		fetched := time.Now()
		if err == nil {
			err = r.verify(ctx, history, backup, directory)
		}
		if err == nil && backup.Parent != "" {
			err = errors.Join(applyIncrement(directory, r.layout.DataDir), os.RemoveAll(directory))
		}
		if err != nil {
			return err
		}
		slog.Info("Backup unpacked", "id", backup.ID, "fetchMs", fetched.Sub(began).Milliseconds(), "verifyMs", time.Since(fetched).Milliseconds())
	}
	return nil
}

func download(ctx context.Context, history archive.History, backup archive.Backup, directory string, progress func(int)) error {
	compressed, feed := io.Pipe()
	fetched := make(chan error, 1)
	go func() {
		err := history.CopyData(ctx, backup, feed, progress)
		fetched <- err
		feed.CloseWithError(err)
	}()
	err := unpack(compressed, directory)
	compressed.CloseWithError(err)
	return cmp.Or(<-fetched, err)
}

func unpack(compressed io.Reader, directory string) error {
	// The library's pipeline of goroutines is half as fast on data that compresses this well.
	stream, err := zstd.NewReader(compressed, zstd.WithDecoderLowmem(false), zstd.WithDecoderConcurrency(1))
	if err := errors.Join(err, os.Mkdir(directory, 0o700)); err != nil {
		return err
	}
	defer stream.Close()
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := extract(stream, root); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, stream)
	return err
}

func (r *restore) verify(ctx context.Context, history archive.History, backup archive.Backup, directory string) error {
	compressed, err := history.ReadManifest(ctx, backup)
	if err != nil {
		return err
	}
	content, err := zstd.NewReader(bytes.NewReader(compressed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer content.Close()
	manifest, err := os.Create(filepath.Join(r.workDir, "manifest"))
	if err != nil {
		return err
	}
	_, err = io.Copy(manifest, content)
	if err := errors.Join(err, manifest.Close()); err != nil {
		return err
	}
	if err := postgres.VerifyBackup(ctx, directory, manifest.Name()); err != nil {
		return fmt.Errorf("backup %s is damaged: %w", backup.ID, err)
	}
	return nil
}
