package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func (a *app) partitionCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "partition NETWORK GROUP...", Short: "Cut the network into groups, until btc heal",
		Long: "Cut the network into groups, until btc heal. A GROUP is nodes as in 0,1 or 2-5; those that you leave out form one more.\nA second partition cuts the groups further. The network's spec is not changed.",
		Example: `  kubectl windlass btc partition my-network 0,1 2,3
  kubectl windlass btc partition my-network 3    # node 3 against the rest`,
	}
	return a.actionCommand(command, action{
		arity: arity{1, unlimited},
		plan: func(network *bitcoinv1.BitcoinNetwork, args []string) (bitcoinv1.Step, error) {
			groups, err := parseGroups(args, network.Spec.Nodes)
			return bitcoinv1.Step{Partition: &bitcoinv1.PartitionStep{Groups: groups}}, err
		},
		describe: func(ctx context.Context, c *cluster.Cluster, network *bitcoinv1.BitcoinNetwork, _ bitcoinv1.StepStatus) (string, error) {
			var now bitcoinv1.BitcoinNetwork
			err := c.Read(ctx, network.Name, &now)
			return title(network) + " is cut into " + status.Groups(now.Status.Partitions), err
		},
	})
}

func (a *app) healCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "heal NETWORK", Short: "Lift the partitions of btc partition and of finished scenarios",
		Long: "Lift the partitions of btc partition and of finished scenarios.\nOne in the network's spec, or of a scenario that still runs, stays; the exit code is then 1.",
	}
	return a.actionCommand(command, action{
		plan: func(*bitcoinv1.BitcoinNetwork, []string) (bitcoinv1.Step, error) {
			return bitcoinv1.Step{Heal: &bitcoinv1.HealStep{}}, nil
		},
		describe: func(ctx context.Context, c *cluster.Cluster, network *bitcoinv1.BitcoinNetwork, _ bitcoinv1.StepStatus) (string, error) {
			var now bitcoinv1.BitcoinNetwork
			switch err := c.Read(ctx, network.Name, &now); {
			case err != nil:
				return "", err
			case now.Spec.Partitions != nil:
				return "", fmt.Errorf("%s is still cut into %s; remove spec.partitions from its manifest", title(network), status.Groups(now.Status.Partitions))
			case now.Status.Partitions != nil:
				return "", fmt.Errorf("%s is still cut into %s, by a scenario that runs; wait for it, or delete it", title(network), status.Groups(now.Status.Partitions))
			}
			return title(network) + " is whole", nil
		},
	})
}

var (
	spacedJoint = regexp.MustCompile(`\s*([,-])\s*`)
	nodeRange   = regexp.MustCompile(`^(\d{1,4})(?:-(\d{1,4}))?$`)
)

// parseGroups reads groups such as 0,1 and 2-5, parted by spaces or bars. The nodes that are left over form one more.
func parseGroups(args []string, nodes int32) (groups bitcoinv1.Groups, err error) {
	named := make([]bool, nodes)
	for word := range strings.FieldsSeq(spacedJoint.ReplaceAllString(strings.ReplaceAll(strings.Join(args, " "), "|", " "), "$1")) {
		var group bitcoinv1.NodeSet
		for part := range strings.SplitSeq(word, ",") {
			bounds := nodeRange.FindStringSubmatch(part)
			if bounds == nil {
				return nil, exit.Usage.Errorf("%q is no group of nodes; write one as in 0,1 or 2-5", word)
			}
			first, _ := strconv.Atoi(bounds[1])
			last, err := strconv.Atoi(bounds[2])
			if err != nil {
				last = first
			}
			for node := min(first, last); node <= max(first, last); node++ {
				if node >= len(named) {
					return nil, exit.Usage.Errorf("there is no node %d; they are numbered from 0 to %d", node, nodes-1)
				}
				if named[node] {
					return nil, exit.Usage.Errorf("node %d is named twice", node)
				}
				named[node], group = true, append(group, bitcoinv1.Ordinal(node))
			}
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	var rest bitcoinv1.NodeSet
	for node, isNamed := range named {
		if !isNamed {
			rest = append(rest, bitcoinv1.Ordinal(node))
		}
	}
	if rest != nil {
		groups = append(groups, rest)
	}
	if len(groups) < 2 {
		return nil, exit.Usage.Errorf("that leaves all nodes in one group; name fewer, or give two groups")
	}
	return groups, nil
}
