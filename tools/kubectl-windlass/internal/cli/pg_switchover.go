package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/connect"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

const anyStandby = "any"

func (a *app) switchoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "switchover SERVER [INSTANCE]",
		Short: "Make a standby the primary, losing no commit",
		Long:  "Make a standby the primary, losing no commit. INSTANCE is a number or a pod's name; without it, any healthy standby will do.\nIt is done once the former primary follows the new one.",
		Example: `  kubectl windlass pg switchover shop
  kubectl windlass pg switchover shop 2`,
	}
	w := a.addWaiting(command, usualTimeout)
	onObject(a, command, arity{0, 1}, func(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql, args []string) error {
		former, err := connect.Instance(pg, false)
		if err != nil {
			return err
		}
		target, err := chooseSuccessor(pg, args)
		if err != nil {
			return err
		}
		if target == former {
			return a.printState(pg, "%s is the primary already", former)
		}
		before := pg.DeepCopy()
		metav1.SetMetaDataAnnotation(&pg.ObjectMeta, databasev1.SwitchoverAnnotation, target)
		if err := c.Patch(ctx, pg, client.MergeFrom(before)); err != nil {
			return err
		}
		if !w.wait {
			return a.printState(pg, "%s is asked to switch over", title(pg))
		}
		ctx, refuse := context.WithCancelCause(ctx)
		defer refuse(nil)
		go watchForRefusal(ctx, c, pg.DeepCopy(), refuse)
		if pg, err = await(ctx, a, c, w, pg, untilSwitched(former, target)); err != nil {
			return err
		}
		return a.printState(pg, "%s is the primary, and %s follows it", pg.Status.Active.Name, former)
	})
	completeServer, completeInstance := command.ValidArgsFunction, a.completeInstance()
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if servers, directive := completeServer(command, args, typed); len(servers) > 0 {
			return servers, directive
		}
		return completeInstance(command, args, typed)
	}
	return command
}

func chooseSuccessor(pg *databasev1.Postgresql, args []string) (string, error) {
	if len(args) == 0 || strings.EqualFold(strings.TrimSpace(args[0]), anyStandby) {
		_, err := connect.Instance(pg, true)
		return anyStandby, err
	}
	instance, err := findInstance(pg, args[0])
	if err == nil && !instance.Healthy {
		err = fmt.Errorf("%s is not a healthy standby: %s", instance.Name, instance.Message)
	}
	return instance.Name, err
}

func untilSwitched(former, target string) func(*databasev1.Postgresql) verdict {
	return func(pg *databasev1.Postgresql) verdict {
		_, asking := pg.Annotations[databasev1.SwitchoverAnnotation]
		follows := slices.ContainsFunc(pg.Status.Instances, func(instance databasev1.InstanceStatus) bool {
			return instance.Name == former && instance.Healthy && instance.Role == databasev1.RoleStandby
		})
		switch active := pg.Status.Active; {
		case asking:
			return verdict{}
		case active == nil || active.Name == former:
			return verdict{state: former + " is handing over"}
		case target != anyStandby && active.Name != target:
			return verdict{err: fmt.Errorf("%s became the primary, not %s", active.Name, target)}
		default:
			return verdict{done: follows, state: fmt.Sprintf("%s is the primary; waiting for %s to follow it", active.Name, former)}
		}
	}
}

// watchForRefusal listens for the event with which the operator turns a request down.
// For a user who may not read events, a refusal is a timeout.
func watchForRefusal(ctx context.Context, c *cluster.Cluster, asked *databasev1.Postgresql, refuse context.CancelCauseFunc) {
	query := cluster.Query{Kind: kinds.Event, Fields: fields.Set{"involvedObject.uid": string(asked.UID), "reason": databasev1.ReasonRequestRefused}}
	_ = c.Follow(ctx, query, func(events []client.Object) (bool, error) {
		for _, object := range events {
			event := object.(*corev1.Event)
			if order, err := resourceversion.CompareResourceVersion(event.InvolvedObject.ResourceVersion, asked.ResourceVersion); err == nil && order >= 0 {
				refuse(fmt.Errorf("the operator refused: %s", event.Message))
				return true, nil
			}
		}
		return false, nil
	})
}
