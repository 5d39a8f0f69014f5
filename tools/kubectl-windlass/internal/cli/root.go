// Package cli holds the commands, a file for each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// completer is the name of the program that kubectl runs to complete this plugin's arguments.
const completer = "kubectl_complete-windlass"

func init() {
	cobra.EnableCaseInsensitive = true
	// What matters comes back as an error. The libraries would also log each connection that a client resets.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
}

// app is one run of the program. Only one command runs, so commands share its flag values.
type app struct {
	genericiooptions.IOStreams
	version       string
	kube          *genericclioptions.ConfigFlags
	format        terminal.Format
	allNamespaces bool
	// started is set once cobra has accepted the command line.
	started bool
}

// Run runs a command line, which starts with the program's name.
func Run(ctx context.Context, version string, commandLine []string, streams genericiooptions.IOStreams) exit.Code {
	a := &app{IOStreams: streams, version: version, kube: genericclioptions.NewConfigFlags(true), format: terminal.Text}
	args := commandLine[1:]
	if strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") == completer {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exit.OK
	}
	if code, silent := errors.AsType[exit.Code](err); silent {
		return code
	}
	fmt.Fprintln(a.ErrOut, "error:", terminal.CleanLines(strings.TrimSpace(err.Error())))
	if !a.started {
		fmt.Fprintf(a.ErrOut, "Usage: %s\nSee '%s --help'.\n", command.UseLine(), command.CommandPath())
		return exit.Usage
	}
	return exit.Of(err)
}

func (a *app) root() *cobra.Command {
	root := group("kubectl-windlass", "Look at and operate Windlass's PostgreSQL servers and Bitcoin networks",
		a.statusCommand(), a.connectCommand(), a.reportCommand(), a.versionCommand(),
		group("pg", "Operate a Postgresql",
			a.psqlCommand(), a.switchoverCommand(), a.backupCommand(), a.restoreCommand(), a.hibernateCommand(), a.resumeCommand()),
		group("btc", "Operate a BitcoinNetwork",
			a.mineCommand(), a.payCommand(), a.partitionCommand(), a.healCommand(), a.reorgCommand(), a.rpcCommand()))
	root.Long = root.Short + `.

Exit codes: 0 done or ready, 1 failed or not ready, 64 bad input, 66 not found, 69 cluster unreachable,
77 forbidden, 124 timed out, 130 interrupted.`
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl windlass"}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.kube.AddFlags(root.PersistentFlags())
	a.completeKubeFlags(root)
	// Like kubectl, keep the thirty connection flags out of each command's help.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"  kubectl's, such as -n, --context and --as. 'kubectl windlass --help' lists them.", 1))
	return root
}

// group refuses an unknown command, for which cobra alone would print the help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2, RunE: func(parent *cobra.Command, args []string) error {
		if len(args) == 0 {
			return parent.Help()
		}
		if similar := parent.SuggestionsFor(args[0]); len(similar) > 0 {
			return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
		}
		return fmt.Errorf("unknown command %q", args[0])
	}}
	parent.AddCommand(commands...)
	return parent
}

// run makes a command's body out of a function that needs the cluster.
func (a *app) run(body func(ctx context.Context, c *cluster.Cluster, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		if err := refuseBlankFlags(command); err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		return body(command.Context(), c, args)
	}
}

func (a *app) connect() (*cluster.Cluster, error) {
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, exit.Usage.Errorf("%w", err)
	}
	namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, exit.Usage.Errorf("%w", err)
	}
	if a.allNamespaces {
		namespace = ""
	}
	config.UserAgent = cluster.Manager + "/" + a.version
	config.WarningHandler = rest.NewWarningWriter(a.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	return cluster.New(config, strings.ToLower(strings.TrimSpace(namespace)))
}

func (a *app) addAllNamespaces(command *cobra.Command) {
	command.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "Cover every namespace")
}
