package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

type restoreOptions struct {
	*creation
	restore   databasev1.Restore
	from      string
	live      bool
	instances int32
	size      resource.QuantityValue
}

func (a *app) restoreCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "restore NEW-SERVER (--from SERVER | --source URL)",
		Short: "Create a server from another's backups",
		Long:  "Create a server from another's backups. No existing server is changed.\nWith no target, it gets all that the archive holds.",
		Example: `  kubectl windlass pg restore shop-before --from shop --time '2027-01-31 14:30 Europe/Paris'
  kubectl windlass pg restore shop-copy --from shop --live
  kubectl windlass pg restore shop --source s3://backups/shop --credentials-secret dev-s3 --size 10Gi --instances 3`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) (err error) {
			name, _, err = arity{}.split(args, kinds.Postgresql)
			return err
		},
	}
	o, flags := &restoreOptions{creation: a.addCreation(command)}, command.Flags()
	flags.StringVar(&o.from, "from", "", "The server whose archive is restored. Its size, parameters, access rules and resources are copied.")
	flags.BoolVar(&o.live, "live", false, "Clone that server as it runs, with no backup")
	flags.StringVar((*string)(&o.restore.Source), "source", "", "The backups' destination, if their server is gone")
	flags.StringVar(&o.restore.History, "history", "", "Which server's backups, if several are there")
	flags.StringVar(&o.restore.TargetTime, "time", "", "The moment to restore to, with its zone")
	flags.StringVar(&o.restore.TargetLSN, "lsn", "", "The WAL position to stop before")
	flags.StringVar(&o.restore.Backup, "backup", "", "A backup's id, or a Backup's name")
	flags.Int32Var(&o.instances, "instances", 1, "The number of instances")
	flags.Var(&o.size, "size", "The size of each volume, such as 10Gi")
	command.MarkFlagsOneRequired("from", "source")
	command.MarkFlagsMutuallyExclusive("from", "source")
	command.MarkFlagsMutuallyExclusive("time", "lsn")
	for _, flag := range []string{"source", "history", "time", "lsn", "backup", "credentials-secret", "encryption-secret", "ambient-identity"} {
		command.MarkFlagsMutuallyExclusive("live", flag)
	}
	completeFlag(command, "from", a.completeNames(kinds.Postgresql.GroupVersionKind))
	completeFlag(command, "backup", a.completeNames(kinds.Backup.GroupVersionKind))
	command.RunE = a.run(func(ctx context.Context, c *cluster.Cluster, _ []string) error {
		spec, err := o.spec(ctx, c)
		if err != nil {
			return err
		}
		if err := refuseKeptData(ctx, c, name); err != nil && !o.dryRun {
			return err
		}
		pg := &databasev1.Postgresql{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: name}, Spec: spec}
		return create(ctx, a, c, o.creation, pg, untilRestored, func(pg *databasev1.Postgresql) string {
			if restored := pg.Status.Restore; restored != nil && restored.Time != nil {
				return title(pg) + " is Ready, with the data of " + status.Moment(restored.Time.Time)
			}
			return title(pg) + " is Ready"
		})
	})
	return command
}

func (o *restoreOptions) spec(ctx context.Context, c *cluster.Cluster) (spec databasev1.PostgresqlSpec, err error) {
	if o.instances < 1 {
		return spec, exit.Usage.Errorf("--instances must be at least 1")
	}
	restore := o.restore
	restore.BucketAccess = o.access
	if o.from != "" {
		if spec, err = o.copyOf(ctx, c, &restore); err != nil {
			return spec, err
		}
	} else if _, err := restore.Source.Parse(); err != nil {
		return spec, exit.Usage.Errorf("--source: %w", err)
	}
	if !o.size.IsZero() {
		spec.Storage = spec.Storage.WithSize(o.size.Quantity)
	}
	spec.Instances, spec.Restore = o.instances, &restore
	return spec, nil
}

// copyOf points restore at the server of --from, and returns what its data needs of its spec. The password is not copied.
func (o *restoreOptions) copyOf(ctx context.Context, c *cluster.Cluster, restore *databasev1.Restore) (spec databasev1.PostgresqlSpec, err error) {
	var source databasev1.Postgresql
	reference, err := kinds.ParseObject([]string{o.from}, []kinds.Kind{kinds.Postgresql})
	if err == nil {
		err = c.Read(ctx, reference.Name, &source)
	}
	switch archive := source.Status.Archive; {
	case err != nil:
		return spec, err
	case o.live && source.Spec.Hibernate:
		return spec, errHibernates(&source)
	case o.live:
		restore.Postgresql = databasev1.ObjectName(source.Name)
	case archive == nil || archive.Window == nil:
		return spec, fmt.Errorf("%s has no complete backup; take one with pg backup, or clone it with --live", title(&source))
	default:
		restore.Source, restore.History, restore.BucketAccess = archive.Destination, cmp.Or(restore.History, archive.History), o.accessOver(archive.BucketAccess)
	}
	claims, err := claimsOf(ctx, c, source.Name)
	theirs := source.Spec
	return databasev1.PostgresqlSpec{
		DefaultUser: cmp.Or(theirs.DefaultUser, theirs.DefaultUserAlias), Image: theirs.Image, Storage: theirs.Storage.ForCopyOf(claims...),
		Parameters: theirs.Parameters, AccessRules: theirs.AccessRules, Resources: theirs.Resources, Tolerations: theirs.Tolerations,
	}, err
}

// refuseKeptData guards against a name whose volumes exist: a restore leaves their data as it is.
func refuseKeptData(ctx context.Context, c *cluster.Cluster, name string) error {
	claims, err := claimsOf(ctx, c, name)
	if len(claims) > 0 {
		return fmt.Errorf("the volume claim %s holds the data of a server named %s, and a restore replaces no data; choose another name, "+
			"or delete that server and its kept claims", claims[0].Name, name)
	}
	return err
}

func claimsOf(ctx context.Context, c *cluster.Cluster, server string) (claims []*corev1.PersistentVolumeClaim, err error) {
	selector := labels.Kind{Name: databasev1.PostgresqlLabel}.Selector(server)
	answer := c.Ask(ctx, cluster.Query{Kind: kinds.Claim, Labels: client.MatchingLabels(selector)})
	for _, object := range answer.Objects {
		if slices.Contains(databasev1.ServerName(server).Instances(), object.GetName()) {
			claims = append(claims, object.(*corev1.PersistentVolumeClaim))
		}
	}
	return claims, answer.Err
}

func untilRestored(pg *databasev1.Postgresql) verdict {
	v := untilReady(pg)
	if v.err != nil {
		v.err = fmt.Errorf("%w\nThe Postgresql stays and tries again; edit its spec.restore, or delete it", v.err)
	}
	return v
}
