package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func (a *app) mineCommand() *cobra.Command {
	command := &cobra.Command{Use: "mine NETWORK [BLOCKS]", Short: "Mine blocks, one by default", Example: "  kubectl windlass btc mine my-network 6 --node 2"}
	step := &bitcoinv1.MineStep{Blocks: 1}
	addNode(command, &step.Node, "The node that mines")
	command.Flags().StringVar(&step.Address, "address", "", "Who gets the rewards (default: the faucet)")
	return a.actionCommand(command, action{
		arity: arity{0, 1},
		plan: func(_ *bitcoinv1.BitcoinNetwork, args []string) (_ bitcoinv1.Step, err error) {
			if len(args) > 0 {
				step.Blocks, err = parseCount(args[0], "BLOCKS")
			}
			return bitcoinv1.Step{Mine: step}, err
		},
		describe: func(_ context.Context, _ *cluster.Cluster, _ *bitcoinv1.BitcoinNetwork, result bitcoinv1.StepStatus) (string, error) {
			return fmt.Sprintf("Mined %s on node %d%s", status.Count(step.Blocks, "block"), step.Node, newTip(result)), nil
		},
	})
}

func (a *app) payCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pay NETWORK ADDRESS AMOUNT", Short: "Pay an address from the faucet",
		Long:    "Pay an address from the faucet. AMOUNT is in BTC, as in 1.5, or in satoshis, as in 1500 sat.",
		Example: "  kubectl windlass btc pay my-network bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080 1.5 --confirmations 1",
	}
	step := &bitcoinv1.PayStep{}
	addNode(command, &step.Node, "The node that gets the payment first")
	command.Flags().Int32Var(&step.Confirmations, "confirmations", 0, "How many confirmations to mine")
	command.Flags().StringVar((*string)(&step.FeeRate), "fee-rate", "", "Satoshis for each virtual byte (default 2)")
	return a.actionCommand(command, action{
		arity: arity{2, 3},
		plan: func(_ *bitcoinv1.BitcoinNetwork, args []string) (bitcoinv1.Step, error) {
			step.Address, step.Amount = args[0], bitcoinv1.Decimal(strings.Join(args[1:], " "))
			return bitcoinv1.Step{Pay: step}, nil
		},
		describe: func(_ context.Context, _ *cluster.Cluster, _ *bitcoinv1.BitcoinNetwork, result bitcoinv1.StepStatus) (string, error) {
			return fmt.Sprintf("Paid in transaction %s, with a fee of %s BTC and %s", result.TxID, result.Fee, status.Count(step.Confirmations, "confirmation")), nil
		},
	})
}

func (a *app) reorgCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "reorg NETWORK DEPTH", Short: "Replace the last blocks with a branch that is one longer",
		Example: "  kubectl windlass btc reorg my-network 3",
	}
	step := &bitcoinv1.ReorgStep{}
	addNode(command, &step.Node, "The node that gets the new branch first")
	return a.actionCommand(command, action{
		arity: arity{1, 1},
		plan: func(_ *bitcoinv1.BitcoinNetwork, args []string) (_ bitcoinv1.Step, err error) {
			step.Depth, err = parseCount(args[0], "DEPTH")
			return bitcoinv1.Step{Reorg: step}, err
		},
		describe: func(_ context.Context, _ *cluster.Cluster, _ *bitcoinv1.BitcoinNetwork, result bitcoinv1.StepStatus) (string, error) {
			return fmt.Sprintf("Replaced %s with %d%s", status.Count(step.Depth, "block"), step.Depth+1, newTip(result)), nil
		},
	})
}

func newTip(result bitcoinv1.StepStatus) string {
	if len(result.Blocks) == 0 {
		return ""
	}
	return fmt.Sprintf(", up to %s at height %d", result.Blocks[len(result.Blocks)-1], result.Height)
}
