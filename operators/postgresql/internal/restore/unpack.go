package restore

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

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
		err := download(ctx, history, backup, directory, func(bytes int) {
			done += int64(bytes)
			r.say("fetching backup %s: %d%%", chain[len(chain)-1].ID, done*20/total*5)
		})
		if err == nil {
			err = r.verify(ctx, history, backup, directory)
		}
		if err == nil && backup.Parent != "" {
			err = errors.Join(applyIncrement(directory, r.layout.DataDir), os.RemoveAll(directory))
		}
		if err != nil {
			return err
		}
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
	stream, err := zstd.NewReader(compressed, zstd.WithDecoderLowmem(false))
	if err := errors.Join(err, os.Mkdir(directory, 0o700)); err != nil {
		return err
	}
	defer stream.Close()
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries, buffer := tar.NewReader(stream), make([]byte, 256<<10); ; {
		entry, err := entries.Next()
		switch {
		case err == io.EOF: //nolint:errorlint // A dropped connection wraps it.
			_, err = io.Copy(io.Discard, stream)
			return err
		case err != nil:
		case entry.Typeflag == tar.TypeDir:
			err = root.MkdirAll(filepath.Clean(entry.Name), 0o700)
		case entry.Typeflag == tar.TypeReg:
			err = writeFile(root, entry, entries, buffer)
		default:
			err = fmt.Errorf("%q in the backup is neither a file nor a directory", entry.Name)
		}
		if err != nil {
			return err
		}
	}
}

func writeFile(root *os.Root, entry *tar.Header, content io.Reader, buffer []byte) error {
	file, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(&writeBehind{file: file}, content, buffer)
	return errors.Join(err, file.Close())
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

// writeBehind has the disk start on what is written, so that the final sync finds little left to do.
type writeBehind struct {
	file             *os.File
	written, started int64
}

func (w *writeBehind) Write(data []byte) (int, error) {
	count, err := w.file.Write(data)
	if w.written += int64(count); w.written-w.started >= 8<<20 {
		startWriteback(w.file, w.started, w.written-w.started)
		w.started = w.written
	}
	return count, err
}
