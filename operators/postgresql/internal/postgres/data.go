package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// Initialize creates the data of a new server.
func (s *Server) Initialize(ctx context.Context) error {
	return s.Create(func(staging string) error { return initdb(ctx, staging) })
}

// initdb takes PostgreSQL's own collation, so that a new image with another C library cannot put indexes out of order.
func initdb(ctx context.Context, directory string) error {
	_, err := run(ctx, "initdb", "--pgdata", directory, "--username=postgres", "--auth=reject", "--data-checksums",
		"--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8", "--set=huge_pages=off", "--no-sync")
	return err
}

// Clone copies a primary's data.
func (s *Server) Clone(ctx context.Context, source Source) error {
	if _, err := s.writeConfiguration(ctx); err != nil {
		return err
	}
	// What is left of lost data goes only now that a primary has it all.
	if err := s.Discard(); err != nil {
		return err
	}
	return s.Create(func(staging string) error {
		if err := s.baseBackup(ctx, source, staging, "--slot", slotName(source.Self.Instance)); err != nil {
			return err
		}
		return os.WriteFile(Layout{DataDir: staging}.standbySignal(), nil, 0o600)
	})
}

func (s *Server) baseBackup(ctx context.Context, source Source, directory string, options ...string) error {
	_, err := run(ctx, "pg_basebackup", append(options, "--pgdata", directory, "--dbname", s.toolConninfo(source), "--no-password",
		"--checkpoint=fast", "--no-manifest", "--no-estimate-size", "--no-sync")...)
	return err
}

// Create fills a staging directory and renames it, so that the data directory is whole or absent.
func (s *Server) Create(fill func(staging string) error) error {
	staging := s.DataDir + ".new"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := fill(staging); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	if err := syncTree(staging); err != nil {
		return err
	}
	// An empty directory may be in the way. Anything more is not ours to delete, and fails the rename.
	_ = os.Remove(s.DataDir)
	return errors.Join(os.Rename(staging, s.DataDir), syncPath(filepath.Dir(s.DataDir)))
}

// Discard deletes the data.
func (s *Server) Discard() error {
	s.Kill()
	old := s.DataDir + ".old"
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	if err := os.Rename(s.DataDir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(syncPath(filepath.Dir(s.DataDir)), os.RemoveAll(old))
}

// PrepareRewind leaves the data shut down cleanly with all its WAL replayed, and checks that a rewind would work.
// It destroys nothing.
func (s *Server) PrepareRewind(ctx context.Context, source Source) error {
	s.Kill()
	// pg_rewind's own crash recovery refuses a standby, and its checkpoint removes WAL that the rewind must read.
	if err := s.startStandby(ctx, role{rewinding: true}); err != nil {
		return err
	}
	defer s.Kill()
	// The log says when replay is done. SQL cannot, since such a standby may never answer.
	if err := s.poll(ctx, func() (bool, error) { return s.postmaster.Load().outOfWAL.Load(), nil }); err != nil {
		return err
	}
	s.Stop(10 * time.Minute)
	return s.rewind(ctx, source, "--dry-run")
}

// Rewind drops what the source lacks. If it fails, the data is unusable.
func (s *Server) Rewind(ctx context.Context, source Source) error {
	if err := s.rewind(ctx, source, "--no-sync"); err != nil {
		return err
	}
	return errors.Join(s.checkReplayCanStart(), os.WriteFile(s.standbySignal(), nil, 0o600), syncTree(s.DataDir))
}

// checkReplayCanStart catches pg_rewind deleting WAL that it needs, as it does if the source recycles it meanwhile.
func (s *Server) checkReplayCanStart() error {
	label, err := os.ReadFile(filepath.Join(s.DataDir, "backup_label"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // There was nothing to rewind.
	}
	var lsn, segment string
	if err == nil {
		_, err = fmt.Sscanf(string(label), "START WAL LOCATION: %s (file %24s)", &lsn, &segment)
	}
	if err == nil {
		_, err = os.Stat(filepath.Join(string(s.WAL()), segment))
	}
	return err
}

func (s *Server) rewind(ctx context.Context, source Source, option string) error {
	_, err := run(ctx, "pg_rewind", "--target-pgdata", s.DataDir, "--source-server", s.toolConninfo(source), "--no-ensure-shutdown", option)
	return err
}

// syncTree syncs many files at once, where PostgreSQL's programs wait for each of a thousand in turn.
func syncTree(root string) error {
	var group errgroup.Group
	group.SetLimit(16)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.IsDir() || entry.Type().IsRegular()) {
			group.Go(func() error { return syncPath(path) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// WriteDurably replaces a file, so that after a crash it is whole, old or new.
func WriteDurably(path string, content []byte) error {
	if err := errors.Join(os.WriteFile(path+".new", content, 0o600), syncPath(path+".new")); err != nil {
		return err
	}
	return errors.Join(os.Rename(path+".new", path), syncPath(filepath.Dir(path)))
}
