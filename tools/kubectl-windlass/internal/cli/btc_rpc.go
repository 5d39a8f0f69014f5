package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/connect"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// hashLength tells a hash that happens to be all digits from a number.
const hashLength = 64

func (a *app) rpcCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "rpc NETWORK METHOD [PARAMETER...]", Short: "Call a node",
		Long: "Call a node. A PARAMETER that is valid JSON is sent as that, and any other as a string. Put -- before a negative number.",
		Example: `  kubectl windlass btc rpc my-network getblockcount --node 2
  kubectl windlass btc rpc my-network getblock "$(kubectl windlass btc rpc my-network getbestblockhash)" 1`,
	}
	var node bitcoinv1.Ordinal
	addNode(command, &node, "The node to call")
	timeout := command.Flags().Duration("timeout", usualTimeout, "How long to wait for the answer; 0 sets no limit")
	a.addOutput(command)
	return onObject(a, command, arity{1, unlimited}, func(ctx context.Context, c *cluster.Cluster, network *bitcoinv1.BitcoinNetwork, args []string) error {
		target, err := connect.Open(ctx, c, network, connect.Choice{Node: node})
		if err != nil {
			return err
		}
		result, err := target.Call(ctx, *timeout, strings.ToLower(strings.TrimSpace(args[0])), rpcParameters(args[1:]))
		if err != nil {
			return err
		}
		// As with bitcoin-cli, a string comes bare, for use in the next command.
		var text string
		if json.Unmarshal(result, &text) != nil {
			if text, err = terminal.JSON.Encode(result); err != nil {
				return err
			}
		}
		return a.print(result, text)
	})
}

func rpcParameters(args []string) []json.RawMessage {
	parameters := make([]json.RawMessage, len(args))
	for i, arg := range args {
		parameters[i] = json.RawMessage(arg)
		if isHash := len(arg) >= hashLength && strings.Trim(arg, "0123456789eE") == ""; isHash || !json.Valid(parameters[i]) {
			parameters[i], _ = json.Marshal(arg) // A string always encodes.
		}
	}
	return parameters
}
