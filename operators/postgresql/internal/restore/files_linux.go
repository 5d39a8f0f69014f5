package restore

import (
	"os"

	"golang.org/x/sys/unix"
)

// Both are only hints.

func reserve(file *os.File, size int64) { _ = unix.Fallocate(int(file.Fd()), 0, 0, size) }

func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
