// Package btcd runs a btcd process on regtest, and keeps the chain that btcd erases at each start.
package btcd

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/btcsuite/btcd/chainhash/v2"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
)

// stopTimeout is short because a kill loses no block.
const stopTimeout = 3 * time.Second

// Config says how btcd is run.
type Config struct {
	Program string
	DataDir string
	// RPCAddress must be on loopback, since it is served without TLS.
	RPCAddress string
	P2PAddress string
	// Identity is what peers see in the user agent.
	Identity      string
	MiningAddress string
}

// Process is a running btcd.
type Process struct {
	// RPC has credentials that last as long as the process, and that no user sees.
	RPC        rpc.Endpoint
	command    *exec.Cmd
	chain      savedChain
	p2pAddress string

	feeding sync.Mutex
	// fed is the last header that FeedHeaders sent.
	fed chainhash.Hash
}

// Start saves the last run's blocks and starts btcd, which stops when ctx is done. Restore brings the blocks back.
func Start(ctx context.Context, config Config) (*Process, error) {
	process := &Process{
		RPC:        rpc.Endpoint{Address: config.RPCAddress, Credentials: rpc.Credentials{User: "agent", Password: rand.Text()}},
		chain:      savedChain{dataDir: config.DataDir},
		p2pAddress: config.P2PAddress,
	}
	if err := process.chain.setAside(); err != nil {
		return nil, fmt.Errorf("saving the chain: %w", err)
	}
	// A file keeps the password off the command line. An old one may have been made readable by the kubelet.
	configFile := filepath.Join(config.DataDir, "btcd.conf")
	_ = os.Remove(configFile)
	if err := os.WriteFile(configFile, fmt.Appendf(nil, "rpcuser=%s\nrpcpass=%s\n", process.RPC.User, process.RPC.Password), 0o600); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, config.Program, config.arguments(configFile)...)
	command.Env = append(os.Environ(), "HOME="+config.DataDir) // btcd creates a folder there, whatever its flags say.
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopTimeout
	process.command = command
	return process, command.Start()
}

func (c Config) arguments(configFile string) []string {
	return []string{
		"--regtest", "--configfile=" + configFile, "--datadir=" + c.DataDir, "--logdir=" + filepath.Join(c.DataDir, "logs"),
		"--listen=" + c.P2PAddress, "--rpclisten=" + c.RPCAddress, "--notls",
		"--uacomment=" + c.Identity, "--miningaddr=" + c.MiningAddress,
		"--nodnsseed", "--nobanning", "--txindex", "--rejectnonstd",
		"--trickleinterval=200ms", // The default delays a transaction by 10 s a hop. Less costs CPU at rest.
		"--rpcmaxclients=200",     // With the default, ten busy clients would lock out the probes.
		"--sigcachemaxsize=1000",  // With the next, this takes an idle node from 140 MiB to about 20.
		"--utxocachemaxsize=8",
		"--debuglevel=RPCS=warn", // Else each restored block gets a line.
	}
}

// Wait returns when btcd has ended.
func (p *Process) Wait() error { return p.command.Wait() }

// awaitRPC waits for the port itself, because rpcclient backs off for half a second after a refused connection.
func (p *Process) awaitRPC(ctx context.Context) error {
	for {
		if connection, err := new(net.Dialer).DialContext(ctx, "tcp", p.RPC.Address); err == nil {
			return connection.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
