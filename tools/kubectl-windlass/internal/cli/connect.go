package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/connect"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

type connectOptions struct {
	connect.Choice
	port         uint16
	showPassword bool
	program      []string
}

func (a *app) connectCommand() *cobra.Command {
	var o connectOptions
	var reference kinds.Reference
	command := &cobra.Command{
		Use:   "connect (NAME | KIND/NAME) [-- PROGRAM [ARGUMENTS]]",
		Short: "Forward a local port to a Postgresql, Pooler or BitcoinNetwork, and print the settings",
		Long: `Forward a local port to a Postgresql, Pooler or BitcoinNetwork, and print settings that verify its certificate.
The password goes into a private file, which is removed at the end. New connections follow a failover.
With a PROGRAM, run that with the settings in its environment, and end with its exit code.`,
		Example: `  kubectl windlass connect pg/shop --port 5432
  kubectl windlass connect pooler/shop -- pg_dump --file shop.sql
  kubectl windlass connect btcnet/my-network --node 2 -o json`,
		ValidArgsFunction: a.completeReference(connect.Kinds),
		Args: func(command *cobra.Command, args []string) (err error) {
			if args, o.program = beforeDash(command, args); len(args) == 0 {
				return fmt.Errorf("give the name of a %s", kinds.Names(connect.Kinds))
			}
			reference, err = kinds.ParseObject(args, connect.Kinds)
			return err
		},
	}
	command.Flags().Uint16VarP(&o.port, "port", "p", 0, "The local port (default: a free one)")
	command.Flags().BoolVar(&o.showPassword, "show-password", false, "Print the password, also in the URL")
	command.Flags().BoolVar(&o.Standby, "standby", false, "Of a Postgresql, use a healthy standby")
	addNode(command, &o.Node, "Of a BitcoinNetwork, the node")
	a.addOutput(command)
	command.RunE = a.run(func(ctx context.Context, c *cluster.Cluster, _ []string) error {
		object, err := findOne(ctx, c, reference)
		if err != nil {
			return err
		}
		if kind := kinds.Of(object); o.Standby && kind != kinds.Postgresql || o.Node != 0 && kind != kinds.BitcoinNetwork {
			return exit.Usage.Errorf("--standby is for a Postgresql and --node for a BitcoinNetwork, but %s is a %s", reference.Name, kind.Kind)
		}
		return a.forward(ctx, c, object, o)
	})
	return command
}

func findOne(ctx context.Context, c *cluster.Cluster, reference kinds.Reference) (client.Object, error) {
	answers, _, err := c.Find(ctx, reference)
	if err != nil {
		return nil, err
	}
	objects := answers.Objects()
	if len(objects) > 1 {
		var names []string
		for _, object := range objects {
			names = append(names, kinds.Of(object).Singular()+"/"+object.GetName())
		}
		return nil, exit.Usage.Errorf("several objects are named %s; give %s", reference.Name, strings.Join(names, " or "))
	}
	return objects[0], nil
}

func (a *app) forward(ctx context.Context, c *cluster.Cluster, object client.Object, o connectOptions) error {
	target, err := connect.Open(ctx, c, object, o.Choice)
	if err != nil {
		return err
	}
	// Print no settings that cannot work.
	trial, err := target.Dial(ctx)
	if err != nil {
		return err
	}
	trial.Close()
	listener, err := connect.Listen(o.port)
	if err != nil {
		return exit.Failed.Errorf("%w; choose another --port", err)
	}
	defer listener.Close()
	folder, err := os.MkdirTemp("", "windlass-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	settings, err := target.Settings(folder, listener.Addr().(*net.TCPAddr).Port, o.showPassword)
	if err != nil {
		return err
	}
	warn := func(err error) { a.note("warning: a connection failed: %v", err) }
	if len(o.program) > 0 {
		// An interrupt is the program's to handle: psql then cancels its query over a new connection.
		ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		go func() { _ = target.Serve(ctx, listener, warn) }()
		return a.runProgram(ctx, o.program, target.Environment(settings))
	}
	if !target.FitsFile() && !o.showPassword {
		a.note("warning: the login has a line end in it, which a password file cannot hold; use --show-password or a PROGRAM")
	}
	if err := a.print(settings, settings.String()); err != nil {
		return err
	}
	a.note("Forwarding to %s until you press Ctrl-C.", title(object))
	return target.Serve(ctx, listener, warn)
}

func (a *app) runProgram(ctx context.Context, commandLine, environment []string) error {
	program := exec.CommandContext(ctx, commandLine[0], commandLine[1:]...)
	// Either of these would send a PostgreSQL client elsewhere, with our password.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PGHOSTADDR=") || strings.HasPrefix(variable, "PGSERVICE=")
	})
	program.Stdin, program.Stdout, program.Stderr, program.Env = a.In, a.Out, a.ErrOut, slices.Concat(inherited, environment)
	program.Cancel = func() error { return program.Process.Signal(syscall.SIGTERM) }
	err := program.Run()
	ended, ran := errors.AsType[*exec.ExitError](err)
	if !ran {
		return err
	}
	if wait, ok := ended.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return exit.Code(128 + wait.Signal())
	}
	return exit.Code(ended.ExitCode())
}
