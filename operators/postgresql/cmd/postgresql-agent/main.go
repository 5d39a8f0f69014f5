// Command postgresql-agent is PID 1 of a database pod. "install DIR" copies it and the archiver into the pod; "run" runs the instance;
// "export" and "upgrade" are the two halves of a major upgrade. In a pooler's pod, "install-alone DIR" copies it and "pool" runs PgBouncer.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"windlass.dev/operators/kit/selfcopy"
	"windlass.dev/operators/postgresql/internal/agent"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/pool"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/upgrade"
	"windlass.dev/operators/postgresql/internal/walcall"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	// The official images stop with SIGINT.
	leaving, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	err := errors.New("usage: postgresql-agent install DIR | run FLAGS | export DIR | upgrade FLAGS | install-alone DIR | pool FLAGS")
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "install":
		err = selfcopy.Into(args[1], contract.ArchiverProgram)
	case len(args) == 2 && args[0] == "install-alone":
		err = selfcopy.Into(args[1])
	case len(args) > 0 && args[0] == "pool":
		err = runPool(leaving, args[1:])
	case len(args) == 4 && args[0] == walcall.Subcommand:
		os.Exit(walcall.Ask(args[1], args[2], args[3]))
	case len(args) == 2 && args[0] == "export":
		err = upgrade.Export(leaving, args[1])
	case len(args) > 0 && args[0] == "upgrade":
		postgres.ReapOrphans()
		err = upgrade.Run(leaving, args[1:])
	case len(args) > 0 && args[0] == "run":
		err = run(leaving, args[1:])
	}
	if err != nil {
		slog.Error("Stopped", "error", err)
		os.Exit(1)
	}
}

func run(leaving context.Context, args []string) error {
	var o agent.Options
	flags := flag.NewFlagSet("run", flag.ExitOnError)
	flags.StringVar((*string)(&o.Server), "server", "", "name of the Postgresql")
	flags.IntVar(&o.Instance, "instance", 0, "number of this instance")
	flags.StringVar(&o.VolumeDir, "volume", "", "directory of the persistent volume")
	flags.StringVar(&o.RunDir, "run-dir", "", "directory for the socket, keys and configuration")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "kubeconfig file, for running outside a pod")
	flags.StringVar(&o.Listen, "listen", "", "the one address to listen and be reached on (default all, reached on POD_IP)")
	flags.IntVar(&o.PostgresPort, "postgres-port", contract.PostgresPort, "PostgreSQL's port")
	flags.IntVar(&o.AgentPort, "agent-port", contract.AgentPort, "port for peers and the operator")
	flags.IntVar(&o.HealthPort, "health-port", contract.HealthPort, "port for the kubelet's probes")
	flags.Int64Var(&o.Memory.Request, "memory-request", 0, "bytes of memory that the pod asks for, to size PostgreSQL by")
	flags.Int64Var(&o.Memory.Limit, "memory-limit", 0, "bytes of memory that the pod is limited to")
	_ = flags.Parse(args) // It exits on an error.
	o.Namespace, o.PodUID, o.PodIP, o.Node = os.Getenv("POD_NAMESPACE"), os.Getenv("POD_UID"), os.Getenv("POD_IP"), os.Getenv("NODE_NAME")
	return agent.Run(leaving, o)
}

func runPool(leaving context.Context, args []string) error {
	o := pool.Options{Namespace: os.Getenv("POD_NAMESPACE")}
	flags := flag.NewFlagSet("pool", flag.ExitOnError)
	flags.StringVar((*string)(&o.Server), "server", "", "name of the Postgresql")
	flags.StringVar((*string)(&o.Pooler), "pooler", "", "name of the Pooler")
	flags.StringVar(&o.RunDir, "run-dir", "", "directory for the socket, keys and configuration")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "kubeconfig file, for running outside a pod")
	flags.StringVar(&o.Listen, "listen", "", "the one address to listen on (default all)")
	flags.IntVar(&o.Port, "port", contract.PostgresPort, "port for clients")
	flags.IntVar(&o.HealthPort, "health-port", contract.HealthPort, "port for the kubelet's probes")
	_ = flags.Parse(args) // It exits on an error.
	return pool.Run(leaving, o)
}
