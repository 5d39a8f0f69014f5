package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	backupsFolder = "backups/"
	backupFile    = "backup.json.zst"
	manifestFile  = "manifest.zst"
)

// Backup describes a complete base backup. It is written last, so a folder without it is not a backup.
type Backup struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Name is that of the Backup resource.
	Name string `json:"name"`
	// Parent is the backup that an incremental one builds on.
	Parent   string       `json:"parent,omitempty"`
	Timeline uint32       `json:"timeline"`
	Start    protocol.LSN `json:"start"`
	End      protocol.LSN `json:"end"`

	StartedAt     time.Time `json:"startedAt"`
	EndedAt       time.Time `json:"endedAt"`
	DatabaseBytes int64     `json:"databaseBytes"`
	StoredBytes   int64     `json:"storedBytes"`
	// Parts are the CRC-32C of each part of the data, and Manifest that of the manifest's object.
	Parts    []uint32 `json:"parts"`
	Manifest uint32   `json:"manifest"`
}

func backupFolder(id string) string { return backupsFolder + id + "/" }

// Catalog is what a history's backup folders hold.
type Catalog struct {
	// Backups are in order.
	Backups []Backup
	// Faults say, by id, why each other folder is no backup.
	Faults map[string]error
}

// Catalog reads the description of every backup, except those in known.
func (h History) Catalog(ctx context.Context, known Catalog) (Catalog, error) {
	folders, err := h.list(ctx, backupsFolder)
	if err != nil {
		return Catalog{}, err
	}
	backups, faults := make([]Backup, len(folders)), make([]error, len(folders))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * Parallelism)
	for index, folder := range folders {
		id := strings.TrimSuffix(folder, "/")
		if backup, cached := known.Find(id); cached {
			backups[index] = backup
			continue
		}
		group.Go(func() error {
			backups[index], faults[index] = readJSON[Backup](ctx, h.Folder, backupFolder(id)+backupFile)
			if fault := faults[index]; errors.Is(fault, ErrMissing) || errors.Is(fault, ErrDamaged) || errors.Is(fault, ErrKey) {
				return nil
			}
			return faults[index]
		})
	}
	if err := group.Wait(); err != nil {
		return Catalog{}, err
	}
	catalog := Catalog{Faults: map[string]error{}}
	for index, folder := range folders {
		if faults[index] != nil {
			catalog.Faults[strings.TrimSuffix(folder, "/")] = faults[index]
		} else {
			catalog.Backups = append(catalog.Backups, backups[index])
		}
	}
	slices.SortFunc(catalog.Backups, func(a, b Backup) int { return cmp.Compare(a.End, b.End) })
	return catalog, nil
}

// Find returns the backup of an id.
func (c Catalog) Find(id string) (Backup, bool) {
	if index := slices.IndexFunc(c.Backups, func(b Backup) bool { return b.ID == id }); index >= 0 {
		return c.Backups[index], true
	}
	return Backup{}, false
}

// Chain returns a backup and those that it builds on, the full one first.
func (h History) Chain(catalog Catalog, last Backup) ([]Backup, error) {
	chain := []Backup{last}
	for id := last.Parent; id != ""; id = chain[0].Parent {
		parent, found := catalog.Find(id)
		if !found || parent.End >= chain[0].End {
			return nil, fmt.Errorf("backup %s builds on another, but %w", last.ID, cmp.Or(catalog.Faults[id], h.fault(backupFolder(id)+backupFile, ErrMissing)))
		}
		chain = slices.Insert(chain, 0, parent)
	}
	return chain, nil
}

// CheckPresent names the first of a backup's objects that is missing.
func (h History) CheckPresent(ctx context.Context, backup Backup) error {
	present, err := h.list(ctx, backupFolder(backup.ID))
	if err != nil {
		return err
	}
	wanted := []string{manifestFile}
	for index := range backup.Parts {
		wanted = append(wanted, partFile(index))
	}
	for _, name := range wanted {
		if _, found := slices.BinarySearch(present, strings.TrimPrefix(h.key(name), h.prefix)); !found {
			return h.fault(backupFolder(backup.ID)+name, ErrMissing)
		}
	}
	return nil
}

// HasManifest reports whether a folder got as far as a backup's last object but one.
func (h History) HasManifest(ctx context.Context, id string) (bool, error) {
	present, err := h.list(ctx, backupFolder(id))
	return slices.ContainsFunc(present, func(name string) bool { return strings.HasPrefix(name, manifestFile) }), err
}

// Commit makes a backup count. Its WAL must be archived.
func (h History) Commit(ctx context.Context, backup Backup) error {
	backup.Format = Format
	return writeJSON(ctx, h.Folder, backupFolder(backup.ID)+backupFile, backup)
}

// RemoveBackup deletes a backup's folder, so that it stops counting first.
func (h History) RemoveBackup(ctx context.Context, id string) error {
	if err := h.remove(ctx, "", strings.TrimPrefix(h.key(backupFolder(id)+backupFile), h.prefix)); err != nil {
		return err
	}
	names, err := h.list(ctx, backupFolder(id))
	return errors.Join(err, h.remove(ctx, backupFolder(id), names...))
}
