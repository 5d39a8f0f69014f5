// Package startup turns a Component into a process: settings, logs, caches, leader election,
// health endpoints, metrics and a graceful stop.
package startup

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Component describes one Windlass program.
type Component struct {
	// Name is the Deployment's name. It also names the Lease, the field manager and the managed-by label.
	Name string
	// AddToScheme registers the component's API groups. The built-in ones are always there.
	AddToScheme []func(*runtime.Scheme) error
	// Children are the kinds that it creates. Only objects labelled as managed by it are cached.
	Children []client.Object
	// ReadyBeforeCaches is for a component whose caches cannot fill until its own Service leads to it.
	ReadyBeforeCaches bool
	// Flags registers the component's own flags.
	Flags func(*flag.FlagSet)
	// Tune adjusts the manager's options.
	Tune func(*ctrl.Options)
	// Setup adds controllers and servers.
	Setup func(context.Context, *Runtime) error
}

// Main runs the component until SIGTERM, and exits.
func Main(component Component) {
	if err := run(ctrl.SetupSignalHandler(), component, os.Args[1:]); err != nil {
		slog.Error("Stopped", "error", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, component Component, args []string) error {
	flags := flag.NewFlagSet(component.Name, flag.ExitOnError)
	if component.Flags != nil {
		component.Flags(flags)
	}
	options, err := parseOptions(flags, args)
	if err != nil {
		return err
	}
	setUpLogs(options)

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: options.Context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	rt, err := NewRuntime(ctx, config, component, options)
	if err != nil {
		return err
	}
	return rt.Start(ctx)
}

func setUpLogs(options Options) {
	settings := &slog.HandlerOptions{Level: options.LogLevel}
	var handler slog.Handler = slog.NewJSONHandler(os.Stderr, settings)
	if options.TextLogs {
		handler = slog.NewTextHandler(os.Stderr, settings)
	}
	slog.SetDefault(slog.New(handler))
	ctrl.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())
}
