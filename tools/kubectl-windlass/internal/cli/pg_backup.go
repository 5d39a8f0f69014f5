package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func (a *app) backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup SERVER",
		Short: "Take a backup now",
		Long:  "Take a backup now, with a one-off Backup. It goes where the server archives to.\nA server's first backup needs --destination, and starts WAL archiving, which then goes on.",
		Example: `  kubectl windlass pg backup shop --destination s3://backups/shop --credentials-secret dev-s3
  kubectl windlass pg backup shop --type incremental`,
	}
	options, backupType := a.addCreation(command), databasev1.BackupFull
	addChoice(command, &backupType, "type", "", "What to take", databasev1.BackupFull, databasev1.BackupIncremental)
	destination := command.Flags().String("destination", "", "Where it goes, such as s3://bucket/path")
	name := command.Flags().String("name", "", "The Backup's name (default: the server's and the time)")
	return onObject(a, command, arity{}, func(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql, _ []string) error {
		backup := &databasev1.Backup{
			ObjectMeta: metav1.ObjectMeta{Namespace: pg.Namespace, Name: strings.ToLower(strings.TrimSpace(*name))},
			Spec: databasev1.BackupSpec{
				ServerReference: databasev1.ServerReference{Postgresql: databasev1.ObjectName(pg.Name)},
				Type:            backupType, Destination: databasev1.Destination(*destination).Normal(), BucketAccess: options.access,
			},
		}
		if backup.Name == "" {
			backup.Name = pg.Name + time.Now().UTC().Format("-20060102-150405-") + rand.String(3)
		}
		if archive := pg.Status.Archive; archive != nil && (*destination == "" || backup.Spec.Destination == archive.Destination.Normal()) {
			backup.Spec.Destination, backup.Spec.BucketAccess = archive.Destination, options.accessOver(archive.BucketAccess)
		}
		if backup.Spec.Destination == "" {
			return exit.Usage.Errorf("%s archives nowhere yet; give --destination and --credentials-secret", title(pg))
		}
		if _, err := backup.Spec.Destination.Parse(); err != nil {
			return exit.Usage.Errorf("--destination: %w", err)
		}
		if err := backupObstacle(ctx, c, pg, backup); err != nil && !options.dryRun {
			return err
		}
		return create(ctx, a, c, options, backup, untilBackedUp, func(backup *databasev1.Backup) string {
			text := fmt.Sprintf("%s is complete: %s", title(backup), status.BackupFacts(backup))
			if note := backup.Status.LastSuccess.Note; note != "" {
				text += " (" + note + ")"
			}
			return text
		})
	})
}

// backupObstacle returns what would keep a new Backup waiting for ever.
func backupObstacle(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql, wanted *databasev1.Backup) error {
	if pg.Spec.Hibernate {
		return errHibernates(pg)
	}
	if archive := pg.Status.Archive; archive == nil || archive.History != "" {
		return nil
	}
	// Until a destination has worked, the oldest unfinished Backup chooses it.
	answer := c.Ask(ctx, cluster.Query{Kind: kinds.Backup})
	for _, object := range answer.Objects {
		other := object.(*databasev1.Backup)
		ended := meta.IsStatusConditionTrue(other.Status.Conditions, databasev1.ConditionComplete) ||
			meta.IsStatusConditionTrue(other.Status.Conditions, databasev1.ConditionFailed)
		differs := other.Spec.Destination.Normal() != wanted.Spec.Destination.Normal() || other.Spec.BucketAccess != wanted.Spec.BucketAccess
		if other.Spec.Postgresql == wanted.Spec.Postgresql && !ended && differs {
			return fmt.Errorf("%s is still trying another destination or other Secrets; edit it, or delete it first", title(other))
		}
	}
	return answer.Err
}

func untilBackedUp(backup *databasev1.Backup) verdict {
	v := untilReady(backup)
	v.done = v.done && backup.Status.LastSuccess != nil
	if backup.Status.Progress != "" {
		v.state += ": " + backup.Status.Progress
	}
	return v
}
