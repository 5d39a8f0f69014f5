package cli

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// creation holds the flags of a command that creates a resource which opens a bucket.
type creation struct {
	*waiting
	dryRun bool
	access databasev1.BucketAccess
}

func (a *app) addCreation(command *cobra.Command) *creation {
	options, flags := &creation{waiting: a.addWaiting(command, noTimeout)}, command.Flags()
	flags.BoolVar(&options.dryRun, "dry-run", false, "Print the manifest, and create nothing")
	flags.StringVar((*string)(&options.access.CredentialsSecret), "credentials-secret", "", "The Secret that opens the bucket")
	flags.StringVar((*string)(&options.access.EncryptionSecret), "encryption-secret", "", "The Secret with the archive's age identity")
	flags.BoolVar(&options.access.AmbientIdentity, "ambient-identity", false, "Open the bucket with the pods' cloud identity")
	for _, flag := range []string{"credentials-secret", "encryption-secret"} {
		completeFlag(command, flag, a.completeNames(kinds.Secret.GroupVersionKind))
	}
	return options
}

// accessOver returns the flags' way into the bucket, with what they leave open taken from an archive's.
func (o *creation) accessOver(archive databasev1.BucketAccess) databasev1.BucketAccess {
	access := o.access
	if access.CredentialsSecret == "" && !access.AmbientIdentity {
		access.CredentialsSecret, access.AmbientIdentity = archive.CredentialsSecret, archive.AmbientIdentity
	}
	if access.EncryptionSecret == "" {
		access.EncryptionSecret = archive.EncryptionSecret
	}
	return access
}

// create creates an object, waits as the flags say, and prints the outcome.
func create[T client.Object](ctx context.Context, a *app, c *cluster.Cluster, options *creation, object T, judge func(T) verdict, outcome func(T) string) error {
	kind := kinds.Of(object)
	if options.dryRun {
		object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		if a.format == terminal.Text {
			a.format = terminal.YAML
		}
		return a.print(object, "")
	}
	if err := c.Create(ctx, object); err != nil {
		return cluster.Explain(err, kind)
	}
	if !options.wait {
		return a.printState(object, "%s is created", title(object))
	}
	object, err := await(ctx, a, c, options.waiting, object, judge)
	if err != nil {
		return err
	}
	return a.printState(object, "%s", outcome(object))
}
