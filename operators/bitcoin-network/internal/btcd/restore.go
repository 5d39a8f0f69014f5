package btcd

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// Restore submits the blocks of the last run.
func (p *process) Restore(ctx context.Context) error {
	if err := p.AwaitRPC(ctx); err != nil {
		return err
	}
	if err := p.replay(ctx); err != nil {
		return err
	}
	return p.chain.discard()
}

// replay keeps the order in which btcd accepted the blocks, so that of two equal branches the same one wins.
func (p *process) replay(ctx context.Context) error {
	var batch []*wire.MsgBlock
	for _, path := range blockFiles(p.chain.saved()) {
		for block, err := range readBlocks(path) {
			if err != nil {
				return err
			}
			if batch = append(batch, block); len(batch) < rpc.BlocksPerRequest {
				continue
			}
			if err := p.RPC().Submit(ctx, batch); err != nil {
				return err
			}
			batch = nil
		}
	}
	return p.RPC().Submit(ctx, batch)
}

// savedChain moves btcd's database out of its reach for the length of a restore.
type savedChain struct{ dataDir string }

func (c savedChain) live() string  { return filepath.Join(c.dataDir, "regtest", "blocks_ffldb") }
func (c savedChain) saved() string { return filepath.Join(c.dataDir, "saved") }
func (c savedChain) trash() string { return filepath.Join(c.dataDir, "trash") }

// setAside keeps a saved chain that is there already: the live one is then a part of it, from a restore cut short.
func (c savedChain) setAside() error {
	if _, err := os.Stat(c.saved()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return moveIfThere(c.live(), c.saved())
}

// discard drops the saved chain once the live one is on disk. The move comes first, so that no half-deleted
// chain is ever taken for a saved one.
func (c savedChain) discard() error {
	for _, path := range blockFiles(c.live()) {
		if err := syncFile(path); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(c.trash()), moveIfThere(c.saved(), c.trash())); err != nil {
		return err
	}
	return os.RemoveAll(c.trash())
}

func moveIfThere(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
