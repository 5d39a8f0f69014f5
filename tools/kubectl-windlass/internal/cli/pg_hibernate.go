package cli

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func (a *app) hibernateCommand() *cobra.Command {
	command := &cobra.Command{Use: "hibernate SERVER", Short: "Stop every pod and keep the data, until pg resume"}
	return a.settingHibernate(command, true, "hibernates", func(pg *databasev1.Postgresql) verdict {
		v := untilReady(pg)
		v.done = status.Of(pg).Reason == "Hibernated"
		return v
	})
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
