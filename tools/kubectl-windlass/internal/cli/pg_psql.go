package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/tools/remotecommand"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/connect"
)

const postgresContainer = "postgres"

func (a *app) psqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "psql SERVER [-- PSQL ARGUMENTS]",
		Short: "Run psql in the primary's pod, as the superuser, in the applications' database",
		Example: `  kubectl windlass pg psql shop
  kubectl windlass pg psql shop --standby -- -Atc 'SELECT count(*) FROM orders'
  kubectl windlass pg psql shop -- -d postgres -v ON_ERROR_STOP=1 < script.sql`,
	}
	standby := command.Flags().Bool("standby", false, "Use a healthy standby")
	instance := command.Flags().String("instance", "", "Use this instance, by its number or its pod's name")
	stdin := command.Flags().BoolP("stdin", "i", true, "Pass standard input on")
	command.MarkFlagsMutuallyExclusive("standby", "instance")
	completeFlag(command, "instance", a.completeInstance())
	var passed []string
	onObject(a, command, arity{}, func(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql, _ []string) error {
		pod, err := connect.Instance(pg, *standby)
		if *instance != "" {
			var chosen databasev1.InstanceStatus
			chosen, err = findInstance(pg, *instance)
			pod = chosen.Name
		}
		if err != nil {
			return err
		}
		// Unlike --dbname, the variable is never read as a connection string, and it yields to the user's arguments.
		psql := append([]string{"env", "PGDATABASE=" + a.applicationDatabase(ctx, c, pg), "psql"}, passed...)
		streams := remotecommand.StreamOptions{Stdout: a.Out, Stderr: a.ErrOut}
		if *stdin {
			streams.Stdin = a.In
		}
		if keyboard, ok := streams.Stdin.(*os.File); ok && printers.IsTerminal(keyboard) && printers.IsTerminal(a.Out) {
			cooked, err := term.MakeRaw(int(keyboard.Fd()))
			if err != nil {
				return err
			}
			defer func() { _ = term.Restore(int(keyboard.Fd()), cooked) }()
			streams.Tty, streams.Stderr, streams.TerminalSizeQueue = true, nil, &window{ctx: ctx, screen: a.Out.(*os.File)}
		}
		return c.Exec(ctx, pod, postgresContainer, psql, streams)
	})
	checkOwn := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		args, passed = beforeDash(command, args)
		return checkOwn(command, args)
	}
	return command
}

// applicationDatabase is in the spec, unless a restored server took it over from its backup.
func (a *app) applicationDatabase(ctx context.Context, c *cluster.Cluster, pg *databasev1.Postgresql) string {
	if pg.Spec.Restore == nil || pg.Spec.DefaultUser != "" || pg.Spec.DefaultUserAlias != "" {
		return pg.Spec.User()
	}
	var secret corev1.Secret
	if err := c.Read(ctx, pg.Names().App(), &secret); err != nil {
		a.note("warning: the default database is postgres, since the applications' is not known: %v", err)
		return "postgres"
	}
	return string(secret.Data["dbname"])
}

// window reports the terminal's size. It polls, since not every system has a signal for that.
type window struct {
	ctx    context.Context
	screen *os.File
	last   remotecommand.TerminalSize
}

func (w *window) Next() *remotecommand.TerminalSize {
	for ; w.ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		width, height, err := term.GetSize(int(w.screen.Fd()))
		if size := (remotecommand.TerminalSize{Width: uint16(width), Height: uint16(height)}); err == nil && size != w.last {
			w.last = size
			return &size
		}
	}
	return nil
}
