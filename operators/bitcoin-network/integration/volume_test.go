package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestARestoreCopesWithWhatACrashLeaves(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 1}")
	f.await(settledAt(200))
	volume := f.kubelet.volume(names.Node(0))
	database := filepath.Join(volume, "regtest", "blocks_ffldb")
	blockFile := filepath.Join(database, "000000000.fdb")

	for _, test := range []struct {
		name string
		// leave gets the block file's content, and lays out the volume.
		leave func(content []byte) error
		lost  int32
	}{
		{"half a block", func(content []byte) error { return os.WriteFile(blockFile, content[:len(content)-30], 0o600) }, 1},
		{"a garbled block", func(content []byte) error {
			content[len(content)-30] ^= 1
			return os.WriteFile(blockFile, content, 0o600)
		}, 1},
		{"a restore cut short", func(content []byte) error {
			f.must(os.Rename(database, filepath.Join(volume, "saved")))
			f.must(os.Mkdir(database, 0o700))
			return os.WriteFile(blockFile, content[:len(content)/2], 0o600)
		}, 0},
	} {
		height := f.await().Status.Height + 5
		f.mine(0, 5)
		status := f.restartAll(1, func() {
			f.must(f.kubelet.signal(syscall.SIGKILL, names.Node(0)))
			f.deletePod(0)
			content, err := os.ReadFile(blockFile)
			f.must(err)
			f.must(test.leave(content))
		})
		if status.Height != height-test.lost {
			t.Fatalf("%s: the height is %d, want %d", test.name, status.Height, height-test.lost)
		}
	}
}
