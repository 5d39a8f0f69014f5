// Package core runs a Bitcoin Core process on regtest.
package core

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"

	"windlass.dev/operators/bitcoin-network/internal/daemon"
)

// defaults come before the user's arguments, which so override them.
var defaults = []string{
	"-blockfilterindex=1", "-peerblockfilters=1", "-acceptnonstdtxn=0", "-fallbackfee=0.00002",
	"-maxtipage=2000000000", // Else a node with an old tip would relay nothing.
	"-maxconnections=300",   // The hub of the largest Star has 199.
	"-v2transport=0",        // btcd speaks version 1, and Core would find that out by dialling twice.
	"-dbcache=8", "-maxsigcachesize=1", "-par=1", "-nodebuglogfile",
	"-whitelist=noban,in,out@0.0.0.0/0", "-whitelist=noban,in,out@::/0", // Such peers get transactions with no delay.
}

type process struct{ *daemon.Process }

// Start starts bitcoind.
func Start(ctx context.Context, config daemon.Config) (daemon.Daemon, error) {
	// btcd would delete nothing of Core's, but the two must not share a regtest folder after a change between them.
	dataDir := filepath.Join(config.DataDir, "core")
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, err
	}
	blocks, transactions := zmqEndpoint(config.ZMQBlockAddress), zmqEndpoint(config.ZMQTxAddress)
	// Core takes the last of a setting, and all of a list, in which the identity must be first.
	started, err := daemon.Start(ctx, config, "rpcpassword", slices.Concat(defaults, []string{"-uacomment=" + config.Identity}, config.Arguments, []string{
		"-regtest", "-conf=" + config.ConfigFile(), "-datadir=" + dataDir, "-daemon=0", "-printtoconsole", "-txindex",
		// Core writes each block at once but its index only hourly, so after a kill the files know more.
		"-reindex",
		"-rpcbind=" + config.RPCAddress, "-rpcallowip=127.0.0.1", "-listen", listenOn(config.P2PAddress),
		"-connect=0", "-discover=0", "-dnsseed=0", "-natpmp=0", "-listenonion=0",
		"-zmqpubrawblock=" + blocks, "-zmqpubhashblock=" + blocks,
		"-zmqpubrawtx=" + transactions, "-zmqpubhashtx=" + transactions, "-zmqpubsequence=" + transactions,
	}))
	return process{started}, err
}

// listenOn leaves the choice of IP families to Core if the address has no host.
func listenOn(address string) string {
	if host, port, _ := net.SplitHostPort(address); host == "" {
		return "-port=" + port
	}
	return "-bind=" + address
}

func zmqEndpoint(address string) string {
	host, port, _ := net.SplitHostPort(address)
	return "tcp://" + net.JoinHostPort(cmp.Or(host, "0.0.0.0"), port)
}

// Restore waits for Core, which answers calls while it still reads its block files.
func (p process) Restore(ctx context.Context) error {
	if err := p.AwaitRPC(ctx); err != nil {
		return err
	}
	return daemon.Await(ctx, func() bool {
		loaded, err := p.RPC().MempoolLoaded(ctx)
		return err == nil && loaded
	})
}

// PrepareForPeers has nothing to do: with -maxtipage, no tip is old to Core.
func (process) PrepareForPeers(context.Context) error { return nil }
