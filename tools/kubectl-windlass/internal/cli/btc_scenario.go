package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

// resultsKept is how long a finished scenario that nobody waited for can be read.
const resultsKept = 10 * time.Minute

// ownScenarios gives the labels of the scenarios that the plugin creates, and alone may delete.
var ownScenarios = labels.Kind{Name: "bitcoin-scenario", Operator: cluster.Manager}

// action is a command that runs one step of a BitcoinScenario.
type action struct {
	arity
	// plan makes the step from the command's arguments.
	plan func(network *bitcoinv1.BitcoinNetwork, args []string) (bitcoinv1.Step, error)
	// describe puts the result into words.
	describe func(ctx context.Context, c *cluster.Cluster, network *bitcoinv1.BitcoinNetwork, result bitcoinv1.StepStatus) (string, error)
}

func (a *app) actionCommand(command *cobra.Command, act action) *cobra.Command {
	w := a.addWaiting(command, usualTimeout)
	return onObject(a, command, act.arity, func(ctx context.Context, c *cluster.Cluster, network *bitcoinv1.BitcoinNetwork, args []string) error {
		step, err := act.plan(network, args)
		if err != nil {
			return err
		}
		scenario := &bitcoinv1.BitcoinScenario{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: network.Namespace, GenerateName: network.Name + "-" + command.Name() + "-", Labels: ownScenarios.For(network.Name),
				OwnerReferences: []metav1.OwnerReference{{
					APIVersion: bitcoinv1.GroupVersion.String(), Kind: kinds.BitcoinNetwork.Kind, Name: network.Name, UID: network.UID,
				}},
			},
			Spec: bitcoinv1.BitcoinScenarioSpec{Network: network.Name, Steps: []bitcoinv1.Step{step}},
		}
		if err := c.Create(ctx, scenario); err != nil {
			return err
		}
		defer func() { a.tidy(ctx, c, scenario) }()
		if !w.wait {
			return a.printState(scenario, "%s is created", title(scenario))
		}
		if scenario, err = await(ctx, a, c, w, scenario, untilPlayed); err != nil {
			return err
		}
		text, err := act.describe(ctx, c, network, scenario.Status.Steps[0])
		if err != nil {
			return err
		}
		return a.printState(scenario, "%s", text)
	})
}

func untilPlayed(scenario *bitcoinv1.BitcoinScenario) verdict {
	if item := status.Of(scenario); item.Reason == bitcoinv1.ReasonInvalidStep {
		return verdict{err: exit.Usage.Errorf("%s", item.Message)}
	}
	return untilReady(scenario)
}

// tidy deletes the plugin's scenarios that have done their job, after the one that a command has just run.
func (a *app) tidy(ctx context.Context, c *cluster.Cluster, ran *bitcoinv1.BitcoinScenario) {
	answer := c.Ask(ctx, cluster.Query{Kind: kinds.BitcoinScenario, Labels: client.MatchingLabels(ownScenarios.For(ran.Spec.Network))})
	err := answer.Err
	for _, object := range answer.Objects {
		if spent(object.(*bitcoinv1.BitcoinScenario), ran, time.Now()) && err == nil {
			err = client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
		}
	}
	if err != nil && ctx.Err() == nil {
		a.note("warning: finished scenarios stay until their network is deleted: %v", err)
	}
}

func spent(scenario, ran *bitcoinv1.BitcoinScenario, now time.Time) bool {
	end, awaited := scenario.End(), ran.End() != nil
	switch {
	case end == nil:
		return false
	case scenario.Status.Partition != nil:
		// Deleting it lifts the partition, unless a later scenario holds the same one.
		return awaited && scenario.CreationTimestamp.Before(&ran.CreationTimestamp) && equality.Semantic.DeepEqual(scenario.Status.Partition, ran.Status.Partition)
	case scenario.UID == ran.UID:
		return awaited
	}
	healed := scenario.Spec.Steps[0].Partition != nil && end.Type == bitcoinv1.Complete
	return healed || now.Sub(end.LastTransitionTime.Time) > resultsKept
}

func addNode(command *cobra.Command, node *bitcoinv1.Ordinal, usage string) {
	command.Flags().Int32Var((*int32)(node), "node", 0, usage+", by its number from 0")
}
