// Package agent is the first process of a node's pod. It runs btcd or Core, brings the chain back, and only then
// opens the RPC port, so that no client ever sees a part of the chain.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"windlass.dev/operators/bitcoin-network/internal/btcd"
	"windlass.dev/operators/bitcoin-network/internal/core"
	"windlass.dev/operators/bitcoin-network/internal/daemon"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

var implementations = map[string]func(context.Context, daemon.Config) (daemon.Daemon, error){"btcd": btcd.Start, "core": core.Start}

// Config is the agent's command line.
type Config struct {
	Implementation string
	Daemon         daemon.Config
	FoundedAt      time.Time
	// RPCAddress is where clients connect.
	RPCAddress string
	// SecretsDir holds the files username, password, and the authority's tls.crt and tls.key.
	SecretsDir string
	// Hosts are the names and addresses in the node's certificate.
	Hosts []string
}

// Run runs a node until ctx is done or the node ends.
func Run(ctx context.Context, config Config) error {
	start, known := implementations[config.Implementation]
	if !known {
		return fmt.Errorf("no implementation is named %q", config.Implementation)
	}
	group, running := errgroup.WithContext(ctx)
	node, err := start(running, config.Daemon)
	if err != nil {
		return fmt.Errorf("starting %s: %w", config.Daemon.Program, err)
	}
	group.Go(func() error { return errors.Join(fmt.Errorf("%s ended", config.Daemon.Program), node.Wait()) })
	group.Go(func() error {
		if err := node.Restore(running); err != nil {
			return fmt.Errorf("restoring the chain: %w", err)
		}
		tip, err := found(running, node.RPC(), regtest.Founding{FaucetAddress: config.Daemon.MiningAddress, Time: config.FoundedAt})
		if err != nil {
			return fmt.Errorf("mining the first blocks: %w", err)
		}
		slog.Info("Serving RPC", "height", tip.Height, "bestBlockHash", tip.Hash.String())
		return newGateway(node, config).serve(running, config.RPCAddress)
	})
	if err := group.Wait(); !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return nil
}

// found gives the founding blocks to a node that lacks them, and returns its tip.
func found(ctx context.Context, node rpc.Endpoint, founding regtest.Founding) (rpc.Tip, error) {
	view, err := node.Observe(ctx, rpc.Tip{})
	if err != nil || view.Tip.Height >= regtest.FoundingHeight {
		return view.Tip, err
	}
	blocks, err := founding.Blocks()
	if err == nil {
		err = node.Submit(ctx, blocks)
	}
	if err == nil {
		view, err = node.Observe(ctx, rpc.Tip{})
	}
	if err == nil && view.Tip.Height < regtest.FoundingHeight {
		err = fmt.Errorf("the node rejected block %d of %d; check that this machine's clock is not hours before %s",
			view.Tip.Height+1, regtest.FoundingHeight, founding.Time.UTC())
	}
	return view.Tip, err
}
