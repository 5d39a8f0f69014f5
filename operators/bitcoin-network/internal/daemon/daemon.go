// Package daemon is what btcd and Bitcoin Core have in common, for the agent that runs either.
package daemon

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/await"
)

// stopTimeout is short because a kill loses no block.
const stopTimeout = 3 * time.Second

// Daemon is a running node of either implementation.
type Daemon interface {
	// RPC has credentials that last as long as the process, and that no user sees.
	RPC() rpc.Endpoint
	// Restore returns once the node has every block of its last run. It can be interrupted at any point.
	Restore(ctx context.Context) error
	// PrepareForPeers readies a node whose tip is old for a new link.
	PrepareForPeers(ctx context.Context) error
	// Wait returns when the process has ended.
	Wait() error
}

// Config says how a node is run.
type Config struct {
	Program string
	DataDir string
	// RPCAddress must be on loopback, since it is served without TLS.
	RPCAddress string
	P2PAddress string
	// ZMQBlockAddress and ZMQTxAddress are for Core only.
	ZMQBlockAddress, ZMQTxAddress string
	// Identity is what peers see in the user agent.
	Identity      string
	MiningAddress string
	// Arguments are the user's.
	Arguments []string
}

// Process is a node's process.
type Process struct {
	endpoint rpc.Endpoint
	command  *exec.Cmd
}

// ConfigFile is where Start writes the credentials, which keeps them off the command line.
func (c Config) ConfigFile() string { return filepath.Join(c.DataDir, "credentials.conf") }

// Start starts the program, which stops when ctx is done. passwordSetting is what its config file calls the password.
func Start(ctx context.Context, config Config, passwordSetting string, arguments []string) (*Process, error) {
	credentials := rpc.Credentials{User: "agent", Password: rand.Text()}
	_ = os.Remove(config.ConfigFile()) // The kubelet may have made an old one readable.
	content := fmt.Appendf(nil, "rpcuser=%s\n%s=%s\n", credentials.User, passwordSetting, credentials.Password)
	if err := os.WriteFile(config.ConfigFile(), content, 0o600); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, config.Program, arguments...)
	command.Env = append(os.Environ(), "HOME="+config.DataDir) // btcd creates a folder there, whatever its flags say.
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopTimeout
	return &Process{endpoint: rpc.Endpoint{Address: config.RPCAddress, Credentials: credentials}, command: command}, command.Start()
}

// RPC implements Daemon.
func (p *Process) RPC() rpc.Endpoint { return p.endpoint }

// Wait implements Daemon.
func (p *Process) Wait() error { return p.command.Wait() }

// AwaitRPC returns once the node's port is open.
func (p *Process) AwaitRPC(ctx context.Context) error {
	return Await(ctx, func() bool { return p.endpoint.Knock(ctx) == nil })
}

// Await asks less and less often, so that a quick start is seen at once and a slow one is not slowed further.
func Await(ctx context.Context, done func() bool) error {
	for pause := 10 * time.Millisecond; !done(); pause = min(pause*5/4, 250*time.Millisecond) {
		if !await.Pause(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}
