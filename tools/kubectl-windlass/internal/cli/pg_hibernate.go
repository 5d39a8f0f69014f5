package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func (a *app) hibernateCommand() *cobra.Command {
	command := &cobra.Command{Use: "hibernate SERVER", Short: "Stop every pod and keep the data, until pg resume"}
	return a.settingHibernate(command, true, "hibernates", untilStopped)
}

// untilStopped takes no stall for a failure. A server stops in spite of one, which then hides the reason Hibernated.
func untilStopped(pg *databasev1.Postgresql) verdict {
	item := status.Of(pg)
	running := slices.ContainsFunc(pg.Status.Instances, func(instance databasev1.InstanceStatus) bool { return instance.Node != "" })
	return verdict{done: item.Reason == databasev1.ReasonHibernated || item.Stalled && !running, state: item.Message}
}

func errHibernates(pg *databasev1.Postgresql) error {
	return fmt.Errorf("%s hibernates; start it with pg resume first", title(pg))
}

func (a *app) resumeCommand() *cobra.Command {
	command := &cobra.Command{Use: "resume SERVER", Aliases: []string{"wake"}, Short: "Start a hibernating server again"}
	return a.settingHibernate(command, false, "is Ready", untilReady)
}

// settingHibernate makes a command patch that one field of the spec.
func (a *app) settingHibernate(command *cobra.Command, hibernate bool, outcome string, judge func(*databasev1.Postgresql) verdict) *cobra.Command {
	w := a.addWaiting(command, usualTimeout)
	return onObject(a, command, arity{}, func(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql, _ []string) error {
		before := pg.DeepCopy()
		pg.Spec.Hibernate = hibernate
		if err := c.Patch(ctx, pg, client.MergeFrom(before)); err != nil {
			return err
		}
		if !w.wait {
			return a.printState(pg, "%s is asked to %s", title(pg), command.Name())
		}
		pg, err := await(ctx, a, c, w, pg, judge)
		if err != nil {
			return err
		}
		return a.printState(pg, "%s %s", title(pg), outcome)
	})
}
