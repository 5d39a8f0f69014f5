package btcd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// Restore gives btcd the blocks of its last run, or the founding blocks on a new volume, and returns its tip.
// It can be interrupted at any point.
func (p *Process) Restore(ctx context.Context, founding regtest.Founding) (rpc.Tip, error) {
	if err := p.awaitRPC(ctx); err != nil {
		return rpc.Tip{}, err
	}
	if err := p.replay(ctx); err != nil {
		return rpc.Tip{}, fmt.Errorf("restoring the chain: %w", err)
	}
	view, err := p.RPC.Observe(ctx, rpc.Tip{})
	if err == nil && view.Tip.Height < regtest.FoundingHeight {
		view, err = p.found(ctx, founding)
	}
	if err != nil {
		return rpc.Tip{}, err
	}
	return view.Tip, p.chain.discard()
}

// replay keeps the order in which btcd accepted the blocks, so that of two equal branches the same one wins.
func (p *Process) replay(ctx context.Context) error {
	var batch []*wire.MsgBlock
	for _, path := range blockFiles(p.chain.saved()) {
		for block, err := range readBlocks(path) {
			if err != nil {
				return err
			}
			if batch = append(batch, block); len(batch) < rpc.BlocksPerRequest {
				continue
			}
			if err := p.RPC.Submit(ctx, batch); err != nil {
				return err
			}
			batch = nil
		}
	}
	return p.RPC.Submit(ctx, batch)
}

func (p *Process) found(ctx context.Context, founding regtest.Founding) (rpc.View, error) {
	blocks, err := founding.Blocks()
	if err == nil {
		err = p.RPC.Submit(ctx, blocks)
	}
	if err != nil {
		return rpc.View{}, fmt.Errorf("mining the first blocks: %w", err)
	}
	view, err := p.RPC.Observe(ctx, rpc.Tip{})
	if err == nil && view.Tip.Height < regtest.FoundingHeight {
		err = fmt.Errorf("btcd rejected block %d of the first %d; check that this machine's clock is not hours before %s",
			view.Tip.Height+1, regtest.FoundingHeight, founding.Time.UTC())
	}
	return view, err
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
