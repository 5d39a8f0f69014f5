package restore

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

const (
	chunkSize = 512 << 10
	chunks    = 8
	// extentSize is how much is written before the disk is told to start on it.
	extentSize = 8 << 20
)

// chunk is a piece of a tar archive. The first piece of an entry has its header.
type chunk struct {
	header *tar.Header
	data   []byte
}

// extract unpacks a tar archive. One goroutine reads and another writes, since either keeps a core busy.
func extract(archive io.Reader, root *os.Root) error {
	filled, spare := make(chan chunk, chunks), make(chan []byte, chunks)
	for range chunks {
		spare <- make([]byte, chunkSize)
	}
	var writer errgroup.Group
	writer.Go(func() error {
		defer close(spare)
		return writeChunks(root, filled, spare)
	})
	err := readChunks(tar.NewReader(archive), filled, spare)
	close(filled)
	return errors.Join(err, writer.Wait())
}

func readChunks(entries *tar.Reader, filled chan<- chunk, spare <-chan []byte) error {
	for {
		header, err := entries.Next()
		if err == io.EOF { // A dropped connection wraps it.
			return nil
		} else if err != nil {
			return err
		}
		for left := header.Size; left > 0 || header != nil; header = nil {
			buffer, writing := <-spare
			if !writing {
				return nil
			}
			buffer = buffer[:min(left, chunkSize)]
			if _, err := io.ReadFull(entries, buffer); err != nil {
				return err
			}
			filled <- chunk{header, buffer}
			left -= int64(len(buffer))
		}
	}
}

func writeChunks(root *os.Root, filled <-chan chunk, spare chan<- []byte) (err error) {
	extents := make(chan extent, 4096)
	defer close(extents)
	go writeBehind(extents)
	var file *os.File
	var size, written int64
	for next := range filled {
		if header := next.header; header != nil {
			size, written = header.Size, 0
			if file, err = create(root, header); err != nil {
				return err
			}
		}
		if file != nil {
			_, err = file.Write(next.data)
			if written += int64(len(next.data)); written > 0 && written%extentSize == 0 && len(extents) < cap(extents) {
				extents <- extent{file.Name(), written - extentSize}
			}
			if written == size || err != nil {
				err = errors.Join(err, file.Close())
			}
		}
		if err != nil {
			return err
		}
		spare <- next.data
	}
	return nil
}

// create returns no file for a directory.
func create(root *os.Root, header *tar.Header) (*os.File, error) {
	if header.Typeflag == tar.TypeDir {
		return nil, root.MkdirAll(filepath.Clean(header.Name), 0o700)
	}
	if header.Typeflag != tar.TypeReg {
		return nil, fmt.Errorf("%q in the backup is neither a file nor a directory", header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil && header.Size >= extentSize {
		reserve(file, header.Size)
	}
	return file, err
}

type extent struct {
	path   string
	offset int64
}

// writeBehind keeps the disk busy from the first moment, so that the final sync finds little left to do.
func writeBehind(extents <-chan extent) {
	for next := range extents {
		if file, err := os.Open(next.path); err == nil {
			startWriteback(file, next.offset, extentSize)
			_ = file.Close()
		}
	}
}
