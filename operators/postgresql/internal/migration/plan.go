package migration

import (
	"cmp"
	"slices"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

// plan compares files with a history. It returns the file to apply next, if any, or why none may be.
func plan(files []file, history []entry) (progress databasev1.MigrationProgress, next *file, err error) {
	applied := map[int64]entry{}
	var last entry
	for _, e := range history {
		if e.Dirty {
			err = &failure{MigrationFailure: databasev1.MigrationFailure{
				File: e.File, Line: e.Line, Message: cmp.Or(e.Failure, "interrupted outside a transaction"), Dirty: true,
			}}
			continue
		}
		applied[e.Version], last = e, e
		progress.Version = new(e.Version)
		progress.Applied++
	}
	for _, f := range files {
		if e, done := applied[f.number]; done {
			if err == nil && e.Checksum != f.checksum {
				err = outcome.Stall("FileEdited", "%s in ConfigMap %s differs from %s as it was applied; restore it, and put the change in a new file", f.name, f.configMap, e.File)
			}
			continue
		}
		progress.Pending++
		if next == nil {
			next = &f
		}
		if err == nil && f.number < last.Version {
			err = outcome.Stall("OutOfOrder", "%s sorts before %s, which is applied; give it a number above %d", f.name, last.File, last.Version)
		}
		if err == nil {
			err = checkNotRenumbered(f, files, history)
		}
	}
	if err != nil {
		return progress, nil, err
	}
	return progress, next, nil
}

// checkNotRenumbered catches the slip, after a merge, that would apply a file twice.
func checkNotRenumbered(f file, files []file, history []entry) error {
	for _, e := range history {
		if e.Checksum == f.checksum && leadingNumber.ReplaceAllString(e.File, "") == leadingNumber.ReplaceAllString(f.name, "") &&
			!slices.ContainsFunc(files, func(kept file) bool { return kept.number == e.Version }) {
			return outcome.Stall("FileRenumbered", "%s was applied as %s; give it that number again, or another name to run it twice", f.name, e.File)
		}
	}
	return nil
}
