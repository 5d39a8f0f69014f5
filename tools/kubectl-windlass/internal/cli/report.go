package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	watchtools "k8s.io/client-go/tools/watch"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/report"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

type reportResult struct {
	File    string   `json:"file"`
	Files   int      `json:"files"`
	Omitted []string `json:"omitted,omitempty"`
}

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Write a support bundle with no secret in it",
		Long: `Write a support bundle: Windlass's resources in the namespace, their pods, events and logs, and those of the operators.
Secrets, passwords, SQL and other free-form settings are left out. Names and addresses are not.`,
		Example: "  kubectl windlass report -n shop --file shop.tar.gz",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	path := command.Flags().StringP("file", "f", "", "The tar.gz file to create, or - for standard output (default: windlass-report-TIME.tar.gz)")
	lines := command.Flags().Uint32("log-lines", 2000, "The most lines to take from the end of each log; 0 takes no logs")
	timeout := command.Flags().Duration("timeout", time.Minute, "How long to collect; what has not come by then is left out")
	system := addSystemNamespace(command)
	a.addAllNamespaces(command)
	a.addOutput(command)
	command.RunE = a.run(func(ctx context.Context, c *cluster.Cluster, _ []string) error {
		if *path == "-" && printers.IsTerminal(a.Out) {
			return exit.Usage.Errorf("the bundle is compressed; redirect standard output, or give --file a name")
		}
		collecting, cancel := watchtools.ContextWithOptionalTimeout(ctx, *timeout)
		defer cancel()
		progress := terminal.StartProgress(a.ErrOut, "reading the resources "+c.Where())
		bundle, err := report.Collect(collecting, c, report.Options{Version: a.version, SystemNamespace: *system, LogLines: int64(*lines), Progress: progress.Set})
		progress.Stop()
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		for _, omission := range bundle.Omitted {
			a.note("warning: left out %s", omission)
		}
		if *path == "-" {
			return bundle.Write(a.Out)
		}
		name := cmp.Or(*path, "windlass-report-"+time.Now().UTC().Format("20060102-150405")+".tar.gz")
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if err := errors.Join(bundle.Write(file), file.Close()); err != nil {
			return errors.Join(err, os.Remove(name))
		}
		return a.print(reportResult{name, len(bundle.Files), bundle.Omitted}, fmt.Sprintf("Wrote %s, with %d files", name, len(bundle.Files)))
	})
	return command
}
