// Package report collects a support bundle that holds no secret.
//
// There are three defences. Fields that can hold a secret are withheld from objects (redact.go), and so is what users'
// SQL puts into PostgreSQL's log (logs.go). Then every withheld value, and every value of the Secrets in use,
// is struck from all that is left (scrub.go).
package report

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"time"
)

const folder = "windlass-report"

// Bundle is files by their paths.
type Bundle struct {
	Files map[string]string
	// Omitted says what could not be collected, and why.
	Omitted []string
}

// Write writes the bundle as a tar.gz file.
func (b *Bundle) Write(out io.Writer) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	now := time.Now().Truncate(time.Second) // The archive would round it up, into the future.
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(folder, name), Mode: 0o600, Size: int64(len(b.Files[name])), ModTime: now}); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, b.Files[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
