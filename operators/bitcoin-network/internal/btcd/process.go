// Package btcd runs a btcd process on regtest, and keeps the chain that btcd erases at each start.
package btcd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/btcsuite/btcd/chainhash/v2"

	"windlass.dev/operators/bitcoin-network/internal/daemon"
)

// defaults come before the user's arguments, which so override them.
var defaults = []string{
	"--nobanning", "--rejectnonstd",
	"--trickleinterval=200ms", // The default delays a transaction by 10 s a hop. Less costs CPU at rest.
	"--rpcmaxclients=200",     // With the default, ten busy clients would lock out the probes.
	"--maxpeers=300",          // The hub of the largest Star has 199.
	"--sigcachemaxsize=1000",  // With the next, this takes an idle node from 140 MiB to about 20.
	"--utxocachemaxsize=8",
	"--debuglevel=RPCS=warn", // Else each restored block gets a line.
}

type process struct {
	*daemon.Process
	chain      savedChain
	p2pAddress string

	feeding sync.Mutex
	// fed is the last header that PrepareForPeers sent.
	fed chainhash.Hash
}

// Start saves the last run's blocks and starts btcd.
func Start(ctx context.Context, config daemon.Config) (daemon.Daemon, error) {
	chain := savedChain{dataDir: config.DataDir}
	if err := chain.setAside(); err != nil {
		return nil, fmt.Errorf("saving the chain: %w", err)
	}
	// btcd takes the last of a setting, and all of a list, in which the identity must be first.
	started, err := daemon.Start(ctx, config, "rpcpass", slices.Concat(defaults, []string{"--uacomment=" + config.Identity}, config.Arguments, []string{
		"--regtest", "--configfile=" + config.ConfigFile(), "--datadir=" + config.DataDir, "--logdir=" + filepath.Join(config.DataDir, "logs"),
		"--listen=" + config.P2PAddress, "--rpclisten=" + config.RPCAddress, "--notls", "--miningaddr=" + config.MiningAddress, "--txindex",
		// A node that told its peers a routable address would be dialled by them, across any partition.
		"--nodnsseed", "--externalip=127.0.0.1",
	}))
	return &process{Process: started, chain: chain, p2pAddress: config.P2PAddress}, err
}
