// Command bitcoin-agent runs one node of a BitcoinNetwork; what follows "--" goes to the node.
// "bitcoin-agent install DIR" copies it into a pod that runs another image.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/agent"
	"windlass.dev/operators/kit/selfcopy"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(); err != nil {
		slog.Error("Stopped", "error", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if len(os.Args) == 3 && os.Args[1] == "install" {
		return selfcopy.Into(os.Args[2])
	}
	var config agent.Config
	flag.StringVar(&config.Implementation, "implementation", "", "btcd or core")
	flag.StringVar(&config.Daemon.Program, "program", "", "the node's `program`")
	flag.StringVar(&config.Daemon.DataDir, "data-dir", "", "`folder` that keeps the chain")
	flag.StringVar(&config.SecretsDir, "secrets-dir", "", "`folder` of username, password, and the authority's tls.crt and tls.key")
	flag.StringVar(&config.RPCAddress, "rpc-address", "", "`address` for RPC clients")
	flag.StringVar(&config.Daemon.P2PAddress, "p2p-address", "", "`address` for peers")
	flag.StringVar(&config.Daemon.ZMQBlockAddress, "zmq-block-address", "", "`address` for Core's notices of blocks")
	flag.StringVar(&config.Daemon.ZMQTxAddress, "zmq-tx-address", "", "`address` for Core's notices of transactions")
	flag.StringVar(&config.Daemon.RPCAddress, "node-address", "", "loopback `address` of the node's own RPC server")
	flag.StringVar(&config.Daemon.Identity, "identity", "", "what peers see in the node's user agent")
	flag.StringVar(&config.Daemon.MiningAddress, "faucet-address", "", "Bitcoin `address` that mining pays")
	flag.TextVar(&config.FoundedAt, "founded-at", time.Time{}, "`time` of the last of the network's first blocks")
	flag.Func("host", "a `name` or IP address for the certificate; repeat it for more", func(host string) error {
		config.Hosts = append(config.Hosts, host)
		return nil
	})
	flag.Parse()
	config.Daemon.Arguments = flag.Args()
	flag.VisitAll(func(setting *flag.Flag) {
		if setting.Name != "host" && setting.Value.String() == "" {
			err = fmt.Errorf("--%s is missing; see --help", setting.Name)
		}
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return agent.Run(ctx, config)
}
