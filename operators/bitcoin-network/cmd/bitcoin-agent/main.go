// Command bitcoin-agent runs one node of a BitcoinNetwork.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/agent"
)

func main() {
	var config agent.Config
	flag.StringVar(&config.Btcd.Program, "btcd", "/btcd", "the btcd `program`")
	flag.StringVar(&config.Btcd.DataDir, "data-dir", "", "`folder` that keeps the chain")
	flag.StringVar(&config.SecretsDir, "secrets-dir", "", "`folder` of username, password, and the authority's tls.crt and tls.key")
	flag.StringVar(&config.RPCAddress, "rpc-address", "", "`address` for RPC clients")
	flag.StringVar(&config.Btcd.P2PAddress, "p2p-address", "", "`address` for peers")
	flag.StringVar(&config.Btcd.RPCAddress, "btcd-address", "127.0.0.1:18445", "loopback `address` of btcd's own RPC server")
	flag.StringVar(&config.Btcd.Identity, "identity", "", "what peers see in the node's user agent")
	flag.StringVar(&config.Btcd.MiningAddress, "faucet-address", "", "Bitcoin `address` that mining pays")
	flag.TextVar(&config.FoundedAt, "founded-at", time.Time{}, "`time` of the last of the network's first blocks")
	flag.Func("host", "a `name` or IP address for the certificate; repeat it for more", func(host string) error {
		config.Hosts = append(config.Hosts, host)
		return nil
	})
	flag.Parse()
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	flag.VisitAll(func(setting *flag.Flag) {
		if setting.Name != "host" && setting.Value.String() == "" {
			slog.Error("A flag is missing; see --help", "flag", setting.Name)
			os.Exit(2)
		}
	})

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := agent.Run(ctx, config)
	stop()
	if err != nil {
		slog.Error("Stopped", "error", err)
		os.Exit(1)
	}
}
