// Package agent is the first process of a node's pod. It runs btcd, brings its chain back, and only then opens
// the RPC port, so that no client ever sees a part of the chain.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"windlass.dev/operators/bitcoin-network/internal/btcd"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
)

// Config is the agent's command line.
type Config struct {
	Btcd      btcd.Config
	FoundedAt time.Time
	// RPCAddress is where clients connect.
	RPCAddress string
	// SecretsDir holds the files username, password, and the authority's tls.crt and tls.key.
	SecretsDir string
	// Hosts are the names and addresses in the node's certificate.
	Hosts []string
}

// Run runs a node until ctx is done or btcd ends.
func Run(ctx context.Context, config Config) error {
	group, running := errgroup.WithContext(ctx)
	node, err := btcd.Start(running, config.Btcd)
	if err != nil {
		return fmt.Errorf("starting btcd: %w", err)
	}
	group.Go(func() error { return errors.Join(errors.New("btcd ended"), node.Wait()) })
	group.Go(func() error {
		tip, err := node.Restore(running, regtest.Founding{FaucetAddress: config.Btcd.MiningAddress, Time: config.FoundedAt})
		if err != nil {
			return err
		}
		slog.Info("Serving RPC", "height", tip.Height, "bestBlockHash", tip.Hash.String())
		return newGateway(node, config).serve(running, config.RPCAddress)
	})
	if err := group.Wait(); !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return nil
}
