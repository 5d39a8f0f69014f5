package restore

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The layout is that of PostgreSQL's basebackup_incremental.h.
const (
	incrementPrefix = "INCREMENTAL."
	incrementMagic  = 0xd3ae1f0d
	blockSize       = 8192
	fileBlocks      = 1 << 30 / blockSize
)

var incrementLabel = regexp.MustCompile(`(?m)^INCREMENTAL FROM .*\n`)

// applyIncrement gives what pg_combinebackup does, but in place: that program needs room for a second copy of the data.
func applyIncrement(increment, data string) error {
	if err := removeDropped(increment, data); err != nil {
		return err
	}
	err := filepath.WalkDir(increment, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(data, strings.TrimPrefix(path, increment))
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case strings.HasPrefix(entry.Name(), incrementPrefix):
			return applyBlocks(path, filepath.Join(filepath.Dir(target), strings.TrimPrefix(entry.Name(), incrementPrefix)))
		}
		return os.Rename(path, target)
	})
	if err != nil {
		return err
	}
	path := filepath.Join(data, "backup_label")
	label, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, incrementLabel.ReplaceAll(label, nil), 0o600)
}

// removeDropped deletes what the increment does not list. It lists every file, changed or not.
func removeDropped(increment, data string) error {
	return filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		listed := filepath.Join(increment, strings.TrimPrefix(path, data))
		for _, spelling := range []string{listed, filepath.Join(filepath.Dir(listed), incrementPrefix+entry.Name())} {
			if _, err := os.Lstat(spelling); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if err := os.RemoveAll(path); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

func applyBlocks(path, target string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var header struct{ Magic, Blocks, KeptBlocks uint32 }
	if err := binary.Read(file, binary.NativeEndian, &header); err != nil || header.Magic != incrementMagic || header.Blocks > fileBlocks {
		return errors.Join(err, fmt.Errorf("%s is no incremental file", path))
	}
	numbers := make([]uint32, header.Blocks)
	if err := binary.Read(file, binary.NativeEndian, numbers); err != nil {
		return err
	}
	relation, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// The blocks start at the first multiple of their size.
	start := (int64(binary.Size(header)+binary.Size(numbers)) + blockSize - 1) / blockSize * blockSize
	blocks, block := bufio.NewReaderSize(io.NewSectionReader(file, start, int64(len(numbers))*blockSize), 8*blockSize), make([]byte, blockSize)
	err = relation.Truncate(int64(min(header.KeptBlocks, fileBlocks)) * blockSize)
	for index := 0; index < len(numbers) && err == nil; index++ {
		if _, err = io.ReadFull(blocks, block); err == nil {
			_, err = relation.WriteAt(block, int64(numbers[index])*blockSize)
		}
	}
	return errors.Join(err, relation.Close())
}
